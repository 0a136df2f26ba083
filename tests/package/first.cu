#include <cstdio>
#include <numeric>

#include <scree/scree.hpp>

int main() try {
  scree::Runtime rt;
  auto counts = rt.array<std::uint64_t>(1000);
  auto bins = counts.ref();

  rt.for_each(10'000, [=] SCREE_FN(scree::Context<> & ctx, std::size_t i) {
    ctx.add(bins, i * 2654435761U % bins.size(), 1);
  });

  const std::vector<std::uint64_t> mine = counts.local_to_host();
  const auto total =
      rt.all_reduce(std::accumulate(mine.begin(), mine.end(), std::uint64_t{0}), scree::Op::sum);
  if (rt.pe() == 0) std::printf("%s %llu\n", to_string(rt.backend()), static_cast<unsigned long long>(total));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
