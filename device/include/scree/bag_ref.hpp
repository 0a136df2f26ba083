#pragma once

#include <scree/detail/table.hpp>

namespace scree {

/// A handle on a Bag for kernels and handlers. Pass it by value; it owns nothing, and outlasts any growth.
template <class T>
class BagRef {
 public:
  using value_type = T;

  BagRef() = default;
  explicit BagRef(const detail::ContainerView& view) : view_(view) {}

  // These two give this PE's values, without those that the open epoch has pushed. On the CUDA backend only
  // kernels may call them.
  SCREE_INLINE std::size_t local_size() const {
    const detail::Table* table = view_.checked(detail::Opcode::bag_contents);
    return table != nullptr ? table->settled : 0;
  }
  SCREE_INLINE T* local_data() const {
    const detail::Table* table = view_.checked(detail::Opcode::bag_contents);
    return table != nullptr ? reinterpret_cast<T*>(table->segments[0]) : nullptr;
  }

  template <class Index>
  SCREE_INLINE T& operator[](Index j) const {
    static_assert(detail::kNever<Index>,
                  "scree: a bag has no global order, so a ref has no []; use ref.local_data()[j]");
    return local_data()[j];
  }

  /// Only the runtime calls this.
  SCREE_INLINE friend const detail::ContainerView& view_of(const BagRef& ref) { return ref.view_; }

 private:
  detail::ContainerView view_;
};

}  // namespace scree
