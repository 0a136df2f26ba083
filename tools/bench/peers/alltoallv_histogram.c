// The fastest baseline found for the histogram: hand-bucketed MPI_Alltoallv, tuned for two ranks.
// Usage: mpirun -np 2 alltoallv_histogram WORDS_PER_RANK UPDATES_PER_RANK   (prints updates/s, both ranks)
// It is not part of the build: compare.py compiles it, and runs it beside scree-histogram.
#define _GNU_SOURCE
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { BLOCK = 256, PREFETCH_DISTANCE = 64, HUGE_PAGE = 2 << 20 };

static uint64_t draw(uint64_t stream, uint64_t i) {
  uint64_t x = ((stream << 48) + i + 1) * 0x9e3779b97f4a7c15u;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
  x = (x ^ x >> 27) * 0x94d049bb133111ebu;
  return x ^ x >> 31;
}

static uint64_t slot(uint64_t random, uint64_t words) { return (random >> 32) * words >> 32; }

static uint64_t *allocate(uint64_t words) {
  size_t bytes = (words * 8 + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
  void *memory = aligned_alloc(HUGE_PAGE, bytes);
  madvise(memory, bytes, MADV_HUGEPAGE);
  return memset(memory, 0, bytes);
}

static void apply(uint64_t *restrict table, const uint64_t *restrict slots, long count, int prefetch) {
  long i = 0;
  for (; prefetch && i + PREFETCH_DISTANCE < count; i++) {
    __builtin_prefetch(table + slots[i + PREFETCH_DISTANCE], 1);
    table[slots[i]]++;
  }
  for (; i < count; i++) table[slots[i]]++;
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (argc != 3 || ranks != 2) MPI_Abort(MPI_COMM_WORLD, 2);

  const uint64_t words = strtoull(argv[1], NULL, 10);
  const int large = words > 1 << 20, other = 1 - rank;
  const uint64_t round = large ? 1 << 18 : 1 << 16, updates = strtoull(argv[2], NULL, 10) / round * round;
  uint64_t *table = allocate(words), *out = allocate(2 * round), *in = allocate(2 * round);
  const int starts[2] = {0, (int)round};

  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (uint64_t first = 0; first < updates; first += round) {
    uint64_t *to0 = out, *to1 = out + round, randoms[BLOCK];
    for (uint64_t i = first; i < first + round; i += BLOCK) {
      for (int j = 0; j < BLOCK; j++) randoms[j] = draw(rank, i + j);
      for (int j = 0; j < BLOCK; j++) {
        const uint64_t owner = randoms[j] & 1, at = slot(randoms[j], words);
        *to0 = *to1 = at;
        to0 += owner ^ 1;
        to1 += owner;
      }
    }
    int sent[2] = {to0 - out, to1 - out - round}, received[2];
    const long own = sent[rank];
    sent[rank] = 0;
    MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Alltoallv(out, sent, starts, MPI_UINT64_T, in, received, starts, MPI_UINT64_T, MPI_COMM_WORLD);
    apply(table, out + starts[rank], own, large);
    apply(table, in + starts[other], received[other], large);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  const double seconds = MPI_Wtime() - start;

  // Each update must have landed on its own word: compare two position-weighted sums.
  uint64_t sums[2] = {0, 0};
  for (uint64_t i = 0; i < words; i++) sums[0] += table[i] * draw(99, 2 * i + rank);
  for (uint64_t i = 0; i < updates; i++) sums[1] += draw(99, 2 * slot(draw(rank, i), words) + (draw(rank, i) & 1));
  MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%.0f\n", 2 * updates / seconds);
  MPI_Finalize();
  return sums[0] != sums[1];
}
