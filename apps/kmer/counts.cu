#include "kmer/counts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "kmer/selection.hpp"
#include "kmer/table.hpp"

namespace kmer {
namespace {

/// A GPU needs many bins at once to have work for its threads.
constexpr size_t kBinsPerPartOnGpu = 256;

struct BinSize {
  uint64_t super_kmers, kmers;
};

template <class Kmer>
struct MeasureBins {
  const SuperKmer<Kmer>* arrivals;
  BinSize* sizes;

  SCREE_FN void operator()(size_t i) const {
    const SuperKmer<Kmer> own = arrivals[i];
    scree::atomic_add(&sizes[own.bin].super_kmers, 1);
    scree::atomic_add(&sizes[own.bin].kmers, uint64_t{own.kmers});
  }
};

template <class Kmer>
struct MoveToBin {
  const SuperKmer<Kmer>* arrivals;
  uint64_t* cursors;
  SuperKmer<Kmer>* sorted;

  SCREE_FN void operator()(size_t i) const {
    const SuperKmer<Kmer> own = arrivals[i];
    sorted[scree::atomic_add(cursors + own.bin, 1)] = own;
  }
};

template <class Kmer>
struct CountSuperKmer {
  const SuperKmer<Kmer>* super_kmers;
  Table<Kmer> table;
  unsigned k;

  SCREE_FN void operator()(size_t i) const {
    const SuperKmer<Kmer> own = super_kmers[i];
    auto strands = Strands<Kmer>::of(own.first, k);
    for (unsigned left = own.kmers - 1;; strands.push(uint64_t{own.bases} >> 2 * --left & 3)) {
      table.add(strands.canonical(), 1);
      if (left == 0) break;
    }
  }
};

template <class Kmer>
struct CountEntry {
  const Entry<Kmer>* entries;
  Table<Kmer> table;

  SCREE_FN void operator()(size_t i) const { table.add(entries[i].kmer, entries[i].count); }
};

}  // namespace

template <class Kmer>
Counter<Kmer>::Counter(scree::Runtime& rt, unsigned k, const CounterLimits& limits)
    : rt_(rt),
      k_(k),
      limits_(limits),
      bins_per_part_(rt.backend() == scree::Backend::cuda ? kBinsPerPartOnGpu : 1),
      arrivals_(rt.bag<SuperKmer<Kmer>>()),
      waiting_kmers_(kBins / bins_per_part_) {
  limits_.table_slots *= bins_per_part_;
  // Short k-mers are so few that their super-k-mers need not wait for long to outgrow any counts.
  const double most_counts = std::ldexp(sizeof(Entry<Kmer>), 2 * static_cast<int>(k) - 1) / rt.n_pes();
  limits_.waiting_bytes = static_cast<size_t>(std::min<double>(limits.waiting_bytes, most_counts));
  counts_.parts.resize(waiting_kmers_.size());
}

template <class Kmer>
void Counter<Kmer>::add(const std::vector<Base>& bases) {
  const size_t windows = bases.size() - std::min<size_t>(bases.size(), k_ - 1);
  const size_t run_size = limits_.run_bytes / sizeof(SuperKmer<Kmer>);
  const unsigned m = minimizer_length(k_, rt_.n_pes());
  // A bag would grow by itself. But a GPU's is much faster with room, and a refusal here does not fail the
  // job. A super-k-mer has (k - m + 2) / 2 k-mers on average, and there is room for half as many again.
  const size_t expected = rt_.all_reduce(windows, scree::Op::sum) / rt_.n_pes() * 3 / (k_ - m + 2);
  const auto own = rt_.collectively([&] {
    arrivals_.reserve(std::bit_ceil(arrivals_.local_size() + expected));
    return rt_.buffer(bases);
  });
  using Send = SendSuperKmers<Kmer>;
  rt_.for_each((windows + Send::kWindows - 1) / Send::kWindows,
               Send{arrivals_.ref(), own.data(), windows, k_, m});

  // The PEs do their local work in the same turn, since each would otherwise wait for all the others'.
  const auto anywhere = [&](bool condition) { return rt_.all_reduce(int{condition}, scree::Op::max) != 0; };
  if (!anywhere(arrivals_.local_size() >= run_size)) return;
  rt_.collectively([&] { sort_arrivals(); });
  if (anywhere(waiting_bytes_ > std::max(limits_.waiting_bytes, counts_.kept * sizeof(Entry<Kmer>))))
    rt_.collectively([&] { count_runs(1, true); });
}

template <class Kmer>
Counts<Kmer> Counter<Kmer>::finish(uint64_t least_count, bool lists) {
  rt_.collectively([&] {
    sort_arrivals();
    count_runs(least_count, lists);
  });
  return std::move(counts_);
}

/// Empties the bag into a new run, with a counting sort.
template <class Kmer>
void Counter<Kmer>::sort_arrivals() {
  const size_t n = arrivals_.local_size();
  if (n == 0) return;
  const auto sizes = rt_.buffer<BinSize>(kBins);
  rt_.local_for(n, MeasureBins<Kmer>{arrivals_.local_data(), sizes.data()});

  Run run{rt_.buffer<SuperKmer<Kmer>>(n), {0}};
  for (size_t bin = 0; const BinSize& size : sizes.to_host()) {
    run.starts.push_back(run.starts.back() + size.super_kmers);
    waiting_kmers_[bin++ / bins_per_part_] += size.kmers;
    counts_.occurrences += size.kmers;
  }
  const auto cursors = rt_.buffer(run.starts);
  rt_.local_for(n, MoveToBin<Kmer>{arrivals_.local_data(), cursors.data(), run.sorted.data()});
  runs_.push_back(std::move(run));
  waiting_bytes_ += n * sizeof(SuperKmer<Kmer>);
  arrivals_.clear();
}

/// Adds the runs to the counts.
template <class Kmer>
void Counter<Kmer>::count_runs(uint64_t least_count, bool lists) {
  counts_.distinct = counts_.kept = 0;
  for (size_t part = 0; part < counts_.parts.size(); ++part) {
    const uint64_t most_distinct = std::exchange(waiting_kmers_[part], 0) + counts_.parts[part].size();
    if (most_distinct == 0) continue;
    const size_t slots = fill_table(part, most_distinct);
    counts_.parts[part] = {};

    const auto at_least = [&](uint64_t count) {
      return Selection(rt_, slots, FrequentEntries<Kmer>{slots_.data(), std::max<uint64_t>(count, 1)});
    };
    const auto kept = at_least(least_count);
    const size_t distinct = least_count > 1 ? at_least(1).size() : kept.size();
    if (lists) counts_.parts[part] = kept.items();
    counts_.distinct += distinct;
    counts_.kept += kept.size();
    limits_.table_slots = std::max(limits_.table_slots, 2 * distinct);
  }
  runs_.clear();
  waiting_bytes_ = 0;
}

/// Counts a part's k-mers in the first slots, and returns how many slots those are.
template <class Kmer>
size_t Counter<Kmer>::fill_table(size_t part, uint64_t most_distinct) {
  for (size_t homes = std::min(2 * most_distinct, limits_.table_slots);; homes *= 2) {
    if (const size_t size = homes + Table<Kmer>::kMostProbes; size > slots_.size()) {
      slots_ = {};
      slots_ = rt_.buffer<Entry<Kmer>>(size + size / 2);
      full_ = rt_.buffer<uint32_t>(1);
    }
    const Table<Kmer> table{slots_.data(), homes, full_.data()};
    rt_.local_for(table.size(), ClearSlot<Kmer>{table.slots});
    rt_.local_for(counts_.parts[part].size(), CountEntry<Kmer>{counts_.parts[part].data(), table});
    for (const Run& run : runs_) {
      const uint64_t begin = run.starts[part * bins_per_part_], end = run.starts[(part + 1) * bins_per_part_];
      rt_.local_for(end - begin, CountSuperKmer<Kmer>{run.sorted.data() + begin, table, k_});
    }
    if (full_.to_host()[0] == 0) return table.size();
    full_.fill(0);
  }
}

template class Counter<uint64_t>;
template class Counter<Wide>;

}  // namespace kmer
