// Lets an object find out that it is in a forked child, which has a copy of it but none of its threads.
#pragma once

#include <pthread.h>

#include <atomic>

namespace scree::detail {

class Lineage {
 public:
  bool forked() const { return generation() != made_in_; }

 private:
  /// Counts the forks that led to this process. Unlike getpid(), it makes no system call.
  static unsigned generation() {
    static std::atomic<unsigned> forks = 0;
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
    return forks.load(std::memory_order_relaxed);
  }

  unsigned made_in_ = generation();
};

}  // namespace scree::detail
