// Finds the owners of 4-byte indices with arithmetic that the compiler can vectorise.
#pragma once

#include <scree/detail/distribution.hpp>

namespace scree::detail {

/// Divides numbers below 2^31 as a Divider does, but with 32-bit factors, which vector units can multiply.
class SmallDivider {
 public:
  explicit SmallDivider(u64 divisor) : divisor_(static_cast<u32>(divisor)) {
    while (u64{1} << (shift_ - 31) < divisor) ++shift_;
    factor_ = static_cast<u32>(((u64{1} << shift_) + divisor - 1) / divisor);
  }

  u32 divide(u32 number) const { return static_cast<u32>(u64{number} * factor_ >> shift_); }
  u32 multiply(u32 number) const { return number * divisor_; }

 private:
  u32 divisor_, factor_ = 0, shift_ = 31;
};

/// Finds places as a Distribution does, for one that is small().
class SmallDistribution {
 public:
  struct Place {
    u32 pe;
    u32 offset;
  };

  explicit SmallDistribution(const Distribution& array) : page_(array.page()), pes_(array.n_pes()) {}

  Place place_in_block(u32 index) const {
    const u32 page = page_.divide(index);
    return {page, index - page_.multiply(page)};
  }

  Place place_in_page(u32 index) const {
    const u32 page = page_.divide(index), turn = pes_.divide(page);
    return {page - pes_.multiply(turn), index - page_.multiply(page - turn)};
  }

 private:
  SmallDivider page_, pes_;
};

}  // namespace scree::detail
