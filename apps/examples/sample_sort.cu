// Sorts keys across all PEs. Samples choose a range for each PE, and a bag takes every key to its range.
#include <algorithm>
#include <iostream>
#include <random>

#include <scree/scree.hpp>

int main() {
  constexpr std::size_t kKeys = 10'000, kSamples = 64;
  scree::Runtime rt;
  std::vector<std::uint64_t> own(kKeys);
  std::generate(own.begin(), own.end(), std::mt19937_64(rt.pe()));

  std::vector<std::uint64_t> samples = rt.all_gather(std::span(own).first(kSamples));
  std::sort(samples.begin(), samples.end());
  const auto key_buffer = rt.buffer(own), sample_buffer = rt.buffer(samples);
  const std::uint64_t *keys = key_buffer.data(), *sorted_samples = sample_buffer.data();

  auto arrivals = rt.bag<std::uint64_t>();  // No PE knows yet how many keys it will get.
  auto bag = arrivals.ref();
  rt.for_each(kKeys, [=] SCREE_FN(scree::Context<>& ctx, std::size_t i) {
                int pe = 0;
                while (pe + 1 < ctx.n_pes() && sorted_samples[(pe + 1) * kSamples] <= keys[i]) ++pe;
                ctx.push(bag, pe, keys[i]);
              });

  own = arrivals.local_to_host();
  std::sort(own.begin(), own.end());
  auto sorted = rt.uneven_array<std::uint64_t>(own.size());  // Element i is the key of rank i.
  sorted.local_from_host(own);

  const std::vector<std::uint64_t> all = sorted.gather(0);
  const bool in_order = std::is_sorted(all.begin(), all.end());
  if (rt.pe() == 0) std::cout << all.size() << " keys, " << (in_order ? "sorted" : "not sorted") << '\n';
}
