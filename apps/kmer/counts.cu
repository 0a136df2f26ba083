#include "kmer/counts.hpp"

namespace kmer {
namespace {

/// Each lane slides over kWindows windows, in step with its warp.
struct CountKmers {
  static constexpr size_t kWindows = 64;
  scree::MapRef<Kmer, uint64_t> counts;
  const Base* bases;
  size_t size;
  unsigned k;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t i) const {
    Strands strands{k};
    unsigned known = 0;
    for (size_t at = i * kWindows; at < (i + 1) * kWindows + k - 1 && at < size; ++at) {
      known = bases[at] == io::kNoBase ? 0 : known + 1;
      strands.push(bases[at] & 3);
      if (known >= k) ctx.add(counts, strands.canonical(), 1);
    }
  }
};

struct PutEntry {
  scree::MapRef<Kmer, uint64_t> map;
  const Entry* entries;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t i) const {
    ctx.put(map, entries[i].key, entries[i].value);
  }
};

}  // namespace

void count_kmers(scree::Runtime& rt, KmerMap& counts, const std::vector<Base>& bases, unsigned k) {
  // A map would grow by itself. But a GPU's is much faster with room, and a refusal here does not fail the
  // job.
  const size_t most_new = rt.all_reduce(bases.size(), scree::Op::sum) / rt.n_pes();
  const auto own = rt.collectively([&] {
    counts.reserve(counts.local_size() + most_new);
    return rt.buffer(bases);
  });
  rt.for_each((bases.size() + CountKmers::kWindows - 1) / CountKmers::kWindows,
              CountKmers{counts.ref(), own.data(), own.size(), k});
}

KmerMap map_of(scree::Runtime& rt, const std::vector<Entry>& entries) {
  KmerMap map = rt.map<Kmer, uint64_t>();
  const auto own = rt.collectively([&] {
    map.reserve(entries.size());
    return rt.buffer(entries);
  });
  rt.for_each(own.size(), PutEntry{map.ref(), own.data()});
  return map;
}

}  // namespace kmer
