// Draws programs. A new call needs a role in which its order cannot matter, or a place in one that is here.
#include <bit>
#include <random>

#include "tests/random/program.hpp"

namespace scree::test::programs {
namespace {

enum class Role {
  read,        // It is only read.
  write,       // All that write to an element write the same value.
  accumulate,  // All make the same commutative call.
  tickets,     // All fetch and add 1.
  collect,     // It is a bag, whose order does not count.
  sliced,      // A slice belongs to one thread, which may do anything as long as it waits for each step.
};

class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}
  uint32_t below(uint64_t bound) { return static_cast<uint32_t>(random_() % bound); }
  bool one_in(uint64_t odds) { return below(odds) == 0; }
  uint32_t seed() { return below(1 << 20); }
  /// From 1 to `most`, and as often below 10 as from 10 to 100.
  uint32_t up_to(uint32_t most) { return 1 + below(std::max(1U, most >> below(std::bit_width(most)))); }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 random_;
};

bool is_number(Element element) { return element <= Element::float64; }
bool is_integer(Element element) { return element <= Element::uint64; }

Call commutative_call(Dice& dice, Element element) {
  return is_integer(element)
             ? dice.among({Call::add, Call::min, Call::max, Call::bit_and, Call::bit_or, Call::bit_xor})
             : dice.among({Call::add, Call::min, Call::max});
}

/// The dice of a routine's `shape` choose its calls and arrays, so that threads whose dice are alike send as
/// whole warps.
class EpochDrawer {
 public:
  EpochDrawer(const std::vector<ArrayPlan>& arrays, uint32_t n_pes, Dice& dice)
      : arrays_(arrays), n_pes_(n_pes), dice_(dice) {
    plan_.result_bytes.resize(n_pes);
    for (const ArrayPlan& array : arrays) {
      Role role = is_number(array.element) ? dice.among({Role::read, Role::write, Role::accumulate,
                                                         Role::accumulate, Role::tickets, Role::sliced})
                                           : dice.among({Role::read, Role::write, Role::sliced});
      if (array.holder == Holder::map && role == Role::tickets) role = Role::accumulate;
      if (array.holder == Holder::bag) role = Role::collect;
      plan_.clears.push_back(dice.one_in(5));
      plan_.reserves.push_back(dice.one_in(4) ? dice.up_to(2000) : 0);
      uses_.push_back(
          {role, commutative_call(dice, array.element), dice.seed(), dice.below(array.size), dice.one_in(3)});
    }
  }

  EpochPlan draw(uint32_t scale) {
    for (uint32_t pe = 0; pe < n_pes_; ++pe) {
      for (uint32_t loops = dice_.below(3); loops > 0; --loops)
        draw_loop(pe, dice_.one_in(4) ? dice_.up_to(scale) : scale);
    }
    for (uint32_t pe = 0; pe < n_pes_; ++pe) draw_waiters(pe);
    return plan_;
  }

 private:
  struct Use {
    Role role;
    Call accumulation;
    uint32_t salt, hot_spot;
    bool is_hot;
    uint32_t sliced = 0;  // Elements below this have an owner.
  };

  /// A routine that is being drawn.
  struct Stage {
    uint32_t pe, depth;  // The depth of a loop's iteration is 0.
    Dice& shape;
    std::vector<Step> steps = {};
  };

  uint32_t reserve(uint32_t pe, size_t bytes) {
    return std::exchange(plan_.result_bytes[pe], plan_.result_bytes[pe] + (bytes + 7) / 8 * 8);
  }

  uint32_t new_routines(uint32_t pe, uint32_t count) {
    plan_.routines.insert(plan_.routines.end(), count, {.pe = pe});
    return plan_.routines.size() - count;
  }

  void keep(uint32_t routine, const std::vector<Step>& steps) {
    plan_.routines[routine].begin = plan_.steps.size();
    plan_.steps.insert(plan_.steps.end(), steps.begin(), steps.end());
    plan_.routines[routine].end = plan_.steps.size();
  }

  void draw_loop(uint32_t pe, uint32_t count) {
    const Loop loop{pe, new_routines(pe, count), count, dice_.one_in(3)};
    plan_.loops.push_back(loop);
    const bool in_lockstep = dice_.one_in(2);
    const uint32_t common = dice_.seed();
    for (uint32_t k = 0; k < count; ++k) {
      Dice shape(in_lockstep ? common : dice_.seed());
      draw_routine(loop.first + k, {pe, 0, shape});
    }
  }

  /// Each waits for one signal, and reads the data that came before it.
  void draw_waiters(uint32_t pe) {
    const uint32_t count = (signals_.size() + n_pes_ - 1 - pe) / n_pes_;
    const Loop loop{pe, new_routines(pe, count), count, dice_.one_in(3)};
    plan_.loops.push_back(loop);
    for (uint32_t k = 0; k < count; ++k) {
      Stage draft{pe, 0, dice_};
      const Step& signal = signals_[k * n_pes_ + pe];
      add(draft, Call::wait_until, {.target = signal.target});
      add(draft, dice_.one_in(2) ? Call::get_into : Call::get_n, signal);
      keep(loop.first + k, draft.steps);
    }
  }

  void draw_routine(uint32_t routine, Stage draft) {
    for (uint32_t actions = draft.shape.up_to(draft.depth == 0 ? 8 : 3); actions > 0; --actions) {
      if (draft.depth < 4 && draft.shape.one_in(4)) {
        draw_send(draft);
      } else {
        draw_access(draft);
      }
    }
    keep(routine, draft.steps);
  }

  void draw_send(Stage& draft) {
    const uint32_t pe = draft.shape.one_in(4) ? 0 : dice_.below(n_pes_), routine = new_routines(pe, 1);
    plan_.routines[routine].handler = draft.shape.below(kHandlers);
    plan_.routines[routine].receipt = reserve(pe, sizeof(uint64_t));
    draw_routine(routine, {pe, draft.depth + 1, draft.shape});
    // A direct send names an element of that PE in place of the PE.
    draft.steps.push_back({.call = Call::send, .direct = draft.shape.one_in(3), .target = routine});
  }

  void draw_access(Stage& draft) {
    Dice& shape = draft.shape;
    const uint32_t array = shape.below(arrays_.size()), size = arrays_[array].size;
    const Use& use = uses_[array];
    Step step{.element = arrays_[array].element,
              .holder = arrays_[array].holder,
              .array = array,
              .count = shape.up_to(64),
              .span = size,
              .key = dice_.seed(),
              .salt = dice_.seed()};
    step.direct = shape.one_in(4);
    step.operands =
        shape.among({Step::Operands::by_index, Step::Operands::by_turn, Step::Operands::constant});
    if (use.is_hot) step.first = use.hot_spot, step.span = std::min(3U, size - use.hot_spot);
    const bool waits = draft.depth == 0 && shape.one_in(3);
    if (waits) step.count = 1 + step.count % 2;  // Each takes a round trip.

    const bool is_array = step.holder == Holder::array, takes_a_row = is_array && shape.one_in(3);
    switch (use.role) {
      case Role::collect: add(draft, Call::push, step); break;
      case Role::read:
        if (takes_a_row) {
          add(draft, Call::get_n, on_a_row(draft, step));
        } else {
          add(draft, is_array && waits && shape.one_in(2) ? Call::get : Call::get_into, step);
        }
        if (waits) add_quiet(draft);
        break;
      case Role::write: draw_write(draft, step); break;
      case Role::accumulate:
        if (use.accumulation == Call::add && takes_a_row) {
          add(draft, Call::add_n, on_a_row(draft, step));
        } else {
          add(draft, use.accumulation == Call::add && shape.one_in(2) ? Call::increment : use.accumulation,
              step);
        }
        break;
      case Role::tickets:
        if (waits) add(draft, Call::ticket, step);
        break;
      case Role::sliced:
        if (waits) draw_on_a_slice(draft, step);
        break;
    }
  }

  /// Rows differ in length from lane to lane, and some are empty or take several strips.
  Step on_a_row(Stage& draft, Step step) {
    const uint32_t size = arrays_[step.array].size;
    step.count = std::min(size, (draft.shape.one_in(2) ? draft.shape : dice_).up_to(300) - 1);
    step.first = dice_.below(size - step.count + 1);
    step.span = 0;
    return step;
  }

  void draw_write(Stage& draft, Step step) {
    const Call call = step.holder == Holder::map
                          ? Call::put
                          : draft.shape.among({Call::put, Call::put, Call::put, Call::put_n, Call::put_n,
                                               Call::put_signal});
    step.operands = Step::Operands::by_index;
    step.salt = uses_[step.array].salt;
    if (call != Call::put) step = on_a_row(draft, step);
    if (call == Call::put_signal) {
      step.target = plan_.flags++;
      signals_.push_back(step);
    }
    add(draft, call, step);
  }

  void draw_on_a_slice(Stage& draft, Step step) {
    Dice& shape = draft.shape;
    uint32_t& sliced = uses_[step.array].sliced;
    if (sliced + step.count > arrays_[step.array].size) return;
    step.first = std::exchange(sliced, sliced + step.count);
    step.span = 0;
    for (uint32_t k = 1 + shape.below(4); k > 0; --k) {
      const bool is_array = step.holder == Holder::array,
                 on_a_number = is_number(step.element) && !shape.one_in(3);
      const Call update = commutative_call(shape, step.element);
      const Call call =
          !is_array ? (on_a_number && shape.one_in(2) ? update : shape.among({Call::put, Call::get_into}))
          : on_a_number
              ? shape.among({Call::fetch_add, Call::exchange, Call::compare_swap, Call::add_n, update})
              : shape.among({Call::put, Call::put_n, Call::get_into, Call::get_n, Call::get});
      step.salt = dice_.seed();
      step.direct = is_array && shape.one_in(3);  // find() need not see the open epoch's entries.
      add(draft, call, step);
      if (call < Call::get) add_quiet(draft);
    }
  }

  void add(Stage& draft, Call call, Step step) {
    step.call = call;
    if (call >= Call::get_into) step.result = reserve(draft.pe, step.count * bytes_of(step.element));
    draft.steps.push_back(step);
  }

  void add_quiet(Stage& draft) {
    const Step last = draft.steps.back();
    const auto bytes = static_cast<uint32_t>(
        last.call == Call::get_into || last.call == Call::get_n ? last.count * bytes_of(last.element) : 0);
    add(draft, Call::quiet, {.element = Element::bytes1, .count = bytes, .first = last.result});
  }

  const std::vector<ArrayPlan>& arrays_;
  uint32_t n_pes_;
  Dice& dice_;
  EpochPlan plan_;
  std::vector<Use> uses_;
  std::vector<Step> signals_;
};

/// About a third of the PEs get nothing.
std::vector<uint32_t> draw_shares(Dice& dice, uint32_t size, uint32_t n_pes) {
  std::vector<uint32_t> shares(n_pes);
  for (uint32_t left = size, part = 0; left > 0; left -= part)
    shares[dice.below(n_pes)] += part =
        left < size / n_pes ? left : 1 + dice.below(std::min(left, 2 * size / n_pes + 1));
  return shares;
}

}  // namespace

Program generate(unsigned seed, uint32_t n_pes, uint32_t scale) {
  Dice dice(seed);
  Program program;
  for (uint32_t count = dice.one_in(3) ? dice.up_to(4) : 6 + dice.below(24); count > 0; --count) {
    const auto element = static_cast<Element>(dice.below(kElements));
    const uint32_t size = dice.one_in(2) ? dice.up_to(20 * scale) : 20 * scale + dice.below(100);
    program.arrays.push_back(
        {element, size,
         dice.among({Layout::block(), Layout::cyclic(), Layout::interleaved(dice.up_to(100))})});
    ArrayPlan& plan = program.arrays.back();
    plan.holder =
        dice.among({Holder::array, Holder::array, Holder::array, Holder::map, Holder::map, Holder::bag});
    if (plan.holder == Holder::map && element == Element::bytes128) plan.holder = Holder::array;
    if (plan.holder == Holder::array && dice.one_in(3)) {
      plan.shares = draw_shares(dice, size, n_pes);
      plan.adopted = dice.one_in(2);
    }
  }
  for (uint32_t count = 2 + dice.below(2); count > 0; --count)
    program.epochs.push_back(EpochDrawer(program.arrays, n_pes, dice).draw(scale));
  return program;
}

}  // namespace scree::test::programs
