// These are the rival models on a GPU. All three work in rounds with two sets of buffers, so that the host
// sends one round while the GPU makes the next, and apply an update of the PE's own word on the spot, as
// Scree does.
#include <atomic>
#include <cmath>

#include <scree/atomic.hpp>

#include "tools/bench/gpu/cuda.hpp"
#include "tools/bench/gpu/gpu.hpp"

namespace scree::bench::gpu {
namespace {

constexpr u32 kNobody = detail::kMaxPes;

/// A round makes updates `first` to `end` of the workload, with a thread for each.
struct Round {
  Histogram work;
  u64 first, end;
  u32 number, n_pes;
  u32 on_the_spot;  // It is this PE, or kNobody in loopback.

  __device__ u64 thread() const { return u64{blockIdx.x} * blockDim.x + threadIdx.x; }

  /// Says where this thread's update has to be sent; to kNobody if there is none left to send.
  __device__ detail::Place update() const {
    if (first + thread() >= end) return {kNobody, 0};
    const detail::Place place =
        view_of(work.table).distribution.place_in_block(work.indices[first + thread()]);
    if (place.pe != on_the_spot) return place;
    atomic_add(work.table.local_data() + place.offset, 1);
    return {kNobody, 0};
  }
};

/// Counts a block's updates by PE, and returns this thread's rank among those for its PE.
__device__ u32 count_in_block(u32* counts, u32 n_pes, u64 pe) {
  for (u32 k = threadIdx.x; k < n_pes; k += blockDim.x) counts[k] = 0;
  __syncthreads();
  const u32 rank = pe != kNobody ? atomicAdd(counts + pe, 1U) : 0;
  __syncthreads();
  return rank;
}

/// `buckets` has a count for each PE, and then `capacity` offsets for each. A block reserves once per PE.
__global__ void fill_buckets(Round round, u32* buckets, u32 capacity) {
  extern __shared__ u32 counts[];
  const detail::Place place = round.update();
  const u32 rank = count_in_block(counts, round.n_pes, place.pe);
  for (u32 pe = threadIdx.x; pe < round.n_pes; pe += blockDim.x)
    counts[pe] = atomicAdd(buckets + pe, counts[pe]);
  __syncthreads();
  if (place.pe == kNobody || counts[place.pe] + rank >= capacity) return;
  buckets[round.n_pes + place.pe * capacity + counts[place.pe] + rank] = static_cast<u32>(place.offset);
}

/// A word vouches for itself by the low bits of its round's number, so there is no fence.
struct LaneMessage {
  u64 offset : 32, pe : 24, round : 8;
};

__global__ void post_per_lane(Round round, u64* queue) {
  const detail::Place place = round.update();
  if (round.first + round.thread() >= round.end) return;
  detail::store_system(queue + round.thread(),
                       detail::same_bits<u64>(LaneMessage{place.offset, place.pe, round.number}));
}

/// A block's slot has its round's number, where each PE's offsets end, and the offsets in the order of the
/// PEs.
__host__ __device__ u32 slot_words(u32 n_pes, u32 block) { return 1 + n_pes + block; }

__global__ void post_per_block(Round round, u32* slots) {
  extern __shared__ u32 counts[];
  u32 *ends = counts, *sorted = counts + round.n_pes;
  const detail::Place place = round.update();
  const u32 rank = count_in_block(counts, round.n_pes, place.pe);
  if (threadIdx.x == 0) {
    for (u32 pe = 1; pe < round.n_pes; ++pe) ends[pe] += ends[pe - 1];
  }
  __syncthreads();
  if (place.pe != kNobody) sorted[ends[place.pe] - 1 - rank] = static_cast<u32>(place.offset);
  __syncthreads();

  u32* slot = slots + u64{blockIdx.x} * slot_words(round.n_pes, blockDim.x);
  for (u32 k = threadIdx.x; k < round.n_pes + ends[round.n_pes - 1]; k += blockDim.x) slot[1 + k] = counts[k];
  __syncthreads();
  if (threadIdx.x != 0) return;
  __threadfence_system();  // With the barrier, this releases the block's stores to Coalesced::ship's acquire.
  detail::store_relaxed(slot, round.number);
}

__global__ void increment_from_host(u64* table, const u32* offsets, u32 count) {
  const u32 i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) atomic_add(table + offsets[i], 1);
}

/// Collects what arrives in one half of a pinned buffer, while a kernel applies the other half.
class Arrivals {
 public:
  Arrivals(u64* table, u32 capacity)
      : table_(table), capacity_(capacity), memory_(allocate_pinned(2 * sizeof(u32) * capacity)) {}

  void add(Wire::Words offsets) {
    if (count_ + offsets.size() > capacity_) apply();
    std::copy(offsets.begin(), offsets.end(), half() + count_);
    count_ += static_cast<u32>(offsets.size());
  }

  void apply() {
    queue_.wait();  // The kernel on the other half must have ended.
    if (count_ == 0) return;
    queue_.launch(increment_from_host, {blocks_for(count_, 256), 256}, table_, half(), count_);
    count_ = 0;
    second_ = !second_;
  }

 private:
  u32* half() const { return static_cast<u32*>(memory_.get()) + (second_ ? capacity_ : 0); }

  u64* table_;
  u32 capacity_, count_ = 0;
  bool second_ = false;
  std::shared_ptr<void> memory_;
  Queue queue_;
};

class InRounds : public Rival {
 public:
  void run() final {
    wire_.deliver_to([this](Wire::Words offsets) { arrivals_.add(offsets); });
    launch(round(1));
    for (u32 number = 1; round(number).first < work_.count; ++number) {
      if (round(number + 1).first < work_.count) launch(round(number + 1));
      ship(round(number));
    }
    for (const Queue& queue : queues_) await(queue);
    wire_.finish_with_all();
    arrivals_.apply();
    arrivals_.apply();  // This second call only waits.
  }

 protected:
  InRounds(Wire& wire, const Histogram& work, u64 longest_round)
      : wire_(wire),
        work_(work),
        round_size_(std::min(longest_round, work.count)),
        arrivals_(work.table.local_data(),
                  std::max<u32>(wire.capacity(), std::min<u64>(round_size_, 1 << 20))) {}

  virtual void launch(const Round& round) = 0;
  virtual void ship(const Round& round) = 0;

  void pin_outboxes(std::size_t bytes) {
    for (auto& outbox : outboxes_) outbox = allocate_pinned(bytes);
  }
  template <class Word>
  Word* outbox_of(const Round& round) const {
    return static_cast<Word*>(outboxes_[round.number % 2].get());
  }
  const Queue& queue_of(const Round& round) const { return queues_[round.number % 2]; }
  void await(const Queue& queue) {
    wire_.wait([&] { return queue.idle(); });
  }

  Wire& wire_;
  const Histogram work_;
  const u64 round_size_;

 private:
  Round round(u32 number) const {
    const u64 first = (number - 1) * round_size_;
    return {work_,  first,         std::min(first + round_size_, work_.count),
            number, wire_.n_pes(), wire_.loopback() ? kNobody : wire_.pe()};
  }

  Arrivals arrivals_;
  std::shared_ptr<void> outboxes_[2];
  Queue queues_[2];
};

class Coprocessor final : public InRounds {
 public:
  Coprocessor(Wire& wire, const Histogram& work) : InRounds(wire, work, 1 << 21) {
    // Ten standard deviations above a bucket's share. Verification would show an overflow.
    const double share = static_cast<double>(round_size_) / wire.n_pes();
    capacity_ = static_cast<u32>(share + 10 * std::sqrt(share) + 32);
    bytes_ = sizeof(u32) * wire.n_pes() * (1 + std::size_t{capacity_});
    for (auto& buckets : buckets_) buckets = allocate_on_device(bytes_);
    pin_outboxes(bytes_);
  }

 private:
  void launch(const Round& round) override {
    const Queue& queue = queue_of(round);
    auto* buckets = static_cast<u32*>(buckets_[round.number % 2].get());
    queue.clear(buckets, sizeof(u32) * round.n_pes);
    queue.launch(fill_buckets, {blocks_for(round.end - round.first, 512), 512, sizeof(u32) * round.n_pes},
                 round, buckets, capacity_);
    queue.copy(outbox_of<u32>(round), buckets, bytes_);
  }

  void ship(const Round& round) override {
    await(queue_of(round));
    const u32* counts = outbox_of<u32>(round);
    for (u32 step = 1; step <= round.n_pes; ++step) {
      const u32 pe = (wire_.pe() + step) % round.n_pes;
      wire_.send_copy(pe,
                      {counts + round.n_pes + std::size_t{pe} * capacity_, std::min(counts[pe], capacity_)});
    }
  }

  u32 capacity_;
  std::size_t bytes_;
  std::shared_ptr<void> buckets_[2];
};

class PerLane final : public InRounds {
 public:
  PerLane(Wire& wire, const Histogram& work) : InRounds(wire, work, 1 << 16) {
    pin_outboxes(sizeof(u64) * round_size_);
  }

 private:
  void launch(const Round& round) override {
    queue_of(round).launch(post_per_lane, {blocks_for(round.end - round.first, 256), 256}, round,
                           outbox_of<u64>(round));
  }

  void ship(const Round& round) override {
    for (u64 k = 0; k < round.end - round.first; ++k) {
      LaneMessage message{};
      wire_.wait([&] {
        message = detail::same_bits<LaneMessage>(
            std::atomic_ref(outbox_of<u64>(round)[k]).load(std::memory_order_relaxed));
        return message.round == round.number % 256;
      });
      const auto offset = static_cast<u32>(message.offset);
      if (message.pe != kNobody) wire_.send_copy(message.pe, {&offset, 1});
      if (k % 8 == 0) wire_.poll();
    }
  }
};

class Coalesced final : public InRounds {
 public:
  Coalesced(Wire& wire, const Histogram& work)
      : InRounds(wire, work, 1 << 20), words_(slot_words(wire.n_pes(), work.block)) {
    pin_outboxes(sizeof(u32) * words_ * blocks_for(round_size_, work.block));
  }

 private:
  unsigned blocks_of(const Round& round) const { return blocks_for(round.end - round.first, work_.block); }

  void launch(const Round& round) override {
    queue_of(round).launch(post_per_block, {blocks_of(round), work_.block, sizeof(u32) * words_}, round,
                           outbox_of<u32>(round));
  }

  void ship(const Round& round) override {
    for (std::size_t block = 0; block < blocks_of(round); ++block, wire_.poll()) {
      u32* slot = outbox_of<u32>(round) + block * words_;
      wire_.wait([&] { return std::atomic_ref(*slot).load(std::memory_order_acquire) == round.number; });
      const u32 *ends = slot + 1, *offsets = ends + round.n_pes;
      for (u32 pe = 0, start = 0; pe < round.n_pes; start = ends[pe++])
        wire_.send_copy(pe, {offsets + start, ends[pe] - start});
    }
  }

  const u32 words_;
};

}  // namespace

std::unique_ptr<Rival> make_rival(Model model, Wire& wire, const Histogram& histogram) {
  if (model == Model::coprocessor) return std::make_unique<Coprocessor>(wire, histogram);
  if (model == Model::per_lane) return std::make_unique<PerLane>(wire, histogram);
  return std::make_unique<Coalesced>(wire, histogram);
}

}  // namespace scree::bench::gpu
