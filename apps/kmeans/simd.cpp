// Compiles the loops of tile.hpp for each width of vector, and chooses among them at run time. They are
// inlined with all that they call, and are thereby compiled for their caller's instruction set.
#include "kmeans/simd.hpp"

#include "kmeans/tile.hpp"

namespace kmeans::simd {
namespace {

#ifdef __x86_64__
template <class Loop>
[[gnu::flatten, gnu::target("avx512f,fma")]] void run_avx512(const Loop& loop, double* scratch) {
  run_in_tiles<8>(loop, scratch);
}

template <class Loop>
[[gnu::flatten, gnu::target("avx2,fma")]] void run_avx2(const Loop& loop, double* scratch) {
  run_in_tiles<4>(loop, scratch);
}
#endif

template <class Loop>
[[gnu::flatten]] void run_baseline(const Loop& loop, double* scratch) {
  run_in_tiles<2>(loop, scratch);
}

template <class Loop>
void run_widest(const Loop& loop, double* scratch) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return run_avx512(loop, scratch);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return run_avx2(loop, scratch);
#endif
  run_baseline(loop, scratch);
}

}  // namespace

void run(const Search& loop, double* scratch) { run_widest(loop, scratch); }
void run(const TryCandidates& loop, double* scratch) { run_widest(loop, scratch); }

}  // namespace kmeans::simd
