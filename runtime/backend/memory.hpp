// The first half of a backend: a device and its memory. Calls throw Error with a cause that does not yet name
// the PE.
#pragma once

#include <sched.h>

#include <scree/config.hpp>

#include "host/state/failure_latch.hpp"

namespace scree::detail {

/// The part of a GPU that a PE may use under NVIDIA's Multi-Process Service.
struct MpsShare {
  std::array<u8, 16> gpu{};  // This is its UUID.
  double percentage = 0;     // It is 0 without MPS.
};

struct DeviceInfo {
  std::string name;
  std::string bus_id = {};   // It reads like "0000:3B:00.0", and is empty if the device is on no PCI bus.
  cpu_set_t near_cpus = {};  // These inherited CPUs are near the device. It is empty if any will do.
  MpsShare mps = {};
};

class Memory {
 public:
  virtual ~Memory() = default;

  const DeviceInfo& device() const { return device_; }

  /// Throws if the machine cannot give its PEs so many bytes, and allocate() would not find out.
  virtual void require_room(double /*bytes*/) const {}
  /// Returns zeroed memory that is aligned to 256 bytes.
  virtual void* allocate(std::size_t bytes) = 0;
  /// Throws unless the backend's kernels can use the caller's memory as an array.
  virtual void require_adoptable(const void* /*memory*/) const {}
  virtual void release(void* memory) noexcept = 0;
  /// Returns zeroed memory that both kernels and proxies can reach. It is called once, and keeps that memory.
  virtual u8* allocate_shared(std::size_t bytes) = 0;

  /// Copies between any two of host and device memory, and is complete on return. It waits for the kernels
  /// that were launched before, unless it `overtakes` them.
  virtual void copy(void* to, const void* from, std::size_t bytes, bool overtakes) = 0;
  /// In a job that has failed, waits a second at most. Returns whether every kernel on the device has ended,
  /// the program's other kernels included.
  virtual bool await_kernels() { return true; }

 protected:
  DeviceInfo device_;
};

std::unique_ptr<Memory> make_cpu_memory();

/// Says why the CUDA backend cannot be used, if it cannot.
std::optional<std::string> cuda_obstacle();
/// `gpu` is a number, or -1 to choose by `rank_on_node`. It is set to the one chosen.
std::unique_ptr<Memory> make_cuda_memory(int& gpu, u32 rank_on_node, const EpochGate& epochs,
                                         const FailureLatch& latch);

}  // namespace scree::detail
