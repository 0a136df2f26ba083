#pragma once

#include <scree/detail/distribution.hpp>
#include <scree/detail/misuse.hpp>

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

  /// Returns element `i`, which this PE must own. On the CUDA backend only kernels may use the reference.
  SCREE_INLINE T& local(std::size_t i) const {
    const detail::Distribution& distribution = view_.distribution;
    if (distribution.contiguous()) {
      if (const std::size_t j = i - distribution.first_on(view_.pe); j < local_size()) [[likely]]
        return local_data()[j];
    } else if (const detail::Place place = distribution.place(i); i < size() && place.pe == view_.pe) {
      return local_data()[place.offset];
    }
    const bool exists = i < size();
    detail::report_misuse(view_.gpu, view_.pe,
                          {exists ? detail::FaultCode::not_local : detail::FaultCode::index,
                           detail::Opcode::local, i, exists ? distribution.place(i).pe : size()});
    return detail::scratch_element<T>();
  }

  template <class Index>
  SCREE_INLINE T& operator[](Index i) const {
    static_assert(detail::kNever<Index>,
                  "scree: an element may be on another PE, so a ref has no []; use ctx.get_into(), ctx.put() "
                  "or ref.local(i)");
    return local(i);
  }

  /// Only the runtime calls this.
  SCREE_INLINE friend const detail::ArrayView& view_of(const ArrayRef& ref) { return ref.view_; }

 private:
  detail::ArrayView view_;
};

}  // namespace scree
