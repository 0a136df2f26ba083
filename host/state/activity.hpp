// What the host thread is doing. Heartbeats and stall reports tell it to other PEs.
#pragma once

#include <mutex>

#include "host/protocol/call.hpp"

namespace scree::detail {

struct Activity {
  enum class Doing : u64 { elsewhere, loop, finish, collective };

  Doing doing = Doing::elsewhere;
  u64 position = 0;  // This and `call` describe the collective.
  Call call = {};
};

class CurrentActivity {
 public:
  /// Sets the activity for as long as it exists.
  class Scope {
   public:
    Scope(CurrentActivity& current, const Activity& inner) : current_(current), outer_(current.swap(inner)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current_.swap(outer_); }

   private:
    CurrentActivity& current_;
    const Activity outer_;
  };

  Activity get() const {
    const std::lock_guard lock(mutex_);
    return activity_;
  }

 private:
  Activity swap(const Activity& next) {
    const std::lock_guard lock(mutex_);
    return std::exchange(activity_, next);
  }

  mutable std::mutex mutex_;
  Activity activity_;
};

}  // namespace scree::detail
