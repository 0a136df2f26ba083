// The part of Array and Buffer that does not depend on the element type.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <scree/detail/distribution.hpp>
#include <scree/detail/element.hpp>

namespace scree::detail {

struct Session;

/// Makes room for so many elements of a result, and returns where they go.
using Room = std::function<void*(std::size_t count)>;

/// The vector that `fill(Room)` sizes and writes. A lambda in a public header must name its captures if
/// `this` is one: nvcc and GCC otherwise lay them out in different orders, and a program may link the code of
/// both.
template <class T, class Fill>
std::vector<T> make_vector(Fill fill) {
  if constexpr (std::is_same_v<T, bool>) {
    const std::vector<char> bytes = make_vector<char>(fill);
    return std::vector<bool>(bytes.begin(), bytes.end());
  } else {
    std::vector<T> values;
    fill([&](std::size_t count) {
      values = std::vector<T>(count, unpack<T>({}));
      return static_cast<void*>(values.data());
    });
    return values;
  }
}

/// Zeroed memory on the backend: this PE's part of an array, or a buffer.
class Storage {
 public:
  Storage() = default;
  Storage(std::shared_ptr<Session> session, const ArrayView& view, std::size_t element_bytes)
      : session_(std::move(session)), view_(view), element_bytes_(element_bytes) {}
  Storage(Storage&& other) noexcept { swap(other); }
  Storage& operator=(Storage&& other) noexcept {
    Storage(std::move(other)).swap(*this);
    return *this;
  }
  ~Storage();

  const ArrayView& view() const { return view_; }

  template <class T>
  std::vector<T> to_host(std::size_t first, std::size_t count) const {
    return make_vector<T>([this, first, count](const Room& room) { copy_out(first, count, room); });
  }
  void from_host(const char* call, const void* from, std::size_t count);
  void fill(const void* value);

  template <class T>
  std::vector<T> gather(int root) const {
    return make_vector<T>([this, root](const Room& room) { gather_bytes(root, room); });
  }

 private:
  void swap(Storage& other) noexcept {
    std::swap(session_, other.session_);
    std::swap(view_, other.view_);
    std::swap(element_bytes_, other.element_bytes_);
  }
  [[noreturn]] void reject(const std::string& cause) const;
  void copy_out(std::size_t first, std::size_t count, const Room& room) const;
  void gather_bytes(int root, const Room& room) const;

  std::shared_ptr<Session> session_;
  ArrayView view_;
  std::size_t element_bytes_ = 0;
};

}  // namespace scree::detail
