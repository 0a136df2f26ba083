// The CPU backend's one worker, which takes the place of a GPU's warps: it runs loop bodies, publishes what
// they send, and applies what arrives. It is whichever thread holds the token: the host thread or the
// backstop.
#pragma once

#include <thread>

#include "runtime/backend/backend.hpp"
#include "runtime/backend/cpu/publisher.hpp"
#include "runtime/backend/cpu/staging_pool.hpp"

namespace scree::detail {

class CpuWorker final : public Worker {
 public:
  explicit CpuWorker(Fabric& fabric);

  void add_array(const ArrayView& array) { distributions_[slot_of(array.id)] = array.distribution; }
  void open(const ContextState& context, const HandlerCode& code);
  void run(const LoopCode& loop);
  bool drain();
  void close();
  Device::Tally tally() const { return tally_; }

  bool renew(Ring ring, Head kind, u64 epoch) override;
  void publish(Ring ring, bool urgent) override;
  void fault(const Fault& fault) override;
  bool holds_token() const override {
    return holder_.load(std::memory_order_relaxed) == std::this_thread::get_id();
  }
  void begin_direct(Opcode call, u64 epoch, u32 array, u32 bytes) override;
  void await_answer() override;
  void quiet(u64 epoch) override;
  void wait(u64 epoch, u32 array, bool (*ready)(void*), void* argument) override;

 private:
  class Token;
  using Block = StagingPool::Block;

  /// What the worker has for the send rings, and again for the handler rings.
  struct Side {
    Side(CpuWorker& worker, Ring ring);

    StagingPool stages;
    Publisher publisher;
    std::vector<RingWriter> writers;  // by rail
    u32 rail = 0;
    bool urgent = false;
  };

  Side& side(Ring ring) { return sides_[static_cast<int>(ring)]; }
  bool admits(Opcode call, u64 epoch, std::optional<u32> array = {});
  void publish_block(Ring ring, Block& block, bool urgent);
  bool await_room(Ring ring, RingWriter& writer, u32 sectors);
  void tell_every_rail(Head marker);
  bool serve();
  bool serve_rail(u32 rail);
  void poll();
  template <class Ready>
  bool await(Ring ring, Ready ready);
  [[noreturn]] void interrupt();

  Fabric& fabric_;
  JobState& job_;
  std::vector<Distribution> distributions_;  // by slot

  std::mutex token_;
  std::atomic<std::thread::id> holder_;
  std::optional<ContextState> context_;  // while an epoch is open
  decltype(HandlerCode::apply_on_cpu) apply_handlers_ = nullptr;
  alignas(64) u8 handlers_[kMaxHandlerBytes] = {};
  std::vector<u64> next_chunk_;  // by rail

  std::array<Side, 2> sides_;  // by Ring; only the host thread uses the send side
  u32 unserved_ = 0;           // messages that the host thread has sent since it last served the inboxes
  Device::Tally tally_;
};

}  // namespace scree::detail
