#pragma once

#include "tests/random/oracle.hpp"

namespace scree::test::programs {

/// Collective. Runs a program, and returns this PE's first difference from the `expected` states, or nothing.
std::string first_difference(Runtime& rt, const Program& program, const std::vector<State>& expected,
                             uint32_t failing_step = ~0U);

}  // namespace scree::test::programs
