// A rail's settings, and the totals that it keeps.
#pragma once

#include <array>
#include <atomic>
#include <functional>

#include "host/base/types.hpp"

namespace scree::detail {

struct RailOptions {
  u32 ring_sectors = 0;
  u32 buffer_bytes = 0;
  Clock::duration flush_timeout{};
  u64 spill_limit = 0;
  bool aggregation = true;
  bool loopback = false;
  /// Asked about each open buffer in each step.
  std::function<bool(u32 destination, u32 bytes, u32 messages, Clock::duration age)> flush_policy;
  /// Tells this job's traffic from any other's.
  u64 job = 0;
  /// Whether to keep a RailLog, and whether with a timeline.
  bool logged = false, traced = false;
  /// Where all counters start. Tests put it just below their wrap.
  u64 origin = 0;
};

/// A total that one thread at a time adds to, and any may read.
class Total {
 public:
  void add(u64 amount) { set(value_.load(std::memory_order_relaxed) + amount); }
  void set(u64 value) { value_.store(value, std::memory_order_release); }
  u64 get() const { return value_.load(std::memory_order_acquire); }

 private:
  std::atomic<u64> value_ = 0;
};

/// What a rail can be held up by.
enum RailWait : u64 {
  kCredit = 1,
  kBrake = 2,
  kAnswer = 4,
  kQuiet = 8,
  kWaitUntil = 16,
  kEarlyBatch = 32,
  kApplier = 64
};

enum class FlushReason : u8 { full, timeout, waiter, finish, policy };

struct RailTotals {
  explicit RailTotals(u32 n_pes) : bytes_to(n_pes) {}

  void count_batch(u32 bytes, u32 buffer_bytes) {
    batches.add(1);
    batch_bytes.add(bytes);
    fill[u64{bytes} * fill.size() / (buffer_bytes + 1)].add(1);
  }

  Total messages, remote_messages, payload_bytes, wire_bytes, control_bytes, batches, batch_bytes,
      peak_spill_bytes;
  Total records,
      record_messages;  // The records with messages that were read from the rings, and those messages.
  std::array<Total, 5> flushes;  // by FlushReason
  std::array<Total, 10> fill;    // batches by the tenth of a buffer that they reached
  std::vector<Total> bytes_to;
};

}  // namespace scree::detail
