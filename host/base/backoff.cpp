#include "host/base/backoff.hpp"

#include <algorithm>
#include <thread>

namespace scree::detail {

using namespace std::chrono_literals;

void Backoff::pause(Doorbell* doorbell) {
  const auto now = Clock::now();
  if (idle_since_ == Clock::time_point{}) idle_since_ = now;
  const auto idle = now - idle_since_;

  if (!oversubscribed_ && idle < 20us) return;
  if (idle < (oversubscribed_ ? 200us : 1ms)) return std::this_thread::yield();

  const auto nap = std::clamp<Clock::duration>(idle / 16, 20us, 5ms);
  if (doorbell == nullptr) {
    std::this_thread::sleep_for(nap);
  } else if (doorbell->sleep(nap)) {
    reset();
  }
}

}  // namespace scree::detail
