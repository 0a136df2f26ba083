// Defines a vector for data that fills a good part of memory. It grows without being copied, and gives its
// pages back as it shrinks, so a PE's peak stays near what it holds.
#pragma once

#include <algorithm>

#include "host/store/pages.hpp"

namespace app {

/// `T` is trivially copyable. Growth throws scree::Error if the system has no memory for it.
template <class T>
class PagedVector {
 public:
  using Pages = scree::detail::Pages;

  /// Small pages suit many vectors that grow at once, each of which would waste half a huge one.
  explicit PagedVector(Pages::Size page = Pages::Size::huge) : pages_(page) {}
  PagedVector(PagedVector&& other) noexcept { *this = std::move(other); }
  PagedVector& operator=(PagedVector&& other) noexcept {
    std::swap(pages_, other.pages_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }

  std::size_t size() const { return size_; }
  T* data() const { return reinterpret_cast<T*>(pages_.data()); }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  T& operator[](std::size_t i) const { return data()[i]; }

  [[gnu::always_inline]] void push_back(const T& value) {
    if (size_ == capacity_) [[unlikely]]
      set_capacity(2 * size_);
    data()[size_++] = value;
  }

  /// Appends zeros, if there are fewer than `size` elements. The vector must not have been truncated.
  void extend_to(std::size_t size) {
    if (size > capacity_) set_capacity(2 * size);
    size_ = std::max(size_, size);
  }

  void truncate(std::size_t size) {
    if (size < size_) set_capacity(size_ = size);
  }

 private:
  [[gnu::noinline]] void set_capacity(std::size_t capacity) {
    capacity = std::max(capacity, 4096 / sizeof(T));
    pages_.grow(capacity * sizeof(T));
    capacity_ = capacity;
  }

  Pages pages_;
  std::size_t size_ = 0, capacity_ = 0;
};

}  // namespace app
