// What a rail counts for the statistics and the stall report. Its proxy writes them, and any thread may read.
#pragma once

#include <array>
#include <atomic>

#include "host/base/types.hpp"
#include "host/protocol/record.hpp"

namespace scree::detail {

/// A number that one thread at a time changes, and any may read.
class Total {
 public:
  void add(u64 amount) { set(value_.load(std::memory_order_relaxed) + amount); }
  void set(u64 value) { value_.store(value, std::memory_order_release); }
  /// Sets it only if it changes, which leaves the cache line alone while other threads poll it.
  void update(u64 value) {
    if (get() != value) set(value);
  }
  u64 get() const { return value_.load(std::memory_order_acquire); }

 private:
  std::atomic<u64> value_ = 0;
};

/// These flags say what a rail is held up by.
enum RailWait : u64 {
  kCredit = 1,
  kBrake = 2,
  kResult = 4,
  kQuiet = 8,
  kWaitUntil = 16,
  kEarlyBatch = 32,
  kApplier = 64
};

enum class FlushReason : u8 { full, timeout, waiter, finish, policy };

struct RailTotals {
  explicit RailTotals(u32 n_pes) : bytes_to(n_pes) {}

  /// Counts `count` messages that this PE sent, of which `remote` were for others. Results are not counted.
  void count_messages(Head kind, u32 count, u32 remote) {
    if (is_result(kind.opcode())) return;
    messages.add(count);
    remote_messages.add(remote);
    payload_bytes.add(u64{count} * kind.payload_bytes());
  }

  /// Does the same for a column of strips, in which each element counts as a message.
  void count_strips(Head kind, const u8* column, u32 words, bool remote) {
    if (is_result(kind.opcode())) return;
    u64 elements = 0, bytes = 0;
    for_each_strip_in(column, words, [&](StripHeader header, const u8* /*values*/) {
      elements += header.elements(), bytes += header.bytes();
    });
    messages.add(elements);
    remote_messages.add(remote ? elements : 0);
    payload_bytes.add(bytes);
  }

  Total messages, remote_messages, payload_bytes, wire_bytes, control_bytes, batches, batch_bytes,
      peak_spill_bytes;
  Total records, record_messages;  // These count the rings' records that had messages, and those messages.
  std::array<Total, 5> flushes;    // These are by FlushReason.
  std::array<Total, 10> fill;      // These count batches by the tenth of a buffer that they reached.
  std::vector<Total> bytes_to;
};

}  // namespace scree::detail
