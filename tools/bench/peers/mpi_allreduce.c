// The yardstick for an empty epoch: prints the median time of an 8-byte MPI_Allreduce, each call timed by itself
// as scree-bench latency does. It is not part of the build: mpicc -O2 mpi_allreduce.c && mpirun -n 2 ./a.out
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CALLS = 200000 };

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(int argc, char** argv) {
  static double seconds[CALLS];
  int rank = 0, ranks = 0, wrong = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (long long call = 0; call < CALLS; ++call) {
    long long sum = 0;
    const double start = MPI_Wtime();
    MPI_Allreduce(&call, &sum, 1, MPI_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
    seconds[call] = MPI_Wtime() - start;
    wrong |= sum != call * ranks;
  }
  qsort(seconds, CALLS, sizeof *seconds, ascending);
  if (rank == 0) printf("%.3f us\n", 1e6 * seconds[CALLS / 2]);
  MPI_Finalize();
  return wrong;
}
