// Records that wait in host memory: replies that found no credit, and signals that are held back.
#pragma once

#include <deque>

#include <scree/wire/record.hpp>

#include "host/common.hpp"

namespace scree::detail {

class RecordQueue {
 public:
  bool empty() const { return words_ == 0; }
  u64 bytes() const { return 8 * words_; }

  void push(const Record& record) {
    const u32 length = record_words(record.head());
    if (blocks_.empty() || blocks_.back().size() + length > kBlockWords)
      blocks_.emplace_back().reserve(kBlockWords);
    blocks_.back().insert(blocks_.back().end(), record.words(), record.words() + length);
    words_ += length;
  }

  Record front() const { return Record(blocks_.front().data() + read_); }

  void pop() {
    const u32 length = record_words(front().head());
    words_ -= length;
    read_ += length;
    if (read_ < blocks_.front().size()) return;
    read_ = 0;
    // The last block stays, so that a queue that is mostly empty does not allocate.
    if (blocks_.size() == 1) return blocks_.front().clear();
    blocks_.pop_front();
  }

 private:
  static constexpr std::size_t kBlockWords = 8192;

  std::deque<std::vector<u64>> blocks_;
  std::size_t read_ = 0;
  u64 words_ = 0;
};

}  // namespace scree::detail
