#include "tests/random/holders.hpp"

#include <set>

#include "host/base/text.hpp"

namespace scree::test::programs {
namespace {

using detail::text;

template <class T>
Memory memory_of(const T& value) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(&value);
  return {bytes, bytes + sizeof(T)};
}

Memory slice_of(const Memory& whole, size_t index, size_t bytes) {
  return {whole.data() + index * bytes, whole.data() + (index + 1) * bytes};
}

template <class T>
LiveHolder make_array(Runtime& rt, const ArrayPlan& plan, const Memory& contents) {
  const size_t share = plan.shares.empty() ? 0 : plan.shares[rt.pe()];
  const auto memory = std::make_shared<Buffer<T>>(rt.buffer<T>(plan.adopted ? share + 1 : 0));
  const auto array = std::make_shared<Array<T>>(plan.adopted          ? rt.adopt(memory->data() + 1, share)
                                                : plan.shares.empty() ? rt.array<T>(plan.size, plan.layout)
                                                                      : rt.uneven_array<T>(share));
  const ArrayRef<T> ref = array->ref();
  std::vector<T> part(ref.local_size());
  for (size_t j = 0; j < part.size(); ++j)
    std::memcpy(&part[j], &contents[ref.global_index(j) * sizeof(T)], sizeof(T));
  array->local_from_host(part);
  return {AnyRef::of(ref), [array, memory, ref](const State& state, size_t k) -> std::string {
            const std::vector<T> now =
                memory->size() != 0 ? memory->to_host(1, ref.local_size()) : array->local_to_host();
            for (size_t j = 0; j < now.size(); ++j) {
              if (memory_of(now[j]) != slice_of(state.arrays[k], ref.global_index(j), sizeof(T)))
                return text("element ", ref.global_index(j));
            }
            return "";
          }};
}

template <class Container>
auto preparer_of(const std::shared_ptr<Container>& container) {
  return [container](bool clears, size_t reserves) {
    if (clears) container->clear();
    container->reserve(reserves);
  };
}

template <class T>
LiveHolder make_bag(Runtime& rt) {
  const auto bag = std::make_shared<Bag<T>>(rt.bag<T>());
  const auto difference = [bag, pe = static_cast<uint32_t>(rt.pe())](const State& state, size_t k) {
    std::vector<Pushed> found, expected;
    for (const T& value : bag->local_to_host()) found.emplace_back(pe, memory_of(value));
    std::sort(found.begin(), found.end());
    std::copy_if(state.bags[k].begin(), state.bags[k].end(), std::back_inserter(expected),
                 [&](const Pushed& pushed) { return pushed.first == pe; });
    return found == expected ? "" : text(found.size(), " values, where ", expected.size(), " were pushed,");
  };
  return {AnyRef::of(bag->ref()), difference, preparer_of(bag)};
}

/// Counts the entries that find() leads back to.
template <class K, class T>
struct CountFound {
  MapRef<K, T> map;
  uint64_t* count;

  SCREE_FN void operator()(const K& key, T& value) const {
    if (map.find(key) == &value) atomic_add(count, 1);
  }
};

template <class K, class T>
LiveHolder make_map(Runtime& rt) {
  const auto map = std::make_shared<Map<K, T>>(rt.map<K, T>());
  const auto difference = [map, &rt](const State& state, size_t k) -> std::string {
    std::multiset<std::string> found, expected;
    const auto spelt = [](const K& key, const Memory& value) {
      return std::string(reinterpret_cast<const char*>(&key), sizeof key).append(value.begin(), value.end());
    };
    for (const auto& [key, value] : map->local_to_host()) found.insert(spelt(key, memory_of(value)));
    for (size_t index = 0; index < state.keys[k].size(); ++index) {
      if (state.keys[k][index] && map->ref().owner(key_at<K>(index)) == rt.pe())
        expected.insert(spelt(key_at<K>(index), slice_of(state.arrays[k], index, sizeof(T))));
    }
    if (found != expected) return text(found.size(), " entries, where ", expected.size(), " are due,");
    const auto count = rt.buffer<uint64_t>(1);
    map->for_each_local(CountFound<K, T>{map->ref(), count.data()});
    return count.to_host()[0] == expected.size() ? "" : "the index";
  };
  return {AnyRef::of(map->ref()), difference, preparer_of(map)};
}

struct Widen {
  const unsigned char* bytes;
  uint64_t* words;
  SCREE_FN void operator()(size_t i) const { words[i] = draw(bytes[i], i); }
};

struct WordAt {
  const uint64_t* words;
  SCREE_FN uint64_t operator()(size_t i) const { return words[i]; }
};

}  // namespace

LiveHolder make_holder(Runtime& rt, const ArrayPlan& plan, const Memory& contents) {
  LiveHolder holder;
  with_element(plan.element, [&]<class T>(T /*type*/) {
    if (plan.holder == Holder::array) holder = make_array<T>(rt, plan, contents);
    if (plan.holder == Holder::bag) holder = make_bag<T>(rt);
    if constexpr (sizeof(T) <= 64) {
      if (plan.holder == Holder::map) holder = make_map<KeyFor<T>, T>(rt);
    }
  });
  return holder;
}

std::string difference_in_local_loops(Runtime& rt, const Buffer<unsigned char>& bytes) {
  const size_t n = bytes.size() % 1500;
  const auto words = rt.collectively([&] { return rt.buffer<uint64_t>(n); });
  std::vector<uint64_t> expected;
  for (const unsigned char byte : bytes.to_host(0, n)) expected.push_back(draw(byte, expected.size()));
  std::string difference;
  const auto check = [&](bool holds, const char* call) {
    if (!holds && difference.empty()) difference = call;
  };

  rt.local_for(n, Widen{bytes.data(), words.data()});
  check(words.to_host() == expected, "local_for()");
  const std::vector<uint64_t> all = rt.all_gather(expected);
  const uint64_t least = all.empty() ? UINT64_MAX : *std::min_element(all.begin(), all.end());
  check(rt.reduce(n, Op::min, WordAt{words.data()}) == least, "reduce()");
  check(rt.reduce(n, Op::sum, WordAt{words.data()}) == std::reduce(all.begin(), all.end()), "reduce()");
  const size_t first = rt.exclusive_scan(n);
  check(first + n <= all.size() && std::equal(expected.begin(), expected.end(), all.data() + first),
        "exclusive_scan()");
  check(rt.local_scan(n, WordAt{words.data()}, words.data()) == std::reduce(expected.begin(), expected.end()),
        "local_scan()");
  std::vector<uint64_t> sums(n);
  std::exclusive_scan(expected.begin(), expected.end(), sums.begin(), uint64_t{0});
  check(words.to_host() == sums, "local_scan()");
  return difference;
}

}  // namespace scree::test::programs
