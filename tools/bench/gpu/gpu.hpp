// These calls need CUDA itself. They are made only on the CUDA backend, where the PE's GPU is current.
#pragma once

#include <scree/wire/shared_memory.hpp>

#include "tools/bench/rivals/rival.hpp"

namespace scree::bench::gpu {

int device_count();
bool are_peers(int device, int other);
/// Returns zeroed memory of the host that kernels can reach.
std::shared_ptr<void> allocate_pinned(std::size_t bytes);

/// A transfer goes between the memory of `device` and that of the host or of `other`.
struct Transfer {
  enum class Path { pageable, pinned, kernel, staged, peer };  // The last two lead to `other`.
  enum class Way { in, out, both };

  Path path;
  Way way;
  bool one_by_one;  // Each is then waited for, and the run's work is transfers instead of bytes.
  int device, other = -1;
  u64 bytes = 0;  // It is a multiple of 8.
};

Run time_transfer(const Transfer& transfer, u64 count);

std::unique_ptr<Rival> make_rival(Model model, Wire& wire, const Histogram& histogram);

// These stages run on a rail that has no proxy, the first of `shared`. Each returns its seconds.

/// The ring stage goes round this many indices, so that a CPU need not draw them while it is timed.
inline constexpr u64 kRingStagePeriod = 4096;

/// A kernel sends `count` increments, while `read_all()` is called until it returns true.
double time_sending(detail::PeMemory& shared, const detail::RailMemory& rail, const Indices& indices,
                    u64 words, u64 count, const std::function<bool()>& read_all);
/// Warps apply all chunks that the inbox's tail promises.
double time_applying(detail::PeMemory& shared, const detail::RailMemory& rail);
/// A kernel adds 1 at `count` offsets, going round `offsets`, which it has in the GPU's own memory.
double time_incrementing(u64* table, std::span<const u32> offsets, u64 count);

}  // namespace scree::bench::gpu
