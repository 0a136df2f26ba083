// These are the few parts of NVML's binary interface that Scree uses, so that it builds without nvml.h. The
// functions are never linked to: their declarations give dlsym its types.
#pragma once

namespace scree::detail::nvml {

enum Status : int {
  kSuccess = 0,
  kInvalidArgument = 2,
  kNotSupported = 3,
  kNoPermission = 4,
  kInsufficientSize = 7
};
enum RemoteType : int { kGpu = 0, kCpu = 1, kSwitch = 2 };

inline constexpr unsigned kMaxLinks = 36, kTextBytes = 96;

struct Device;

struct PciInfo {
  char legacy_bus_id[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char bus_id[32];
};

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
Status nvmlInit_v2();
Status nvmlShutdown();
const char* nvmlErrorString(Status status);
Status nvmlSystemGetDriverVersion(char* version, unsigned bytes);
Status nvmlDeviceGetCount_v2(unsigned* count);
Status nvmlDeviceGetHandleByIndex_v2(unsigned index, Device** device);
Status nvmlDeviceGetName(Device* device, char* name, unsigned bytes);
Status nvmlDeviceGetUUID(Device* device, char* uuid, unsigned bytes);
Status nvmlDeviceGetPciInfo_v3(Device* device, PciInfo* pci);
Status nvmlDeviceGetComputeRunningProcesses_v3(Device* device, unsigned* count, void* processes);
/// `level` is 0 for one board, 10 for one switch, and so on in tens to 50 for the whole system.
Status nvmlDeviceGetTopologyCommonAncestor(Device* a, Device* b, int* level);
Status nvmlDeviceGetNvLinkState(Device* device, unsigned link, int* active);
Status nvmlDeviceGetNvLinkRemotePciInfo_v2(Device* device, unsigned link, PciInfo* pci);
Status nvmlDeviceGetNvLinkRemoteDeviceType(Device* device, unsigned link, RemoteType* type);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace scree::detail::nvml
