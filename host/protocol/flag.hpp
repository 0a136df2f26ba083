// A flag that any PE can raise for a rail of the whole job. The brake is one, and the news of a waiting
// thread another.
//
// Each link carries a count of changes, which is odd while the flag is up and so needs no order of delivery.
// A PE that keeps its flag up can also *yield*, by adding two. A *round* ends when every link that is up has
// yielded or been down since the last, so rounds go on even if some flag is up at every moment.
#pragma once

#include "host/base/types.hpp"

namespace scree::detail {

/// What this PE says on the links of one hop.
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

/// What it hears on them.
class HeardFlags {
 public:
  struct Source {
    u64 count = 0;
    u64 yielded_in = 0;  // the round
  };

  bool any_up() const { return up_ != 0; }
  u64 round() const { return round_; }

  /// Returns whether a round has ended.
  bool hear(Source& source, u64 count) {
    if (count <= source.count) return false;  // It was overtaken.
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
  u64 holding_ = 0;  // the links that are up and have not yielded in this round
};

}  // namespace scree::detail
