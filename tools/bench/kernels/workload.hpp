// Times epochs of random messages and single round trips through Scree's public API, and verifies them.
#pragma once

#include <scree/runtime.hpp>

#include "tools/bench/kernels/indices.hpp"

namespace scree::bench {

enum class Operation { increment, add, bit_xor, max, put, get_into, send, get, fetch_add };

struct Workload {
  u64 words;  // The table has this many times 8 bytes per PE.
  Operation operation = Operation::increment;
  u32 payload_bytes = 8;  // A put has so many: a power of two from 4 to 128.
  u32 lanes = 32;         // So many of every 32 iterations increment.
  Pattern pattern = Pattern::uniform;
  Layout layout = Layout::block();
};

/// Collective. Each PE sends `count` messages.
Run run_workload(Runtime& rt, const Workload& workload, u64 count);

enum class OnContainer { push, push_with_room, map_add, map_get };

/// Collective. Each PE sends `count` messages. A map has up to `words` keys for each PE.
Run run_on_container(Runtime& rt, OnContainer operation, u64 words, u64 count);

enum class OnRows { put_n, add_n, get_n };

/// Collective. Each PE sends or gets `count` rows of `width` 8-byte words.
Run run_on_rows(Runtime& rt, OnRows operation, u64 words, u64 width, u64 count);

enum class Trip { signal, get };

/// Collective. If `loaded`, every PE meanwhile increments a table of `words` per PE as fast as it can.
Run time_trips(Runtime& rt, Trip trip, bool loaded, u64 words, u64 count);

}  // namespace scree::bench
