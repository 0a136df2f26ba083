#include <gtest/gtest.h>

#include <random>

#include "runtime/backend/cpu/small_distribution.hpp"

namespace scree::detail {
namespace {

TEST(Divider, AgreesWithDivisionAtEveryMagnitude) {
  std::mt19937_64 random(1);
  for (int k = 0; k < 200'000; ++k) {
    const u64 divisor = std::max<u64>(
        1, (k % 3 == 0 ? (u64{1} << random() % 62) + random() % 3 - 1 : random() >> (2 + random() % 62)));
    const u64 multiple = (random() >> (1 + random() % 63)) / divisor * divisor;
    for (const u64 number : {multiple, multiple - (multiple > 0 ? 1 : 0), ~u64{0} >> 1}) {
      ASSERT_EQ(Divider(divisor).divide(number), number / divisor) << number << " / " << divisor;
    }
  }
}

TEST(Distribution, DealsPagesInTurnAndGivesEachElementOnePlace) {
  for (const u32 n_pes : {1, 2, 3, 7}) {
    for (const u64 size : {0, 1, 2, 6, 7, 8, 100}) {
      for (const u64 page : {0, 1, 3, 50, 1000}) {
        const Distribution array(size, page, n_pes);
        std::vector<u64> held(n_pes);
        for (u64 i = 0; i < size; ++i) {
          const Place place = array.place(i);
          ASSERT_EQ(place.pe, i / (page == 0 ? (size + n_pes - 1) / n_pes : page) % n_pes);
          ASSERT_EQ(place.offset, held[place.pe]++);
          ASSERT_EQ(array.index_at(place.pe, place.offset), i);
        }
        for (u32 pe = 0; pe < n_pes; ++pe) ASSERT_EQ(array.size_on(pe), held[pe]);
      }
    }
  }
}

TEST(Distribution, OffsetsWidenPastTwoToThe32ElementsOnAPe) {
  const u64 limit = u64{1} << 32;
  EXPECT_FALSE(Distribution(3 * limit, 0, 3).wide());
  const Distribution array(3 * limit + 3, 0, 3);
  EXPECT_TRUE(array.wide());
  EXPECT_EQ(array.place(3 * limit + 2).pe, 2U);
  EXPECT_EQ(array.place(3 * limit + 2).offset, limit);
}

TEST(SmallDistribution, AgreesWithTheGeneralPlaceAtEveryBoundary) {
  std::mt19937_64 random(2);
  for (int k = 0; k < 50'000; ++k) {
    const u64 size = k % 2 == 0 ? (u64{1} << 31) - 1 - random() % 9 : 1 + (random() >> (34 + random() % 30));
    const u64 page = k % 3 == 0 ? 0 : random() >> (33 + random() % 31);
    const Distribution array(size, page, 1 + (random() >> (44 + random() % 20)));
    ASSERT_TRUE(array.small());
    const SmallDistribution small(array);
    const u64 start = random() % size / array.page() * array.page();
    for (const u64 i : {start, start - (start > 0 ? 1 : 0), size - 1}) {
      const auto place = array.one_page_each() ? small.place_in_block(i) : small.place_in_page(i);
      ASSERT_EQ(place.pe, array.place(i).pe) << i << " of " << size;
      ASSERT_EQ(place.offset, array.place(i).offset);
    }
  }
}

}  // namespace
}  // namespace scree::detail
