// scree-gather is the bale index-gather kernel, which reads random words of a table.
#include "common/bale.hpp"
#include "common/kernels.hpp"

namespace {

using std::uint64_t;
using Table = scree::ArrayRef<uint64_t>;

struct Gather {
  Table table;
  uint64_t* values;
  SCREE_FN void operator()(scree::Context<>& ctx, std::size_t i) const {
    ctx.get_into(values + i, table, app::pick(table.size(), ctx.pe(), i));
  }
};

// Verification: each word of the table is a function of its index, which the reader can work out too.

SCREE_FN uint64_t word_at(uint64_t index) { return app::draw(0xfffff, index); }

struct Initialise {
  Table table;
  SCREE_FN void operator()(std::size_t j) const { table.local_data()[j] = word_at(table.global_index(j)); }
};

struct Wrong {
  const uint64_t* values;
  uint64_t words, pe;
  SCREE_FN uint64_t operator()(uint64_t i) const {
    return values[i] != word_at(app::pick(words, pe, i)) ? 1 : 0;
  }
};

uint64_t values_unlike_serial_run(scree::Runtime& rt, const scree::Array<uint64_t>& values, uint64_t words) {
  std::vector<uint64_t> expected(values.local_size());
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = word_at(app::pick(words, rt.pe(), i));
  return rt.all_reduce(app::differences(expected, values.local_to_host()), scree::Op::sum);
}

app::Result run(scree::Runtime& rt, const app::BaleProgram& program) {
  auto array = rt.array<uint64_t>(program.size * rt.n_pes());
  // An array rather than a buffer each: PEs that share a machine then check together that there is room.
  auto values = rt.array<uint64_t>(program.updates * rt.n_pes());
  const Table table = array.ref();
  rt.local_for(table.local_size(), Initialise{table});

  program.progress("gathering");
  const double seconds = app::timed_for_each(rt, program.updates, Gather{table, values.local_data()});

  program.progress("verifying");
  const uint64_t wrong = rt.reduce(program.updates, scree::Op::sum,
                                   Wrong{values.local_data(), table.size(), static_cast<uint64_t>(rt.pe())});
  return program.result(
      rt, seconds,
      std::max(wrong, program.verify() ? values_unlike_serial_run(rt, values, table.size()) : 0));
}

}  // namespace

int main(int argc, char** argv) {
  app::BaleProgram program(
      "scree-gather",
      "The bale index-gather kernel, always verified: each PE reads random words of a table.");
  return program.main(argc, argv, [&](scree::Runtime& rt) { return run(rt, program); });
}
