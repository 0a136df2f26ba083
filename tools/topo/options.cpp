#include "tools/topo/options.hpp"

namespace scree::detail::topo {
namespace {

constexpr const char* kAbout = R"(show    prints the machine's GPUs, NVLinks, NICs and NUMA nodes
place   chooses GPUs for a job and scores them, or runs PROGRAM on them
replay  runs a file of jobs through the machine under each policy, in simulated time
)";

constexpr const char* kUsage = R"(scree-topo show [OPTION...]
       scree-topo place --gpus N [OPTION...] [-- PROGRAM [ARGUMENT...]]
       scree-topo replay JOBS [OPTION...])";

int parse_gpus(std::string_view word) {
  const u64 gpus = to_count(word).value_or(0);
  if (gpus >= 1 && gpus <= kMaxGpus) return static_cast<int>(gpus);
  throw InputError(text("expected a number from 1 to ", kMaxGpus, ", but found ", excerpt(word)));
}

IdList parse_busy(std::string_view word) {
  const auto bare = [](std::string_view item) { return trimmed(item); };
  if (const auto ids = parse_id_list(word == "none" ? "" : joined(split_at(',', word), ",", bare)))
    return *ids;
  throw InputError(text("expected GPUs such as 0,3 or 0-2 or none, but found ", excerpt(word)));
}

}  // namespace

Options::Options()
    : CommandLine(
          {"scree-topo", kAbout, kUsage, "Exit status: 0 done, 1 failed, 2 wrong call or input.", false}) {
  word("COMMAND", command, "", "show, place or replay");
  word("JOBS", jobs, "", "replay: a file whose lines are gpus,pattern,arrival,service_time,sensitive,task");
  word("--topology", topology, "FILE",
       "A saved machine in place of this one: the output of `nvidia-smi topo -m`,\nor hwloc's XML; - is "
       "standard input");
  toggle("--json", json, "Print one JSON object");
  word("--svg", svg, "FILE", "show, place: draw the machine as well; - prints only the drawing");
  option("--gpus", "N", "place: the size of the job, from 1 to 64",
         [this](auto& n) { gpus = parse_gpus(n); });
  option("--policy", "NAME",
         "place: baseline, topo-aware, greedy or preserve (the default)\nreplay: only this one, job by job",
         [this](auto& name) { policy = parse_policy(name); });
  option("--pattern", "NAME", "place: ring (the default), tree or all-to-all",
         [this](auto& name) { shape = parse_shape(name); });
  word("--traffic", traffic, "FILE", "place: the pattern and size of a job that SCREE_STATS recorded");
  action("--sensitive", "place: the job needs bandwidth (the default)", [this] { sensitive = true; });
  action("--insensitive", "place: it needs little, so preserve leaves the most to others",
         [this] { sensitive = false; });
  option("--busy", "LIST",
         "place, replay: GPUs that are taken, such as 0,3 or 0-2 or none\n"
         "(place, on this machine: by default those that a process computes on)",
         [this](auto& list) { busy = parse_busy(list); });
}

void Options::check() const {
  const bool shows = command == "show", places = command == "place", replays = command == "replay";
  if (!shows && !places && !replays)
    throw WrongCall("expected show, place or replay",
                    command.empty() ? "" : ", but found " + excerpt(command));
  if (replays && jobs.empty()) throw WrongCall("replay needs a file of jobs");
  if (!replays && !jobs.empty())
    throw WrongCall("unexpected ", excerpt(jobs), "; a saved machine goes after --topology");
  const auto refuse_if = [&](bool misplaced, std::initializer_list<const char*> flags) {
    for (const char* flag : flags) {
      if (misplaced && given(flag)) throw WrongCall(flag, " is not an option of ", command);
    }
  };
  refuse_if(shows, {"--policy", "--busy"});
  refuse_if(replays, {"--svg"});
  refuse_if(!places, {"--gpus", "--pattern", "--traffic", "--sensitive", "--insensitive"});

  if (places && !gpus && traffic.empty()) throw WrongCall("place needs --gpus N or --traffic FILE");
  if (!traffic.empty() && shape) throw WrongCall("--traffic is a pattern, so it excludes --pattern");
  if (topology == "-" && (traffic == "-" || jobs == "-"))
    throw WrongCall("only one file can come from standard input");
  if (program_to_run != nullptr && (!places || *program_to_run == nullptr))
    throw WrongCall("\"--\" goes between the options of place and a program to run");
  if (json + (svg == "-") + (program_to_run != nullptr) > 1)
    throw WrongCall("only one of --json, --svg - and a program to run can have standard output");
}

}  // namespace scree::detail::topo
