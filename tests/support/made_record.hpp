// A record that lies in no ring, for tests of the classes that take records.
#pragma once

#include <vector>

#include "host/protocol/record.hpp"

namespace scree::test {

class MadeRecord {
 public:
  /// It has a message for each of `pes`, all to the element at `offset` and with `value` as their payload.
  MadeRecord(detail::Head kind, std::vector<detail::u32> pes, detail::u64 offset = 0, detail::u64 value = 0)
      : pes_(std::move(pes)), offset_(offset), value_(value) {
    const detail::Head head = kind.with_count(pes_.size());
    fill_record(sectors_.data(), head, detail::Addressing::to_many(detail::kOffsetBits), 0, *this);
    sectors_[0].words[detail::kHeadWord] = head.bits();
  }

  operator detail::Record() const { return detail::Record(sectors_.data()); }

  detail::u64 address(std::size_t j) const { return detail::address_of(pes_[j], offset_); }
  detail::u64 word(std::size_t /*j*/, std::size_t /*k*/) const { return value_; }

 private:
  std::vector<detail::u32> pes_;
  detail::u64 offset_, value_;
  std::vector<detail::Sector> sectors_ = std::vector<detail::Sector>(detail::kMaxRecordSectors);
};

}  // namespace scree::test
