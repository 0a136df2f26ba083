// scree-bench primitives times the costs on PE 0's GPU that bound Scree's rate and latency.
#include "tools/bench/gpu/primitives.hpp"

#include <limits>

#include "tools/bench/suites/suites.hpp"

namespace scree::bench {
namespace {

/// Makes the cases that PE 0 runs on its GPU while the others rest.
class OnFirstGpu {
 public:
  /// Collective.
  explicit OnFirstGpu(Runtime& rt) : rt_(rt), has_gpu_(rt.broadcast(rt.backend() == Backend::cuda, 0)) {}

  template <class... Arguments, class... Given>
  Case operator()(Fields labels, Run (*time)(int device, Arguments...), Given... given) const {
    if (!has_gpu_) return unavailable(std::move(labels), "the CPU backend uses no GPU");
    const auto run = [&rt = rt_, time, given...](u64 count) {
      return rt.pe() == 0 ? time(rt.config().device, given..., count) : Run{};
    };
    return {std::move(labels), run, kOperations};
  }

 private:
  Runtime& rt_;
  bool has_gpu_;
};

void round_trips(Session& session, const OnFirstGpu& on_gpu) {
  std::vector<Case> cases = {on_gpu({{"trip", "load from the L2 cache"}}, gpu::time_loads, gpu::Memory::gpu),
                             on_gpu({{"trip", "load from the host"}}, gpu::time_loads, gpu::Memory::host),
                             on_gpu({{"trip", "store and the host's answer"}}, gpu::time_echoes)};
  const char* blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  if (session.rt().broadcast(blocking != nullptr && std::atoi(blocking) != 0, 0) && cases.back().run)
    cases.back() =
        unavailable(cases.back().labels, "with CUDA_LAUNCH_BLOCKING the host cannot answer a kernel");
  session.measure(
      {"round-trip", "Round trips of one GPU thread", Unit::seconds, Plot::bars,
       "Each load takes its address from the one before. In the last case the thread stores to pinned "
       "memory, and polls until the host has seen that and answered."},
      cases);
}

void fences(Session& session, const OnFirstGpu& on_gpu) {
  constexpr std::pair<const char*, double> kStreams[] = {
      {"none", 0}, {"10 GB/s", 10e9}, {"flat out", std::numeric_limits<double>::infinity()}};
  constexpr std::pair<const char*, gpu::Fence> kFences[] = {
      {"GPU scope", {false, gpu::Memory::gpu}},
      {"system scope", {true, gpu::Memory::gpu}},
      {"system scope after a store to the host", {true, gpu::Memory::host}}};
  std::vector<Case> cases;
  for (const auto& [stream_name, stream] : kStreams) {
    for (const auto& [fence_name, fence] : kFences)
      cases.push_back(
          on_gpu({{"stream", stream_name}, {"fence", fence_name}}, gpu::time_fences, fence, stream));
  }
  session.measure(
      {"fence", "A store and a fence, beside a stream of stores to the host", Unit::seconds, Plot::bars,
       "One thread stores a word, to GPU memory unless the case says otherwise, and fences. Warps on "
       "every SM make the stream; 10 GB/s is about what 2,000 M increments a second take."},
      cases);
}

void polling(Session& session, const OnFirstGpu& on_gpu) {
  session.measure(
      {"polling", "Loads per second from the L2 cache, by all resident warps", Unit::per_second, Plot::bars,
       "Each warp waits for one load before it makes the next, as it does when it polls a counter."},
      {on_gpu({{"words", "one sector for all"}}, gpu::time_polling, true),
       on_gpu({{"words", "a line for each warp"}}, gpu::time_polling, false)});
}

void stores(Session& session, const OnFirstGpu& on_gpu) {
  using gpu::StorePattern;
  constexpr std::pair<const char*, StorePattern> kPatterns[] = {
      {"aligned 16 bytes, plain", StorePattern::aligned(StorePattern::Kind::plain)},
      {"aligned 16 bytes", StorePattern::aligned(StorePattern::Kind::wide)},
      {"aligned 4 bytes", StorePattern::aligned(StorePattern::Kind::narrow)},
      {"warp's record", StorePattern::per_warp(0)},
      {"warp's record with values", StorePattern::per_warp(8)},
      {"presorted record", StorePattern::presorted(0)},
      {"presorted record with values", StorePattern::presorted(8)}};
  std::vector<Case> cases;
  for (const auto& [name, pattern] : kPatterns) {
    cases.push_back(on_gpu({{"stores", name}}, gpu::time_stores, pattern));
    cases.back().relative_to = 0;
  }
  session.measure(
      {"stores", "Stores to pinned memory by pattern", Unit::bytes_per_second, Plot::bars,
       "Warps on every SM fill a ring that nothing reads meanwhile, with aligned stores or in the "
       "shapes of Scree's records. All stores but the plain ones have system scope."},
      cases);
}

}  // namespace

void measure_primitives(Session& session) {
  const OnFirstGpu on_gpu(session.rt());
  for (const auto section : {round_trips, fences, polling, stores}) section(session, on_gpu);
}

}  // namespace scree::bench
