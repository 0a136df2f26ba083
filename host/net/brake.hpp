// Keeps the spill small by pausing the send ring of this rail on every PE. It never pauses a handler ring.
//
// Handlers that keep a population of messages alive never let the spill fall. So a brake yields each time
// that its whole spill has turned over, and when every brake that is on has yielded, each send ring may pass
// a fixed allowance. An allowance that grew with the spill would let handlers that multiply messages grow it
// for ever.
#pragma once

#include <scree/wire/record.hpp>

#include "host/base/text.hpp"
#include "host/net/job_flag.hpp"
#include "host/state/options.hpp"

namespace scree::detail {

class Brake {
 public:
  Brake(ControlLink& control, const EngineOptions& options)
      : flag_(control, ControlType::brake),
        limit_(options.spill_limit),
        // The allowances of all PEs together stay well below the limit.
        allowance_(std::clamp<u64>(limit_ / 8 / kSectorBytes / control.routes().n_pes(), 1, 8192)),
        allowed_until_(options.counter_start) {}

  /// Says whether the brake of any PE is on.
  bool is_on() const { return flag_.up_anywhere(); }
  bool is_on_here() const { return flag_.up_here(); }
  /// Says whether the send ring must stop at this position, which is in sectors.
  bool holds(u64 position) const { return is_on() && reached(position, allowed_until_); }
  /// Gives the send ring a new allowance from `position` on, if all brakes have yielded since the last.
  void renew_allowance(u64 position) {
    if (std::exchange(round_, flag_.round()) != flag_.round()) allowed_until_ = position + allowance_;
  }

  /// Sets this PE's brake for a spill of `bytes`, from which `departed` bytes have left so far. Returns
  /// whether the spill has turned over. Past the limit it throws Error, because blocking would deadlock: the
  /// handlers that wait would hold the credits that the spill needs.
  bool weigh_spill(u64 bytes, u64 departed) {
    if (bytes > limit_) {
      throw Error(text(
          "the spill of messages that handlers sent and that could not leave yet has passed its limit of ",
          size_text(static_cast<double>(limit_)),
          " per rail; send less per epoch or raise SCREE_SPILL_LIMIT"));
    }
    const bool on = bytes > std::min(flag_.up_here() ? kOffBytes : kOnBytes, limit_ / 4);
    const bool turned_over = departed >= turnover_at_;
    if (turned_over || on != flag_.up_here()) turnover_at_ = departed + bytes;
    flag_.set(on, turned_over);
    return turned_over;
  }

 private:
  static constexpr u64 kOnBytes = 256 << 10, kOffBytes = 64 << 10;

  JobFlag flag_;
  const u64 limit_, allowance_;
  u64 allowed_until_, round_ = flag_.round();
  u64 turnover_at_ = 0;  // When so many bytes have left the spill, all that it held at the last turnover has.
};

}  // namespace scree::detail
