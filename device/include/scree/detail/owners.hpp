// Gives a Context's calls an overload for an owner that is passed in place of its ref, so that the compiler
// prints one line and not a list of candidates.
#pragma once

#include <scree/detail/misuse.hpp>

namespace scree::detail {

/// Array, Map and Bag specialise this.
template <class T>
inline constexpr bool kIsOwner = false;

// The owners' deleted copy constructors take these, because a compiler prints no more than their signatures.
struct LetKernelsCaptureItsRefInstead {};
struct LetKernelsCaptureItsDataInstead {};

#define SCREE_REFUSE_OWNER_IN(call)                                                                   \
  template <class... Arguments, std::enable_if_t<(kIsOwner<Arguments> || ...), int> = 0>              \
  SCREE_INLINE int call(const Arguments&...) const {                                                  \
    static_assert(kNever<Arguments...>, "scree: " #call                                               \
                                        "() takes a ref, not the Array, Map or Bag "                  \
                                        "that owns the data; call ref() on the host, and pass that"); \
    return 0;                                                                                         \
  }

#define SCREE_REFUSE_OWNERS           \
  SCREE_REFUSE_OWNER_IN(put)          \
  SCREE_REFUSE_OWNER_IN(add)          \
  SCREE_REFUSE_OWNER_IN(min)          \
  SCREE_REFUSE_OWNER_IN(max)          \
  SCREE_REFUSE_OWNER_IN(bit_and)      \
  SCREE_REFUSE_OWNER_IN(bit_or)       \
  SCREE_REFUSE_OWNER_IN(bit_xor)      \
  SCREE_REFUSE_OWNER_IN(get_into)     \
  SCREE_REFUSE_OWNER_IN(send)         \
  SCREE_REFUSE_OWNER_IN(put_n)        \
  SCREE_REFUSE_OWNER_IN(add_n)        \
  SCREE_REFUSE_OWNER_IN(get_n)        \
  SCREE_REFUSE_OWNER_IN(put_signal)   \
  SCREE_REFUSE_OWNER_IN(push)         \
  SCREE_REFUSE_OWNER_IN(get)          \
  SCREE_REFUSE_OWNER_IN(fetch_add)    \
  SCREE_REFUSE_OWNER_IN(exchange)     \
  SCREE_REFUSE_OWNER_IN(compare_swap) \
  SCREE_REFUSE_OWNER_IN(wait_until)

}  // namespace scree::detail
