#pragma once

#include <span>

#include <scree/array_ref.hpp>
#include <scree/detail/owners.hpp>
#include <scree/detail/storage.hpp>

namespace scree {

/// Owns an array that is spread over all PEs; see Runtime::array. Copies are complete on return. One that is
/// destroyed during an epoch keeps its memory until the epoch ends.
template <class T>
class Array {
 public:
  using value_type = T;

  Array() = default;
  Array(Array&&) noexcept = default;
  Array& operator=(Array&&) noexcept = default;
  Array(const Array&, detail::LetKernelsCaptureItsRefInstead = {}) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() = default;

  ArrayRef<T> ref() const { return ArrayRef<T>(storage_.view()); }
  /// Returns the number of elements on all PEs together.
  std::size_t size() const { return ref().size(); }
  std::size_t local_size() const { return ref().local_size(); }
  /// Returns this PE's elements. On the CUDA backend this is a device pointer.
  T* local_data() const { return ref().local_data(); }

  /// Sets this PE's elements.
  void fill(const T& value) { storage_.fill(&value); }
  std::vector<T> local_to_host() const { return storage_.template to_host<T>(0, local_size()); }
  /// `values` has local_size() elements.
  void local_from_host(std::span<const T> values) {
    storage_.from_host("local_from_host()", values.data(), values.size());
  }
  /// Returns the whole array in order on `root`, and an empty vector on the other PEs. It is collective.
  std::vector<T> gather(int root = 0) const { return storage_.template gather<T>(root); }

 private:
  friend class Runtime;
  explicit Array(detail::Storage storage) : storage_(std::move(storage)) {}

  detail::Storage storage_;
};

template <class T>
inline constexpr bool detail::kIsOwner<Array<T>> = true;

/// Owns memory of this PE alone; see Runtime::buffer.
template <class T>
class Buffer {
 public:
  using value_type = T;

  Buffer() = default;
  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;
  Buffer(const Buffer&, detail::LetKernelsCaptureItsDataInstead = {}) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  /// On the CUDA backend this is a device pointer.
  T* data() const { return static_cast<T*>(storage_.view().elements); }
  std::size_t size() const { return storage_.view().local_size; }

  void fill(const T& value) { storage_.fill(&value); }
  std::vector<T> to_host() const { return to_host(0, size()); }
  /// Returns `n` elements from number `first` on.
  std::vector<T> to_host(std::size_t first, std::size_t n) const {
    return storage_.template to_host<T>(first, n);
  }
  /// `values` has size() elements.
  void from_host(std::span<const T> values) {
    storage_.from_host("from_host()", values.data(), values.size());
  }

 private:
  friend class Runtime;
  explicit Buffer(detail::Storage storage) : storage_(std::move(storage)) {}

  detail::Storage storage_;
};

}  // namespace scree
