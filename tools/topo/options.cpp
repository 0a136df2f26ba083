#include "tools/topo/options.hpp"

#include <algorithm>

#include "host/base/text.hpp"
#include "tools/topo/text_file.hpp"

namespace scree::detail::topo {
namespace {

constexpr const char* kUsage = R"(Usage: scree-topo show [OPTION...]
       scree-topo place --gpus N [OPTION...] [-- PROGRAM [ARGUMENT...]]
       scree-topo replay JOBS [OPTION...]

show    prints the machine's GPUs, NVLinks, NICs and NUMA nodes
place   chooses GPUs for a job and scores them, or runs PROGRAM on them
replay  runs a file of jobs through the machine under each policy, in simulated time;
        its lines are gpus,pattern,arrival,service_time,sensitive,task

  --topology FILE  a saved machine in place of this one: the output of `nvidia-smi topo -m`,
                   or hwloc's XML; - is standard input
  --json           print one JSON object
  --svg FILE       show, place: draw the machine as well; - prints only the drawing
  --gpus N         place: the size of the job, from 1 to 64
  --policy NAME    place: baseline, topo-aware, greedy or preserve (the default)
                   replay: only this one, job by job
  --pattern NAME   place: ring (the default), tree or all-to-all
  --traffic FILE   place: the pattern and size of a job that SCREE_STATS recorded
  --insensitive    place: the job needs little bandwidth, so preserve leaves the most to others
                   (--sensitive is the default)
  --busy LIST      place, replay: GPUs that are taken, such as 0,3 or 0-2 or none
                   (place, on this machine: by default those that a process computes on)
  -h, --help       print this and exit
  --version        print the version and exit

Exit status: 0 done, 1 failed, 2 wrong call or input.
)";

constexpr std::array<std::string_view, 3> kCommands = {"show", "place", "replay"};

int parse_gpus(std::string_view word) {
  const int gpus = parse_id(word).value_or(0);
  if (gpus >= 1 && gpus <= kMaxGpus) return gpus;
  throw InputError(text("expected a number from 1 to ", kMaxGpus, ", but found ", excerpt(word)));
}

IdList parse_busy(std::string_view word) {
  std::string list;
  std::istringstream items{std::string(word == "none" ? "" : word)};
  for (std::string item; std::getline(items, item, ',');) list += text(trimmed(item), ',');
  if (const std::optional<IdList> ids = parse_id_list(list)) return *ids;
  throw InputError(text("expected GPUs such as 0,3 or 0-2 or none, but found ", excerpt(word)));
}

struct Flag {
  std::string_view name, commands;
  bool takes_value;
  void (*set)(Options&, std::string_view);
};

constexpr Flag kFlags[] = {
    {"--topology", "show place replay", true, [](Options& o, std::string_view v) { o.topology = v; }},
    {"--json", "show place replay", false, [](Options& o, std::string_view) { o.json = true; }},
    {"--svg", "show place", true, [](Options& o, std::string_view v) { o.svg = v; }},
    {"--gpus", "place", true, [](Options& o, std::string_view v) { o.gpus = parse_gpus(v); }},
    {"--policy", "place replay", true, [](Options& o, std::string_view v) { o.policy = parse_policy(v); }},
    {"--pattern", "place", true, [](Options& o, std::string_view v) { o.shape = parse_shape(v); }},
    {"--traffic", "place", true, [](Options& o, std::string_view v) { o.traffic = v; }},
    {"--sensitive", "place", false, [](Options& o, std::string_view) { o.sensitive = true; }},
    {"--insensitive", "place", false, [](Options& o, std::string_view) { o.sensitive = false; }},
    {"--busy", "place replay", true, [](Options& o, std::string_view v) { o.busy = parse_busy(v); }},
};

using Words = std::span<char*>;

/// Takes the flag at the front of `words`, with its value.
const Flag& take_flag(Words& words, Options& options) {
  const std::string_view word = words.front(), name = word.substr(0, word.find('='));
  words = words.subspan(1);
  const Flag* flag =
      std::find_if(std::begin(kFlags), std::end(kFlags), [&](const Flag& f) { return f.name == name; });
  if (flag == std::end(kFlags)) throw InputError(text("unknown option ", printable(name), "; see --help"));
  std::string_view value;
  if (name != word) {
    if (!flag->takes_value) throw InputError(text(name, " takes no value"));
    value = word.substr(name.size() + 1);
  } else if (flag->takes_value) {
    if (words.empty() || std::string_view(words.front()).starts_with("--"))
      throw InputError(text(name, " needs a value"));
    value = words.front();
    words = words.subspan(1);
  }
  try {
    flag->set(options, value);
  } catch (const InputError& error) {
    throw InputError(text(name, ": ", error.what()));
  }
  return *flag;
}

void take_operands(const std::vector<std::string_view>& operands, Options& options) {
  if (operands.empty()) throw InputError("expected show, place or replay; see --help");
  const auto* command = std::find(kCommands.begin(), kCommands.end(), operands[0]);
  if (command == kCommands.end())
    throw InputError(text("expected show, place or replay, but found ", excerpt(operands[0])));
  options.command = static_cast<Command>(command - kCommands.begin());
  const std::size_t expected = options.command == Command::replay ? 2 : 1;
  if (operands.size() < expected) throw InputError("replay needs a file of jobs; see --help");
  if (operands.size() > expected)
    throw InputError(
        text("unexpected ", excerpt(operands[expected]), "; a saved machine goes after --topology"));
  if (options.command == Command::replay) options.jobs = operands[1];
}

void check_together(const Options& options) {
  if (options.command == Command::place && !options.gpus && !options.traffic)
    throw InputError("place needs --gpus N or --traffic FILE");
  if (options.traffic && options.shape) throw InputError("--traffic is a pattern, so it excludes --pattern");
  if (options.topology == "-" && (options.traffic == "-" || options.jobs == "-"))
    throw InputError("only one file can come from standard input");
  if (options.program != nullptr && (options.command != Command::place || *options.program == nullptr))
    throw InputError("\"--\" goes between the options of place and a program to run");
  if (options.json + (options.svg == "-") + (options.program != nullptr) > 1)
    throw InputError("only one of --json, --svg - and a program to run can have standard output");
}

}  // namespace

const char* usage() { return kUsage; }

Options parse_options(int argc, char** argv) {
  Options options;
  std::vector<std::string_view> operands;
  std::vector<const Flag*> flags;
  for (Words words(argv + 1, argv + argc); !words.empty() && options.program == nullptr;) {
    const std::string_view word = words.front();
    if (word == "-h" || word == "--help" || word == "--version") {
      options.command = word == "--version" ? Command::version : Command::help;
      return options;
    }
    if (word == "--") {
      options.program = words.data() + 1;
    } else if (word.starts_with('-') && word != "-") {
      flags.push_back(&take_flag(words, options));
    } else {
      operands.push_back(word);
      words = words.subspan(1);
    }
  }
  take_operands(operands, options);
  for (const Flag* flag : flags) {
    if (flag->commands.find(operands[0]) == std::string_view::npos)
      throw InputError(text(flag->name, " is not an option of ", operands[0]));
  }
  check_together(options);
  return options;
}

}  // namespace scree::detail::topo
