// The CPU backend: host memory and one worker.
#include <sys/mman.h>

#include <cstdlib>

#include "host/base/text.hpp"
#include "runtime/backend/cpu/executor.hpp"
#include "runtime/system/process_limits.hpp"

namespace scree::detail {
namespace {

class CpuDevice final : public Device {
 public:
  Backend backend() const override { return Backend::cpu; }
  std::string name() const override { return cpu_name(); }

  void* allocate(std::size_t bytes) override {
    // Random updates miss the TLB on small pages. The last huge page is used only if the array nearly fills
    // it.
    constexpr std::size_t kHugePage = 2 << 20;
    const std::size_t huge_bytes = (bytes + kHugePage / 8) / kHugePage * kHugePage;
    const std::size_t alignment = huge_bytes != 0 ? kHugePage : 256;
    const std::size_t rounded = (bytes + alignment - 1) / alignment * alignment;
    void* memory = std::aligned_alloc(alignment, rounded);
    if (memory == nullptr)
      throw Error(
          text("the system refused ", size_text(static_cast<double>(bytes)), " of memory", scarcities()));
    if (huge_bytes != 0) madvise(memory, huge_bytes, MADV_HUGEPAGE);
    return std::memset(memory, 0, bytes);
  }

  void release(void* memory) noexcept override { std::free(memory); }
  void copy(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }

  u8* allocate_shared(std::size_t bytes) override {
    shared_.reset(allocate(bytes));
    return static_cast<u8*>(shared_.get());
  }

  void attach(Fabric& fabric) override { worker_ = std::make_unique<CpuWorker>(fabric); }
  void add_array(const ArrayView& array) override { worker_->add_array(array); }
  /// The worker goes by the job's own table.
  void remove_array(u32 /*id*/) noexcept override {}

  void open(ContextState& context, const HandlerCode& code, std::optional<CUstream_st*> /*stream*/) override {
    context.worker = worker_.get();
    worker_->open(context, code);
  }

  CUstream_st* stream() const override { return nullptr; }
  void run(const LoopCode& loop) override { worker_->run(loop); }
  void publish_host_sends() override { worker_->publish(Ring::send, false); }
  void seal() override { publish_host_sends(); }
  bool kernels_ended() override { return true; }
  bool drain() override { return worker_->drain(); }
  void close(bool /*context_escaped*/) override { worker_->close(); }
  Tally tally() override { return worker_->tally(); }

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  std::unique_ptr<void, Free> shared_;
  std::unique_ptr<CpuWorker> worker_;
};

}  // namespace

std::unique_ptr<Device> make_cpu_device() { return std::make_unique<CpuDevice>(); }

}  // namespace scree::detail
