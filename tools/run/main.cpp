// scree-run: starts a job on this machine.
#include <getopt.h>

#include <charconv>
#include <iostream>

#include "host/common.hpp"
#include "tools/run/job.hpp"

namespace {

using scree::InputError;
using scree::detail::text;

constexpr int kMaxPes = 1024;

constexpr const char* kUsage = R"(Usage: scree-run -n N [--] PROGRAM [ARGUMENT...]

Runs PROGRAM as a job of N PEs on this machine, each with SCREE_PE and SCREE_N_PES set.
PE 0 gets standard input. Signals are passed on, and when one PE fails the others are ended.
The exit status is that of the first PE that exits with one other than 0, or else 128 plus
the signal that ended the job.

  -n, --pes N    the number of PEs, from 1 to 1024
  -h, --help     print this and exit
      --version  print the version and exit
)";

int parse_pes(std::string_view word) {
  int pes = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), pes);
  if (error == std::errc{} && end == word.data() + word.size() && pes >= 1 && pes <= kMaxPes) return pes;
  throw InputError(text("-n ", word, ": expected a number of PEs from 1 to ", kMaxPes));
}

int launch(int argc, char** argv) {
  const option options[] = {{"pes", required_argument, nullptr, 'n'},
                            {"help", no_argument, nullptr, 'h'},
                            {"version", no_argument, nullptr, 'v'},
                            {}};
  int pes = 0;
  // "+" stops at the program, whose own options must reach it untouched.
  for (int choice = 0; (choice = getopt_long(argc, argv, "+:n:h", options, nullptr)) != -1;) {
    if (choice == 'h' || choice == 'v') {
      std::cout << (choice == 'h' ? kUsage : "scree-run " SCREE_VERSION "\n");
      return 0;
    }
    if (choice == ':') throw InputError("-n needs a number of PEs");
    if (choice != 'n')
      throw InputError(text("unknown option ",
                            optopt != 0 ? text('-', static_cast<char>(optopt)) : argv[optind - 1],
                            "; see --help"));
    pes = parse_pes(optarg);
  }
  if (pes == 0) throw InputError("-n N is required; see --help");
  if (optind == argc) throw InputError("no program to run; see --help");
  return scree::run::run_job(pes, {argv + optind, argv + argc + 1});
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
