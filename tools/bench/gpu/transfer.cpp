// Copies between a GPU and the host or another GPU.
#include <optional>

#include "tools/bench/gpu/cuda.hpp"
#include "tools/bench/gpu/gpu.hpp"

namespace scree::bench::gpu {
namespace {

using Path = Transfer::Path;

bool ends_on_gpu(Path path) { return path == Path::staged || path == Path::peer; }

/// This is one direction of a transfer, with memory and a stream of its own.
class Direction {
 public:
  Direction(const Transfer& transfer, bool outward) : transfer_(transfer), pattern_(transfer.bytes / 8) {
    // The stream belongs to the GPU that sends, since writes over a link are faster than reads.
    const OnDevice current(!outward && ends_on_gpu(transfer.path) ? transfer.other : transfer.device);
    queue_.emplace();
    from_ = outward ? near_memory() : far_memory();
    to_ = outward ? far_memory() : near_memory();
    for (u64 k = 0; k < pattern_.size(); ++k) pattern_[k] = content(k);
    copy_now(from_.get(), pattern_.data(), transfer.bytes);
  }

  void start() const {
    if (transfer_.path == Path::kernel)
      return copy_by_kernel(*queue_, to_.get(), from_.get(), transfer_.bytes);
    queue_->copy(to_.get(), from_.get(), transfer_.bytes);
  }
  void wait() const { queue_->wait(); }

  bool arrived() const {
    std::vector<u64> words(pattern_.size());
    copy_now(words.data(), to_.get(), transfer_.bytes);
    return words == pattern_;
  }

 private:
  std::shared_ptr<void> memory_of(int device) const {
    const OnDevice current(device);
    return allocate_on_device(transfer_.bytes);
  }
  std::shared_ptr<void> near_memory() const { return memory_of(transfer_.device); }
  std::shared_ptr<void> far_memory() const {
    if (ends_on_gpu(transfer_.path)) return memory_of(transfer_.other);
    if (transfer_.path != Path::pageable) return allocate_pinned(transfer_.bytes);
    const auto words = std::make_shared<std::vector<u64>>(pattern_.size());
    return {words, words->data()};
  }

  const Transfer& transfer_;
  std::vector<u64> pattern_;
  std::optional<Queue> queue_;
  std::shared_ptr<void> from_, to_;
};

}  // namespace

Run time_transfer(const Transfer& transfer, u64 count) {
  std::optional<PeerAccess> there, back;
  if (transfer.path == Path::peer)
    there.emplace(transfer.device, transfer.other), back.emplace(transfer.other, transfer.device);
  std::vector<Direction> directions;
  if (transfer.way != Transfer::Way::in) directions.emplace_back(transfer, true);
  if (transfer.way != Transfer::Way::out) directions.emplace_back(transfer, false);

  const auto repeat = [&](u64 times) {
    for (u64 k = 1; k <= times; ++k) {
      for (const Direction& direction : directions) direction.start();
      if (!transfer.one_by_one && k != times) continue;
      for (const Direction& direction : directions) direction.wait();
    }
  };
  repeat(1);  // The memory and the streams are new.
  Run run{seconds_of([&] { repeat(count); }),
          transfer.one_by_one ? count : count * transfer.bytes * directions.size()};
  for (const Direction& direction : directions) run.errors += direction.arrived() ? 0 : 1;
  return run;
}

}  // namespace scree::bench::gpu
