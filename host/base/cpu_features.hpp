// The hottest loops have versions for wider vectors, chosen at run time so that one binary runs anywhere.
#pragma once

#ifdef __x86_64__
#define SCREE_AVX2 [[gnu::target("avx2,bmi2,popcnt"), gnu::flatten]]
#define SCREE_AVX512 [[gnu::target("avx512f,popcnt"), gnu::flatten]]
#else
#define SCREE_AVX2
#endif

namespace scree::detail {

/// Returns whether functions marked SCREE_AVX2 may be called.
inline bool has_avx2() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
  return false;
#endif
}

/// Returns whether functions marked SCREE_AVX512 should be called. VBMI2 marks the processors that keep their
/// clock rate under AVX-512, from Ice Lake and Zen 4 on.
inline bool has_avx512() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vbmi2");
#else
  return false;
#endif
}

template <class Work>
SCREE_AVX2 auto with_avx2(Work work) {
  return work();
}

/// Runs a loop in the widest vectors that the processor has.
template <class Work>
auto vectorised(Work work) {
  return has_avx2() ? with_avx2(work) : work();
}

}  // namespace scree::detail
