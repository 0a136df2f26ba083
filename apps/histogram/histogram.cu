// scree-histogram is the bale kernel that adds 1 to random words of a table.
#include "common/bale.hpp"
#include "common/kernels.hpp"

namespace {

using std::uint64_t;
using Table = scree::ArrayRef<uint64_t>;

struct Count {
  Table table;
  SCREE_FN void operator()(scree::Context<>& ctx, std::size_t i) const {
    ctx.add(table, app::pick(table.size(), ctx.pe(), i), 1);
  }
};

// Verification: each bin has a random odd weight, and the table must weigh what the updates do.

SCREE_FN uint64_t weight(uint64_t bin) { return app::draw(0xfffff, bin) | 1; }

struct WeightOfBin {
  Table table;
  SCREE_FN uint64_t operator()(uint64_t j) const {
    return table.local_data()[j] * weight(table.global_index(j));
  }
};

struct WeightOfUpdate {
  Table table;
  uint64_t pe;
  SCREE_FN uint64_t operator()(uint64_t i) const { return weight(app::pick(table.size(), pe, i)); }
};

/// Every PE replays all updates by itself.
uint64_t bins_unlike_serial_run(scree::Runtime& rt, const scree::Array<uint64_t>& array, uint64_t updates) {
  const Table table = array.ref();
  std::vector<uint64_t> expected(table.local_size());
  for (int pe = 0; pe < rt.n_pes(); ++pe) {
    for (uint64_t i = 0; i < updates; ++i) {
      const uint64_t bin = app::pick(table.size(), pe, i);
      if (table.owner(bin) == rt.pe()) ++expected[table.local_index(bin)];
    }
  }
  return rt.all_reduce(app::differences(expected, array.local_to_host()), scree::Op::sum);
}

app::Result run(scree::Runtime& rt, const app::BaleProgram& program) {
  auto array = rt.array<uint64_t>(program.size * rt.n_pes());
  const Table table = array.ref();

  program.progress("counting");
  const double seconds = app::timed_for_each(rt, program.updates, Count{table});

  program.progress("verifying");
  const bool balanced =
      rt.reduce(table.local_size(), scree::Op::sum, WeightOfBin{table}) ==
      rt.reduce(program.updates, scree::Op::sum, WeightOfUpdate{table, static_cast<uint64_t>(rt.pe())});
  const uint64_t wrong =
      program.verify() || !balanced ? bins_unlike_serial_run(rt, array, program.updates) : 0;
  return program.result(rt, seconds, std::max(wrong, uint64_t{!balanced}));
}

}  // namespace

int main(int argc, char** argv) {
  app::BaleProgram program(
      "scree-histogram",
      "The bale histogram kernel, always verified: each PE adds 1 to random words of a table.");
  return program.main(argc, argv, [&](scree::Runtime& rt) { return run(rt, program); });
}
