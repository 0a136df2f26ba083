#include "runtime/array_ids.hpp"

#include <gtest/gtest.h>

namespace scree::test {
namespace {

using namespace detail;

TEST(ArrayIds, OneIsNotGivenAgainWhenTheSerialNumbersWrap) {
  FreeSlots slots;
  slots.history.serial = FreeSlots::kSerials - 1;
  const u32 stale = slots.take_id();
  for (u64 k = 0; k < 2 * FreeSlots::kSerials + 1; ++k) {
    const u32 id = slots.take_id();
    ASSERT_TRUE(id != stale && id != 0 && id >> Head::kTargetBits == 0) << "after " << k << " arrays";
  }
}

TEST(ArrayIds, SpentSlotsServeAgainWhenNoOtherIsFree) {
  FreeSlots slots;
  slots.taken.set().reset(7);
  slots.history.spent.set(7);
  EXPECT_EQ(slot_of(slots.take_id()), 7U);
  slots.taken.set();
  EXPECT_EQ(slots.take_id(), 0U);
}

}  // namespace
}  // namespace scree::test
