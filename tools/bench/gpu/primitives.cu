// Every timed access is volatile PTX with the scope that Scree gives it, so the compiler can neither drop nor
// merge it. The host times whole kernels, whose launch is lost in a run of milliseconds; only the fences are
// timed on the GPU, because their kernel first has to get its stream of stores going.
#include "tools/bench/gpu/primitives.hpp"

#include <atomic>
#include <numeric>

#include "tools/bench/gpu/cuda.hpp"
#include "tools/bench/gpu/gpu.hpp"

namespace scree::bench::gpu {
namespace {

using Kind = StorePattern::Kind;

constexpr unsigned kThreads = 256, kWarpsInBlock = kThreads / 32;
constexpr u32 kWordsInLine = StorePattern::kLine / 4;
/// A thread that waits for another gives up after this many nanoseconds, and the run counts as wrong.
constexpr u64 kPatience = 20'000'000'000;

__device__ u32 warp_in_grid() { return blockIdx.x * kWarpsInBlock + threadIdx.x / 32; }
__device__ u32 lane_in_warp() { return threadIdx.x % 32; }

template <Memory memory>
__device__ u32 load_word(const u32* from) {
  u32 word;
  if constexpr (memory == Memory::host) {
    asm volatile("ld.relaxed.sys.u32 %0, [%1];" : "=r"(word) : "l"(from) : "memory");
  } else {
    asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(word) : "l"(from) : "memory");
  }
  return word;
}

template <Memory memory>
__device__ void store_word(u32* to, u32 word) {
  if constexpr (memory == Memory::host) {
    asm volatile("st.relaxed.sys.u32 [%0], %1;" ::"l"(to), "r"(word) : "memory");
  } else {
    asm volatile("st.relaxed.gpu.u32 [%0], %1;" ::"l"(to), "r"(word) : "memory");
  }
}

/// Returns `first` and the number after it, as they lie in memory.
__device__ u64 two_words(u32 first) { return u64{first + 1} << 32 | first; }

__device__ void store_two_words(u32* to, u32 first) {
  asm volatile("st.relaxed.sys.u64 [%0], %1;" ::"l"(to), "l"(two_words(first)) : "memory");
}

template <bool plain>
__device__ void store_four_words(u32* to, u32 first) {
  const u64 low = two_words(first), high = two_words(first + 2);
  if constexpr (plain) {
    asm volatile("st.v2.u64 [%0], {%1, %2};" ::"l"(to), "l"(low), "l"(high) : "memory");
  } else {
    asm volatile("st.relaxed.sys.v2.u64 [%0], {%1, %2};" ::"l"(to), "l"(low), "l"(high) : "memory");
  }
}

/// All lanes of a warp call this together.
__device__ void write_record(const StoreRing& ring, u32* memory, u32 warp, u32 round) {
  constexpr u32 kAddresses = StorePattern::kHeader / 4, kValues = kAddresses + 32;
  u32* const record = memory + ring.start(warp, round);
  const u32 first = ring.first_word(warp, round), lane = lane_in_warp(), words = ring.pattern.bytes / 4;
  // Lanes that had drifted apart would split each store into several transactions.
  __syncwarp();
  switch (ring.pattern.kind) {
    case Kind::plain: return store_four_words<true>(record + 4 * lane, first + 4 * lane);
    case Kind::narrow: return store_word<Memory::host>(record + lane, first + lane);
    case Kind::wide:
      // Every lane takes as many turns, so that the warp stays whole in an unrolled loop.
      for (u32 done = 0; done < words; done += 4 * 32) {
        if (const u32 k = done + 4 * lane; k < words) store_four_words<false>(record + k, first + k);
      }
      return;
    case Kind::columns:
      if (lane < 2) store_four_words<false>(record + 4 * lane, first + 4 * lane);
      __syncwarp();
      store_word<Memory::host>(record + kAddresses + lane, first + kAddresses + lane);
      if (words > kValues) store_two_words(record + kValues + 2 * lane, first + kValues + 2 * lane);
  }
}

__global__ void write_records(StoreRing ring, u32* memory, u32 count) {
  for (u32 round = 0; round < count; ++round) write_record(ring, memory, warp_in_grid(), round);
}

/// Each word of a chain holds the place of the next. The warps' chains begin `apart` words from each other.
template <Memory memory>
__global__ void follow_chain(const u32* chains, u32 apart, u32 count, u64* sums) {
  const u32* const chain = chains + warp_in_grid() * apart;
  u64 sum = 0;
  for (u32 k = 0, place = 0; k < count; ++k) sum += place = load_word<memory>(chain + place);
  if (lane_in_warp() == 0) sums[warp_in_grid()] = sum;
}

__global__ void call_host(u32* call, const u32* answer, u32 count, u32* answered) {
  for (u32 k = 1; k <= count; ++k) {
    store_word<Memory::host>(call, k);
    // The clock is first read long after an answer is due, so it adds nothing to a trip.
    u64 deadline = 0;
    for (u32 polls = 1; load_word<Memory::host>(answer) != k; ++polls) {
      if (polls % 1024 != 0) continue;
      // Nothing else promises that the store ever leaves the GPU.
      __threadfence_system();
      if (deadline == 0) deadline = nanoseconds_now() + kPatience;
      if (nanoseconds_now() > deadline) return;
    }
    *answered = k;
  }
}

/// The threads of `fence_beside_stream` share this. The words that are busy meanwhile have a line each.
struct FenceState {
  alignas(StorePattern::kLine) u32 streaming;  // The warps that have begun to store count themselves here.
  alignas(StorePattern::kLine) u32 stop;
  alignas(StorePattern::kLine) u32 stored;
  u32 gave_up;
  u64 nanoseconds;
};

template <bool system>
__device__ void store_and_fence(u32* on_gpu, u32* on_host, u32 count) {
  for (u32 k = 1; k <= count; ++k) {
    on_host != nullptr ? store_word<Memory::host>(on_host, k) : store_word<Memory::gpu>(on_gpu, k);
    if constexpr (system) {
      asm volatile("fence.acq_rel.sys;" ::: "memory");
    } else {
      asm volatile("fence.acq_rel.gpu;" ::: "memory");
    }
  }
}

/// Writes a record every `period` nanoseconds until it is stopped, and returns how many. The warps are
/// staggered over the period, which makes the stream even.
__device__ u32 stream_records(const StoreRing& ring, u32* memory, u64 period, FenceState* state) {
  const u32 warp = warp_in_grid();
  const u64 start = nanoseconds_now();
  u64 due = start + period * warp / ring.warps;
  for (u32 round = 0;;) {
    const u64 now = nanoseconds_now();
    if (now > start + kPatience) state->gave_up = 1;
    if (__any_sync(~0U, now > start + kPatience || load_word<Memory::gpu>(&state->stop) != 0)) return round;
    if (__any_sync(~0U, now < due)) {
      // This keeps the polls of `stop` too rare to load the L2 cache.
      __nanosleep(static_cast<unsigned>(period / 8));
      continue;
    }
    write_record(ring, memory, warp, round);
    if (round++ == 0 && lane_in_warp() == 0) atomicAdd(&state->streaming, 1);
    due += period;
  }
}

/// The first thread fences, and all warps but its own stream. There is at most a block for each SM, so all
/// are resident together.
__global__ void fence_beside_stream(bool system, u32* on_host, u32 count, StoreRing ring, u32* memory,
                                    u64 period, u32* rounds, FenceState* state) {
  if (warp_in_grid() != 0) {
    const u32 written = stream_records(ring, memory, period, state);
    if (lane_in_warp() == 0) rounds[warp_in_grid()] = written;
  } else if (lane_in_warp() == 0) {
    const u64 deadline = nanoseconds_now() + kPatience;
    while (load_word<Memory::gpu>(&state->streaming) != ring.warps - 1 && nanoseconds_now() < deadline) {
    }
    const u64 start = nanoseconds_now();
    if (start >= deadline) state->gave_up = 1;
    system ? store_and_fence<true>(&state->stored, on_host, count)
           : store_and_fence<false>(&state->stored, on_host, count);
    state->nanoseconds = nanoseconds_now() - start;
    store_word<Memory::gpu>(&state->stop, 1);
  }
}

/// Holds zeroed elements that kernels can reach.
template <class T>
class Elements {
 public:
  Elements(Memory memory, std::size_t size)
      : memory_((memory == Memory::host ? allocate_pinned : allocate_on_device)(size * sizeof(T))),
        size_(size) {}

  T* data() const { return static_cast<T*>(memory_.get()); }
  std::vector<T> to_host() const {
    std::vector<T> copy(size_);
    copy_now(copy.data(), data(), size_ * sizeof(T));
    return copy;
  }

 private:
  std::shared_ptr<void> memory_;
  std::size_t size_;
};

unsigned multiprocessors(int device) {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device));
  return count;
}

/// Times warps that go round `links` words, which lie `step` words from each other.
Run time_chain(Memory memory, Queue::Shape shape, u32 links, u32 step, u32 apart, u64 count) {
  const u32 warps = shape.blocks * blocks_for(shape.threads, 32);
  std::vector<u32> words((warps - 1) * apart + links * step);
  for (u32 warp = 0; warp < warps; ++warp) {
    for (u32 k = 0; k < links; ++k) words[warp * apart + k * step] = (k + 1) % links * step;
  }
  const Elements<u32> chains(memory, words.size());
  copy_now(chains.data(), words.data(), words.size() * sizeof(u32));
  const Elements<u64> sums(Memory::gpu, warps);

  const Queue queue;
  const auto follow = [&](u64 loads) {
    return queue.time(memory == Memory::host ? follow_chain<Memory::host> : follow_chain<Memory::gpu>, shape,
                      chains.data(), apart, static_cast<u32>(loads), sums.data());
  };
  follow(links);  // The memory and the stream are new.
  queue.clear(sums.data(), warps * sizeof(u64));
  queue.wait();
  Run run{follow(count), count * warps};

  u64 expected = 0;
  for (u64 k = 1; k <= count; ++k) expected += k % links * step;
  for (const u64 sum : sums.to_host()) run.errors += sum != expected ? 1 : 0;
  return run;
}

}  // namespace

Run time_loads(int device, Memory memory, u64 count) {
  const OnDevice current(device);
  return time_chain(memory, {1, 1}, 31, kWordsInLine, 0, count);
}

Run time_polling(int device, bool one_sector, u64 count) {
  // This kernel is so small that more of it would fit than of one that sends, which has about 48 registers.
  constexpr int kMostBlocksOnSm = 5;
  const OnDevice current(device);
  int resident = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, follow_chain<Memory::gpu>, kThreads, 0));
  const unsigned blocks = multiprocessors(device) * std::min(resident, kMostBlocksOnSm);
  Run run = time_chain(Memory::gpu, {blocks, kThreads}, 7, 1, one_sector ? 0 : kWordsInLine, count);
  run.details = {{"warps", blocks * kWarpsInBlock, Unit::count},
                 {"load_time", run.seconds / static_cast<double>(count), Unit::seconds}};
  return run;
}

Run time_echoes(int device, u64 count) {
  const OnDevice current(device);
  const Elements<u32> lines(Memory::host, 2 * kWordsInLine), answered(Memory::gpu, 1);
  const std::atomic_ref<u32> call(lines.data()[0]), answer(lines.data()[kWordsInLine]);
  const Queue queue;
  const double seconds = seconds_of([&] {
    queue.launch(call_host, {1, 1}, lines.data(), lines.data() + kWordsInLine, static_cast<u32>(count),
                 answered.data());
    for (u32 last = 0, looks = 1; last != count; ++looks) {
      if (const u32 k = call.load(std::memory_order_relaxed); k != last) {
        answer.store(last = k, std::memory_order_relaxed);
        looks = 0;
      } else if (looks % (1 << 20) == 0 && queue.idle()) {
        break;  // The kernel has given up.
      }
    }
    queue.wait();
  });
  return {seconds, count, count - answered.to_host()[0]};
}

Run time_fences(int device, Fence fence, double stream, u64 count) {
  const OnDevice current(device);
  const Queue::Shape shape =
      stream > 0 ? Queue::Shape{multiprocessors(device), kThreads} : Queue::Shape{1, 32};
  const StoreRing ring(StorePattern::aligned(Kind::wide), shape.blocks * shape.threads / 32);
  const u64 period = stream > 0 ? static_cast<u64>(1e9 * (ring.warps - 1) * ring.pattern.bytes / stream) : 0;
  const Elements<u32> memory(Memory::host, ring.words()), word(Memory::host, 1),
      rounds(Memory::gpu, ring.warps);
  const Elements<FenceState> shared(Memory::gpu, 1);
  const bool to_host = fence.after_store_to == Memory::host;

  const double kernel_seconds =
      Queue().time(fence_beside_stream, shape, fence.system, to_host ? word.data() : nullptr,
                   static_cast<u32>(count), ring, memory.data(), period, rounds.data(), shared.data());

  const FenceState state = shared.to_host()[0];
  const std::vector<u32> written = rounds.to_host();
  const double bytes = std::accumulate(written.begin(), written.end(), 0.0) * ring.pattern.bytes;
  const bool completed = (to_host ? *word.data() : state.stored) == count && state.gave_up == 0;
  return {static_cast<double>(state.nanoseconds) / 1e9,
          count,
          ring.wrong_words(memory.data(), written) + (completed ? 0 : 1),
          {{"stream_rate", bytes / kernel_seconds, Unit::bytes_per_second}}};
}

Run time_stores(int device, StorePattern pattern, u64 count) {
  const OnDevice current(device);
  const unsigned blocks = multiprocessors(device);
  const StoreRing ring(pattern, blocks * kWarpsInBlock);
  const Elements<u32> memory(Memory::host, ring.words());
  const Queue queue;
  const auto write = [&](u32 rounds) {
    return queue.time(write_records, {blocks, kThreads}, ring, memory.data(), rounds);
  };
  write(0);  // The stream is new.
  const u64 records = count * ring.warps;
  Run run{write(static_cast<u32>(count)), records * pattern.bytes};
  run.errors = ring.wrong_words(memory.data(), std::vector<u32>(ring.warps, static_cast<u32>(count)));
  run.details = {{"record_bytes", pattern.bytes, Unit::count}};
  if (pattern.messages != 0) {
    run.details.emplace_back("message_rate", static_cast<double>(records * pattern.messages) / run.seconds,
                             Unit::messages_per_second);
  }
  return run;
}

}  // namespace scree::bench::gpu
