// Turns the CPU worker's stages, which are its private staging buffers, into records.
//
// With presorting, a stage becomes one sorted record for each of its destinations. The sort halves the range
// of PEs with each split, so it takes log2(PEs) vector passes over keys that stay in the first-level cache.
#pragma once

#include <functional>

#include <scree/detail/distribution.hpp>

#include "host/rail/ring_writer.hpp"

namespace scree::detail {

/// Holds the messages of a stage, in the layout that Stage describes.
struct StagedMessages {
  Head head;   // It has their count. If it is uniform, only the first message's payload is read.
  u64* words;  // Publishing leaves the indices in disorder.
  const Distribution* array;  // It is null for messages to PEs.
};

class Publisher {
 public:
  /// Waits until the ring has room for so many sectors. It returns false if the record is to be dropped.
  using AwaitRoom = std::function<bool(RingWriter& ring, u32 sectors)>;

  Publisher(u32 n_pes, bool presort, AwaitRoom await_room);

  void publish(const StagedMessages& stage, RingWriter& ring);

 private:
  class Pass;

  u32 n_pes_, pe_bits_;
  bool presort_;
  AwaitRoom await_room_;
  std::vector<u64> addresses_;  // It holds each message's address, if addresses need 8 bytes.
  std::vector<u32> rows_;       // Each level of the sort has a row of keys and one of numbers here.
};

}  // namespace scree::detail
