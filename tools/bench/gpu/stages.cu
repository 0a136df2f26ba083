// The GPU's ends of a rail, each with nothing behind it, and the bare kernels that bound them.
#include <scree/context.hpp>
#include <scree/detail/code.hpp>

#include "tools/bench/gpu/cuda.hpp"
#include "tools/bench/gpu/gpu.hpp"

namespace scree::bench::gpu {
namespace {

using detail::GpuState;

constexpr unsigned kBlock = detail::kLoopThreads;

__device__ u64 thread_in_grid() { return u64{blockIdx.x} * blockDim.x + threadIdx.x; }

__global__ void copy_words(u64* to, const u64* from, u64 count) {
  if (const u64 i = thread_in_grid(); i < count) to[i] = from[i];
}

__global__ void send_increments(Context<> ctx, Table table, Indices indices, u64 count) {
  if (const u64 i = thread_in_grid(); i < count) ctx.add(table, indices[i % kRingStagePeriod], 1);
}

__global__ void apply_all([[maybe_unused]] GpuState* state, [[maybe_unused]] u64 chunks) {
#ifdef __CUDA_ARCH__
  const detail::Team team = detail::Team::active();
  // A team of few lanes offers the rest of its chunk to the others, who may all have left by then.
  const auto all_claimed = [&] {
    return detail::load_relaxed(&state->rails[0].next_chunk) >= chunks &&
           detail::load_relaxed(&state->rests.pushed) == detail::load_relaxed(&state->rests.popped);
  };
  while (!team.all(all_claimed())) detail::help<>(team, state);
#endif
}

__global__ void increment(u64* table, const u32* offsets, u32 period, u64 count) {
  if (const u64 i = thread_in_grid(); i < count) atomic_add(table + offsets[static_cast<u32>(i) % period], 1);
}

/// What the backend keeps in GPU memory, for a single PE in loopback with one rail and one array, whose id is
/// 0.
class LoneRail {
 public:
  LoneRail(detail::PeMemory& shared, const detail::RailMemory& memory) {
    context_ = {.gpu = static_cast<GpuState*>(state_.get()), .n_pes = 1, .rails = 1, .loopback = true};
    const auto state = std::make_unique<GpuState>();
    state->host = &shared;
    state->context = context_;
    state->rails[0].start(memory, 0);
    copy_now(state_.get(), state.get(), sizeof(GpuState));
  }

  const detail::ContextState& context() const { return context_; }

 private:
  std::shared_ptr<void> state_ = allocate_on_device(sizeof(GpuState));
  detail::ContextState context_;
};

}  // namespace

void copy_by_kernel(const Queue& queue, void* to, const void* from, std::size_t bytes) {
  queue.launch(copy_words, {blocks_for(bytes / 8, kBlock), kBlock}, static_cast<u64*>(to),
               static_cast<const u64*>(from), bytes / 8);
}

double time_sending(detail::PeMemory& shared, const detail::RailMemory& rail, const Indices& indices,
                    u64 words, u64 count, const std::function<bool()>& read_all) {
  const LoneRail lone(shared, rail);
  const Table table(detail::ArrayView{detail::Distribution(words, 0, 1)});
  const Queue queue;
  return seconds_of([&] {
    queue.launch(send_increments, {blocks_for(count, kBlock), kBlock}, Context<>(lone.context()), table,
                 indices, count);
    // A kernel that has failed sends no more, and only its stream tells.
    for (u64 looks = 1; !read_all(); ++looks) {
      if (looks % 4096 == 0 && queue.idle() && !read_all()) break;
    }
    queue.wait();
  });
}

double time_applying(detail::PeMemory& shared, const detail::RailMemory& rail) {
  constexpr unsigned kDrainBlocks = 64;  // The backend's drain kernel has as many.
  const LoneRail lone(shared, rail);
  return Queue().time(apply_all, {kDrainBlocks, detail::kDrainThreads}, lone.context().gpu,
                      rail.counters->inbox_tail);
}

double time_incrementing(u64* table, std::span<const u32> offsets, u64 count) {
  const std::shared_ptr<void> on_device = allocate_on_device(offsets.size_bytes());
  copy_now(on_device.get(), offsets.data(), offsets.size_bytes());
  return Queue().time(increment, {blocks_for(count, kBlock), kBlock}, table,
                      static_cast<const u32*>(on_device.get()), static_cast<u32>(offsets.size()), count);
}

}  // namespace scree::bench::gpu
