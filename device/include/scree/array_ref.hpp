#pragma once

#include <scree/detail/distribution.hpp>

namespace scree {

/// A handle on an Array for kernels and handlers. Pass it by value; it owns nothing.
template <class T>
class ArrayRef {
 public:
  using value_type = T;

  ArrayRef() = default;
  explicit ArrayRef(const detail::ArrayView& view) : view_(view) {}

  /// Returns the number of elements on all PEs together.
  SCREE_INLINE std::size_t size() const { return view_.distribution.size(); }
  /// Returns the PE that holds element `i`.
  SCREE_INLINE int owner(std::size_t i) const { return static_cast<int>(view_.distribution.place(i).pe); }
  /// Returns where element `i` lies in its owner's local_data().
  SCREE_INLINE std::size_t local_index(std::size_t i) const { return view_.distribution.place(i).offset; }
  /// Returns the global index of this PE's local_data()[j].
  SCREE_INLINE std::size_t global_index(std::size_t j) const {
    return view_.distribution.index_at(view_.pe, j);
  }
  SCREE_INLINE std::size_t local_size() const { return view_.local_size; }
  /// Returns this PE's elements. On the CUDA backend this is a device pointer.
  SCREE_INLINE T* local_data() const { return static_cast<T*>(view_.elements); }

  /// Only the runtime calls this.
  SCREE_INLINE friend const detail::ArrayView& view_of(const ArrayRef& ref) { return ref.view_; }

 private:
  detail::ArrayView view_;
};

}  // namespace scree
