// scree-bench collectives times the host collectives by size, after Tartan (Li et al., IISWC 2018).
#include "tools/bench/kernels/indices.hpp"
#include "tools/bench/suites/suites.hpp"

namespace scree::bench {
namespace {

using Values = std::vector<u64>;

/// Returns words `first` to `first + count` of what PE `pe` contributes.
Values share_of(int pe, u64 first, u64 count) {
  Values words(count);
  for (u64 k = 0; k < count; ++k) words[k] = content(first + k) * (pe + 1);
  return words;
}

Values shares_of_all(const Runtime& rt, u64 first, u64 count) {
  Values all;
  for (int pe = 0; pe < rt.n_pes(); ++pe) {
    const Values part = share_of(pe, first, count);
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

/// Times `count` calls back to back, and checks what the last has left in `result`.
template <class Call>
Run time_calls(Runtime& rt, u64 count, const Values& result, const Values& expected, Call call) {
  line_up(rt);
  const double seconds = seconds_of([&] {
    for (u64 k = 0; k < count; ++k) call();
  });
  return {seconds, rt.pe() == 0 ? count : 0, result == expected ? 0U : 1U};
}

Run time_broadcast(Runtime& rt, u64 words, u64 count) {
  Values data = share_of(rt.pe(), 0, words);
  return time_calls(rt, count, data, share_of(0, 0, words), [&] { rt.broadcast(data, 0); });
}

Run time_all_reduce(Runtime& rt, u64 words, u64 count) {
  // It works in place, so each call after the first multiplies the sums by the number of PEs.
  const u64 pes = rt.n_pes();
  u64 factor = pes * (pes + 1) / 2;
  for (u64 k = 1; k < count; ++k) factor *= pes;
  Values data = share_of(rt.pe(), 0, words), expected = share_of(0, 0, words);
  for (u64& word : expected) word *= factor;
  // With an even number of PEs those wrap to zero, which proves little. The first call alone does not.
  Values once = data;
  rt.all_reduce(once, Op::sum);
  Run run = time_calls(rt, count, data, expected, [&] { rt.all_reduce(data, Op::sum); });
  run.errors += once == share_of(static_cast<int>(pes * (pes + 1) / 2 - 1), 0, words) ? 0 : 1;
  return run;
}

Run time_all_gather(Runtime& rt, u64 words, u64 count) {
  const Values own = share_of(rt.pe(), 0, words);
  Values all;
  return time_calls(rt, count, all, shares_of_all(rt, 0, words), [&] { all = rt.all_gather(own); });
}

Run time_gather(Runtime& rt, u64 words, u64 count) {
  auto array = rt.array<u64>(words * rt.n_pes());
  array.local_from_host(share_of(rt.pe(), 0, words));
  Values all;
  return time_calls(rt, count, all, rt.pe() == 0 ? shares_of_all(rt, 0, words) : Values(),
                    [&] { all = array.gather(0); });
}

Run time_all_to_all(Runtime& rt, u64 words, u64 count) {
  const Values own = share_of(rt.pe(), 0, words * rt.n_pes());
  const std::vector<std::size_t> counts(rt.n_pes(), words);
  Values received;
  return time_calls(rt, count, received, shares_of_all(rt, words * rt.pe(), words),
                    [&] { received = rt.all_to_all(own, counts); });
}

struct CollectiveCall {
  const char* name;
  Run (*time)(Runtime& rt, u64 words, u64 count);
  bool grows_with_job;
};

constexpr CollectiveCall kCalls[] = {{"broadcast", time_broadcast, false},
                                     {"all_reduce", time_all_reduce, false},
                                     {"gather", time_gather, true},
                                     {"all_gather", time_all_gather, true},
                                     {"all_to_all", time_all_to_all, true}};

/// Returns the same runs, as bytes per second.
Section as_bandwidth(Section section) {
  section.name = "bandwidth";
  section.title = "Bandwidth of a collective by size";
  section.unit = Unit::bytes_per_second;
  section.about = "The size over the time of a call, from the same runs.";
  for (Row& row : section.rows) {
    for (double& sample : row.samples) sample = row.labels.back().number() / sample;
  }
  return section;
}

}  // namespace

void measure_collectives(Session& session) {
  constexpr u64 kMostBytesPerPe = 32 << 20;
  Runtime& rt = session.rt();
  std::vector<Case> cases;
  for (const CollectiveCall& call : kCalls) {
    for (const u64 bytes : transfer_sizes(session.options())) {
      const Fields labels = {{"collective", call.name}, {"bytes", bytes, Unit::bytes}};
      const auto run = [&rt, &call, bytes](u64 count) { return call.time(rt, bytes / 8, count); };
      cases.push_back(call.grows_with_job && bytes * rt.n_pes() > kMostBytesPerPe
                          ? unavailable(labels, "the result would pass 32 MiB")
                          : Case{labels, run, kOperations});
    }
  }

  Section times =
      session.run({"time", "Time of a collective by size", Unit::seconds, Plot::lines,
                   "Calls back to back, on host memory; gather is that of an Array, from the backend's "
                   "memory to PE 0. The size is what one PE gives, and for all_to_all what it gives each."},
                  cases);
  if (rt.n_pes() == 1) times.remarks = {"A job of one PE only copies; start it with scree-run -n N."};
  for (Section section : {times, as_bandwidth(times)}) {
    if (session.options().wants(section.name)) session.report().sections.push_back(std::move(section));
  }
}

}  // namespace scree::bench
