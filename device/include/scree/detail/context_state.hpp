// Defines the state that a Context carries, and the types that describe an epoch's handlers.
#pragma once

#include <type_traits>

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

/// Holds an epoch's handlers. Unlike std::tuple, it is trivially copyable and works in device code.
template <class... Handlers>
struct HandlerList {};

template <class First, class... Rest>
struct HandlerList<First, Rest...> {
  First first;
  HandlerList<Rest...> rest;
};

inline HandlerList<> list_of() { return {}; }

template <class First, class... Rest>
HandlerList<First, Rest...> list_of(const First& first, const Rest&... rest) {
  return {first, list_of(rest...)};
}

template <class Message, class... Handlers>
inline constexpr u32 kHandlersOf = (0U + ... +
                                    (std::is_same_v<Message, typename Handlers::Message> ? 1U : 0U));

template <class Message, class... Handlers>
SCREE_FN constexpr u32 handler_index() {
  const bool takes[] = {std::is_same_v<Message, typename Handlers::Message>..., true};
  u32 index = 0;
  while (!takes[index]) ++index;
  return index;
}

template <Ring kRing, class... Handlers>
class BasicContext;

/// A handler is given this context, which sends through the handler ring.
template <class... Handlers>
using HandlerContext = BasicContext<Ring::handler, Handlers...>;

}  // namespace scree::detail
