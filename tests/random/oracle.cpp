#include "tests/random/oracle.hpp"

#include <cstring>

namespace scree::test::programs {
namespace {

template <class T>
T wrapping_sum(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
  } else {
    return a + b;
  }
}

/// What an element becomes.
template <class T>
T after(const Step& step, uint32_t turn, T old) {
  const Call call = step.call;
  const T value = step.operand<T>(turn);
  if (call == Call::get || call == Call::get_into || call == Call::get_n) return old;
  if constexpr (std::is_arithmetic_v<T>) {
    if (call == Call::add || call == Call::add_n || call == Call::fetch_add) return wrapping_sum(old, value);
    if (call == Call::increment || call == Call::ticket) return wrapping_sum(old, T{1});
    if (call == Call::min) return std::min(old, value);
    if (call == Call::max) return std::max(old, value);
    if (call == Call::compare_swap) return step.salt % 2 == 0 || old == T{1} ? value : old;
  }
  if constexpr (std::is_integral_v<T>) {
    if (call == Call::bit_and) return old & value;
    if (call == Call::bit_or) return old | value;
    if (call == Call::bit_xor) return old ^ value;
  }
  return value;
}

template <class T>
void run_turn(const Step& step, uint32_t turn, unsigned char* results, State& state) {
  const uint64_t index = step.index(turn);
  if (step.holder == Holder::bag) {
    const T value = step.operand<T>(turn);
    const auto* bytes = reinterpret_cast<const unsigned char*>(&value);
    state.bags[step.array].emplace_back(index % state.results.size(), Memory(bytes, bytes + sizeof(T)));
    return;
  }
  unsigned char* element = &state.arrays[step.array].at(index * sizeof(T));
  T old;
  std::memcpy(&old, element, sizeof(T));
  T now = after(step, turn, old);
  if (step.holder == Holder::map && !state.keys[step.array][index]) {
    old = step.missing<T>();
    now = step.operand<T>(turn);
    if constexpr (std::is_arithmetic_v<T>) now = step.call == Call::increment ? T{1} : now;
    state.keys[step.array][index] = step.call != Call::get_into;
  }
  std::memcpy(element, &now, sizeof(T));
  if (step.call >= Call::get_into && !sends_a_row(step.call))
    std::memcpy(results + step.result + turn * sizeof(T), &old, sizeof(T));
}

void run_routine(const EpochPlan& epoch, const Routine& routine, State& state) {
  unsigned char* results = state.results[routine.pe].data();
  for (uint32_t k = routine.begin; k < routine.end; ++k) {
    const Step& step = epoch.steps[k];
    if (step.call == Call::send) {
      const Routine& handler = epoch.routines[step.target];
      const uint64_t receipt = receipt_from(routine.pe);
      std::memcpy(&state.results[handler.pe][handler.receipt], &receipt, sizeof receipt);
      run_routine(epoch, handler, state);
    } else if (step.call == Call::quiet) {
      std::copy_n(results + step.first, step.count, results + step.result);
    } else if (step.call == Call::wait_until) {
      const uint64_t flag = step.target + 1;
      std::memcpy(results + step.result, &flag, sizeof flag);
    } else {
      with_element(step.element, [&]<class T>(T /*type*/) {
        for (uint32_t turn = 0; turn < step.count; ++turn) run_turn<T>(step, turn, results, state);
      });
    }
  }
}

}  // namespace

std::vector<Memory> initial_contents(const Program& program) {
  std::vector<Memory> arrays;
  for (const ArrayPlan& array : program.arrays) {
    Memory& memory = arrays.emplace_back(array.size * bytes_of(array.element));
    with_element(array.element, [&]<class T>(T value) {
      for (uint32_t i = 0; i < array.size; ++i) {
        value = value_from<T>(draw(arrays.size(), i));
        std::memcpy(&memory[i * sizeof(T)], &value, sizeof(T));
      }
    });
  }
  return arrays;
}

std::vector<State> run_serially(const Program& program) {
  std::vector<State> states;
  for (const EpochPlan& epoch : program.epochs) {
    State state = states.empty() ? State{initial_contents(program), {}, {}, {}} : states.back();
    state.results.clear();
    state.tickets = 0;
    state.keys.resize(program.arrays.size());
    state.bags.resize(program.arrays.size());
    for (size_t k = 0; k < program.arrays.size(); ++k) {
      if (epoch.clears[k]) state.keys[k].clear(), state.bags[k].clear();
      state.keys[k].resize(program.arrays[k].size);
    }
    for (const uint32_t bytes : epoch.result_bytes) state.results.emplace_back(bytes);
    for (const Loop& loop : epoch.loops) {
      for (uint32_t k = 0; k < loop.count; ++k) run_routine(epoch, epoch.routines[loop.first + k], state);
    }
    for (uint32_t pe = 0; pe < state.results.size(); ++pe)
      state.tickets += take_tickets(epoch, pe, state.results[pe]);
    for (std::vector<Pushed>& bag : state.bags) std::sort(bag.begin(), bag.end());
    states.push_back(std::move(state));
  }
  return states;
}

uint64_t take_tickets(const EpochPlan& epoch, uint32_t pe, Memory& results) {
  uint64_t sum = 0;
  for (const Routine& routine : epoch.routines) {
    for (uint32_t k = routine.begin; routine.pe == pe && k < routine.end; ++k) {
      const Step& step = epoch.steps[k];
      const size_t bytes = bytes_of(step.element);
      for (uint32_t turn = 0; step.call == Call::ticket && turn < step.count; ++turn) {
        uint64_t ticket = 0;
        std::memcpy(&ticket, &results[step.result + turn * bytes], bytes);
        std::memset(&results[step.result + turn * bytes], 0, bytes);
        sum += draw(0, ticket + draw(step.array, step.index(turn)));
      }
    }
  }
  return sum;
}

}  // namespace scree::test::programs
