// Any PE can raise a flag for one rail of the whole job. The brake is one such flag, and the news that a
// thread is waiting is another.
//
// Each channel carries a count of changes, which is odd while the flag is up and so needs no order of
// delivery. A PE that keeps its flag up can also *yield*, by adding two. A *round* ends when every channel
// that is up has yielded or been down since the last round, so rounds go on even if some flag is always up.
#pragma once

#include "host/base/types.hpp"

namespace scree::detail {

/// Keeps the count that this PE sends on the channels of one hop.
class OwnFlag {
 public:
  u64 count() const { return count_; }
  bool up() const { return count_ % 2 == 1; }

  /// Returns whether there is news to tell.
  bool set(bool up, bool yields) {
    const u64 step = up != this->up() ? 1 : up && yields ? 2 : 0;
    count_ += step;
    return step != 0;
  }

 private:
  u64 count_ = 0;
};

/// Combines the counts that this PE hears on the channels of one hop.
class HeardFlags {
 public:
  struct Source {
    u64 count = 0;
    u64 yielded_in = 0;  // The source last yielded, or went down, in this round.
  };

  bool any_up() const { return up_ != 0; }
  u64 round() const { return round_; }

  /// Returns whether a round has ended.
  bool hear(Source& source, u64 count) {
    if (count <= source.count) return false;  // A later count has overtaken this one.
    const u64 before = std::exchange(source.count, count);
    up_ += count % 2 - before % 2;
    if (source.yielded_in == round_) return false;
    if (before % 2 == 0) ++holding_;
    if (before % 2 == 0 && count == before + 1) return false;

    source.yielded_in = round_;
    if (--holding_ != 0) return false;
    ++round_;
    holding_ = up_;
    return true;
  }

 private:
  u64 up_ = 0, round_ = 1;
  u64 holding_ = 0;  // This many channels are up and have not yielded in this round.
};

}  // namespace scree::detail
