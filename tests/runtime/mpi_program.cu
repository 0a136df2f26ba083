// An MPI program that embeds Scree. Its exit status says whether all went well.
#include <mpi.h>

#include <cstdio>

#include <scree/scree.hpp>

namespace {

struct TakeTicket {
  scree::ArrayRef<std::uint64_t> counter;
  SCREE_FN void operator()(scree::Context<>& ctx, std::size_t /*i*/) const { ctx.fetch_add(counter, 0, 1); }
};

bool run(MPI_Comm group) {
  int rank = 0, size = 0;
  MPI_Comm_rank(group, &rank);
  MPI_Comm_size(group, &size);
  scree::Config config = scree::Config::from_env();
  config.bootstrap = scree::Bootstrap{rank, size, [=](const void* mine, void* all, std::size_t bytes) {
                                        const int count = static_cast<int>(bytes);
                                        MPI_Allgather(mine, count, MPI_BYTE, all, count, MPI_BYTE, group);
                                      }};
  scree::Runtime rt(config);
  auto counter = rt.array<std::uint64_t>(1);

  // PE 0 owns the counter, and is in MPI_Barrier for as long as the others need its answers.
  auto epoch = rt.epoch();
  if (rank != 0) epoch.for_each(50, TakeTicket{counter.ref()});
#ifdef __CUDACC__
  if (rt.backend() == scree::Backend::cuda) cudaStreamSynchronize(epoch.stream());
#endif
  MPI_Barrier(group);
  epoch.finish();
  return rt.pe() == rank && rt.all_gather(counter.local_to_host()).at(0) == std::uint64_t{50} * (size - 1);
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0, rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  bool right = false;
  try {
    right = run(MPI_COMM_WORLD);
    right &= run(half);  // two jobs side by side
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  MPI_Finalize();
  return right ? 0 : 1;
}
