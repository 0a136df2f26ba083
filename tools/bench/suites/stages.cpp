// In these sections of scree-bench rate, PE 0 runs one stage at a time.
#include "tools/bench/stages/stages.hpp"

#include "tools/bench/gpu/gpu.hpp"
#include "tools/bench/pe_link.hpp"
#include "tools/bench/report/findings.hpp"
#include "tools/bench/report/format.hpp"
#include "tools/bench/stages/fed_rail.hpp"
#include "tools/bench/suites/suites.hpp"

namespace scree::bench {
namespace {

using Timed = std::function<Run(u64 count)>;

/// Stages are faster than the whole, and ceilings much faster.
constexpr Counts kStageCounts{kMessages.least, u64{1} << 31, true};

Timed on_first_pe(const Runtime& rt, const Timed& run) {
  return rt.pe() == 0 ? run : [](u64 /*count*/) { return Run{}; };
}

/// Converts a run whose work is bytes.
Run in_messages(Run run, u64 message_bytes) {
  run.work /= message_bytes;
  return run;
}

Run time_ring_ceiling(const Runtime& rt, u64 count) {
  constexpr u64 kMessageBytes = 4;
  if (rt.backend() == Backend::cpu) return time_copy(rt.config().queue_size / 2, kMessageBytes, count);
  const u64 bytes = std::min<u64>(kMessageBytes * count / 8 * 8, 16 << 20);
  const gpu::Transfer stores{
      gpu::Transfer::Path::kernel, gpu::Transfer::Way::out, false, rt.config().device, -1, bytes};
  return in_messages(gpu::time_transfer(stores, kMessageBytes * count / bytes), kMessageBytes);
}

Timed time_proxy(const Runtime& rt, const RecordStream& stream) {
  return on_first_pe(rt, [&rt, stream](u64 count) { return FedRail(rt.config(), stream).run(count); });
}

/// Increments as warps send them, which the proxy has to sort.
Timed time_sort(const Runtime& rt, u32 destinations) {
  return time_proxy(rt, {RecordStream::Message::increment, RecordStream::Source::warp, destinations});
}

void beside_ceilings(Session& session) {
  Runtime& rt = session.rt();
  const u64 words = session.options().words;
  const bool on_gpu = rt.backend() == Backend::cuda;
  Wire wire(rt);
  const u64 batch_bytes = u64{4} * wire.capacity() / 8 * 8;

  std::vector<Case> cases;
  const auto add = [&](const char* stage, const Timed& run, const char* ceiling_name, const Timed& ceiling) {
    cases.push_back({{{"stage", stage}, {"run_by", "Scree"}}, run, kStageCounts, cases.size() + 1});
    cases.push_back({{{"stage", stage}, {"run_by", text("ceiling: ", ceiling_name)}},
                     on_first_pe(rt, ceiling),
                     kStageCounts});
  };
  add("ring", on_first_pe(rt, [&](u64 n) { return time_ring(rt, words, n); }),
      on_gpu ? "kernel stores" : "memcpy", [&](u64 n) { return time_ring_ceiling(rt, n); });
  add("sort", time_sort(rt, rt.n_pes()), "narrowing copy", time_narrowing);
  add(
      "transport",
      [&](u64 n) {
        const u64 batches = (4 * n - 1) / batch_bytes + 1;
        return in_messages(
            time_pe_link(rt, wire, 0, wire.n_pes() - 1, Traffic::one_way, batch_bytes, batches), 4);
      },
      "memcpy", [&](u64 n) { return time_copy(batch_bytes, 4, n); });
  if (Case& transport = cases[cases.size() - 2]; !lack_of_link(rt).empty())
    transport = unavailable(transport.labels, lack_of_link(rt));
  add("apply", on_first_pe(rt, [&](u64 n) { return time_apply(rt, words, n); }),
      on_gpu ? "bare kernel" : "bare loop", [&](u64 n) { return time_bare_apply(rt, words, n); });

  session.measure(
      {"stages", "Messages per second of each stage alone, on one rail", Unit::messages_per_second,
       Plot::bars,
       "add 1 takes 4 bytes in a ring and in a batch. Each ceiling moves those bytes and does nothing "
       "else; a stage's relative figure is its share of its ceiling."},
      cases);
}

void sort_by_destinations(Session& session) {
  const Runtime& rt = session.rt();
  std::vector<Case> cases = {{{{"run_by", "ceiling"}, {"destinations", 1, Unit::count}},
                              on_first_pe(rt, time_narrowing),
                              kStageCounts}};
  std::size_t at_4 = 0, at_256 = 0;
  for (u32 destinations = 2; destinations <= 1024; destinations *= 2) {
    if (destinations == 4) at_4 = cases.size();
    if (destinations == 256) at_256 = cases.size();
    cases.push_back({{{"run_by", "Scree"}, {"destinations", destinations, Unit::count}},
                     time_sort(rt, destinations),
                     kStageCounts,
                     0});
  }
  Section* section = session.measure(
      {"sort", "Messages per second of the sort by destinations", Unit::messages_per_second, Plot::lines,
       "One proxy sorts records of 32 increments, as warps write them, with the buffer size and flush "
       "timeout "
       "in force, for a network that takes each batch at once."},
      cases);
  if (section == nullptr) return;
  section->remarks = {text("A message costs ",
                           format(median_ratio(section->rows[at_4], section->rows[at_256]), Unit::ratio),
                           " as much at 256 destinations as at 4.")};
}

void proxy_by_records(Session& session) {
  using Message = RecordStream::Message;
  using Source = RecordStream::Source;
  constexpr u32 kDestinations = 16;
  std::vector<Case> cases;
  for (const auto& [message_name, message] : {std::pair{"add 1", Message::increment},
                                              {"8-byte value", Message::value},
                                              {"16-byte message", Message::handler}}) {
    const std::size_t by_warp = cases.size() + 1;
    for (const auto& [source_name, source] :
         {std::pair{"presorted", Source::tile}, {"32 lanes", Source::warp}, {"1 lane", Source::lane}}) {
      cases.push_back({{{"message", message_name}, {"record", source_name}},
                       time_proxy(session.rt(), {message, source, kDestinations}),
                       kStageCounts,
                       by_warp});
    }
  }
  session.measure(
      {"proxy", "Messages per second of one proxy, by the records that a GPU writes",
       Unit::messages_per_second, Plot::bars,
       "A real rail takes them for 16 destinations, from a ring that the same core has just filled. "
       "The network takes each batch at once."},
      cases);
}

}  // namespace

void measure_stages(Session& session) {
  if (session.options().wants("stages")) beside_ceilings(session);
  sort_by_destinations(session);
  proxy_by_records(session);
}

}  // namespace scree::bench
