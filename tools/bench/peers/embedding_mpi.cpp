// Gathers and adds to the rows of an embedding table with MPI_Alltoallv, and no merging of repeated rows:
// embedding_mpi [ROWS] [ROWS IN A BATCH]. compare.py builds it, and times it beside scree-compared.
#include <mpi.h>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>
#include <string>
#include <vector>
using u32 = std::uint32_t;
using u64 = std::uint64_t;
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}
inline u64 arg(int argc, char** argv, int k, u64 d) { return argc > k ? u64(std::atof(argv[k])) : d; }
inline std::vector<u32> zipf(std::size_t count, u32 n, double s, u64 seed) {
  std::vector<double> c(n);
  double t = 0;
  for (u32 i = 0; i < n; ++i) c[i] = t += std::pow(i + 1.0, -s);
  std::mt19937_64 g(seed);
  std::uniform_real_distribution<double> d(0, t);
  std::vector<u32> r(count);
  for (auto& x : r) x = u32(std::lower_bound(c.begin(), c.end(), d(g)) - c.begin());
  return r;
}
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int pe, P;
  MPI_Comm W = MPI_COMM_WORLD;
  MPI_Comm_rank(W, &pe);
  MPI_Comm_size(W, &P);
  constexpr u64 D = 128;
  const u32 rows = arg(argc, argv, 1, 2e5), n = arg(argc, argv, 2, 1e5);
  MPI_Datatype R;
  MPI_Type_contiguous(D, MPI_FLOAT, &R);
  MPI_Type_commit(&R);
  auto ix = zipf(n, rows, 1.05, pe);
  std::vector<float> table((rows / P + 1) * D), out(n * D), grad(n * D, 1), a(n * D), b;
  for (u64 j = 0; j < table.size(); ++j) table[j] = ((j / D * P + pe) * D + j % D) % 1021;
  std::vector<int> sc(P), rc(P), so(P), ro(P);
  std::vector<u32> slot(n), ask(n), asked;
  auto plan = [&] {
    std::fill(sc.begin(), sc.end(), 0);
    for (u32 i : ix) ++sc[i % P];
    MPI_Alltoall(sc.data(), 1, MPI_INT, rc.data(), 1, MPI_INT, W);
    std::exclusive_scan(sc.begin(), sc.end(), so.begin(), 0);
    std::exclusive_scan(rc.begin(), rc.end(), ro.begin(), 0);
    auto at = so;
    for (u32 k = 0; k < n; ++k) ask[slot[k] = at[ix[k] % P]++] = ix[k] / P;
    asked.resize(ro.back() + rc.back());
    b.resize(asked.size() * D);
    MPI_Alltoallv(ask.data(), sc.data(), so.data(), MPI_UINT32_T, asked.data(), rc.data(), ro.data(),
                  MPI_UINT32_T, W);
  };
  auto timed = [&](const char* how, auto f) {
    double best = 1e9;
    for (int r = 0; r < 3; ++r) {
      MPI_Barrier(W);
      double t = now();
      f();
      MPI_Barrier(W);
      best = std::min(best, now() - t);
    }
    if (!pe) std::printf("MPI %s %.1f ms\n", how, 1e3 * best);
  };
  timed("gather", [&] {
    plan();
    for (u64 k = 0; k < asked.size(); ++k) std::memcpy(&b[k * D], &table[asked[k] * D], 4 * D);
    MPI_Alltoallv(b.data(), rc.data(), ro.data(), R, a.data(), sc.data(), so.data(), R, W);
    for (u64 k = 0; k < n; ++k) std::memcpy(&out[k * D], &a[slot[k] * D], 4 * D);
  });
  for (u64 k = 0; k < out.size(); ++k)
    if (out[k] != (ix[k / D] * D + k % D) % 1021) {
      std::puts("WRONG");
      break;
    }
  timed("scatter", [&] {
    plan();
    for (u64 k = 0; k < n; ++k) std::memcpy(&a[slot[k] * D], &grad[k * D], 4 * D);
    MPI_Alltoallv(a.data(), sc.data(), so.data(), R, b.data(), rc.data(), ro.data(), R, W);
    for (u64 k = 0; k < asked.size(); ++k)
      for (u64 d = 0; d < D; ++d) table[asked[k] * D + d] += b[k * D + d];
  });
  MPI_Finalize();
}
