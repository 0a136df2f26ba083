// scree-bench models builds one histogram in four ways.
#include "tools/bench/gpu/gpu.hpp"
#include "tools/bench/kernels/checks.hpp"
#include "tools/bench/suites/suites.hpp"

namespace scree::bench {
namespace {

Run time_rival(Runtime& rt, Wire& wire, Model model, u32 block, u64 words, u64 count) {
  const auto table = rt.array<u64>(words * rt.n_pes());
  const Histogram histogram{table.ref(), Indices(Pattern::uniform, table.size(), rt.pe(), rt.n_pes()), count,
                            block};
  const auto rival =
      (rt.backend() == Backend::cuda ? gpu::make_rival : make_cpu_rival)(model, wire, histogram);
  line_up(rt);
  const double seconds = seconds_of([&] { rival->run(); });
  return {seconds, count, check_updates(rt, table, histogram.indices, count, Update::increment)};
}

}  // namespace

void measure_models(Session& session) {
  Runtime& rt = session.rt();
  const u64 words = session.options().words;
  Wire wire(rt);
  const auto rival = [&](const char* name, Model model, u32 block = 256) {
    return Case{{{"model", name}},
                [&, model, block](u64 count) { return time_rival(rt, wire, model, block, words, count); }};
  };
  std::vector<Case> cases = {rival("coprocessor", Model::coprocessor),
                             rival("message per lane", Model::per_lane),
                             rival("coalesced, blocks of 256", Model::coalesced),
                             rival("coalesced, blocks of 1024", Model::coalesced, 1024)};
  if (rt.config().rails > 1) {
    Config config = rt.config();
    config.rails = 1;
    cases.push_back({{{"model", "Scree on one rail"}}, in_own_job(session, config, rt.n_pes(), {words})});
  }
  cases.push_back({{{"model", "Scree"}}, [&](u64 count) { return run_workload(rt, {words}, count); }});
  for (Case& one : cases) one.relative_to = cases.size() - 1;

  session.measure(
      {"models", "Messages per second by model", Unit::messages_per_second, Plot::bars,
       "add 1 to uniformly random words, over the same transport. Coprocessor: a kernel fills buckets, and "
       "the host exchanges them between kernels. Message per lane: each update is sent alone. Coalesced: a "
       "block sorts its updates and sends each PE one message. These three have one host thread, and are "
       "written for this workload only."},
      cases);
}

}  // namespace scree::bench
