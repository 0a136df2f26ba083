// Conjugate gradients on a square grid, with a halo exchange: cg_mpi [SIDE] [STEPS]. compare.py builds it,
// and times it beside scree-compared.
#include <mpi.h>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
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
inline int stencil(u32 i, u32 w, u32* c) {
  int k = 0;
  if (i >= w) c[k++] = i - w;
  if (i % w) c[k++] = i - 1;
  if (i % w + 1 < w) c[k++] = i + 1;
  if (i + w < w * w) c[k++] = i + w;
  return k;
}
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int pe, P;
  MPI_Comm W = MPI_COMM_WORLD;
  MPI_Comm_rank(W, &pe);
  MPI_Comm_size(W, &P);
  const u32 w = arg(argc, argv, 1, 100), steps = arg(argc, argv, 2, 1000), n = w * w / P, first = pe * n;
  std::vector<double> x(n), r(n, 1), halo(n + 2 * w, 1), q(n);
  double *p = halo.data() + w, rr = w * w;
  int lo = pe ? pe - 1 : MPI_PROC_NULL, hi = pe + 1 < P ? pe + 1 : MPI_PROC_NULL;
  auto sum = [&](double v) {
    MPI_Allreduce(MPI_IN_PLACE, &v, 1, MPI_DOUBLE, MPI_SUM, W);
    return v;
  };
  MPI_Barrier(W);
  double t0 = now();
  for (u32 s = 0; s < steps; ++s) {
    double pq = 0, next = 0;
    MPI_Sendrecv(p, w, MPI_DOUBLE, lo, 0, p + n, w, MPI_DOUBLE, hi, 0, W, MPI_STATUS_IGNORE);
    MPI_Sendrecv(p + n - w, w, MPI_DOUBLE, hi, 0, p - w, w, MPI_DOUBLE, lo, 0, W, MPI_STATUS_IGNORE);
    for (u32 i = 0; i < n; ++i) {
      u32 c[4];
      double t = 4 * p[i];
      for (int k = stencil(first + i, w, c); k--;) t -= p[int(c[k] - first)];
      q[i] = t;
      pq += p[i] * t;
    }
    const double al = rr / sum(pq);
    for (u32 i = 0; i < n; ++i) {
      x[i] += al * p[i];
      r[i] -= al * q[i];
      next += r[i] * r[i];
    }
    next = sum(next);
    const double be = s % 50 == 49 ? 0 : next / rr;
    rr = next;
    for (u32 i = 0; i < n; ++i) p[i] = r[i] + be * p[i];
  }
  t0 = now() - t0;
  double xx = 0;
  for (double v : x) xx += v * v;
  xx = sum(xx);
  if (!pe) std::printf("MPI %.1f us a step, |x|^2 = %.6g\n", 1e6 * t0 / steps, xx);
  MPI_Finalize();
}
