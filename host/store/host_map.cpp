// A map in host memory, which grows as it fills; table.hpp describes its layout.
//
// A large map misses the cache twice for each message, at its slot and at its entry. So a chunk's messages
// pass through a pipeline that fetches both well ahead of their use.
#include <array>

#include "host/store/pages.hpp"
#include "host/store/store.hpp"

namespace scree::detail {
namespace {

/// Presents the key of message `j`. `kWords` is its length, or 0 for any.
template <u32 kWords>
struct KeyInColumns {
  const Columns& messages;
  std::size_t j;
  u32 length;

  u32 words() const { return kWords != 0 ? kWords : length; }
  u64 word(u32 k) const { return messages.word(j, k); }
};

class HostMap final : public Store {
 public:
  explicit HostMap(const EntryShape& entry_shape) : Store(entry_shape) {
    table_.shape = shape;
    reserve(Table::segment_length(0));
  }

  void apply(const Columns& messages) override {
    // The first message for a key inserts its value, and so its update goes to waste.
    u64 waste[words_for(kMaxKeyBytes)] = {};
    u8* values[Columns::kMost];
    find_values(messages, values, [&](std::size_t j, u32* slot, u64 hash) {
      insert(messages, j, slot, hash);
      return reinterpret_cast<u8*>(waste);
    });

    const Opcode op = on_element(messages.head.opcode());
    const std::size_t count = messages.head.count(), first = shape.key_words();
    if (op == Opcode::put) {
      for (std::size_t k = 0; k < words_for(shape.value_bytes); ++k) {
        for (std::size_t j = 0; j < count; ++j) store_word_at(values[j], k, messages.word(j, first + k));
      }
      return;
    }
    with_type(shape.scalar, [&, columns = messages](auto type) {
      for (std::size_t j = 0; j < count; ++j)
        update_number(op, scalar_of<decltype(type)>(), values[j], columns.word(j, first));
    });
  }

  void look_up(const Columns& lookups, u64* results) override {
    u8* values[Columns::kMost];
    find_values(lookups, values, [](std::size_t /*j*/, u32* /*slot*/, u64 /*hash*/) { return nullptr; });
    for (std::size_t k = 0, missing = shape.key_words() + 1; k < words_for(shape.value_bytes); ++k) {
      for (std::size_t j = 0; j < lookups.head.count(); ++j)
        *results++ = values[j] != nullptr ? entry_of<u64>(values[j], k) : lookups.word(j, missing + k);
    }
  }

  void settle() override { table_.settled = table_.size; }

  void clear() override {
    if (table_.size != 0) std::fill_n(table_.slots, table_.slot_count, 0);
    table_.size = table_.settled = 0;
  }

  void reserve(u64 entries) override {
    if (entries <= table_.capacity) return;
    // Each growth rebuilds the index, so a program that reserves a little more each time must not grow as
    // often.
    entries = std::max(entries, std::min(table_.capacity * 3 / 2, Table::kMaxMapEntries));
    growing_to(entries, [&] {
      require_host_memory(static_cast<double>((entries - table_.size) * shape.bytes +
                                              (slots_for(entries) - table_.slot_count) * sizeof(u32)));
      for (u32 k = 0; Table::entries_before(k) < entries; ++k) {
        if (table_.segments[k] != nullptr) continue;
        segments_[k].grow(Table::segment_length(k) * shape.bytes);
        table_.segments[k] = segments_[k].data();
      }
      // The old index is freed before the new one is touched, so the two never take memory together.
      index_ = Pages(slots_for(entries) * sizeof(u32));
    });
    set_index(table_, entries, index_.data());
    rebuild_index();
  }

  const Table& table() const override { return table_; }
  Table* shared_table() override { return &table_; }

 private:
  static constexpr std::size_t kAhead = 32;

  static void store_word_at(u8* words, std::size_t k, u64 word) { std::memcpy(words + 8 * k, &word, 8); }

  /// Finds each message's value. Where the key is absent, `absent(j, free slot, hash)` gives the result.
  template <class Absent>
  void find_values(const Columns& messages, u8** values, Absent absent) {
    switch (shape.key_words()) {
      case 1: return find_values_of<1>(messages, values, absent);
      case 2: return find_values_of<2>(messages, values, absent);
      default: return find_values_of<0>(messages, values, absent);
    }
  }

  template <u32 kWords, class Absent>
  void find_values_of(const Columns messages, u8** __restrict values, Absent absent) {
    const auto key = [&, length = shape.key_words()](std::size_t j) {
      return KeyInColumns<kWords>{messages, j, length};
    };
    const std::size_t count = messages.head.count();
    u64 hashes[Columns::kMost];
    for (std::size_t step = 0; step < count + 2 * kAhead; ++step) {
      if (step < count) prefetch(table_.first_slot(hashes[step] = hash_of_key(key(step))));
      if (const std::size_t j = step - kAhead; j < count) {
        values[j] = table_.candidate(table_.first_slot(hashes[j]), hashes[j]).entry;
        if (values[j] != nullptr) prefetch(values[j]);
      }
      if (const std::size_t j = step - 2 * kAhead; j < count) {
        // The candidate may have another key, and one that was absent may have been inserted since.
        Table::Found found{nullptr, values[j]};
        if (found.entry == nullptr || !Table::has_key(found.entry, key(j)))
          found = table_.search(key(j), hashes[j]);
        values[j] =
            found.entry != nullptr ? found.entry + shape.value_offset : absent(j, found.slot, hashes[j]);
      }
    }
  }

  void insert(const Columns& messages, std::size_t j, u32* slot, u64 hash) {
    if (table_.size == table_.capacity) [[unlikely]] {
      reserve(table_.size + 1);
      table_.index(table_.size, hash);
    } else {
      *slot = table_.slot_for(hash, table_.size);
    }
    u8* entry = table_.entry(table_.size++);
    const u32 key_words = shape.key_words(), value_words = words_for(shape.value_bytes);
    for (u32 k = 0; k < key_words; ++k) store_word_at(entry, k, messages.word(j, k));
    for (u32 k = 0; k < value_words; ++k)
      store_word_at(entry + shape.value_offset, k, messages.word(j, key_words + k));
  }

  void rebuild_index() {
    const Table table = table_;  // No store to a slot can change a copy.
    std::array<u64, kAhead> hashes{};
    for (u64 step = 0; step < table.size + hashes.size(); ++step) {
      u64& hash = hashes[step % hashes.size()];
      if (step >= hashes.size()) table.index(step - hashes.size(), hash);
      if (step < table.size) prefetch(table.first_slot(hash = table.hash_of_entry(step)));
    }
  }

  Table table_;
  std::array<Pages, Table::kSegments> segments_;
  Pages index_;
};

}  // namespace

std::unique_ptr<Store> make_host_map(const EntryShape& shape) { return std::make_unique<HostMap>(shape); }

}  // namespace scree::detail
