// Defines the head, which is the word that opens a record in a ring and a run in a batch.
#pragma once

#include <scree/wire/base.hpp>

namespace scree::detail {

/// The functions below tell the groups apart by their first members.
enum class Opcode : u8 {
  // These update an element. The payload is the value.
  put,
  add,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  signal,  // The proxy holds this put back until all that preceded it has been applied.
  // These request an element. The payload is the address that takes the value, then any operands.
  get_into,
  handler_get,  // A handler's reads have opcodes of their own, so that they hold up no loop's gets or
                // quiet().
  get,
  fetch_add,
  exchange,
  compare_swap,
  // These request consecutive elements. The payload is the header of the strip that answers.
  get_n,
  handler_get_n,
  // These go to a PE's part of an array as strips; see strip.hpp.
  put_n,
  add_n,
  // These update a map's entry, in the order of the first group. The payload is the key, then the value.
  map_put,
  map_add,
  map_min,
  map_max,
  map_and,
  map_or,
  map_xor,
  // The payload of these is a key, the address that takes its value, and the value for an absent key.
  map_get,
  handler_map_get,
  push,  // This goes to a PE's part of a bag. The payload is the value.
  // These results go to a PE. The payload is the address from the request, then the value.
  get_result,
  handler_get_result,
  fetch_result,  // This one answers a waiting call, and also sets ResultSlot::ready.
  // These results are strips.
  get_n_result,
  handler_get_n_result,
  // This goes to a PE's handler. The payload is the user's message.
  send,
  // These markers are records with no messages. They go no further than the proxy.
  quiet,
  wait_begins,  // The head's target is the number of threads.
  wait_ends,
  // These appear only in faults, to name the call.
  wait_until,
  local,
  find,
  bag_contents,
};
static_assert(static_cast<u32>(Opcode::wait_ends) < 64, "a head has six bits for the opcode");

/// Each function that dispatches on a group asserts its size, so that a new opcode needs a case to compile.
inline constexpr u32 kUpdateOpcodes = static_cast<u32>(Opcode::get_into),
                     kRequestOpcodes = static_cast<u32>(Opcode::get_n) - kUpdateOpcodes;

SCREE_INLINE constexpr bool is_update(Opcode op) { return op < Opcode::get_into; }
SCREE_INLINE constexpr bool has_offset(Opcode op) { return op < Opcode::put_n; }
/// Says whether the head's target is an array, a map or a bag.
SCREE_INLINE constexpr bool has_id(Opcode op) { return op < Opcode::get_result; }
SCREE_INLINE constexpr bool is_read(Opcode op) { return op >= Opcode::get_into && op <= Opcode::get; }
SCREE_INLINE constexpr bool is_get_n(Opcode op) { return op == Opcode::get_n || op == Opcode::handler_get_n; }
SCREE_INLINE constexpr bool is_for_container(Opcode op) {
  return op >= Opcode::map_put && op <= Opcode::push;
}
SCREE_INLINE constexpr bool is_lookup(Opcode op) {
  return op == Opcode::map_get || op == Opcode::handler_map_get;
}
SCREE_INLINE constexpr bool is_request(Opcode op) {
  return (has_offset(op) && !is_update(op)) || is_lookup(op);
}
SCREE_INLINE constexpr bool is_result(Opcode op) { return op >= Opcode::get_result && op < Opcode::send; }
SCREE_INLINE constexpr bool has_strips(Opcode op) {
  return op == Opcode::put_n || op == Opcode::add_n || op == Opcode::get_n_result ||
         op == Opcode::handler_get_n_result;
}
SCREE_INLINE constexpr Opcode result_for(Opcode op) {
  return op == Opcode::get_into || op == Opcode::map_get              ? Opcode::get_result
         : op == Opcode::handler_get || op == Opcode::handler_map_get ? Opcode::handler_get_result
         : op == Opcode::get_n                                        ? Opcode::get_n_result
         : op == Opcode::handler_get_n                                ? Opcode::handler_get_n_result
                                                                      : Opcode::fetch_result;
}

/// These two convert between an update of an array's element and the same update of a map's entry.
SCREE_INLINE constexpr Opcode on_map(Opcode update) {
  static_assert(static_cast<u32>(Opcode::map_get) - static_cast<u32>(Opcode::map_put) == kUpdateOpcodes - 1,
                "give the new update a twin for maps");
  return static_cast<Opcode>(static_cast<u32>(update) + static_cast<u32>(Opcode::map_put));
}
SCREE_INLINE constexpr Opcode on_element(Opcode map_update) {
  return static_cast<Opcode>(static_cast<u32>(map_update) - static_cast<u32>(Opcode::map_put));
}

/// Names the type in which an element's arithmetic is done. `bytes` allows no arithmetic.
enum class Scalar : u8 { bytes, int32, uint32, int64, uint64, float32, float64 };

SCREE_INLINE constexpr bool is_floating(Scalar s) { return s == Scalar::float32 || s == Scalar::float64; }

/// A head says what the messages of one record or run have in common.
///
///   bit   63      62       61      60..49     48    47..17   16..9     8..6     5..0
///       whole   urgent  uniform    count     wide   target  payload   scalar   opcode
///                                            \------------------ kind -----------------/
///
/// target:  the id of an array or container, a handler's index, or the size of a result's value
/// payload: bytes per message
/// wide:    offsets take 8 bytes in a batch instead of 4
/// uniform: all messages have the same one-word payload, which is stored once
/// urgent:  somebody waits, so neither this nor what it causes may sit in a buffer
/// whole:   the record was published with a release; see record.hpp
class Head {
 public:
  static constexpr u64 kUniform = u64{1} << 61, kUrgent = u64{1} << 62, kWhole = u64{1} << 63;
  /// Messages for containers have no offsets, so this shares the bit of `wide`. It marks those for which a
  /// GPU had no room, and which it hands to its own proxy. Their record names their senders as the PEs.
  static constexpr u64 kOverflow = u64{1} << 48;
  static constexpr u32 kMaxCount = 4095, kTargetBits = 31;

  Head() = default;
  SCREE_INLINE constexpr explicit Head(u64 bits) : bits_(bits) {}
  SCREE_INLINE constexpr Head(Opcode op, Scalar scalar, u32 payload_bytes, u32 target, bool wide = false)
      : bits_(static_cast<u64>(op) | static_cast<u64>(scalar) << 6 | u64{payload_bytes} << 9 |
              u64{target} << 17 | static_cast<u64>(wide) << 48) {}

  SCREE_INLINE constexpr u64 bits() const { return bits_; }
  SCREE_INLINE constexpr Opcode opcode() const { return static_cast<Opcode>(bits_ & 63); }
  SCREE_INLINE constexpr Scalar scalar() const { return static_cast<Scalar>(bits_ >> 6 & 7); }
  SCREE_INLINE constexpr u32 payload_bytes() const { return bits_ >> 9 & 255; }
  SCREE_INLINE constexpr u32 payload_words() const { return words_for(payload_bytes()); }
  SCREE_INLINE constexpr u32 target() const { return bits_ >> 17 & ((1U << kTargetBits) - 1); }
  SCREE_INLINE constexpr bool wide() const { return (bits_ >> 48 & 1) != 0; }
  SCREE_INLINE constexpr u32 count() const { return bits_ >> 49 & kMaxCount; }
  SCREE_INLINE constexpr bool has(u64 flag) const { return (bits_ & flag) != 0; }
  SCREE_INLINE constexpr bool overflows() const { return has(kOverflow) && is_for_container(opcode()); }

  SCREE_INLINE constexpr Head kind() const { return Head(bits_ & ((u64{1} << 49) - 1)); }
  SCREE_INLINE constexpr Head with(u64 flag, bool on = true) const { return Head(on ? bits_ | flag : bits_); }
  SCREE_INLINE constexpr Head with_count(u32 count) const {
    return Head((bits_ & ~(u64{kMaxCount} << 49)) | u64{count} << 49);
  }

 private:
  u64 bits_ = 0;
};

/// Returns the kind of the results that answer a request for one value of so many bytes.
SCREE_INLINE constexpr Head result_kind(Opcode request, u32 value_bytes) {
  return {result_for(request), Scalar::bytes, 8 + value_bytes, value_bytes};
}

SCREE_INLINE constexpr Head marker(Opcode op, u32 target = 0) { return {op, Scalar::bytes, 0, target}; }

/// An array's id is its slot among the live arrays, below a serial number that exposes stale refs.
SCREE_INLINE constexpr u32 slot_of(u32 array_id) { return array_id % kMaxArrays; }

}  // namespace scree::detail
