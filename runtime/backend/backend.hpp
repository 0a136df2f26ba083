// What the runtime asks of a backend. Calls throw Error with a cause that does not yet name the PE.
#pragma once

#include <sched.h>

#include <scree/config.hpp>
#include <scree/detail/code.hpp>

#include "runtime/fabric.hpp"

namespace scree::detail {

/// The part of a GPU that a PE may use under NVIDIA's Multi-Process Service.
struct MpsShare {
  std::array<u8, 16> gpu{};  // This is its UUID.
  double percentage = 0;     // It is 0 without MPS.
};

class Device {
 public:
  /// Messages that were applied on the spot, and that no proxy has counted.
  struct Tally {
    u64 messages = 0, bytes = 0;
  };

  virtual ~Device() = default;

  virtual Backend backend() const = 0;
  virtual std::string name() const = 0;
  /// "0000:3B:00.0"; empty if it is on no PCI bus.
  virtual std::string bus_id() const { return {}; }
  /// Those of the inherited CPUs that are near the device; empty if any will do.
  virtual cpu_set_t near_cpus() const { return {}; }
  virtual MpsShare mps_share() const { return {}; }

  /// Zeroed, and aligned to 256 bytes.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  /// Between any two of host and backend memory; complete on return.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  /// The same, but it does not wait for the kernels that were launched before.
  virtual void copy_beside_kernels(void* to, const void* from, std::size_t bytes) { copy(to, from, bytes); }

  /// Zeroed memory that both kernels and proxies can reach. Called once; it lives as long as the device.
  virtual u8* allocate_shared(std::size_t bytes) = 0;
  virtual void attach(Fabric& fabric) = 0;
  /// The fabric is about to be destroyed.
  virtual void detach() noexcept {}
  /// Makes refs to an array valid, or stale.
  virtual void add_array(const ArrayView& array) = 0;
  virtual void remove_array(u32 id) noexcept = 0;

  /// Whether work on that stream, or else on the runtime's own, would go into a CUDA graph.
  virtual bool is_capturing(std::optional<CUstream_st*> /*stream*/) const { return false; }
  /// Copies the handlers, and fills in the context's pointer to the backend.
  virtual void open(ContextState& context, const HandlerCode& code, std::optional<CUstream_st*> stream) = 0;
  /// Makes the device the calling thread's current one, for a program that is about to launch its own
  /// kernels.
  virtual void select_for_user() const {}
  virtual CUstream_st* stream() const = 0;
  /// Lets an exception from the body pass.
  virtual void run(const LoopCode& loop) = 0;
  /// Publishes what the host thread has sent outside any loop, before it waits for other PEs.
  virtual void publish_host_sends() {}
  /// After this no more work is given; kernels_ended() tells when it has all run.
  virtual void seal() = 0;
  virtual bool kernels_ended() = 0;
  /// Sees to it that what is in the inboxes gets applied, and returns whether it did anything. The
  /// backstop's thread calls it too; it does nothing outside an epoch.
  virtual bool drain() = 0;
  /// Throws if a kernel of the open epoch has crashed. For the backstop's thread.
  virtual void check_kernels() {}
  /// Waits for every kernel of the epoch, which has ended or been aborted; in a failed job, no longer than
  /// await_kernels(). `context_escaped`: the user has one.
  virtual void close(bool context_escaped) = 0;
  /// For a job that has failed: waits a second at most, and returns whether every kernel on the device has
  /// ended, the program's other kernels included.
  virtual bool await_kernels() { return true; }

  virtual Tally tally() = 0;
};

std::unique_ptr<Device> make_cpu_device();

/// Why the CUDA backend cannot be used, if it cannot.
std::optional<std::string> cuda_obstacle();
/// `device` is a number, or -1 to choose by `rank_on_node`. Sets it to the one chosen.
std::unique_ptr<Device> make_cuda_device(int& device, u32 rank_on_node);

/// Of a build with CUDA: the drain kernel for epochs without handlers.
Kernel plain_drain_kernel();
/// Of a build with CUDA: what this process may use of that GPU.
MpsShare cuda_mps_share(int device);

}  // namespace scree::detail
