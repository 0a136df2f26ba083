#include "host/rail/rail_log.hpp"

namespace scree::detail {

using namespace std::chrono_literals;

void RailLog::account(Stall& stall, bool stalled, Clock::time_point now) {
  if (stalled) {
    stall.nanoseconds.add(std::chrono::nanoseconds(now - last_step_).count());
    stall.since = stall.since.value_or(last_step_);
  } else if (const auto since = std::exchange(stall.since, std::nullopt); since && traced_) {
    // Shorter ones would fill the timeline and show nothing.
    if (last_step_ - *since >= 20us) timeline_.span(stall.name, *since, last_step_);
  }
}

void RailLog::sample(Clock::time_point now, bool ring_full, bool lacked_credit, const RailTotals& totals) {
  account(ring_, std::exchange(ring_was_full_, ring_full) && ring_full, now);
  account(credit_, lacked_credit, now);
  last_step_ = now;
  if (!traced_ || now - last_rate_ < 1ms) return;

  const u64 bytes = totals.batch_bytes.get() - std::exchange(last_bytes_, totals.batch_bytes.get());
  const Clock::time_point start = std::exchange(last_rate_, now);
  if (std::exchange(was_sending_, bytes != 0) || bytes != 0) {
    timeline_.level("batched MB/s", start, static_cast<double>(bytes) / 1e6 / seconds_in(now - start));
  }
}

}  // namespace scree::detail
