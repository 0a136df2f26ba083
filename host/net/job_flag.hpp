// Spreads a flag of protocol/flag.hpp over one rail of every PE. The news takes the way of a message: under
// two-hop routing it goes to the PE's row, and each PE there passes it on to its targets.
#pragma once

#include "host/net/control_link.hpp"
#include "host/protocol/flag.hpp"

namespace scree::detail {

class JobFlag {
 public:
  JobFlag(ControlLink& control, ControlType type) : control_(control) {
    for (const u32 pe : control.routes().row()) first_.notices.emplace_back(pe, Hop::first, type);
    for (const u32 pe : control.routes().targets()) last_.notices.emplace_back(pe, Hop::last, type);
    control.subscribe(type, [this](const ControlHeader& header, ByteView /*body*/) {
      OnHop& hop = header.hop == Hop::first ? first_ : last_;
      const bool round_ended = hop.heard.hear(hop.sources[header.source], header.value);
      if (header.hop == Hop::first) tell(last_, hop.heard.any_up(), round_ended);
    });
  }

  /// Raises or lowers this PE's flag. One that `yields` stays up.
  void set(bool up, bool yields = false) { tell(first_.notices.empty() ? last_ : first_, up, yields); }
  bool up_here() const { return (first_.notices.empty() ? last_ : first_).own.up(); }
  bool up_anywhere() const { return last_.heard.any_up(); }
  /// It moves on whenever all flags of the job that are up have yielded.
  u64 round() const { return last_.heard.round(); }

 private:
  struct OnHop {
    OwnFlag own;
    std::vector<ControlLink::Notice> notices;
    HeardFlags heard;
    std::map<u32, HeardFlags::Source> sources;
  };

  void tell(OnHop& hop, bool up, bool yields) {
    if (!hop.own.set(up, yields)) return;
    for (ControlLink::Notice& notice : hop.notices) control_.post(notice, hop.own.count());
  }

  ControlLink& control_;
  OnHop first_, last_;
};

}  // namespace scree::detail
