// Rails without threads: the test steps them, and plays the kernels by hand.
#pragma once

#include <deque>

#include "host/rail/rail.hpp"
#include "host/rail/ring_writer.hpp"
#include "tests/support/memory_network.hpp"

namespace scree::test {

using namespace detail;

/// One PE with one rail and one array of 8-byte words.
class FixturePe {
 public:
  static constexpr u32 kArray = kMaxArrays + 1;
  static constexpr u64 kStart = ~u64{0} - 2, kLocalSize = u64{1} << 34;

  FixturePe(Routes given_routes, const EngineOptions& options, MemoryNetwork& network);

  void open_epoch() { state.epochs.open(0, {8}); }
  void resize_array(u64 local_size) {
    state.arrays.add({{.local_size = local_size, .id = kArray}, 8, Scalar::uint64});
  }

  static Head kind(Opcode op, bool wide = false);
  /// Writes one record of `count` messages to `pe`, if there is room.
  bool write(Ring ring, Head kind, u32 pe, u32 count = 1, u64 first_offset = 0);
  /// Writes one to each of `pes`, with `value` as its offset and its payload.
  bool write_to_each(Head kind, const std::vector<u32>& pes, u64 value);
  /// Chunks that are published and not yet marked done.
  std::vector<Chunk> waiting() const;
  /// Marks them done, as if `unwritten` more sectors of the handler ring had been reserved.
  void mark_done(u64 unwritten = 0);
  /// Whether the send ring is quiet below `position`, or throughout.
  bool is_quiet(u64 position) const {
    return reached(widened(rail.memory().counters->quiet, position), position);
  }
  bool is_quiet() const { return is_quiet(writers[0].tail()); }
  u64 sent() const { return rail.status().counts().sent - kStart; }
  u64 applied() const { return rail.status().counts().applied - kStart; }

  const Routes routes;
  PeMemory shared{};
  std::size_t memory_bytes;
  std::shared_ptr<void> memory;  // takes room only where it is used
  SharedState state;
  Rail rail;
  std::vector<RingWriter> writers;  // by Ring
  u64 next_chunk = kStart;

 private:
  /// `place(j)` is the PE and the offset of message `j`.
  bool write_record(Ring ring, Head kind, u32 count, u64 payload,
                    const std::function<std::pair<u32, u64>(u32)>& place);
};

class RailFixture {
 public:
  /// With 4K rings and buffers, and a flush timeout of 0. Every PE but `closed` has opened the epoch.
  explicit RailFixture(u32 n_pes, int closed = -1, u64 spill_limit = 1 << 30)
      : RailFixture(Nodes(n_pes), false, 0, closed, spill_limit) {}
  /// `seed` is the network's.
  RailFixture(const Nodes& nodes, bool two_hop, unsigned seed = 0, int closed = -1, u64 spill_limit = 1 << 30,
              Clock::duration flush_timeout = {});

  FixturePe& operator[](u32 pe) { return pes_[pe]; }
  /// Steps every rail a few times.
  void settle();

  MemoryNetwork network;

 private:
  EngineOptions options_;
  std::deque<FixturePe> pes_;
};

}  // namespace scree::test
