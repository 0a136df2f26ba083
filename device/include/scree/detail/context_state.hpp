// Defines the state that a Context carries.
#pragma once

#include <scree/detail/tile_shape.hpp>
#include <scree/wire/shared_memory.hpp>

namespace scree::detail {

struct Stage;
struct GpuState;
class Worker;

struct ContextState {
  GpuState* gpu = nullptr;   // Only the CUDA backend sets this.
  Worker* worker = nullptr;  // Only the CPU backend sets this.
  Stage* stages = nullptr;   // The table of stages is indexed by Stage::slot_for. On CUDA, all stay closed.
  u64 epoch = 0;
  u32 pe = 0;
  u32 n_pes = 0;
  u32 rails = 0;
  bool loopback = false;
  // The next three describe the chunk that is being applied, if there is one.
  bool urgent = false;
  u16 rail = 0;
  u32 source = 0;
  TileShape tile = {};  // Only a loop on a GPU has one.
};

/// A waiting call receives its value here.
struct ResultSlot {
  u64 ready;
  u64 value[kMaxValueBytes / 8];
};

}  // namespace scree::detail
