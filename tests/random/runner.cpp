#include "tests/random/runner.hpp"

#include "host/base/bytes.hpp"
#include "host/base/text.hpp"
#include "tests/random/interpreter.hpp"

namespace scree::test::programs {
namespace {

struct LiveArray {
  AnyRef ref;
  /// It owns the array, and returns the first index at which this PE's part is not as in the whole that it is
  /// given.
  std::function<std::optional<size_t>(const Memory&)> first_difference;
};

template <class T>
LiveArray make_array(Runtime& rt, const ArrayPlan& plan, const Memory& contents) {
  const auto array = std::make_shared<Array<T>>(rt.array<T>(plan.size, plan.layout));
  const ArrayRef<T> ref = array->ref();
  std::vector<T> part(ref.local_size());
  for (size_t j = 0; j < part.size(); ++j)
    std::memcpy(&part[j], &contents[ref.global_index(j) * sizeof(T)], sizeof(T));
  array->local_from_host(part);
  return {std::bit_cast<AnyRef>(ref), [=](const Memory& whole) -> std::optional<size_t> {
            const std::vector<T> now = array->local_to_host();
            for (size_t j = 0; j < now.size(); ++j) {
              const auto* bytes = reinterpret_cast<const unsigned char*>(&now[j]);
              if (!std::equal(bytes, bytes + sizeof(T), &whole[ref.global_index(j) * sizeof(T)]))
                return ref.global_index(j);
            }
            return std::nullopt;
          }};
}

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

std::string first_difference(Runtime& rt, const Program& program, const std::vector<State>& expected) {
  const auto pe = static_cast<uint32_t>(rt.pe());
  std::vector<LiveArray> arrays;
  std::vector<AnyRef> refs;
  for (const Memory& contents : initial_contents(program)) {
    const ArrayPlan& plan = program.arrays[arrays.size()];
    with_element(plan.element,
                 [&](auto type) { arrays.push_back(make_array<decltype(type)>(rt, plan, contents)); });
    refs.push_back(arrays.back().ref);
  }
  const Buffer<AnyRef> table = buffer_from(rt, refs);

  std::string difference;
  for (size_t number = 0; number < program.epochs.size(); ++number) {
    const auto note = [&](const auto&... words) {
      if (difference.empty()) difference = detail::text("epoch ", number, ": ", words...);
    };
    const EpochPlan& epoch = program.epochs[number];
    const Buffer<Step> steps = buffer_from(rt, epoch.steps);
    const Buffer<Routine> routines = buffer_from(rt, epoch.routines);
    const auto flags = rt.array<uint64_t>(epoch.flags, Layout::cyclic());
    const auto results = rt.buffer<unsigned char>(epoch.result_bytes[pe]);
    interpret(rt, {steps.data(), routines.data(), table.data(), flags.ref(), results.data()}, epoch.loops);

    const State& state = expected[number];
    for (size_t k = 0; k < arrays.size(); ++k) {
      if (const auto index = arrays[k].first_difference(state.arrays[k]))
        note("element ", *index, " of array ", k);
    }
    Memory found = results.to_host();
    if (rt.all_reduce(take_tickets(epoch, pe, found), Op::sum) != state.tickets) note("the set of tickets");
    const auto [wrong, right] = std::mismatch(found.begin(), found.end(), state.results[pe].begin());
    if (wrong != found.end()) note(describe_result(epoch, pe, wrong - found.begin()));
  }
  return difference;
}

}  // namespace scree::test::programs
