// scree-check says what Scree finds and would use here, and what to do about anything missing.
#include "host/bootstrap/launcher_variables.hpp"
#include "tools/check/finding.hpp"
#include "tools/common/command_line.hpp"
#include "tools/common/table.hpp"

namespace scree::detail::check {
namespace {

constexpr const char* kAbout =
    R"(Prints what Scree finds on this machine and what to do about anything missing, and sends trial
messages with the settings in the environment. `scree-run --check` starts it; under mpirun or
srun it tries the whole job, and describes the machine of PE 0.

Exit status: 0 the trial passed, 1 it failed, 2 wrong call or setting.
)";

int check_here() {
  Trial trial{};
  int status = 0;
  try {
    trial = run_trial();
  } catch (const std::exception& error) {
    status = dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
    trial = {launcher_says_first() ? 0 : 1, {{Finding::kFailed, "trial", error.what()}}};
  }
  if (trial.pe != 0) return status;

  constexpr const char* kVerdicts[] = {"ok", "note", "FAIL"};
  TextTable table{.least_label_width = 4};
  for (const std::vector<Finding>& findings : {survey(), trial.findings}) {
    for (const Finding& one : findings) {
      table.rows.push_back({kVerdicts[one.verdict], one.topic, one.found});
      if (!one.advice.empty()) table.rows.push_back({"", "", "-> " + one.advice});
    }
  }
  print("Scree " SCREE_VERSION "\n" + table.lines());
  return status;
}

}  // namespace
}  // namespace scree::detail::check

int main(int argc, char** argv) {
  using namespace scree::detail;
  return CommandLine({"scree-check", check::kAbout}).main(argc, argv, check::check_here);
}
