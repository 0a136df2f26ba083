// Describes a PE's part of a map or a bag, in the memory of its backend. A ref points to the Table, so it
// stays valid when the container grows.
//
// A bag is one stretch of values. A map keeps its entries in the order in which they came, in segments that
// double in length and never move. An index with linear probing finds them; only that is rebuilt on growth.
// Each 4-byte slot has an entry's number plus one, and in the bits that are left, part of its key's hash. So
// no key is set aside to mean "free", and a search seldom reads another key's entry.
#pragma once

#include <scree/detail/element.hpp>
#include <scree/detail/misuse.hpp>

namespace scree::detail {

/// An entry is its key, padded with zeros to whole words, and then its value. A bag's entries have no key.
struct EntryShape {
  u32 key_bytes = 0, value_bytes = 0, value_offset = 0;
  u32 bytes = 0;  // Entries lie this far apart.
  Scalar scalar = Scalar::bytes;

  template <class T>
  static constexpr EntryShape of_bag() {
    return {0, sizeof(T), 0, sizeof(T), scalar_of<T>()};
  }
  template <class K, class V>
  SCREE_INLINE static constexpr EntryShape of_map() {
    constexpr u32 kUnit = alignof(V) > 8 ? alignof(V) : 8, kOffset = (sizeof(K) + kUnit - 1) / kUnit * kUnit;
    return {sizeof(K), sizeof(V), kOffset, kOffset + (sizeof(V) + kUnit - 1) / kUnit * kUnit, scalar_of<V>()};
  }

  SCREE_INLINE constexpr bool is_bag() const { return key_bytes == 0; }
  SCREE_INLINE constexpr u32 key_words() const { return words_for(key_bytes); }
  /// Returns the size of the payload of a message that updates or reads such an entry.
  SCREE_INLINE constexpr u32 payload_bytes(Opcode op) const {
    return 8 * key_words() + (is_lookup(op) ? 8 : 0) + value_bytes;
  }
};

/// Presents words in memory as a Key.
struct KeyAt {
  const u64* first;
  u32 count;

  SCREE_INLINE u32 words() const { return count; }
  SCREE_INLINE u64 word(u32 k) const { return first[k]; }
};

/// Calls `visit(k)` for each word of a key. Unrolling a loop of unknown length would take a GPU's registers.
template <class Key, class Visit>
SCREE_INLINE void for_each_word(const Key& key, Visit visit) {
  if constexpr (std::is_same_v<Key, KeyAt>) {
    SCREE_ROLLED
    for (u32 k = 0; k < key.words(); ++k) visit(k);
  } else {
    for (u32 k = 0; k < key.words(); ++k) visit(k);
  }
}

/// A Key has words() and word(k), as Words does. Each word passes through MurmurHash3's finaliser.
template <class Key>
SCREE_INLINE u64 hash_of_key(const Key& key) {
  u64 hash = 0x9e3779b97f4a7c15;
  for_each_word(key, [&](u32 k) {
    hash ^= key.word(k);
    hash = (hash ^ hash >> 33) * 0xff51afd7ed558ccd;
    hash = (hash ^ hash >> 33) * 0xc4ceb9fe1a85ec53;
    hash ^= hash >> 33;
  });
  return hash;
}

/// The factor keeps the choice of a PE apart from that of a slot, which goes by the hash's high bits too.
SCREE_INLINE u32 owner_of_hash(u64 hash, u32 n_pes) {
  return static_cast<u32>(multiply_high(hash * 0x9e3779b97f4a7c15, n_pes));
}

struct Table {
  static constexpr u32 kFirstSegmentBits = 5, kSegments = 33 - kFirstSegmentBits;
  /// A GPU thread marks a slot with this while it writes the entry. No number is as high.
  static constexpr u32 kBusy = ~0U;
  static constexpr u64 kMaxMapEntries = kBusy - 1;

  EntryShape shape;
  u32 number_mask = 0;  // These bits of a slot hold the number.
  u32* slots = nullptr;
  u64 slot_count = 0;
  u64 capacity = 0;
  u64 settled = 0;               // So many entries were there when the last epoch had finished.
  u8* segments[kSegments] = {};  // A bag has only the first.
  /// A GPU counts here those that find no room too. The atomics on it have a cache line to themselves.
  alignas(128) u64 size = 0;

  SCREE_INLINE static constexpr u64 segment_length(u32 k) { return u64{1} << (kFirstSegmentBits + k); }
  SCREE_INLINE static constexpr u64 entries_before(u32 k) { return segment_length(k) - segment_length(0); }
  SCREE_INLINE static u32 segment_of(u64 number) {
    return highest_bit(number + segment_length(0)) - kFirstSegmentBits;
  }

  // The rest is for maps.

  SCREE_INLINE u8* entry(u64 number) const {
    const u32 k = segment_of(number);
    return in_global_memory(segments[k] + (number - entries_before(k)) * shape.bytes);
  }

  SCREE_INLINE u64 hash_of_entry(u64 number) const {
    return hash_of_key(KeyAt{reinterpret_cast<const u64*>(entry(number)), shape.key_words()});
  }

  SCREE_INLINE u32* first_slot(u64 hash) const {
    return in_global_memory(slots + multiply_high(hash, slot_count));
  }
  SCREE_INLINE u32* next_slot(u32* slot) const { return slot + 1 != slots + slot_count ? slot + 1 : slots; }
  SCREE_INLINE u32 slot_for(u64 hash, u64 number) const {
    return (static_cast<u32>(hash) & ~number_mask) | static_cast<u32>(number + 1);
  }

  /// A search ends at a free slot, and then has no entry, or else at the slot of the entry.
  struct Found {
    u32* slot;
    u8* entry;
  };

  /// Finds the first entry from `slot` on whose key may have this hash.
  SCREE_INLINE Found candidate(u32* slot, u64 hash) const {
    for (;;) {
      const u32 seen = load_relaxed(slot);
#ifdef __CUDA_ARCH__
      if (seen == kBusy) continue;  // Its holder waits for nothing; see ContainerAccess::insert.
#endif
      if (seen == 0) return {slot, nullptr};
      if (((seen ^ static_cast<u32>(hash)) & ~number_mask) == 0) {
        const u64 number = (seen & number_mask) - 1;
        if (number >= settled) fence_device();  // Pairs with the fence in ContainerAccess::insert.
        return {slot, entry(number)};
      }
      slot = next_slot(slot);
    }
  }

  template <class Key>
  SCREE_INLINE static bool has_key(const u8* entry, const Key& key) {
    u64 differences = 0;
    for_each_word(key, [&](u32 k) {
      differences |= load_relaxed(reinterpret_cast<const u64*>(entry) + k) ^ key.word(k);
    });
    return differences == 0;
  }

  template <class Key>
  SCREE_INLINE Found search(const Key& key, u64 hash) const {
    Found found = candidate(first_slot(hash), hash);
    while (found.entry != nullptr && !has_key(found.entry, key))
      found = candidate(next_slot(found.slot), hash);
    return found;
  }

  /// Gives a slot to an entry whose key is not in the index yet. Other threads may be doing the same.
  SCREE_INLINE void index(u64 number, u64 hash) const {
    const u32 value = slot_for(hash, number);
    for (u32* slot = first_slot(hash); swap_if_equal(slot, 0U, value) != 0;) slot = next_slot(slot);
  }
};

/// This is the body of a loop that rebuilds a map's index.
struct IndexEntry {
  const Table* table;

  SCREE_FN void operator()(std::size_t number) const { table->index(number, table->hash_of_entry(number)); }
};

/// Describes a map or a bag as one PE sees it, whatever its types.
struct ContainerView {
  Table* table = nullptr;
  GpuState* gpu = nullptr;       // Only the CUDA backend sets this.
  const u32* live_id = nullptr;  // Only the CPU backend sets this. It equals `id` while the container lives.
  u32 id = 1;                    // No container has this id, so a ref to none counts as stale.
  u32 pe = 0, n_pes = 0;

  /// Returns the table for a call that has no context, or null on a GPU if the container has been freed.
  SCREE_INLINE const Table* checked(Opcode call) const {
#ifdef __CUDA_ARCH__
    if (gpu->array_ids[slot_of(id)] == id) return in_global_memory(table);
#else
    if (live_id != nullptr && __atomic_load_n(live_id, __ATOMIC_RELAXED) == id) [[likely]]
      return table;
    if (gpu != nullptr) report_misuse(gpu, pe, {FaultCode::not_in_kernel, call, 0, 0});
#endif
    report_misuse(gpu, pe, {FaultCode::freed_array, call, 0, 0});
    return nullptr;
  }
};

}  // namespace scree::detail
