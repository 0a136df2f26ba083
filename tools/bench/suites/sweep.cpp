// scree-bench sweep varies one setting after another, and keeps a value only if it clearly wins.
#include "tools/bench/report/findings.hpp"
#include "tools/bench/report/format.hpp"
#include "tools/bench/suites/suites.hpp"

namespace scree::bench {
namespace {

/// This is a setting, with its values as whole numbers: bytes, nanoseconds or rails.
struct Knob {
  const char *name, *title, *key;
  Unit unit;
  std::vector<u64> values;
  u64 (*get)(const Config& config);
  void (*set)(Config& config, u64 value);
};

template <auto kField>
Knob knob_for(const char* name, const char* title, const char* key, Unit unit, std::vector<u64> values) {
  using Value = std::remove_reference_t<decltype(Config().*kField)>;
  return {name,
          title,
          key,
          unit,
          std::move(values),
          [](const Config& c) -> u64 { return c.*kField / Value(1); },
          [](Config& c, u64 value) { c.*kField = Value(value); }};
}

std::vector<Knob> knobs() {
  constexpr u64 kK = 1 << 10, kM = 1 << 20;
  return {knob_for<&Config::buffer_size>("buffer", "buffer size", "buffer_size", Unit::bytes,
                                         {4 * kK, 16 * kK, 32 * kK, 64 * kK, 256 * kK, kM}),
          knob_for<&Config::queue_size>("ring", "ring size", "queue_size", Unit::bytes,
                                        {4 * kK, 16 * kK, 64 * kK, 256 * kK, kM, 4 * kM}),
          knob_for<&Config::flush_timeout>("timeout", "flush timeout", "flush_timeout", Unit::seconds,
                                           {5'000, 25'000, 125'000, 500'000, 2'000'000}),
          knob_for<&Config::rails>("rails", "rails", "rails", Unit::count, {1, 2, 4, 8})};
}

/// Collective. Says why the rings and buffers might not fit, if that is so and all PEs share a machine.
std::string lack_of_memory(Runtime& rt, const Config& config) {
  const u64 pes = rt.n_pes(), buffers = 5 * pes + 80;
  const u64 bytes =
      pes * config.rails * rt.all_reduce(2 * config.queue_size + buffers * config.buffer_size, Op::max);
  if (bytes < rt.all_reduce(Runtime::available_host_memory(), Op::min) / 2) return {};
  return text("the rings and buffers of all PEs could take ", detail::size_text(static_cast<double>(bytes)));
}

void turn(Session& session, const Knob& knob, Config& best) {
  Runtime& rt = session.rt();
  // PEs may have been started with different rings and timeouts; all must try the same ones.
  const u64 start = rt.broadcast(knob.get(best), 0);
  std::vector<u64> values = knob.values;
  if (session.options().quick) values = {values.front(), values[values.size() / 2]};
  auto own = std::lower_bound(values.begin(), values.end(), start);
  if (own == values.end() || *own != start) own = values.insert(own, start);
  const std::size_t incumbent = own - values.begin();

  std::vector<Case> cases;
  for (const u64 value : values) {
    Config config = best;
    knob.set(config, value);
    const Fields labels = {
        {knob.key, static_cast<double>(value) / (knob.unit == Unit::seconds ? 1e9 : 1), knob.unit}};
    const auto run = in_own_job(session, config, session.rt().n_pes(), {session.options().words});
    const std::string lack = lack_of_memory(rt, config);
    cases.push_back(lack.empty() || value == start ? Case{labels, run, kMessages, incumbent}
                                                   : unavailable(labels, lack));
  }
  Section* section =
      session.measure({knob.name, text("Messages per second by ", knob.title), Unit::messages_per_second,
                       Plot::lines, "add 1 to uniformly random words, with the best settings so far."},
                      cases);
  if (section == nullptr) return;

  std::size_t winner = clear_winner(section->rows, incumbent);
  if (winner != incumbent) {
    // Among several values one often wins by luck, so it has to win again.
    std::vector<Case> pair = {cases[incumbent], cases[winner]};
    for (Case& one : pair) one.relative_to.reset();
    const Section rematch = session.run({knob.name, "", section->unit, section->plot, ""}, pair);
    section->rows[winner].errors += rematch.rows[0].errors + rematch.rows[1].errors;
    if (clear_winner(rematch.rows, 0) == 0) winner = incumbent;
  }
  knob.set(best, values[winner]);
  section->remarks = {winner == incumbent
                          ? text("Nothing clearly beats ", values_of(cases[winner].labels), '.')
                          : text("Going on with ", values_of(cases[winner].labels), '.')};
}

}  // namespace

void measure_sweep(Session& session) {
  Config best = session.rt().config();
  for (const Knob& knob : knobs()) turn(session, knob, best);
  session.report().best_settings = variables_of(best);
}

}  // namespace scree::bench
