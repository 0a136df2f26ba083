// Zeroed memory that costs nothing until it is touched, and that grows without being copied.
#pragma once

#include <sys/mman.h>

#include "host/base/text.hpp"
#include "runtime/system/process_limits.hpp"

namespace scree::detail {

class Pages {
 public:
  enum class Size { small, huge };

  Pages() = default;
  explicit Pages(Size page) : page_(page) {}
  explicit Pages(std::size_t bytes) { grow(bytes); }
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    std::swap(page_, other.page_);
    return *this;
  }
  ~Pages() {
    if (data_ != nullptr) munmap(data_, bytes_);
  }

  u8* data() const { return data_; }

  /// This may move the pages, and may also shrink them. The caller checks that the machine has the memory
  /// that it will touch.
  void grow(std::size_t bytes) {
    // Random accesses miss the TLB on small pages, and each of those takes a fault of its own.
    constexpr std::size_t kHugePage = 2 << 20;
    const bool huge = page_ == Size::huge && bytes >= kHugePage;
    if (huge) bytes = (bytes + kHugePage - 1) / kHugePage * kHugePage;
    void* memory = data_ != nullptr ? mremap(data_, bytes_, bytes, MREMAP_MAYMOVE)
                                    : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
      throw Error(
          text("the system refused ", size_text(static_cast<double>(bytes)), " of memory", scarcities()));
    data_ = static_cast<u8*>(memory);
    bytes_ = bytes;
    if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
  }

 private:
  u8* data_ = nullptr;
  std::size_t bytes_ = 0;
  Size page_ = Size::huge;
};

}  // namespace scree::detail
