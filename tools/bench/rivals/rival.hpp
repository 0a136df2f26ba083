// The three other ways to send from a GPU that Gravel compares (Orr et al., SC17), each written for one
// workload: add 1 to random words of a table in the block layout. An update travels as a 4-byte offset.
#pragma once

#include "tools/bench/kernels/indices.hpp"
#include "tools/bench/wire.hpp"

namespace scree::bench {

enum class Model { coprocessor, per_lane, coalesced };

struct Histogram {
  Table table;
  Indices indices;
  u64 count;
  u32 block;  // The coalesced model sorts the updates of so many threads together.
};

/// Has its memory ready, so that run() can be timed.
class Rival {
 public:
  virtual ~Rival() = default;

  /// Collective. Returns when all updates of this PE's words have been applied.
  virtual void run() = 0;
};

std::unique_ptr<Rival> make_cpu_rival(Model model, Wire& wire, const Histogram& histogram);

}  // namespace scree::bench
