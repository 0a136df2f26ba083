// A store keeps a PE's part of a map or a bag. Those in this folder are in host memory: they are the CPU
// backend's containers, and take what a GPU's have no room for.
#pragma once

#include <functional>
#include <optional>

#include <scree/detail/table.hpp>

#include "host/base/types.hpp"
#include "host/protocol/record.hpp"

namespace scree::detail {

/// Presents the payloads of a chunk or a record of messages for a container.
struct Columns {
  /// No chunk has more messages, and no record that overflows.
  static constexpr u32 kMost = kMaxRunMessages;

  explicit Columns(const Chunk& chunk)
      : head(chunk.head),
        first(pointer_from<const u8>(chunk.run + RunShape(head).column(0))),
        distance(RunShape(head).column(1) - RunShape(head).column(0)),
        uniform_payload(chunk.uniform_payload) {}
  explicit Columns(const Record& record)
      : head(record.head()),
        first(record.column(0)),
        distance(record.column(1) - record.column(0)),
        uniform_payload(record.uniform_payload()) {}

  /// This is for payloads of more than 4 bytes that are not uniform, as those for maps always are.
  u64 word(std::size_t j, std::size_t k) const { return entry_of<u64>(first + k * distance, j); }

  Head head;
  const u8* first;
  std::size_t distance;
  u64 uniform_payload;
};

/// Calls that lack memory throw Error, which names the container.
class Store {
 public:
  explicit Store(const EntryShape& entry_shape) : shape(entry_shape) {}
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  // The CPU worker calls these two for every message, and a GPU's proxies for those that overflow.
  /// Applies pushes or updates.
  virtual void apply(const Columns& messages) = 0;
  /// Writes a map's answers to lookups, with a column for each word of the values.
  virtual void look_up(const Columns& /*lookups*/, u64* /*values*/) {}

  // The host thread calls these three between epochs.
  /// Puts what the last epoch has added in its place, and counts it as settled.
  virtual void settle() = 0;
  virtual void clear() = 0;
  virtual void reserve(u64 entries) = 0;

  /// Returns the table for the host thread, whose segments and settled entries are right in any epoch.
  virtual const Table& table() const = 0;
  /// Returns the table that refs point to, which is in the backend's memory.
  virtual Table* shared_table() = 0;

  const EntryShape shape;

 protected:
  /// Runs `grow`, and names the container in an Error from it.
  void growing_to(u64 entries, const std::function<void()>& grow) const;
};

std::unique_ptr<Store> make_host_map(const EntryShape& shape);
std::unique_ptr<Store> make_host_bag(const EntryShape& shape);
inline std::unique_ptr<Store> make_host_store(const EntryShape& shape) {
  return shape.is_bag() ? make_host_bag(shape) : make_host_map(shape);
}

struct Stretch {
  u8* first;
  u64 entries;  // A bag's has no end.
};

/// Returns where an entry lies, and how many follow from there without a break.
inline Stretch stretch_at(const Table& table, u64 number) {
  if (table.shape.is_bag()) return {table.segments[0] + number * table.shape.bytes, ~u64{0}};
  return {table.entry(number), Table::entries_before(Table::segment_of(number) + 1) - number};
}

/// Returns the number of slots in the index of a map with this capacity, which then fills three fifths of
/// them.
inline u64 slots_for(u64 capacity) { return capacity * 5 / 3 + 1; }
/// Gives a map's table a capacity, and an index of slots_for() that many.
inline void set_index(Table& table, u64 capacity, void* slots) {
  table.capacity = capacity;
  table.slots = static_cast<u32*>(slots);
  table.slot_count = slots_for(capacity);
  table.number_mask = static_cast<u32>((u64{2} << highest_bit(capacity + 1)) - 1);
}

}  // namespace scree::detail
