// Marks what the host thread does: on SCREE_TRACE's timeline, and as NVTX ranges for Nsight.
#pragma once

#include "host/base/timeline.hpp"

namespace scree::detail {

class Tracer {
 public:
  /// Spans nest, and each ends before any that encloses it.
  class Span {
   public:
    /// `name` must be a string literal.
    Span(Tracer& tracer, const char* name);
    Span(const Span&) = delete;
    Span& operator=(const Span&) = delete;
    ~Span();

   private:
    Tracer& tracer_;
    const char* name_;
    u64 range_ = 0;
    Clock::time_point start_;
  };

  /// Starts the timeline. PEs call it as they leave a collective, which makes their clocks agree roughly.
  void start() { origin_ = Clock::now(); }

  const std::optional<Clock::time_point>& origin() const { return origin_; }
  const Timeline& timeline() const { return timeline_; }

 private:
  std::optional<Clock::time_point> origin_;
  Timeline timeline_;
};

}  // namespace scree::detail
