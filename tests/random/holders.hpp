// Makes a program's arrays, maps and bags, and compares them with the oracle's.
#pragma once

#include "tests/random/interpreter.hpp"
#include "tests/random/oracle.hpp"

namespace scree::test::programs {

struct LiveHolder {
  AnyRef ref;
  /// It owns the holder. It describes the first difference of this PE's part from number `k` of a state.
  std::function<std::string(const State& state, size_t k)> difference;
  /// It clears a container if told to, and reserves room in it.
  std::function<void(bool clears, size_t reserves)> prepare = [](bool /*clears*/, size_t /*reserves*/) {};
};

/// Collective. Only an array starts with the `contents`.
LiveHolder make_holder(Runtime& rt, const ArrayPlan& plan, const Memory& contents);

/// Collective. Takes a buffer through the loops that send no messages, and names the first that does not give
/// what the host computes.
std::string difference_in_local_loops(Runtime& rt, const Buffer<unsigned char>& bytes);

}  // namespace scree::test::programs
