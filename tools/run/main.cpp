// scree-run: starts a job on this machine.
#include <getopt.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>
#include <iostream>

#include "host/base/text.hpp"
#include "tools/run/job.hpp"

namespace {

using scree::InputError;
using scree::detail::text;
using Words = std::vector<std::string>;

constexpr int kMaxPes = 1024;

constexpr const char* kUsage =
    R"(Usage: scree-run -n N [--place POLICY [OPTION...]] [--] PROGRAM [ARGUMENT...]
       scree-run --check [-n N]

Runs PROGRAM as a job of N PEs on this machine, each with SCREE_PE and SCREE_N_PES set.
PE 0 gets standard input. Signals are passed on, and when one PE fails the others are ended.
The exit status is that of the first PE that exits with one other than 0; else 1 if the job
lost a PE or ended in an error; else 128 plus the signal that ended it.

  -n, --pes N         the number of PEs, from 1 to 1024; -np and --np mean the same
      --place POLICY  give each PE a GPU, chosen by baseline, topo-aware, greedy or preserve;
                      --pattern, --traffic, --insensitive, --busy and --topology go with it,
                      as in scree-topo --help
      --check         say what Scree finds and would use here, and what to do about anything missing
  -h, --help          print this and exit
      --version       print the version and exit
)";

int parse_pes(std::string_view word) {
  int pes = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), pes);
  if (error == std::errc{} && end == word.data() + word.size() && pes >= 1 && pes <= kMaxPes) return pes;
  throw InputError(text("-n ", word, ": expected a number of PEs from 1 to ", kMaxPes));
}

std::string own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

/// A program that is installed with this one. The launcher leaves to those whatever would load UCX, CUDA or
/// hwloc into it, and with them their signal handlers and threads.
std::string beside_this(const char* name) { return std::filesystem::path(own_path()).replace_filename(name); }

/// For exec: it ends with a null.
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
  throw scree::Error(text("--place needs ", words[0], ": ", std::strerror(errno)));
}

int launch(int argc, char** argv) {
  enum : int { kVersion = 256, kCheck, kPlace, kForPlace };
  const option options[] = {{"pes", required_argument, nullptr, 'n'},
                            {"np", required_argument, nullptr, 'n'},
                            {"help", no_argument, nullptr, 'h'},
                            {"version", no_argument, nullptr, kVersion},
                            {"check", no_argument, nullptr, kCheck},
                            {"place", required_argument, nullptr, kPlace},
                            {"pattern", required_argument, nullptr, kForPlace},
                            {"traffic", required_argument, nullptr, kForPlace},
                            {"sensitive", no_argument, nullptr, kForPlace},
                            {"insensitive", no_argument, nullptr, kForPlace},
                            {"busy", required_argument, nullptr, kForPlace},
                            {"topology", required_argument, nullptr, kForPlace},
                            {}};
  int pes = 0;
  bool placed = false, checking = false;
  Words placing;
  // "+" stops at the program, whose own options must reach it untouched.
  for (int choice = 0, index = 0; (choice = getopt_long(argc, argv, "+:n:h", options, &index)) != -1;) {
    switch (choice) {
      case 'h': std::cout << kUsage; return 0;
      case kVersion: std::cout << "scree-run " SCREE_VERSION "\n"; return 0;
      case 'n':
        // getopt reads mpirun's -np N as -n with the value p.
        if (optarg == argv[optind - 1] + 2 && std::string_view(argv[optind - 1]) == "-np") {
          if (optind == argc) throw InputError("-np needs a number of PEs");
          optarg = argv[optind++];
        }
        pes = parse_pes(optarg);
        break;
      case kCheck: checking = true; break;
      case kPlace:
        placed = true;
        placing.push_back(text("--policy=", optarg));
        break;
      case kForPlace:
        placing.push_back(text("--", options[index].name, optarg != nullptr ? text('=', optarg) : ""));
        break;
      case ':':
        throw InputError(optopt == 'n' ? "-n needs a number of PEs"
                                       : text(argv[optind - 1], " needs a value"));
      default:
        const bool is_letter = optopt > 0 && optopt < kVersion;
        throw InputError(text("unknown option ",
                              is_letter ? text('-', static_cast<char>(optopt)) : argv[optind - 1],
                              "; see --help"));
    }
  }
  if (!placed && !placing.empty()) throw InputError(text(placing[0], " goes with --place POLICY"));
  Words program(argv + optind, argv + argc);
  if (checking) {
    if (!program.empty()) throw InputError("--check takes no program");
    program = {beside_this("scree-check")};
    pes = std::max(pes, 1);
  }
  if (pes == 0) throw InputError("-n N is required; see --help");
  if (program.empty()) throw InputError("no program to run; see --help");
  if (placed) place(pes, placing, program);
  return scree::run::run_job(pes, arguments(program));
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return launch(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "scree-run: " << error.what() << '\n';
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}
