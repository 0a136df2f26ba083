// Tells the process that made an object from one that was forked from it, and has the object without its
// threads.
#pragma once

#include <pthread.h>

#include <atomic>

namespace scree::detail {

class Lineage {
 public:
  bool forked() const { return generation() != made_in_; }

 private:
  /// Unlike getpid(), this makes no system call.
  static unsigned generation() {
    static std::atomic<unsigned> forks = 0;
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
    return forks.load(std::memory_order_relaxed);
  }

  unsigned made_in_ = generation();
};

}  // namespace scree::detail
