#pragma once

#include <vector>

#include <scree/detail/container.hpp>
#include <scree/detail/this_compiler.hpp>

namespace scree {

template <class K, class V>
struct MapEntry {
  K key;
  V value;
};

namespace detail {

template <class K, class V, class Body>
struct VisitEntry {
  const Table* table;
  Body body;

  SCREE_FN void operator()(std::size_t number) {
    u8* entry = table->entry(number);
    body(load_element(reinterpret_cast<const K*>(entry)),
         *reinterpret_cast<V*>(entry + EntryShape::of_map<K, V>().value_offset));
  }
};

}  // namespace detail

/// Owns a hash map whose keys are spread over all PEs; see Runtime::map. It grows as needed. What an epoch
/// inserts is there once the epoch has finished.
template <class K, class V>
class Map {
 public:
  using key_type = K;
  using mapped_type = V;
  using value_type = MapEntry<K, V>;

  Map() = default;
  Map(Map&&) noexcept = default;
  Map& operator=(Map&&) noexcept = default;
  Map(const Map&, detail::LetKernelsCaptureItsRefInstead = {}) = delete;
  Map& operator=(const Map&) = delete;
  ~Map() = default;

  MapRef<K, V> ref() const { return MapRef<K, V>(container_.view()); }

  std::size_t local_size() const { return container_.size(); }
  /// Returns this PE's entries, in no promised order.
  std::vector<MapEntry<K, V>> local_to_host() const;

  /// Runs `body(key, value)` for each of this PE's entries, as Runtime::local_for does. It may change the
  /// value.
  template <class Body, class Compiler = detail::ThisCompiler>
  void for_each_local(Body body) const {
    static_assert(std::is_invocable_v<Body&, const K&, V&>,
                  "scree: the body of for_each_local() takes (key, value&), and no context");
    detail::VisitEntry<K, V, Body> visit{container_.view().table, body};
    container_.run(detail::local_code<Compiler, Body>(visit, local_size()));
  }

  // These two are for this PE's part alone, between epochs.
  /// Empties it, and keeps its memory.
  void clear() { container_.clear(); }
  /// Makes room for `n` entries in all.
  void reserve(std::size_t n) { container_.reserve(n); }

 private:
  friend class Runtime;
  explicit Map(detail::Container container) : container_(std::move(container)) {}

  detail::Container container_;
};

template <class K, class V>
inline constexpr bool detail::kIsOwner<Map<K, V>> = true;

template <class K, class V>
std::vector<MapEntry<K, V>> Map<K, V>::local_to_host() const {
  constexpr detail::EntryShape kShape = detail::EntryShape::of_map<K, V>();
  constexpr std::size_t kMostAtOnce = 1 << 16;
  const std::size_t size = local_size();
  std::vector<MapEntry<K, V>> entries;
  entries.reserve(size);
  std::vector<detail::u8> part(detail::lesser(size, kMostAtOnce) * kShape.bytes);
  while (entries.size() < size) {
    const std::size_t count = detail::lesser(size - entries.size(), kMostAtOnce);
    container_.copy_out(entries.size(), count, part.data());
    for (std::size_t j = 0; j < count; ++j) {
      detail::WordsOf<K> key;
      detail::WordsOf<V> value;
      memcpy(key.at, &part[j * kShape.bytes], sizeof key);
      memcpy(value.at, &part[j * kShape.bytes + kShape.value_offset], sizeof value);
      entries.push_back({detail::unpack<K>(key), detail::unpack<V>(value)});
    }
  }
  return entries;
}

}  // namespace scree
