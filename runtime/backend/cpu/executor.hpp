// The CPU backend's executor is one worker, which takes the place of a GPU's warps: it runs loop bodies,
// publishes what they send, and applies what arrives. It is whichever thread holds the token: the host thread
// or the progress thread.
#pragma once

#include <thread>

#include "runtime/backend/cpu/publisher.hpp"
#include "runtime/backend/cpu/row_writer.hpp"
#include "runtime/backend/cpu/staging_pool.hpp"
#include "runtime/backend/executor.hpp"

namespace scree::detail {

class CpuExecutor final : public Executor, Worker {
 public:
  CpuExecutor(Engine& engine, SharedState& state, Failures& failures);

  ContextState open(u64 epoch, const HandlerCode& code, std::optional<CUstream_st*> stream) override;
  CUstream_st* stream() const override;
  bool loops_inline() const override { return true; }
  void run(const LoopCode& loop) override;
  std::size_t run_local(const LocalCode& loop, void* partials) override;
  void publish_host_sends() override { publish(Ring::send, false); }
  void end_launches() override { publish_host_sends(); }
  bool kernels_ended() override { return true; }
  void close(bool context_escaped) override;
  bool drain() override;
  Tally tally() override { return tally_; }

 private:
  // A Context calls these.
  bool renew(Ring ring, Head kind, u64 epoch) override;
  void publish(Ring ring, bool urgent) override;
  void fault(const Fault& fault) override;
  bool holds_token() const override {
    return holder_.load(std::memory_order_relaxed) == std::this_thread::get_id();
  }
  bool takes_directly(u64 epoch, u32 array, u32 messages, u32 bytes_each) override;
  void store_row(void* to, const void* from, std::size_t bytes) override { rows_.write(to, from, bytes); }
  void begin_direct(Opcode call, u64 epoch, u32 array, u32 bytes) override;
  void await_result() override;
  void quiet(u64 epoch) override;
  void wait(u64 epoch, u32 array, bool (*ready)(void*), void* argument) override;

  class Token;
  using Block = StagingPool::Block;

  /// The worker has one of these for the send rings, and one for the handler rings.
  struct Producer {
    Producer(CpuExecutor& worker, Ring ring);

    StagingPool stages;
    Publisher publisher;
    std::vector<RingWriter> writers;  // These are by rail.
    u32 rail = 0;
    bool urgent = false;
  };

  Producer& producer(Ring ring) { return producers_[static_cast<int>(ring)]; }
  bool admits(Opcode call, u64 epoch, std::optional<u32> array = {});
  void publish_stage(Ring ring, Block& block, bool urgent);
  bool await_room(Ring ring, RingWriter& writer, u32 sectors);
  void tell_every_rail(Head marker);
  bool serve();
  bool serve_rail(u32 rail);
  void poll();
  template <class Ready>
  bool await(Ring ring, Ready ready);
  [[noreturn]] void interrupt();

  Engine& engine_;
  FailureLatch& latch_;
  const ArrayTable& arrays_;
  Failures& failures_;

  std::mutex token_;
  std::atomic<std::thread::id> holder_;
  bool is_open_ = false;  // Unlike the EpochGate, this changes only under the token.
  decltype(HandlerCode::apply_on_cpu) apply_handlers_ = nullptr;
  alignas(64) u8 handlers_[kMaxHandlerBytes] = {};
  std::vector<u64> next_chunk_;  // These are by rail.
  RowWriter rows_;

  std::array<Producer, 2> producers_;  // These are by Ring. Only the host thread uses the one that sends.
  u32 unserved_ = 0;  // The host thread has sent so many messages since it last served the inboxes.
  Tally tally_;
};

}  // namespace scree::detail
