// A queue of records in host memory. The spill is one, and the signals that are held back are another.
#pragma once

#include <deque>

#include "host/base/types.hpp"
#include "host/protocol/record.hpp"

namespace scree::detail {

class RecordQueue {
 public:
  u32 taken = 0;  // So many messages of the oldest record have left already.

  bool empty() const { return sectors_ == 0; }
  u64 bytes() const { return kSectorBytes * sectors_; }

  /// Returns the bytes of all records that have ever been popped.
  u64 departed() const { return departed_; }

  void push(const Record& record) {
    if (blocks_.empty() || blocks_.back().size() + record.sectors() > kBlockSectors)
      blocks_.emplace_back().reserve(kBlockSectors);
    blocks_.back().insert(blocks_.back().end(), record.start(), record.start() + record.sectors());
    sectors_ += record.sectors();
  }

  Record front() const { return Record(blocks_.front().data() + read_); }

  void pop() {
    const u32 length = front().sectors();
    sectors_ -= length;
    departed_ += u64{kSectorBytes} * length;
    taken = 0;
    read_ += length;
    if (read_ < blocks_.front().size()) return;
    read_ = 0;
    // The last block stays, so that a queue that is mostly empty does not allocate.
    if (blocks_.size() == 1) return blocks_.front().clear();
    blocks_.pop_front();
  }

 private:
  static constexpr std::size_t kBlockSectors = 2 * kMaxRecordSectors;

  std::deque<std::vector<Sector>> blocks_;
  std::size_t read_ = 0;
  u64 sectors_ = 0, departed_ = 0;
};

}  // namespace scree::detail
