#include "tools/topo/place/visible_devices.hpp"

#include <algorithm>

namespace scree::detail::topo {
namespace {

/// The first characters of a UUID are enough, if they fit only one GPU.
std::optional<int> gpu_with_uuid(const Topology& machine, std::string_view start) {
  if (!machine.gpus.empty() && machine.gpus[0].uuid.empty())
    throw InputError(text("CUDA_VISIBLE_DEVICES has UUIDs, but those of ", machine.source, " are not known"));
  const auto fits = [&](const Gpu& gpu) { return lower_case(gpu.uuid).starts_with(lower_case(start)); };
  if (std::count_if(machine.gpus.begin(), machine.gpus.end(), fits) != 1) return std::nullopt;
  return std::find_if(machine.gpus.begin(), machine.gpus.end(), fits) - machine.gpus.begin();
}

/// Among GPUs of one model, fastest first is PCI order too.
std::optional<int> gpu_with_number(const Topology& machine, std::string_view number, const char* order) {
  const std::optional<int> id = parse_id(number);
  if (!id) return std::nullopt;
  const auto alike = [&](const Gpu& gpu) { return gpu.model == machine.gpus[0].model; };
  if ((order == nullptr || std::string_view(order) != "PCI_BUS_ID") &&
      !std::all_of(machine.gpus.begin(), machine.gpus.end(), alike)) {
    throw InputError(
        "CUDA_VISIBLE_DEVICES has numbers, and with GPUs of different models only CUDA knows which they "
        "mean; set CUDA_DEVICE_ORDER=PCI_BUS_ID, or give UUIDs");
  }
  return machine.index_of(*id);
}

}  // namespace

GpuSet visible_gpus(const Topology& machine, const char* devices, const char* order) {
  if (devices == nullptr) return first_gpus(machine.size());
  GpuSet visible = 0;
  for (const std::string& item : split_at(',', devices)) {
    const std::string_view name = trimmed(item);
    if (name.starts_with("MIG-"))
      throw InputError("CUDA_VISIBLE_DEVICES names a MIG instance, and only whole GPUs can be placed");
    const std::optional<int> gpu =
        name.starts_with("GPU-") ? gpu_with_uuid(machine, name) : gpu_with_number(machine, name, order);
    if (!gpu) break;  // CUDA stops there too.
    visible |= only(*gpu);
  }
  return visible;
}

std::string visible_devices_for(const Topology& machine, Embedding gpus) {
  // A saved file's UUIDs may be those of a machine just like this one.
  const auto has_uuid = [&](int gpu) { return !machine.gpus[gpu].uuid.empty(); };
  const bool by_uuid = !machine.driver.empty() && std::all_of(gpus.begin(), gpus.end(), has_uuid);
  return joined(gpus, ",",
                [&](int gpu) { return by_uuid ? machine.gpus[gpu].uuid : text(machine.gpus[gpu].id); });
}

}  // namespace scree::detail::topo
