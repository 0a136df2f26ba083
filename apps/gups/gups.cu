// scree-gups is HPC Challenge's RandomAccess.
#include "common/app.hpp"
#include "common/kernels.hpp"
#include "gups/stream.hpp"

namespace {

using std::uint64_t;
using Table = scree::ArrayRef<uint64_t>;

/// This PE's share of the stream is cut into stretches that threads walk.
struct Share {
  uint64_t first, end, stretch;

  uint64_t stretches() const { return (end - first + stretch - 1) / stretch; }

  template <class Visit>
  SCREE_FN void walk(uint64_t k, Visit visit) const {
    const uint64_t from = first + k * stretch, count = end - from < stretch ? end - from : stretch;
    uint64_t number = gups::number_at(from);
    for (uint64_t i = 0; i < count; ++i) visit(number = gups::next(number));
  }
};

struct Update {
  Table table;
  Share share;

  SCREE_FN void operator()(scree::Context<>& ctx, std::size_t k) const {
    const uint64_t mask = table.size() - 1;
    share.walk(k, [&](uint64_t number) { ctx.bit_xor(table, number & mask, number); });
  }
};

Share share_of(const scree::Runtime& rt, uint64_t updates) {
  const auto boundary = [&](int pe) { return static_cast<uint64_t>(__uint128_t{updates} * pe / rt.n_pes()); };
  const uint64_t first = boundary(rt.pe()), end = boundary(rt.pe() + 1);
  // Each stretch begins with a jump. A GPU needs many stretches to be full; one worker does not.
  const uint64_t stretch =
      rt.backend() == scree::Backend::cpu ? 1 << 14 : std::max<uint64_t>(32, (end - first) >> 20);
  return {first, end, stretch};
}

// The kernels below verify the result.

struct Initialise {
  Table table;
  SCREE_FN void operator()(std::size_t j) const { table.local_data()[j] = table.global_index(j); }
};

struct Word {
  Table table;
  SCREE_FN uint64_t operator()(uint64_t j) const { return table.local_data()[j]; }
};

struct Unrestored {
  Table table;
  SCREE_FN uint64_t operator()(uint64_t j) const {
    return table.local_data()[j] != table.global_index(j) ? 1 : 0;
  }
};

/// Linear in `change`, so the marks of a word's updates combine to the mark of its whole change.
SCREE_FN uint64_t mark(uint64_t index, uint64_t change) {
  const uint64_t key = app::draw(0, index), turn = key & 63;
  return change << turn ^ change >> (63 - turn) >> 1 ^ (change & key);
}

struct MarkOfWord {
  Table table;
  SCREE_FN uint64_t operator()(uint64_t j) const {
    return mark(table.global_index(j), table.local_data()[j] ^ table.global_index(j));
  }
};

struct MarkOfStretch {
  Share share;
  uint64_t mask;
  SCREE_FN uint64_t operator()(uint64_t k) const {
    uint64_t marks = 0;
    share.walk(k, [&](uint64_t number) { marks ^= mark(number & mask, number); });
    return marks;
  }
};

/// Every PE replays the whole stream by itself.
uint64_t words_unlike_serial_run(scree::Runtime& rt, const scree::Array<uint64_t>& array, uint64_t updates) {
  const Table table = array.ref();
  std::vector<uint64_t> expected(table.local_size());
  for (std::size_t j = 0; j < expected.size(); ++j) expected[j] = table.global_index(j);
  for (uint64_t i = 0, number = 1; i < updates; ++i) {
    number = gups::next(number);
    const uint64_t index = number & (table.size() - 1);
    if (table.owner(index) == rt.pe()) expected[table.local_index(index)] ^= number;
  }
  return rt.all_reduce(app::differences(expected, array.local_to_host()), scree::Op::sum);
}

app::Result run(scree::Runtime& rt, const app::Program& program, uint64_t words, uint64_t updates) {
  auto array = rt.array<uint64_t>(words);
  const Table table = array.ref();
  const Share share = share_of(rt, updates);
  rt.local_for(table.local_size(), Initialise{table});

  program.progress("updating");
  const double seconds = app::timed_for_each(rt, share.stretches(), Update{table, share});

  program.progress("verifying");
  const uint64_t checksum = rt.reduce(table.local_size(), scree::Op::sum, Word{table});
  // HPC Challenge's check is that a second pass restores the table. That misses an update lost in both
  // passes, so the first pass is also compared with the stream, without messages.
  const bool marks_match = rt.reduce(table.local_size(), scree::Op::bit_xor, MarkOfWord{table}) ==
                           rt.reduce(share.stretches(), scree::Op::bit_xor, MarkOfStretch{share, words - 1});
  const uint64_t wrong = program.verify() || !marks_match ? words_unlike_serial_run(rt, array, updates) : 0;
  rt.for_each(share.stretches(), Update{table, share});
  const uint64_t errors = std::max(
      {wrong, uint64_t{!marks_match}, rt.reduce(table.local_size(), scree::Op::sum, Unrestored{table})});

  return {seconds,
          errors,
          {{"words", words},
           {"updates", updates},
           {"updates_per_second", static_cast<double>(updates) / seconds},
           {"checksum", std::to_string(checksum)}}};
}

}  // namespace

int main(int argc, char** argv) {
  uint64_t log2_size = 22, updates = 0;
  app::Program program(
      "scree-gups",
      "HPC Challenge's RandomAccess, always verified. Aggregation looks further ahead than the 1,024\n"
      "updates that the official rules allow, so the rate is not an official GUPS figure.");
  program.count("--log2-size", log2_size, 0, 56, "The table has 2^N words on all PEs together (default 22)");
  program.count("--updates", updates, 0, uint64_t{1} << 60,
                "Updates by all PEs together (default 4 per word)");
  return program.main(argc, argv, [&](scree::Runtime& rt) {
    const uint64_t words = uint64_t{1} << log2_size;
    return run(rt, program, words, program.given("--updates") ? updates : 4 * words);
  });
}
