#pragma once

#include <scree/detail/table.hpp>

namespace scree {

/// A handle on a Map for kernels and handlers. Pass it by value; it owns nothing, and outlasts any growth.
template <class K, class V>
class MapRef {
 public:
  using key_type = K;
  using mapped_type = V;

  MapRef() = default;
  explicit MapRef(const detail::ContainerView& view) : view_(view) {}

  /// Returns the PE that holds this key, or would. It is the same in all maps with this type of key.
  template <class Key = K>
  SCREE_INLINE int owner(const Key& key) const {
    return static_cast<int>(detail::owner_of_hash(detail::hash_of_key(words_of(*this, key)), view_.n_pes));
  }

  /// Returns the key's value, or null if this PE does not have the key. An entry from the open epoch may not
  /// be found until that has finished. The pointer is good until the map is cleared or freed. On the CUDA
  /// backend only kernels may call this.
  template <class Key = K>
  SCREE_INLINE V* find(const Key& key) const {
    const detail::Table* table = view_.checked(detail::Opcode::find);
    if (table == nullptr) return nullptr;
    const auto words = words_of(*this, key);
    detail::u8* entry = table->search(words, detail::hash_of_key(words)).entry;
    return entry != nullptr ? reinterpret_cast<V*>(entry + detail::EntryShape::of_map<K, V>().value_offset)
                            : nullptr;
  }

  template <class Key>
  SCREE_INLINE V& operator[](const Key& key) const {
    static_assert(detail::kNever<Key>,
                  "scree: a key may be on another PE, so a ref has no []; use ctx.get_into(), ctx.put() or "
                  "ref.find(key)");
    return *find(key);
  }

  // Only the runtime calls these two.

  /// Converts a key, unless that could make it equal to another.
  template <class Key>
  SCREE_INLINE friend detail::WordsOf<K> words_of(const MapRef& ref, const Key& given) {
    static_assert(!(std::is_integral_v<K> && std::is_floating_point_v<Key>),
                  "scree: a floating-point value does not convert to an integer key");
    static_assert(std::is_convertible_v<Key, K>,
                  "scree: the key does not convert to the type of the map's keys");
    const K key = static_cast<K>(given);
    if constexpr (std::is_integral_v<K> && std::is_integral_v<Key> && sizeof(K) < sizeof(Key)) {
      if (static_cast<Key>(key) != given) [[unlikely]] {
        detail::report_misuse(ref.view_.gpu, ref.view_.pe,
                              {detail::FaultCode::narrowed_key, detail::Opcode::find,
                               static_cast<detail::u64>(given), sizeof(K)});
      }
    }
    return detail::pack(key);
  }
  SCREE_INLINE friend const detail::ContainerView& view_of(const MapRef& ref) { return ref.view_; }

 private:
  detail::ContainerView view_;
};

}  // namespace scree
