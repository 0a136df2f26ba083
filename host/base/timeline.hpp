// Records what one thread did and when, for SCREE_TRACE.
#pragma once

#include <mutex>
#include <optional>

#include "host/base/types.hpp"

namespace scree::detail {

class Timeline {
 public:
  /// Events beyond this many are only counted, which bounds the memory and the file.
  static constexpr std::size_t kMaxEvents = 200'000;

  struct Event {
    const char* name;  // It must be a string literal.
    Clock::time_point start, end;
    std::optional<double> level;  // A quantity has this value from `start` on. A span has no level.
  };
  struct Contents {
    std::vector<Event> events;
    u64 dropped = 0;
  };

  void span(const char* name, Clock::time_point start, Clock::time_point end) { add({name, start, end, {}}); }
  void level(const char* name, Clock::time_point start, double value) { add({name, start, start, value}); }

  Contents contents() const {
    const std::lock_guard lock(mutex_);
    return contents_;
  }

 private:
  void add(const Event& event) {
    const std::lock_guard lock(mutex_);
    if (contents_.events.size() < kMaxEvents) return contents_.events.push_back(event);
    ++contents_.dropped;
  }

  mutable std::mutex mutex_;
  Contents contents_;
};

}  // namespace scree::detail
