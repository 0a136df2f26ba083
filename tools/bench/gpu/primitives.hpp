// Times the GPU's loads, fences and stores that Scree is built on, each by itself and without Scree's code.
// These are called only on the CUDA backend. A `count` is below 2^32.
#pragma once

#include "tools/bench/gpu/store_ring.hpp"

namespace scree::bench::gpu {

enum class Memory { gpu, host };

/// One thread makes `count` loads, each from the address that the one before gave.
Run time_loads(int device, Memory memory, u64 count);
/// One thread stores to pinned memory and awaits the host's answer, `count` times. Launches must not block.
Run time_echoes(int device, u64 count);

struct Fence {
  bool system;  // Its scope is otherwise the GPU.
  Memory after_store_to;
};

/// One thread makes `count` fences. Meanwhile warps on every SM store `stream` bytes a second to the host in
/// all; that may be 0, or infinite for as many as they can.
Run time_fences(int device, Fence fence, double stream, u64 count);

/// As many warps as a kernel of Scree keeps resident each make `count` dependent loads from GPU memory: all
/// from one sector, or each from a line of its own.
Run time_polling(int device, bool one_sector, u64 count);

/// Each of eight warps on every SM writes `count` records to pinned memory.
Run time_stores(int device, StorePattern pattern, u64 count);

}  // namespace scree::bench::gpu
