// Stands in for the driver's NVML: four GPUs, listed against PCI order. MOCK_NVML holds any of these words:
//   switch   all links go to NVSwitches, in place of NV2 for GPUs 0-3, NV1 for 1-2 and one link to a CPU
//   mixed    GPU 3 is of another model       used     a process computes on GPU 0
//   denied   GPU 0 belongs to another job    broken   there is no driver
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tools/topo/discover/nvml_api.hpp"

namespace scree::detail::nvml {

struct Device {
  int number;
  unsigned bus;
  int peers[4];  // at the end of each link: a GPU, kToCpu, or kDown
};

namespace {

constexpr int kToCpu = -1, kDown = -2;
Device devices[] = {{0, 0x03, {3, kDown, 3, kToCpu}},
                    {1, 0x04, {kDown, kDown, kDown, 2}},
                    {2, 0x07, {1, kDown, kDown, kDown}},
                    {3, 0x8a, {0, 0, kDown, kDown}}};

bool is(const char* word) {
  const char* words = std::getenv("MOCK_NVML");
  return words != nullptr && std::strstr(words, word) != nullptr;
}

template <class T>
Status give(T* to, T value) {
  *to = value;
  return kSuccess;
}

Status give(char* to, unsigned bytes, const char* format, int number = 0) {
  return std::snprintf(to, bytes, format, number) < static_cast<int>(bytes) ? kSuccess : kInsufficientSize;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
Status nvmlInit_v2() { return is("broken") ? kNotSupported : kSuccess; }
Status nvmlShutdown() { return kSuccess; }
const char* nvmlErrorString(Status status) {
  return status == kNoPermission ? "Insufficient Permissions" : "Not Supported";
}
Status nvmlSystemGetDriverVersion(char* version, unsigned bytes) { return give(version, bytes, "999.%d"); }
Status nvmlDeviceGetCount_v2(unsigned* count) { return give(count, 4U); }

Status nvmlDeviceGetHandleByIndex_v2(unsigned index, Device** device) {
  return is("denied") && index == 3 ? kNoPermission : give(device, &devices[3 - index]);
}

Status nvmlDeviceGetName(Device* device, char* name, unsigned bytes) {
  return give(name, bytes, "Mock <M%d>", is("mixed") && device->number == 3 ? 200 : 100);
}

Status nvmlDeviceGetUUID(Device* device, char* uuid, unsigned bytes) {
  return give(uuid, bytes, "GPU-abc%d-ffff", device->number);
}

Status nvmlDeviceGetPciInfo_v3(Device* device, PciInfo* pci) {
  return give(pci, {{}, 0, device->bus, 0, 0, 0, {}});
}

Status nvmlDeviceGetComputeRunningProcesses_v3(Device* device, unsigned* count, void* /*processes*/) {
  *count = is("used") && device->number == 0 ? 1 : 0;
  return *count > 0 ? kInsufficientSize : kSuccess;
}

Status nvmlDeviceGetTopologyCommonAncestor(Device* a, Device* b, int* level) {
  return give(level, a->number == 3 || b->number == 3 ? 50 : 40);
}

Status nvmlDeviceGetNvLinkState(Device* device, unsigned link, int* active) {
  if (link >= (is("switch") ? 18 : 4)) return kInvalidArgument;
  return give(active, is("switch") || device->peers[link] != kDown ? 1 : 0);
}

Status nvmlDeviceGetNvLinkRemoteDeviceType(Device* device, unsigned link, RemoteType* type) {
  return give(type, is("switch") ? kSwitch : device->peers[link] == kToCpu ? kCpu : kGpu);
}

Status nvmlDeviceGetNvLinkRemotePciInfo_v2(Device* device, unsigned link, PciInfo* pci) {
  if (is("switch") || device->peers[link] < 0) return kNotSupported;
  return nvmlDeviceGetPciInfo_v3(&devices[device->peers[link]], pci);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace scree::detail::nvml
