#include "tools/topo/discover/sources.hpp"

namespace scree::detail::topo {

Topology discover() {
  const HwlocTree tree = load_this_machine();
  Topology machine;
  machine.source = "this machine";
  try {
    ask_nvml(machine);
  } catch (const Error& error) {
    machine.notes.push_back(text(error.what(), "; GPUs were looked for on the PCI bus alone"));
    find_gpus(tree, machine);
  }
  find_surroundings(tree, machine);
  return machine;
}

Topology read_topology(const TextFile& file) {
  const std::optional<std::string_view> xml = find_xml(file);
  if (!xml) return read_smi_table(file);
  const HwlocTree tree = load_xml(file, *xml);
  Topology machine;
  machine.source = file.name();
  find_gpus(tree, machine);
  find_surroundings(tree, machine);
  return machine;
}

}  // namespace scree::detail::topo
