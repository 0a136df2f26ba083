// The part of Array and Buffer that does not depend on the element type.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <scree/detail/distribution.hpp>
#include <scree/detail/element.hpp>

namespace scree::detail {

class Core;

/// A vector of `count` elements whose bytes `fill(void*)` writes.
template <class T, class Fill>
std::vector<T> make_vector(std::size_t count, Fill fill) {
  if constexpr (std::is_same_v<T, bool>) {
    const std::vector<char> bytes = make_vector<char>(count, fill);
    return std::vector<bool>(bytes.begin(), bytes.end());
  } else {
    std::vector<T> values(count, unpack<T>({}));
    fill(static_cast<void*>(values.data()));
    return values;
  }
}

template <class T>
std::vector<T> vector_from(const std::vector<u8>& bytes) {
  return make_vector<T>(bytes.size() / sizeof(T),
                        [&](void* to) { std::copy(bytes.begin(), bytes.end(), static_cast<u8*>(to)); });
}

/// Zeroed memory on the backend: this PE's part of an array, or a buffer.
class Storage {
 public:
  Storage() = default;
  Storage(std::shared_ptr<Core> core, const ArrayView& view, std::size_t element_bytes)
      : core_(std::move(core)), view_(view), element_bytes_(element_bytes) {}
  Storage(Storage&& other) noexcept { swap(other); }
  Storage& operator=(Storage&& other) noexcept {
    Storage(std::move(other)).swap(*this);
    return *this;
  }
  ~Storage();

  const ArrayView& view() const { return view_; }

  template <class T>
  std::vector<T> to_host() const {
    return make_vector<T>(view_.local_size, [&](void* to) { copy_out(to); });
  }
  void from_host(const char* call, const void* from, std::size_t count);
  void fill(const void* value);

  template <class T>
  std::vector<T> gather(int root) const {
    return vector_from<T>(gather_bytes(root));
  }

 private:
  void swap(Storage& other) noexcept {
    std::swap(core_, other.core_);
    std::swap(view_, other.view_);
    std::swap(element_bytes_, other.element_bytes_);
  }
  void copy_out(void* to) const;
  std::vector<u8> gather_bytes(int root) const;

  std::shared_ptr<Core> core_;
  ArrayView view_;
  std::size_t element_bytes_ = 0;
};

}  // namespace scree::detail
