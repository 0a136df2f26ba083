// Runs an epoch of a random program through the device API.
#pragma once

#include <cstring>

#include "tests/random/program.hpp"

namespace scree::test::programs {

/// Holds an ArrayRef, a MapRef or a BagRef of any type.
struct AnyRef {
  alignas(Words) unsigned char bytes[sizeof(Words)];

  template <class Ref>
  static AnyRef of(const Ref& ref) {
    static_assert(sizeof ref <= sizeof bytes);
    AnyRef any{};
    std::memcpy(any.bytes, &ref, sizeof ref);
    return any;
  }
  template <class Ref>
  SCREE_FN Ref as() const {
    Ref ref;
    memcpy(static_cast<void*>(&ref), bytes, sizeof ref);
    return ref;
  }
};

/// The pointers lead to the backend's memory.
struct Tables {
  const Step* steps;
  const Routine* routines;
  const AnyRef* arrays;
  Words flags;
  Words one_each;  // Element p is on PE p.
  unsigned char* results;
  bool local_atomics = true;    // whether the code that reads these tables may call scree::atomic_*
  uint32_t failing_step = ~0U;  // This step calls ctx.fail() instead.
};

/// Collective. Runs those of `loops` that are this PE's.
void interpret(Runtime& rt, const Tables& tables, const std::vector<Loop>& loops);

}  // namespace scree::test::programs
