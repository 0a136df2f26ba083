// Tells a PE's threads which epoch is open, and decides whether a batch is for now, for later or for never.
//
// Collectives are numbered by their position in the job. An epoch's id is the position of the first
// collective after its opening, so all PEs give it the same id without talking.
#pragma once

#include <array>
#include <atomic>

#include <scree/wire/batch.hpp>

#include "host/base/types.hpp"

namespace scree::detail {

class EpochGate {
 public:
  using MessageSizes = std::array<u8, kMaxHandlers>;  // These are by handler, and 0 where there is none.

  explicit EpochGate(u64 counter_start)
      : begun_(counter_start),
        position_(counter_start),
        epoch_(counter_start - 1),
        sealed_(counter_start - 2) {}

  // Only the host thread calls these five.
  void begin_collective() { begun_.store(position_ + 1, std::memory_order_release); }  // pairs with admits()
  void end_collective() { position_ = position_ + 1; }
  /// Opens the epoch whose id is position().
  void open(u64 handler_hash, const MessageSizes& sizes);
  /// Says that the epoch's kernels have ended. It pairs with sealed(), whose caller sees all that they wrote.
  void seal() { sealed_.store(epoch_, std::memory_order_release); }
  void close() { is_open_ = false; }

  /// Returns the position of the first collective that is not complete.
  u64 position() const { return position_; }
  bool is_open() const { return is_open_; }
  u64 epochs_opened() const { return epochs_opened_; }
  /// These two return the id of the epoch that was opened last, and of the one that was sealed last.
  u64 epoch() const { return epoch_; }
  u64 sealed() const { return sealed_.load(std::memory_order_acquire); }

  /// Returns the label for what PE `source`, which is this one, sends now.
  Label label(u32 source) const { return {epoch(), handler_hash_.load(std::memory_order_relaxed), source}; }
  /// Returns true for a batch of the open epoch, and false for an early one. Throws Error if the batch's
  /// epoch will never open here, or has other handlers.
  bool admits(const Label& label) const;
  /// This is valid once admits() has returned true.
  u32 message_bytes(u32 handler) const { return sizes_[handler].load(std::memory_order_relaxed); }

 private:
  std::atomic<u64> begun_, position_, epoch_, sealed_, epochs_opened_ = 0, handler_hash_ = 0;
  std::atomic<bool> is_open_ = false;
  std::array<std::atomic<u8>, kMaxHandlers> sizes_{};
};

}  // namespace scree::detail
