// A container in GPU memory cannot grow during an epoch, because neither a kernel nor a proxy may allocate
// there. What overflows goes to a store in host memory, and moves over when the epoch has ended.
#include "runtime/backend/cuda/store.hpp"

#include <mutex>

namespace scree::detail {
namespace {

class CudaStore final : public Store {
 public:
  CudaStore(const EntryShape& entry_shape, CudaMemory& memory, std::function<void(const LocalCode&)> launch)
      : Store(entry_shape), memory_(memory), launch_(std::move(launch)), shared_(allocate(sizeof(Table))) {
    table_.shape = shape;
    grow(Table::segment_length(0) - 1);
    publish(true);
  }

  void apply(const Columns& messages) override {
    const std::lock_guard lock(mutex_);
    overflow().apply(messages);
  }

  void look_up(const Columns& lookups, u64* values) override {
    const std::lock_guard lock(mutex_);
    overflow().look_up(lookups, values);
  }

  void settle() override {
    u64 counted = 0;
    memory_.copy(&counted, &shared_table()->size, sizeof counted, true);
    if (counted == table_.settled && !overflow_) return;
    table_.size = std::min(counted, table_.capacity);
    const std::unique_ptr<Store> overflow = std::move(overflow_);
    if (overflow) overflow->settle();
    const u64 total = table_.size + (overflow ? overflow->table().size : 0);
    if (total < table_.capacity) return publish(true);

    // A full map would leave each lookup of an absent key to the host, so there is always room to spare.
    grow(std::max(total, std::min(total + total / 4, kMostOfAMap)));
    if (overflow) append(overflow->table());
    publish_with_index();
  }

  void clear() override {
    if (table_.size == 0) return;
    if (!shape.is_bag()) memory_.zero(table_.slots, table_.slot_count * sizeof(u32));
    table_.size = 0;
    publish(false);
  }

  void reserve(u64 entries) override {
    if (entries < table_.capacity) return;
    grow(entries);
    publish_with_index();
  }

  const Table& table() const override { return table_; }
  Table* shared_table() override { return static_cast<Table*>(shared_.get()); }

 private:
  static constexpr u64 kMostOfAMap = Table::kMaxMapEntries;

  struct Release {
    Memory* memory;
    void operator()(void* block) const { memory->release(block); }
  };
  using Block = std::unique_ptr<void, Release>;

  Block allocate(std::size_t bytes) { return {memory_.allocate(bytes), {&memory_}}; }

  Store& overflow() { return *(overflow_ ? overflow_ : overflow_ = make_host_store(shape)); }

  /// Makes room for more than so many entries, and leaves a map's index empty. It changes nothing if it
  /// throws.
  void grow(u64 entries) {
    growing_to(entries, [&] { shape.is_bag() ? grow_bag(entries + 1) : grow_map(entries); });
  }

  void grow_bag(u64 capacity) {
    Block values = allocate(capacity * shape.bytes);
    if (table_.size != 0) memory_.copy(values.get(), table_.segments[0], table_.size * shape.bytes, false);
    table_.segments[0] = static_cast<u8*>(values.get());
    table_.capacity = capacity;
    flat_ = std::move(values);
  }

  void grow_map(u64 entries) {
    const u32 segments = Table::segment_of(entries) + 1;
    const u64 capacity = std::min(Table::entries_before(segments), kMostOfAMap);
    std::vector<Block> added;
    for (u32 k = segments_.size(); k < segments; ++k)
      added.push_back(allocate((std::min(Table::entries_before(k + 1), capacity) - Table::entries_before(k)) *
                               shape.bytes));
    flat_ = allocate(slots_for(capacity) * sizeof(u32));
    for (Block& segment : added) {
      table_.segments[segments_.size()] = static_cast<u8*>(segment.get());
      segments_.push_back(std::move(segment));
    }
    set_index(table_, capacity, flat_.get());
  }

  /// No key is in both tables, so the entries are simply copied.
  void append(const Table& from) {
    for (u64 done = 0, part = 0; done < from.size; done += part, table_.size += part) {
      const Stretch source = stretch_at(from, done), target = stretch_at(table_, table_.size);
      part = std::min({from.size - done, source.entries, target.entries});
      memory_.copy(target.first, source.first, part * shape.bytes, false);
    }
  }

  /// Writes the table that kernels use, at once if it `overtakes` the local loops that are still running.
  void publish(bool overtakes) {
    table_.settled = table_.size;
    memory_.copy(shared_.get(), &table_, sizeof table_, overtakes);
  }

  void publish_with_index() {
    publish(false);
    if (shape.is_bag()) return;
    const IndexEntry body{shared_table()};
    launch_({&body, table_.size, 0, nullptr, index_kernel()});
    publish(false);  // This waits for the loop, so that a kernel on any stream may search the map.
  }

  CudaMemory& memory_;
  const std::function<void(const LocalCode&)> launch_;
  Table table_;
  Block shared_, flat_;  // The second has a bag's values, or a map's index.
  std::vector<Block> segments_;

  std::mutex mutex_;  // The proxies of all rails share the overflow. It is idle between epochs.
  std::unique_ptr<Store> overflow_;
};

}  // namespace

std::unique_ptr<Store> make_cuda_store(const EntryShape& shape, CudaMemory& memory,
                                       std::function<void(const LocalCode&)> launch) {
  return std::make_unique<CudaStore>(shape, memory, std::move(launch));
}

}  // namespace scree::detail
