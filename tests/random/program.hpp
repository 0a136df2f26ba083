// A random program is data: generator.cpp draws one, interpreter.cu runs it through the device API, and
// oracle.cpp runs it serially. Messages arrive in any order, so in each epoch every array has a role in which
// order cannot matter.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "tests/support/helpers.hpp"

namespace scree::test::programs {

enum class Element : uint8_t {
  int32,
  uint32,
  int64,
  uint64,
  float32,
  float64,
  bytes1,
  bytes2,
  bytes3,
  bytes12,
  bytes16,
  bytes21,
  bytes128
};
inline constexpr int kElements = static_cast<int>(Element::bytes128) + 1;

/// An element that is aligned, unlike a Blob.
template <size_t kWords>
struct Row {
  uint64_t words[kWords];

  SCREE_FN static Row of(uint64_t key) {
    Row row{};
    for (size_t k = 0; k < kWords; ++k) row.words[k] = key * (2 * k + 1);
    return row;
  }
};

/// Calls `f` with a value of the element's type. `f` may be for the host alone.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <class F>
SCREE_FN void with_element(Element element, F f) {
  switch (element) {
    case Element::int32: return f(int32_t{});
    case Element::uint32: return f(uint32_t{});
    case Element::int64: return f(int64_t{});
    case Element::uint64: return f(uint64_t{});
    case Element::float32: return f(float{});
    case Element::float64: return f(double{});
    case Element::bytes1: return f(Blob<1>{});
    case Element::bytes2: return f(Blob<2>{});
    case Element::bytes3: return f(Blob<3>{});
    case Element::bytes12: return f(Blob<12>{});
    case Element::bytes16: return f(Row<2>{});
    case Element::bytes21: return f(Blob<21>{});
    case Element::bytes128: return f(Row<16>{});
  }
}

/// Floating-point values are small integers, so that their sums are exact in any order.
template <class T>
SCREE_FN T value_from(uint64_t random) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(static_cast<int>(random % 17) - 8);
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(random);
  } else {
    return T::of(random);
  }
}

/// A map or a bag is planned like an array. A map's keys follow from the indices, and a bag's index names a
/// PE.
enum class Holder : uint8_t { array, map, bag };

/// Each type of value goes with one type of key. A map has no values of 128 bytes.
template <class T>
using KeyFor =
    std::tuple_element_t<std::is_floating_point_v<T> ? sizeof(T) / 8
                                                     : 2 + sizeof(T) % 5 + (std::is_signed_v<T> ? 1 : 0),
                         std::tuple<Row<8>, double, Blob<21>, Blob<3>, Row<2>, uint64_t, uint32_t, Blob<12>>>;

/// The first two keys are all zeros and all ones, and the others differ only in their last three bytes.
template <class K>
SCREE_FN K key_at(uint64_t index) {
  unsigned char bytes[sizeof(K)];
  for (size_t k = 0; k < sizeof(K); ++k) {
    const size_t back = sizeof(K) - 1 - k;
    bytes[k] = static_cast<unsigned char>(index == 1 ? 255 : back < 3 ? index >> 8 * back : 0);
  }
  K key;
  memcpy(&key, bytes, sizeof key);
  return key;
}

enum class Call : uint8_t {
  put,
  add,
  increment,  // add() of a constant 1, which has a path of its own
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  push,
  get_into,
  get_n,
  put_n,
  add_n,
  put_signal,
  send,
  // Handlers may not make the rest.
  get,
  fetch_add,
  ticket,  // fetch_add() of 1 by many threads, whose results are known only as a set
  exchange,
  compare_swap,
  quiet,  // It then copies `count` bytes from `first` to its own result, which shows what get_into had
          // delivered.
  wait_until,
};
SCREE_FN inline bool sends_a_row(Call call) { return call >= Call::put_n && call <= Call::put_signal; }
inline constexpr int kCalls = static_cast<int>(Call::wait_until) + 1;

/// A call that is made `count` times, or on a range of that length.
struct Step {
  enum class Operands : uint8_t { by_index, by_turn, constant };

  Call call = Call::put;
  Element element = Element::uint64;
  Holder holder = Holder::array;
  Operands operands = Operands::by_index;
  bool direct = false;  // An element of the PE's own is reached with scree::atomic_*, or by find(), instead.
  uint32_t array = 0, count = 1;
  uint32_t first = 0,
           span = 0;           // Indices are drawn from this range; with a span of 0 they follow each other.
  uint32_t key = 0, salt = 0;  // These seed the indices and the operands.
  uint32_t result = 0;         // The offset of its results, or of its source, in the PE's results.
  uint32_t target = 0;         // The routine that send() starts, or the flag of a signal.

  SCREE_FN uint64_t index(uint32_t turn) const { return first + (span == 0 ? turn : pick(span, key, turn)); }

  /// Returns what a lookup of an absent key gives.
  template <class T>
  SCREE_FN T missing() const {
    return value_from<T>(key);
  }

  template <class T>
  SCREE_FN T operand(uint32_t turn) const {
    return value_from<T>(draw(salt, operands == Operands::by_index  ? index(turn)
                                    : operands == Operands::by_turn ? turn
                                                                    : 0));
  }
};

inline constexpr int kHandlers = 3;

/// Steps that run exactly once, as an iteration of a loop or as a handler.
struct Routine {
  uint32_t begin = 0, end = 0;  // in EpochPlan::steps
  uint32_t pe = 0, handler = 0;
  uint32_t receipt =
      0;  // The offset of a word in the PE's results, to which a handler adds receipt_from() its source.
};

SCREE_FN inline uint64_t receipt_from(uint64_t source) { return source << 8 | 1; }

struct Loop {
  uint32_t pe = 0, first = 0, count = 0;  // The iterations are these routines.
  bool own_kernel = false;                // It uses Epoch::context() instead of for_each().
};

struct EpochPlan {
  std::vector<Step> steps;
  std::vector<Routine> routines;
  std::vector<Loop> loops;             // Those that wait for signals come last.
  std::vector<uint32_t> result_bytes;  // by PE
  uint32_t flags = 0;                  // Flag k is on PE k % n_pes, and is signalled with k + 1.
  // These are by array, and say what is done to a container before the epoch.
  std::vector<bool> clears;
  std::vector<uint32_t> reserves;
};

struct ArrayPlan {
  Element element;
  uint32_t size;
  Layout layout;
  Holder holder = Holder::array;
  std::vector<uint32_t> shares = {};  // An uneven array has one for each PE.
  bool adopted = false;
};

struct Program {
  std::vector<ArrayPlan> arrays;
  std::vector<EpochPlan> epochs;
};

using Memory = std::vector<unsigned char>;

inline size_t bytes_of(Element element) {
  constexpr size_t kBytes[kElements] = {4, 4, 8, 8, 4, 8, 1, 2, 3, 12, 16, 21, 128};
  return kBytes[static_cast<int>(element)];
}

/// `scale` is about the number of iterations in a PE's loop.
Program generate(unsigned seed, uint32_t n_pes, uint32_t scale);

}  // namespace scree::test::programs
