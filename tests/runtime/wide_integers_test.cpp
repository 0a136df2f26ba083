// Under -std=gnu++20, __int128 is an integer type, and all_reduce takes it.
#include <gtest/gtest.h>

#include <scree/scree.hpp>

namespace scree::test {
namespace {

TEST(WideIntegers, AreSummedInAllTheirBits) {
  Runtime rt;
  const __int128 own = -(static_cast<__int128>(1) << 100) + ~std::uint64_t{0};
  EXPECT_TRUE(rt.all_reduce(own, Op::sum) == own * rt.n_pes());
}

}  // namespace
}  // namespace scree::test
