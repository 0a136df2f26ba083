// Records on their way through a ring: as a GPU's warps write them, and as the CPU worker sorts and writes
// them.
#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>

#include <scree/detail/cpu/sender.hpp>
#include <scree/detail/record_writer.hpp>

#include "host/rail/ring_reader.hpp"
#include "runtime/backend/cpu/partition.hpp"
#include "runtime/backend/cpu/publisher.hpp"

namespace scree::test {
namespace {

using namespace detail;

/// The smallest ring, with positions that are about to wrap.
struct SmallRing {
  static constexpr u64 kStart = ~u64{0} - 300;

  std::vector<Sector> sectors = std::vector<Sector>(kMinRingSectors);
  RailCounters counters{};
  RailMemory memory{&counters, {sectors.data(), nullptr}, nullptr, nullptr, kMinRingSectors};
  RingReader reader{memory, Ring::send, kStart};
};

/// Messages in which a third of all 4-byte units look like a part of the ring that nobody has written.
struct NearlyBlank {
  u64 seed;
  u32 width;

  u64 unit(u64 place) const { return (seed + place) * 0x9e3779b97f4a7c15 >> 32; }
  u64 either(u64 place) const { return unit(place) % 3 == 0 ? kBlank : unit(place); }
  u64 address(u32 j) const { return either(1000 + j); }
  u64 word(u32 j, u32 k) const {
    return either(20 * j + k) | (width == 8 ? either(2000 + 20 * j + k) << 32 : 0);
  }
};

TEST(Ring, ARecordFromAWarpIsReadOnlyOnceItsLastUnitHasArrived) {
  SmallRing ring;
  std::mt19937 random(4);
  for (u64 round = 0; round < 2000; ++round) {
    const u32 bytes = std::array{4U, 8U, 16U, 40U}[random() % 4],
              count = random() % 3 == 0 ? 1 : 1 + random() % 32;
    const Head head = Head(Opcode::put, Scalar::bytes, bytes, 1)
                          .with_count(count)
                          .with(Head::kUniform, bytes <= 8 && random() % 2 == 0);
    const NearlyBlank messages{round << 16, RunShape(head).payload_width()};
    SmallRing staged;
    const RingSpace space{staged.sectors.data(), kMinRingSectors, static_cast<u32>(ring.reader.position())};
    write_record(Team::alone(), space, head,
                 random() % 2 == 0 ? Addressing::to_one(head, 0) : Addressing::to_many(kOffsetBits),
                 messages);

    // Only the first two words of the header are sure to arrive in one piece each.
    std::vector<std::pair<std::size_t, u32>> stores;
    const u8* from = reinterpret_cast<const u8*>(staged.sectors.data());
    for (u32 at = 0; at < kMinRingSectors * kSectorBytes; at += at < 16 ? 8 : 4) {
      if (entry_of<u32>(space.at(at), 0) != kBlank) stores.emplace_back(space.at(at) - from, at < 16 ? 8 : 4);
    }
    std::shuffle(stores.begin(), stores.end(), random);
    for (const auto& [at, length] : stores) {
      ASSERT_FALSE(ring.reader.front());
      std::memcpy(reinterpret_cast<u8*>(ring.sectors.data()) + at, from + at, length);
    }

    const Record record = ring.reader.front().value();
    for (u32 j = 0; j < count; ++j) {
      ASSERT_EQ(record.address(j), messages.address(j));
      for (u32 k = 0; k < head.payload_words(); ++k)
        ASSERT_EQ(record.word(j, k), messages.word(head.has(Head::kUniform) ? 0 : j, k));
    }
    ring.reader.pop(record);
    ASSERT_TRUE(ring.reader.empty());
  }
}

void expect_stable_splits(std::size_t (*split_with)(Keys lower, u32 pivot, Keys upper)) {
  std::mt19937 random(5);
  for (u32 count = 0; count < 70; ++count) {
    std::vector<u32> given(count), numbers(count), moved_keys(count + kSplitSlack),
        moved_numbers(count + kSplitSlack);
    std::generate(given.begin(), given.end(), std::ref(random));
    std::iota(numbers.begin(), numbers.end(), 0);
    constexpr u32 kPivot = 1U << 31;
    std::vector<u32> keys = given, expected = numbers;
    std::stable_partition(expected.begin(), expected.end(), [&](u32 j) { return given[j] < kPivot; });

    Keys lower{keys.data(), numbers.data(), count}, upper{moved_keys.data(), moved_numbers.data(), 0};
    const std::size_t stayed = split_with(lower, kPivot, upper);
    std::copy_n(upper.keys, count - stayed, lower.keys + stayed);
    std::copy_n(upper.numbers, count - stayed, lower.numbers + stayed);
    ASSERT_EQ(numbers, expected);
    for (u32 j = 0; j < count; ++j) ASSERT_EQ(keys[j], given[numbers[j]]);
  }
}

TEST(Split, KeepsTheOrderAndTheNumbersOnBothSides) {
  expect_stable_splits(
      [](Keys lower, u32 pivot, Keys upper) { return split_singly<true>(lower, pivot, upper); });
}

#ifdef __x86_64__
TEST(Split, DoesSoWithAvx2) {
  if (!has_avx2()) GTEST_SKIP() << "the processor has no AVX2";
  expect_stable_splits(split_by_eights<true>);
}

TEST(Split, DoesSoWithAvx512) {
  if (!has_avx512()) GTEST_SKIP() << "the processor has no AVX-512 with VBMI2";
  expect_stable_splits(split_by_sixteens<true>);
}
#endif

/// For each PE, the address and the payload's words of each message in turn.
using ByPe = std::map<u32, std::vector<u64>>;

TEST(Ring, AStageReachesEachPeWholeAndInOrderForAnyLayoutAndPayload) {
  std::mt19937_64 random(6);
  const auto one_of = [&](std::initializer_list<u64> choices) {
    return choices.begin()[random() % choices.size()];
  };
  for (int round = 0; round < 1500; ++round) {
    const auto n_pes = static_cast<u32>(one_of({1, 2, 3, 7, 16, 100})),
               bytes = static_cast<u32>(one_of({4, 8, 8, 24}));
    const Distribution array(one_of({5, 1000, (1ULL << 31) - 1, 1ULL << 31, 1ULL << 32, 1ULL << 39}),
                             one_of({0, 1, 96}), n_pes);
    const bool to_array = random() % 4 != 0, presort = random() % 4 != 0, alike = random() % 2 == 0;
    const Head kind(to_array ? Opcode::put : Opcode::send, Scalar::bytes, bytes, 1, to_array && array.wide());
    const u32 column = Stage::capacity(kind.payload_words()),
              count = one_of({1, 1 + random() % column, column});
    SCOPED_TRACE(testing::Message() << "round " << round);

    std::vector<u64> stage(Stage::kWords);
    ByPe expected, read;
    for (u32 j = 0; j < count; ++j) {
      const u64 index = random() % (to_array ? array.size() : n_pes);
      Stage::set_index(stage.data(), column, j, index, !to_array || array.small());
      const Place place = to_array ? array.place(index) : Place{index, 0};
      expected[place.pe].push_back(address_of(place.pe, place.offset));
      for (u32 k = 1; k <= kind.payload_words(); ++k)
        expected[place.pe].push_back(stage[k * column + j] =
                                         (alike ? kBlankWord : random()) >> (bytes == 4 ? 32 : 0));
    }

    SmallRing ring;
    bool all_sorted = true;
    const auto read_all = [&](auto&&... /*what it waits for*/) {
      for (std::optional<Record> record; (record = ring.reader.front()); ring.reader.pop(*record)) {
        all_sorted &= record->addressing().sorted();
        for (u32 j = 0; j < record->head().count(); ++j) {
          read[record->pe(j)].push_back(record->address(j));
          for (u32 k = 0; k < kind.payload_words(); ++k) read[record->pe(j)].push_back(record->word(j, k));
        }
      }
      ring.reader.release();
      return true;
    };
    RingWriter writer(ring.memory, Ring::send, SmallRing::kStart);
    Publisher(n_pes, presort, read_all)
        .publish({kind.with_count(count), stage.data(), to_array ? &array : nullptr}, writer);
    read_all();
    ASSERT_EQ(read, expected);
    ASSERT_TRUE(all_sorted || !presort || count < 8 * n_pes);
  }
}

}  // namespace
}  // namespace scree::test
