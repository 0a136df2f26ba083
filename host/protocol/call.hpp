#pragma once

#include "host/base/types.hpp"

namespace scree::detail {

/// Describes the collective call that a PE is in. All PEs must give the same description.
struct Call {
  enum class Kind : u32 {
    start,
    barrier,
    broadcast,
    all_reduce,
    all_gather,
    all_to_all,
    gather,
    array,
    uneven_array,
    adopt,
    bag,
    map,
    collectively,
    finish,
    refresh_topology,
    stop
  };

  Kind kind = Kind::barrier;
  u32 element_bytes = 0;
  u64 count = 0;    // This counts the elements, or for finish the handlers.
  u64 detail = 0;   // This is the root, the operation, the size of a page or a key, or the handlers' hash.
  u64 subject = 0;  // This is the kind of number, or the array's id.
  u64 epochs = 0;   // The PE has opened this many epochs so far.

  bool operator==(const Call&) const = default;
};

/// Returns a name such as "broadcast()".
const char* name_of(Call::Kind kind);
/// Returns a text such as "broadcast() of 3 elements of 8 bytes from root 0".
std::string describe(const Call& call);
std::string describe_disagreement(u32 pe, const Call& call, u32 other_pe, const Call& other_call);

}  // namespace scree::detail
