// These are the workloads on bags, maps and rows.
#include "tools/bench/kernels/checks.hpp"
#include "tools/bench/kernels/timed_epoch.hpp"
#include "tools/bench/kernels/workload.hpp"

namespace scree::bench {
namespace {

/// Collective. Counts an error unless the PEs' `found` have the sum of their `expected`.
u64 check_digests(Runtime& rt, u64 found, u64 expected) {
  return rt.all_reduce(found - expected, Op::sum) != 0 && rt.pe() == 0 ? 1 : 0;
}

u64 weighed(u64 place, u64 value) { return value * (scramble(~place) | 1); }

struct Push {
  BagRef<u64> bag;
  Indices pes;

  SCREE_FN void operator()(Context<>& ctx, std::size_t i) const {
    ctx.push(bag, static_cast<int>(pes[i]), pes.random(i));
  }
};

Run run_pushes(Runtime& rt, bool has_room, u64 count) {
  auto bag = rt.bag<u64>();
  const Indices pes(Pattern::uniform, rt.n_pes(), rt.pe(), rt.n_pes());
  if (has_room) {
    rt.for_each(count, Push{bag.ref(), pes});
    bag.clear();
  }
  Run run = time_epoch(rt, count, count, Push{bag.ref(), pes});
  u64 found = 0, expected = 0;
  for (const u64 value : bag.local_to_host()) found += weighed(rt.pe(), value);
  for (u64 i = 0; i < count; ++i) expected += weighed(pes[i], pes.random(i));
  run.errors += check_digests(rt, found, expected);
  return run;
}

struct OnMap {
  MapRef<u64, u64> map;
  Indices keys;
  u64* values;  // This is null unless the loop reads.

  SCREE_FN void operator()(Context<>& ctx, std::size_t i) const {
    values != nullptr ? ctx.get_into(values + i, map, keys[i], 0) : ctx.add(map, keys[i], keys.random(i));
  }
};

struct FillMap {
  MapRef<u64, u64> map;

  SCREE_FN void operator()(Context<>& ctx, std::size_t i) const {
    const u64 key = i * ctx.n_pes() + ctx.pe();
    ctx.put(map, key, content(key));
  }
};

Run run_on_map(Runtime& rt, bool reads, u64 words, u64 count) {
  auto map = rt.map<u64, u64>();
  const Indices keys(Pattern::uniform, words * rt.n_pes(), rt.pe(), rt.n_pes());
  if (reads) {
    rt.for_each(words, FillMap{map.ref()});
    const auto values = rt.array<u64>(count * rt.n_pes());
    Run run = time_epoch(rt, count, count, OnMap{map.ref(), keys, values.local_data()});
    run.errors += check_reads(values.local_to_host(), keys);
    return run;
  }
  map.reserve(words + words / 8);
  Run run = time_epoch(rt, count, count, OnMap{map.ref(), keys, nullptr});
  u64 found = 0, expected = 0;
  for (const auto& [key, sum] : map.local_to_host()) found += weighed(key, sum);
  for (u64 i = 0; i < count; ++i) expected += weighed(keys[i], keys.random(i));
  run.errors += check_digests(rt, found, expected);
  return run;
}

/// Row r is always sent from, or got into, row r of the PE's own copy of the table.
struct MoveRow {
  OnRows operation;
  Table table;
  Indices rows;
  u64 width;
  u64* copy;

  SCREE_FN void operator()(Context<>& ctx, std::size_t i) const {
    const u64 first = rows[i] * width;
    if (operation == OnRows::put_n) ctx.put_n(table, first, copy + first, width);
    if (operation == OnRows::add_n) ctx.add_n(table, first, copy + first, width);
    if (operation == OnRows::get_n) ctx.get_n(copy + first, table, first, width);
  }
};

}  // namespace

Run run_on_container(Runtime& rt, OnContainer operation, u64 words, u64 count) {
  if (operation == OnContainer::map_add || operation == OnContainer::map_get)
    return run_on_map(rt, operation == OnContainer::map_get, words, count);
  return run_pushes(rt, operation == OnContainer::push_with_room, count);
}

Run run_on_rows(Runtime& rt, OnRows operation, u64 words, u64 width, u64 count) {
  const bool reads = operation == OnRows::get_n;
  // The table in all has `words`, since each PE holds a copy of it.
  const u64 n_rows = std::max<u64>(words / width, rt.n_pes());
  auto table = rt.array<u64>(n_rows * width, Layout::interleaved(width));
  std::vector<u64> own(table.local_size()), whole(table.size());
  for (u64 j = 0; reads && j < own.size(); ++j) own[j] = content(table.ref().global_index(j));
  for (u64 i = 0; !reads && i < whole.size(); ++i) whole[i] = content(i);
  table.local_from_host(own);
  const auto copy = rt.buffer(whole);
  const Indices rows(Pattern::uniform, n_rows, rt.pe(), rt.n_pes());
  Run run = time_epoch(rt, reads ? count : count * width, count,
                       MoveRow{operation, table.ref(), rows, width, copy.data()});

  std::vector<u64> times(n_rows);
  for (u64 i = 0; i < count; ++i) ++times[rows[i]];
  if (!reads) rt.all_reduce(times, Op::sum);
  const std::vector<u64> found = reads ? copy.to_host() : table.local_to_host();
  for (u64 j = 0; j < found.size(); ++j) {
    const u64 i = reads ? j : table.ref().global_index(j);
    const u64 factor = operation == OnRows::add_n ? times[i / width] : std::min<u64>(times[i / width], 1);
    run.errors += found[j] != factor * content(i) ? 1 : 0;
  }
  return {run.seconds, count, run.errors};
}

}  // namespace scree::bench
