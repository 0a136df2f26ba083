// Maps and bags, in what the random programs do not reach: much growth, odd types, and misuse.
#include <map>

#include "tests/support/helpers.hpp"

namespace scree::test {
namespace {

using Counts = MapRef<uint64_t, uint64_t>;
using Numbers = BagRef<uint64_t>;

struct CountKeys {
  Counts counts;
  uint64_t distinct;
  SCREE_FN void operator()(Context<>& ctx, size_t i) const { ctx.add(counts, i % distinct << 40, 1); }
};

TEST(Maps, GrowFromNothingWhileAllPesCountTheSameKeys) {
  Runtime rt;
  const uint64_t distinct = by_backend(40'000, 700);
  auto counts = rt.map<uint64_t, uint64_t>();
  const Counts ref = counts.ref();
  // The first keys are there when the map grows again, and the ref is older than both growths.
  rt.for_each(distinct, CountKeys{ref, distinct / 2});
  rt.for_each(3 * distinct, CountKeys{ref, distinct});

  std::map<uint64_t, uint64_t> found, expected;
  for (const auto& [key, count] : counts.local_to_host()) found[key] += count;
  for (uint64_t k = 0; k < distinct; ++k) {
    if (ref.owner(k << 40) == rt.pe()) expected[k << 40] = (k < distinct / 2 ? 5 : 3) * rt.n_pes();
  }
  EXPECT_TRUE(found == expected);
  EXPECT_EQ(counts.local_size(), expected.size());
  EXPECT_GT(counts.local_size(), distinct / rt.n_pes() / 2);
}

struct AddAndReadBack {
  Counts counts;
  uint64_t* seen;
  SCREE_FN void operator()(Context<>& ctx, size_t i) const {
    const uint64_t key = i * ctx.n_pes() + ctx.pe();
    ctx.put(counts, key, 5);
    ctx.quiet();
    ctx.add(counts, key, key);
    ctx.quiet();
    ctx.get_into(seen + 2 * i, counts, key, 0);
    ctx.get_into(seen + 2 * i + 1, counts, ~key, 77);
  }
};

TEST(Maps, ALookupSeesTheOpenEpochsEntriesEvenIfTheyFoundNoRoom) {
  constexpr size_t kKeys = 128;
  Runtime rt(without_flush_timeout());
  auto counts = rt.map<uint64_t, uint64_t>();
  auto seen = rt.buffer<uint64_t>(2 * kKeys);
  rt.for_each(kKeys, AddAndReadBack{counts.ref(), seen.data()});
  std::vector<uint64_t> expected;
  for (size_t i = 0; i < kKeys; ++i) expected.insert(expected.end(), {i * rt.n_pes() + rt.pe() + 5, 77});
  EXPECT_TRUE(same(seen.to_host(), expected));
}

struct HoldAValue {
  Counts counts;
  uint64_t key, others;
  SCREE_FN void operator()(Context<>& ctx, size_t /*i*/) const {
    uint64_t* value = counts.find(key);
    for (uint64_t k = 1; k <= others; ++k) ctx.put(counts, key + k, 0);
    ctx.quiet();
    if (value != nullptr) atomic_add(value, 100);
  }
};

struct SumValues {
  uint64_t* sum;
  SCREE_FN void operator()(const uint64_t& /*key*/, uint64_t& value) const { atomic_add(sum, value++); }
};

TEST(Maps, APointerFromFindOutlastsGrowth) {
  Runtime rt;
  auto counts = rt.map<uint64_t, uint64_t>();
  auto sum = rt.buffer<uint64_t>(1);
  rt.for_each(1, CountKeys{counts.ref(), 1});
  const uint64_t others = by_backend(20'000, 100);
  rt.for_each(1, HoldAValue{counts.ref(), 0, others});
  counts.for_each_local(SumValues{sum.data()});
  EXPECT_EQ(rt.all_reduce(sum.to_host()[0], Op::sum), 100U + rt.n_pes());
  counts.for_each_local(SumValues{sum.data()});
  EXPECT_EQ(rt.all_reduce(sum.to_host()[0], Op::sum), 2 * (100U + rt.n_pes()) + others + 1);
}

struct alignas(32) Wide {
  uint64_t words[8];
};

struct PutWide {
  MapRef<float, Wide> map;
  SCREE_FN void operator()(Context<>& ctx, size_t i) const {
    const auto key = detail::same_bits<float>(static_cast<uint32_t>(i) << 24 | (i % 2 == 0 ? 0 : 0xffffff));
    ctx.put(map, key, Wide{{i, 1, 2, 3, 4, 5, 6, ~i}});
  }
};

struct CountMisaligned {
  uint64_t* count;
  SCREE_FN void operator()(const float& /*key*/, Wide& value) const {
    if (reinterpret_cast<uint64_t>(&value) % alignof(Wide) != 0) atomic_add(count, 1);
  }
};

TEST(Maps, KeepZerosOfBothSignsAndNansApartAndAlignTheirValues) {
  Runtime rt;
  auto map = rt.map<float, Wide>();
  rt.for_each(256, PutWide{map.ref()});
  EXPECT_EQ(rt.all_reduce(map.local_size(), Op::sum), 256U);
  for (const auto& [key, value] : map.local_to_host()) {
    EXPECT_EQ(value.words[0], detail::same_bits<uint32_t>(key) >> 24);
    EXPECT_EQ(value.words[7], ~value.words[0]);
  }
  auto misaligned = rt.buffer<uint64_t>(1);
  map.for_each_local(CountMisaligned{misaligned.data()});
  EXPECT_EQ(misaligned.to_host()[0], 0U);
}

struct SendNanFirst {
  MapRef<uint32_t, double> map;
  uint64_t key;
  SCREE_FN void operator()(Context<>& ctx, size_t /*i*/) const {
    ctx.min(map, key, detail::same_bits<double>(~uint64_t{0}));
    ctx.quiet();
    ctx.min(map, key, 3);
  }
};

TEST(Maps, IgnoreANanThatIsSentToMin) {
  Runtime rt;
  auto map = rt.map<uint32_t, double>();
  rt.for_each(1, SendNanFirst{map.ref(), UINT32_MAX});
  const auto entries = rt.all_gather(map.local_to_host());
  ASSERT_EQ(entries.size(), 1U);
  EXPECT_EQ(entries[0].value, 3);
}

struct AskOwner {
  using Message = uint64_t;
  Counts counts;
  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, uint64_t key) const {
    if (counts.owner(key) == ctx.pe()) ctx.add(counts, key, 1);
  }

  struct Start {
    Counts counts;
    SCREE_FN void operator()(Context<AskOwner>& ctx, size_t i) const { ctx.send(counts, i, uint64_t{i}); }
  };
};

TEST(Maps, AMessageGoesToTheOwnerOfItsKey) {
  Runtime rt;
  auto counts = rt.map<uint64_t, uint64_t>();
  rt.for_each(100, AskOwner::Start{counts.ref()}, AskOwner{counts.ref()});
  EXPECT_EQ(rt.all_reduce(counts.local_size(), Op::sum), 100U);
}

struct PushNumbers {
  Numbers bag;
  int pe;
  SCREE_FN void operator()(Context<>& ctx, size_t i) const { ctx.push(bag, pe, i); }
};

/// Pushes each of a bag's values to the same bag again.
struct Redouble {
  Numbers bag;
  SCREE_FN void operator()(Context<>& ctx, size_t j) const {
    if (j < bag.local_size()) ctx.push(bag, ctx.pe(), bag.local_data()[j]);
  }
};

TEST(Bags, MayBeReadWhileTheyGrow) {
  Runtime rt;
  const uint64_t count = by_backend(30'000, 200);
  auto bag = rt.bag<uint64_t>();
  rt.for_each(rt.pe() == 0 ? count : 0, PushNumbers{bag.ref(), rt.n_pes() - 1});
  for (int round = 0; round < 2; ++round) rt.for_each(8 * count, Redouble{bag.ref()});

  std::vector<uint64_t> found = bag.local_to_host(), expected(rt.pe() == rt.n_pes() - 1 ? 4 * count : 0);
  std::sort(found.begin(), found.end());
  for (size_t j = 0; j < expected.size(); ++j) expected[j] = j / 4;
  EXPECT_TRUE(same(found, expected));
}

TEST(Bags, StayWhereTheyAreWithinWhatWasReserved) {
  Runtime rt;
  auto bag = rt.bag<uint64_t>();
  bag.reserve(500);
  const uint64_t* before = bag.local_data();
  for (int round = 0; round < 2; ++round) {
    bag.clear();
    rt.for_each(500, PushNumbers{bag.ref(), (rt.pe() + 1) % rt.n_pes()});
    EXPECT_EQ(bag.local_size(), 500U);
    EXPECT_EQ(bag.local_data(), before);
  }
}

TEST(Containers, RefuseWhatCannotBeMetAndTheJobGoesOn) {
  Runtime rt;
  auto bag = rt.bag<Wide>();
  auto counts = rt.map<uint64_t, uint64_t>();
  rt.for_each(10, CountKeys{counts.ref(), 10});
  EXPECT_TRUE(
      fails_with({"a bag of 64-byte values cannot grow", "memory"}, [&] { bag.reserve(size_t{1} << 39); }));
  EXPECT_TRUE(
      fails_with({"a map of 8-byte keys and 8-byte values", "at most"}, [&] { counts.reserve(SIZE_MAX); }));
  auto epoch = rt.epoch();
  EXPECT_TRUE(fails_with({"clear() on a map", "within an epoch"}, [&] { counts.clear(); }));
  EXPECT_TRUE(fails_with({"reserve() on a bag", "within an epoch"}, [&] { bag.reserve(1); }));
  epoch.for_each(20, CountKeys{counts.ref(), 20});
  epoch.finish();
  EXPECT_EQ(rt.all_reduce(counts.local_size(), Op::sum), 20U);
}

TEST(Containers, MayComeAndGoWithinAnEpochAndOutliveTheRuntime) {
  Bag<uint64_t> kept;
  EXPECT_TRUE(kept.local_to_host().empty());
  {
    Runtime rt;
    auto epoch = rt.epoch();
    kept = rt.bag<uint64_t>();
    epoch.for_each(100, PushNumbers{kept.ref(), rt.pe()});
    {
      auto counts = rt.map<uint64_t, uint64_t>();
      epoch.for_each(100, CountKeys{counts.ref(), 100});
    }
    EXPECT_EQ(kept.local_size(), 0U);
    epoch.finish();
  }
  EXPECT_EQ(kept.local_to_host().size(), 100U);
}

struct FindKey {
  Counts counts;
  SCREE_FN void operator()(Context<>& ctx, size_t /*i*/) const {
    if (counts.find(0) != nullptr) ctx.fail("a freed map had a key");
  }
};

TEST(Misuse, OfAContainerFailsTheJob) {
  const auto fails = [](std::initializer_list<std::string> words, auto misuse) {
    return fails_with(words, [&] {
      Runtime rt;
      misuse(rt);
      rt.barrier();
    });
  };
  const auto stale = [](Runtime& rt) { return rt.map<uint64_t, uint64_t>().ref(); };
  EXPECT_TRUE(fails({"add() through a ref to a map that has been freed"}, [&](Runtime& rt) {
    rt.for_each(1, CountKeys{stale(rt), 1});
  }));
  EXPECT_TRUE(fails({"find() through a ref to a map that has been freed"},
                    [&](Runtime& rt) { rt.for_each(1, FindKey{stale(rt)}); }));
  EXPECT_TRUE(fails({"push() through a ref to a bag that has been freed"}, [](Runtime& rt) {
    rt.for_each(1, PushNumbers{{}, 0});
  }));
  EXPECT_TRUE(fails({"the key 4294967296 does not fit"}, [](Runtime& rt) {
    auto map = rt.map<uint32_t, double>();
    rt.for_each(1, SendNanFirst{map.ref(), uint64_t{1} << 32});
  }));
  EXPECT_TRUE(fails({"push() to PE -1 in a job of"}, [](Runtime& rt) {
    auto bag = rt.bag<uint64_t>();
    rt.for_each(1, PushNumbers{bag.ref(), -1});
  }));
}

TEST(Misuse, PesThatDisagreeOnAMapsTypesAreTold) {
  Runtime rt;
  if (rt.n_pes() == 1) GTEST_SKIP() << "one PE cannot disagree";
  EXPECT_TRUE(fails_with({"disagree", "keys of 4 bytes", "keys of 8 bytes"}, [&] {
    rt.pe() == 0 ? static_cast<void>(rt.map<uint32_t, float>())
                 : static_cast<void>(rt.map<uint64_t, float>());
  }));
}

TEST(Maps, FindOnTheHostWorksOnlyOnTheCpuBackend) {
  Runtime rt;
  auto counts = rt.map<uint64_t, uint64_t>();
  rt.for_each(1, CountKeys{counts.ref(), 1});
  if (rt.backend() == Backend::cuda) {
    EXPECT_TRUE(fails_with({"find()", "only in kernels"}, [&] { counts.ref().find(0); }));
  } else {
    EXPECT_EQ(counts.ref().find(0) != nullptr, counts.ref().owner(0) == rt.pe());
  }
}

}  // namespace
}  // namespace scree::test
