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
  handler_get,  // A handler's get_into has its own opcode, so that it holds up no loop's gets or quiet().
  get,
  fetch_add,
  exchange,
  compare_swap,
  // These results go to a PE. The payload is the address from the request, then the value.
  get_result,
  handler_get_result,
  fetch_result,  // This one answers a waiting call, and also sets ResultSlot::ready.
  // This goes to a PE's handler. The payload is the user's message.
  send,
  // These markers are records with no messages. They go no further than the proxy.
  quiet,
  wait_begins,  // The head's target is the number of threads.
  wait_ends,
  // These appear only in faults, to name the call.
  put_n,
  wait_until,
};
static_assert(static_cast<u32>(Opcode::wait_until) < 32, "a head has five bits for the opcode");

/// Each function that dispatches on a group asserts its size, so a new opcode does not compile until it has a
/// case.
inline constexpr u32 kUpdateOpcodes = static_cast<u32>(Opcode::get_into),
                     kRequestOpcodes = static_cast<u32>(Opcode::get_result) - kUpdateOpcodes;

SCREE_INLINE constexpr bool is_update(Opcode op) { return op < Opcode::get_into; }
SCREE_INLINE constexpr bool has_offset(Opcode op) { return op < Opcode::get_result; }
SCREE_INLINE constexpr bool is_request(Opcode op) { return has_offset(op) && !is_update(op); }
SCREE_INLINE constexpr bool is_read(Opcode op) { return op >= Opcode::get_into && op <= Opcode::get; }
SCREE_INLINE constexpr bool is_result(Opcode op) { return op >= Opcode::get_result && op < Opcode::send; }
SCREE_INLINE constexpr Opcode result_for(Opcode op) {
  return op == Opcode::get_into      ? Opcode::get_result
         : op == Opcode::handler_get ? Opcode::handler_get_result
                                     : Opcode::fetch_result;
}

/// Names the type in which an element's arithmetic is done. `bytes` allows no arithmetic.
enum class Scalar : u8 { bytes, int32, uint32, int64, uint64, float32, float64 };

SCREE_INLINE constexpr bool is_floating(Scalar s) { return s == Scalar::float32 || s == Scalar::float64; }

/// A head says what the messages of one record or run have in common.
///
///   bit   63    62      61       60      59..48     47    46..16   15..8     7..5     4..0
///         0    whole  urgent  uniform    count     wide   target  payload   scalar   opcode
///                                                 \------------------ kind -----------------/
///
/// target:  an array's id, a handler's index, or the size of a result's value
/// payload: bytes per message
/// wide:    offsets take 8 bytes in a batch instead of 4
/// uniform: all messages have the same one-word payload, which is stored once
/// urgent:  somebody waits, so neither this nor what it causes may sit in a buffer
/// whole:   the record was published with a release; see record.hpp
class Head {
 public:
  static constexpr u64 kUniform = u64{1} << 60, kUrgent = u64{1} << 61, kWhole = u64{1} << 62;
  static constexpr u64 kUnused = u64{1} << 63;
  static constexpr u32 kMaxCount = 4095, kTargetBits = 31;

  Head() = default;
  SCREE_INLINE constexpr explicit Head(u64 bits) : bits_(bits) {}
  SCREE_INLINE constexpr Head(Opcode op, Scalar scalar, u32 payload_bytes, u32 target, bool wide = false)
      : bits_(static_cast<u64>(op) | static_cast<u64>(scalar) << 5 | u64{payload_bytes} << 8 |
              u64{target} << 16 | static_cast<u64>(wide) << 47) {}

  SCREE_INLINE constexpr u64 bits() const { return bits_; }
  SCREE_INLINE constexpr Opcode opcode() const { return static_cast<Opcode>(bits_ & 31); }
  SCREE_INLINE constexpr Scalar scalar() const { return static_cast<Scalar>(bits_ >> 5 & 7); }
  SCREE_INLINE constexpr u32 payload_bytes() const { return bits_ >> 8 & 255; }
  SCREE_INLINE constexpr u32 payload_words() const { return words_for(payload_bytes()); }
  SCREE_INLINE constexpr u32 target() const { return bits_ >> 16 & ((1U << kTargetBits) - 1); }
  SCREE_INLINE constexpr bool wide() const { return (bits_ >> 47 & 1) != 0; }
  SCREE_INLINE constexpr u32 count() const { return bits_ >> 48 & kMaxCount; }
  SCREE_INLINE constexpr bool has(u64 flag) const { return (bits_ & flag) != 0; }

  SCREE_INLINE constexpr Head kind() const { return Head(bits_ & ((u64{1} << 48) - 1)); }
  SCREE_INLINE constexpr Head with(u64 flag, bool on = true) const { return Head(on ? bits_ | flag : bits_); }
  SCREE_INLINE constexpr Head with_count(u32 count) const {
    return Head((bits_ & ~(u64{kMaxCount} << 48)) | u64{count} << 48);
  }

 private:
  u64 bits_ = 0;
};

SCREE_INLINE constexpr Head marker(Opcode op, u32 target = 0) { return {op, Scalar::bytes, 0, target}; }

/// An array's id is its slot among the live arrays, below a serial number that exposes stale refs.
SCREE_INLINE constexpr u32 slot_of(u32 array_id) { return array_id % kMaxArrays; }

}  // namespace scree::detail
