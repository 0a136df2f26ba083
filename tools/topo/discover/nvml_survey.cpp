#include <dlfcn.h>

#include <algorithm>
#include <map>

#include "tools/topo/discover/nvml_api.hpp"
#include "tools/topo/discover/sources.hpp"

// An older driver lacks some functions, which is the same as not supporting them.
#define NVML(function, ...) call<decltype(nvml::function)>(#function __VA_OPT__(, ) __VA_ARGS__)

namespace scree::detail::topo {
namespace {

std::string bus_id_in(const nvml::PciInfo& pci) { return bus_id_text(pci.domain, pci.bus, pci.device, 0); }

class Nvml {
 public:
  // It stays mapped, because it may have started threads.
  Nvml() : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_NODELETE), dlclose) {
    if (!library_) throw Error("NVML, a part of the NVIDIA driver, is not installed");
    check(NVML(nvmlInit_v2));
  }
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml() { NVML(nvmlShutdown); }

  void survey(Topology& machine) const {
    const std::map<std::string, nvml::Device*> devices = usable_devices(machine.notes);
    if (devices.size() > kMaxGpus) throw Error(text("NVML lists more than the limit of ", kMaxGpus, " GPUs"));
    std::vector<int> to_switches;
    for (const auto& [bus_id, device] : devices) {
      Gpu& gpu = machine.gpus.emplace_back(describe(device));
      gpu.id = machine.size() - 1;
      gpu.bus_id = bus_id;
      Ends ends = nvlink_ends(device);
      for (const auto& [other_id, other] : devices)
        gpu.to_gpu.push_back(other == device ? Connection{}
                                             : Connection{ends.at[other_id], path(device, other)});
      to_switches.push_back(ends.at_switches);
    }
    machine.join_through_switches(to_switches);
    char version[nvml::kTextBytes] = {};
    NVML(nvmlSystemGetDriverVersion, version, nvml::kTextBytes);
    machine.driver = version;
  }

 private:
  struct Ends {
    std::map<std::string, int> at;  // This counts the links that end at each bus id.
    int at_switches = 0;
  };

  template <class Function, class... Arguments>
  nvml::Status call(const char* name, Arguments... arguments) const {
    auto* function = reinterpret_cast<Function*>(dlsym(library_.get(), name));
    return function != nullptr ? function(arguments...) : nvml::kNotSupported;
  }

  std::string reason(nvml::Status status) const {
    auto* words =
        reinterpret_cast<decltype(nvml::nvmlErrorString)*>(dlsym(library_.get(), "nvmlErrorString"));
    return words != nullptr ? words(status) : text("error ", status);
  }

  void check(nvml::Status status) const {
    if (status != nvml::kSuccess) throw Error("NVML failed: " + reason(status));
  }

  /// The devices are sorted by bus id, and so in PCI order. A scheduler keeps other jobs' GPUs from NVML as
  /// it does from CUDA.
  std::map<std::string, nvml::Device*> usable_devices(std::vector<std::string>& notes) const {
    unsigned count = 0;
    check(NVML(nvmlDeviceGetCount_v2, &count));
    std::map<std::string, nvml::Device*> devices;
    for (unsigned index = 0; index < count; ++index) {
      nvml::Device* device = nullptr;
      nvml::PciInfo pci{};
      nvml::Status status = NVML(nvmlDeviceGetHandleByIndex_v2, index, &device);
      if (status == nvml::kSuccess) status = NVML(nvmlDeviceGetPciInfo_v3, device, &pci);
      if (status == nvml::kSuccess) {
        devices.emplace(bus_id_in(pci), device);
      } else {
        notes.push_back(text("NVML's device ", index, " is left out: ", reason(status)));
      }
    }
    return devices;
  }

  Gpu describe(nvml::Device* device) const {
    char model[nvml::kTextBytes] = {}, uuid[nvml::kTextBytes] = {};
    NVML(nvmlDeviceGetName, device, model, nvml::kTextBytes);
    NVML(nvmlDeviceGetUUID, device, uuid, nvml::kTextBytes);
    Gpu gpu;
    gpu.model = model;
    gpu.uuid = uuid;
    unsigned room = 0;  // This is too little if there is any process.
    gpu.in_use =
        NVML(nvmlDeviceGetComputeRunningProcesses_v3, device, &room, nullptr) == nvml::kInsufficientSize;
    return gpu;
  }

  Ends nvlink_ends(nvml::Device* device) const {
    Ends ends;
    for (unsigned link = 0; link < nvml::kMaxLinks; ++link) {
      int active = 0;
      if (NVML(nvmlDeviceGetNvLinkState, device, link, &active) != nvml::kSuccess || active == 0) continue;
      nvml::RemoteType type = nvml::kGpu;
      nvml::PciInfo pci{};
      // A switch may have no PCI address here: in a virtual machine, or where it sits in another tray.
      if (NVML(nvmlDeviceGetNvLinkRemoteDeviceType, device, link, &type) == nvml::kSuccess &&
          type == nvml::kSwitch) {
        ++ends.at_switches;
      } else if (NVML(nvmlDeviceGetNvLinkRemotePciInfo_v2, device, link, &pci) == nvml::kSuccess) {
        ++ends.at[bus_id_in(pci)];
      }
    }
    return ends;
  }

  Path path(nvml::Device* a, nvml::Device* b) const {
    constexpr Path kByLevel[] = {Path::pix, Path::pix, Path::pxb, Path::phb, Path::node, Path::sys};
    int level = 0;
    if (NVML(nvmlDeviceGetTopologyCommonAncestor, a, b, &level) != nvml::kSuccess) return Path::unknown;
    return kByLevel[std::clamp(level / 10, 0, 5)];
  }

  std::unique_ptr<void, int (*)(void*)> library_;
};

}  // namespace

void ask_nvml(Topology& machine) { Nvml().survey(machine); }

}  // namespace scree::detail::topo

#undef NVML
