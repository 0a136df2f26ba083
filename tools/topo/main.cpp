// scree-topo shows a machine, and places jobs on its GPUs.
#include <algorithm>
#include <iostream>

#include "runtime/system/output_file.hpp"
#include "tools/topo/discover/discovery.hpp"
#include "tools/topo/options.hpp"
#include "tools/topo/place/visible_devices.hpp"
#include "tools/topo/report.hpp"

namespace scree::detail::topo {
namespace {

/// Returns the GPUs that --busy does not name.
GpuSet usable_gpus(const Topology& machine, const Options& options) {
  GpuSet usable = first_gpus(machine.size());
  for (const int id : options.busy.value_or(IdList{})) {
    const std::optional<int> gpu = machine.index_of(id);
    if (!gpu) throw InputError(text("--busy: ", machine.source, " has no GPU ", id));
    usable &= ~only(*gpu);
  }
  return usable;
}

/// Notes in `machine` what the user may not have expected to be left out.
GpuSet free_gpus(Topology& machine, const Options& options) {
  GpuSet free = usable_gpus(machine, options);
  const auto leave_out = [&](GpuSet gpus, const char* why) {
    if ((free & gpus) != 0)
      machine.notes.push_back(text(why, ": ", id_list_text(ids_of(machine, members_of(free & gpus)))));
    free &= ~gpus;
  };
  // The variable speaks of this machine, which a saved one stands for only if a program is to run on it.
  if (options.topology.empty() || options.program_to_run != nullptr) {
    leave_out(~visible_gpus(machine, std::getenv("CUDA_VISIBLE_DEVICES"), std::getenv("CUDA_DEVICE_ORDER")),
              "GPUs that CUDA_VISIBLE_DEVICES hides");
  }
  GpuSet in_use = 0;
  for (int gpu = 0; gpu < machine.size(); ++gpu) in_use |= machine.gpus[gpu].in_use ? only(gpu) : 0;
  if (!options.busy) leave_out(in_use, "GPUs that other processes compute on (--busy overrides this)");
  return free;
}

Pattern pattern_of(const Options& options) {
  if (options.traffic.empty())
    return Pattern::of(options.shape.value_or(Shape::ring), options.gpus.value_or(1));
  Pattern pattern = read_traffic(TextFile::read(options.traffic));
  if (options.gpus && *options.gpus != pattern.pes)
    throw InputError(
        text(options.traffic, " is of ", counted(pattern.pes, "PE"), ", but this job has ", *options.gpus));
  return pattern;
}

Decision decide(Topology& machine, const Options& options) {
  Decision decision{options.policy.value_or(Policy::preserve),
                    {pattern_of(options), options.sensitive},
                    free_gpus(machine, options),
                    {}};
  try {
    decision.placement = place(machine, decision.free, decision.demand, decision.policy);
  } catch (const InputError& error) {
    std::string message = error.what();
    for (const std::string& note : machine.notes) message += "\n  " + note;
    throw InputError(message);
  }
  return decision;
}

void write_file(const std::string& path, const std::string& content) {
  OutputFile file(path);
  if (!file.obstacle().empty()) throw InputError(text("cannot write ", path, ": ", file.obstacle()));
  file.commit(content);
}

[[noreturn]] void run_on(const Topology& machine, const Decision& decision, char** program) {
  for (const std::string& note : machine.notes) std::cerr << text("scree-topo: ", note, '\n');
  std::cerr << text("scree-topo: ", headline(machine, decision), '\n');
  setenv("CUDA_VISIBLE_DEVICES", visible_devices_for(machine, decision.placement.gpus).c_str(), 1);
  setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
  execvp(program[0], program);
  throw InputError(text("cannot run ", program[0], ": ", system_cause()));
}

Replay replay_file(const Topology& machine, const Options& options) {
  const GpuSet usable = usable_gpus(machine, options);
  std::vector<Policy> policies(kPolicies.begin(), kPolicies.end());
  if (options.policy) policies = {*options.policy};
  return replay(machine, usable, read_jobs(TextFile::read(options.jobs), std::popcount(usable)), policies);
}

std::string carry_out(const Options& options) {
  options.check();
  Topology machine = options.topology.empty() ? discover() : read_topology(TextFile::read(options.topology));
  const auto report = [&](const auto&... result) {
    return options.json ? as_json(machine, result...) : as_text(machine, result...);
  };
  if (options.command == "replay") return report(replay_file(machine, options));

  std::optional<Decision> decision;
  if (options.command == "place") decision = decide(machine, options);
  if (options.svg == "-") return as_svg(machine, decision);
  if (!options.svg.empty()) write_file(options.svg, as_svg(machine, decision));
  if (!decision) return report();
  if (options.program_to_run != nullptr) run_on(machine, *decision, options.program_to_run);
  return report(*decision);
}

}  // namespace
}  // namespace scree::detail::topo

int main(int argc, char** argv) {
  namespace topo = scree::detail::topo;
  topo::Options options;
  char** const end = std::find(argv + 1, argv + argc, std::string_view("--"));
  if (*end != nullptr) options.program_to_run = end + 1;
  return options.main(static_cast<int>(end - argv), argv, [&] {
    scree::detail::print(topo::carry_out(options));
    return 0;
  });
}
