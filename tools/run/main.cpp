// scree-run starts a job on this machine.
#include <filesystem>

#include "tools/common/command_line.hpp"
#include "tools/run/process.hpp"

namespace {

using scree::detail::text;
using scree::detail::WrongCall;
using Words = std::vector<std::string>;

constexpr const char* kAbout =
    R"(Runs PROGRAM as a job of N PEs on this machine, each with SCREE_PE and SCREE_N_PES set.
PE 0 gets standard input. Signals are passed on, and when one PE fails the others are ended.
The exit status is that of the first PE that exits with one other than 0; else 1 if the job
lost a PE or ended in an error; else 128 plus the signal that ended it.
)";

std::string own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

/// Finds a program that is installed with this one. The launcher leaves to those whatever would load UCX,
/// CUDA or hwloc into it, and with them their signal handlers and threads.
std::string beside_this(const char* name) { return std::filesystem::path(own_path()).replace_filename(name); }

/// exec needs the list to end with a null.
std::vector<char*> arguments(Words& words) {
  std::vector<char*> all;
  for (std::string& word : words) all.push_back(word.data());
  all.push_back(nullptr);
  return all;
}

/// scree-topo sets the GPUs in the environment, and then becomes this launcher again.
[[noreturn]] void place(int pes, const Words& placing, const Words& program) {
  Words words = {beside_this("scree-topo"), "place", "--gpus", text(pes)};
  words.insert(words.end(), placing.begin(), placing.end());
  words.insert(words.end(), {"--", own_path(), "-n", text(pes), "--"});
  words.insert(words.end(), program.begin(), program.end());
  execv(words[0].c_str(), arguments(words).data());
  throw scree::Error(text("--place needs ", words[0], ": ", scree::detail::system_cause()));
}

}  // namespace

int main(int argc, char** argv) {
  scree::detail::CommandLine line(
      {.name = "scree-run",
       .description = kAbout,
       .usage = "scree-run -n N [--place POLICY [OPTION...]] [--] PROGRAM [ARGUMENT...]\n"
                "       scree-run --check [-n N]",
       .runs_on_every_pe = false,
       .is_launcher = true});
  std::uint64_t pes = 1;
  bool checking = false;
  Words placing;
  line.count("--np,--pes,-n", pes, 1, 1024, "The number of PEs, from 1 to 1024; -np means the same");
  line.toggle("--check", checking,
              "Say what Scree finds and would use here, and what to do about anything missing");
  line.option("--place", "POLICY", "Give each PE a GPU, chosen by baseline, topo-aware, greedy or preserve",
              [&](const std::string& policy) { placing.push_back("--policy=" + policy); });
  constexpr const char* kForPlace = "Goes with --place, as in scree-topo --help";
  for (const char* flag : {"--pattern", "--traffic", "--busy", "--topology"})
    line.option(flag, "X", kForPlace,
                [&, flag](const std::string& value) { placing.push_back(text(flag, '=', value)); });
  for (const char* flag : {"--sensitive", "--insensitive"})
    line.action(flag, kForPlace, [&, flag] { placing.emplace_back(flag); });

  return line.main(argc, argv, [&] {
    if (!line.given("--place") && !placing.empty()) throw WrongCall(placing[0], " goes with --place POLICY");
    if (checking && !line.program().empty()) throw WrongCall("--check takes no program");
    if (!checking && !line.given("-n")) throw WrongCall("-n N is required");
    Words program = checking ? Words{beside_this("scree-check")} : line.program();
    if (program.empty()) throw WrongCall("no program to run");
    if (!placing.empty()) place(static_cast<int>(pes), placing, program);
    return scree::run::run_job(static_cast<int>(pes), arguments(program));
  });
}
