// The CPU backend's memory, which is the host's.
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "host/base/text.hpp"
#include "runtime/backend/memory.hpp"
#include "runtime/system/process_limits.hpp"

namespace scree::detail {
namespace {

class CpuMemory final : public Memory {
 public:
  CpuMemory() { device_.name = cpu_name(); }

  void require_room(double bytes) const override { require_host_memory(bytes); }

  void* allocate(std::size_t bytes) override {
    // Random updates miss the TLB on small pages. The last huge page is used only if it is nearly filled.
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
  void copy(void* to, const void* from, std::size_t bytes, bool /*overtakes*/) override {
    std::memcpy(to, from, bytes);
  }

  u8* allocate_shared(std::size_t bytes) override {
    shared_.reset(allocate(bytes));
    return static_cast<u8*>(shared_.get());
  }

 private:
  Handle<void, std::free> shared_;
};

}  // namespace

std::unique_ptr<Memory> make_cpu_memory() { return std::make_unique<CpuMemory>(); }

}  // namespace scree::detail
