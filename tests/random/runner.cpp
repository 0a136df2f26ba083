#include "tests/random/runner.hpp"

#include "host/base/text.hpp"
#include "tests/random/holders.hpp"

namespace scree::test::programs {
namespace {

std::string describe_result(const EpochPlan& epoch, uint32_t pe, size_t offset) {
  for (const Routine& routine : epoch.routines) {
    for (uint32_t k = routine.begin; routine.pe == pe && k < routine.end; ++k) {
      const Step& step = epoch.steps[k];
      if (step.call >= Call::get_into && step.call != Call::send &&
          offset - step.result < step.count * bytes_of(step.element))
        return detail::text("the result of step ", k, ", which makes call ", static_cast<int>(step.call),
                            " on array ", step.array);
    }
  }
  return "a handler's receipt";
}

}  // namespace

std::string first_difference(Runtime& rt, const Program& program, const std::vector<State>& expected,
                             uint32_t failing_step) {
  const auto pe = static_cast<uint32_t>(rt.pe());
  std::vector<LiveHolder> arrays;
  std::vector<AnyRef> refs;
  for (const Memory& contents : initial_contents(program)) {
    arrays.push_back(make_holder(rt, program.arrays[arrays.size()], contents));
    refs.push_back(arrays.back().ref);
  }
  const Buffer<AnyRef> table = rt.buffer(refs);
  const auto one_each = rt.array<uint64_t>(rt.n_pes());

  std::string difference;
  for (size_t number = 0; number < program.epochs.size(); ++number) {
    const auto note = [&](const auto&... words) {
      if (difference.empty()) difference = detail::text("epoch ", number, ": ", words...);
    };
    const EpochPlan& epoch = program.epochs[number];
    const Buffer<Step> steps = rt.buffer(epoch.steps);
    const Buffer<Routine> routines = rt.buffer(epoch.routines);
    const auto flags = rt.array<uint64_t>(epoch.flags, Layout::cyclic());
    const auto results = rt.buffer<unsigned char>(epoch.result_bytes[pe]);
    for (size_t k = 0; k < arrays.size(); ++k) arrays[k].prepare(epoch.clears[k], epoch.reserves[k]);
    interpret(rt,
              {steps.data(), routines.data(), table.data(), flags.ref(), one_each.ref(), results.data(), true,
               failing_step},
              epoch.loops);

    const State& state = expected[number];
    for (size_t k = 0; k < arrays.size(); ++k) {
      if (const std::string wrong = arrays[k].difference(state, k); !wrong.empty())
        note(wrong, " of array ", k);
    }
    if (const std::string call = difference_in_local_loops(rt, results); !call.empty()) note(call);
    Memory found = results.to_host();
    if (rt.all_reduce(take_tickets(epoch, pe, found), Op::sum) != state.tickets) note("the set of tickets");
    const auto [wrong, right] = std::mismatch(found.begin(), found.end(), state.results[pe].begin());
    if (wrong != found.end()) note(describe_result(epoch, pe, wrong - found.begin()));
  }
  return difference;
}

}  // namespace scree::test::programs
