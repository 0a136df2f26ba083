// The state behind a Runtime, which its arrays and epochs share.
#pragma once

#include <scree/runtime.hpp>

#include "host/base/lineage.hpp"
#include "runtime/backstop.hpp"
#include "runtime/failure/exit_status.hpp"
#include "runtime/failure/watchdog.hpp"
#include "runtime/observe/tracer.hpp"
#include "runtime/startup.hpp"
#include "runtime/system/node_name.hpp"

namespace scree::detail {

class Core : public std::enable_shared_from_this<Core> {
 public:
  Core(const Config* config, const Hooks& hooks);

  /// What ~Runtime does. `unwinding`: an exception is on its way out, so the other PEs cannot be waited for.
  void leave(bool unwinding) noexcept;

  u32 pe() const { return fabric().job().pe; }
  u32 n_pes() const { return fabric().job().n_pes; }
  /// For the project's own tools.
  static const Core& of(const Runtime& rt) { return *rt.core_; }

  const Membership& membership() const { return member_; }
  const Config& config() const { return member_.config; }
  Device& device() const { return *member_.device; }
  Fabric& fabric() const { return *member_.fabric; }
  const Tracer& tracer() const { return tracer_; }
  Stats stats() const;

  /// Runs a collective, and keeps an open epoch moving meanwhile. With a `root`, only that PE gets the data.
  Collective collective(Collective::Plan plan, std::optional<u32> root = std::nullopt);
  void refresh_topology(const std::optional<std::string>& node_name);
  void check_root(const char* call, int root) const;

  /// Throws for a call of this PE alone, and leaves the job running. If the exception then ends the Runtime
  /// or an epoch, the other PEs are told this cause.
  [[noreturn]] void refuse(const std::string& cause);

  /// Throws in a process that was forked from the PE.
  void require_own_process() const;

  // Memory; in memory.cpp.
  ArrayView make_array(u64 size, u64 element_bytes, Scalar scalar, Layout layout);
  ArrayView make_buffer(u64 size, u64 element_bytes);
  /// Messages may be on their way to it, so during an epoch its memory stays until the end.
  void release(const ArrayView& view) noexcept;
  void copy(void* to, const void* from, std::size_t bytes);

  // Epochs; in epoch.cpp.
  ContextState open_epoch(const HandlerCode& code, std::optional<CUstream_st*> stream);
  bool is_open(u64 epoch) const { return epoch_ && epoch_->id == epoch; }
  void context_escapes() { epoch_->context_escaped = true; }
  void run_loop(const LoopCode& loop);
  void finish();
  void abandon_epoch(bool unwinding) noexcept;

 private:
  struct EpochState {
    u64 id;
    u64 handlers;
    bool context_escaped = false;
    bool has_looped = false;
  };

  /// Runs `call`. If that throws the job's failure, the error also says whether a kernel is still running.
  template <class Call>
  auto minding_kernels(Call call) {
    try {
      return call();
    } catch (const Error&) {
      if (fabric().raised() && !kernels_have_ended())
        throw Error(fabric().job().failure().message + still_running());
      throw;
    }
  }
  bool kernels_have_ended();
  /// In a process that was forked from the PE, returns true and keeps this object for ever: its threads are
  /// not there to be joined, and its connections are the PE's.
  bool disowned() noexcept;
  std::string still_running() const;

  std::string exception_left(const char* what) const;
  void await_termination();
  void close_epoch() noexcept;

  // The table is sparse, and calloc leaves the pages of its closed stages untouched.
  Handle<Stage, std::free> stages_{static_cast<Stage*>(std::calloc(Stage::kSlots, sizeof(Stage)))};
  const Lineage lineage_;
  Membership member_;
  NodeName node_name_;
  Schedule schedule_;  // for collectives without a root
  Tracer tracer_;
  std::optional<Tracer::Span> epoch_span_;
  std::optional<Backstop> backstop_;
  std::optional<FailureWatch> failure_watch_;  // Only the CUDA backend has one.
  Termination termination_;
  u64 epochs_opened_ = 0;
  std::optional<EpochState> epoch_;
  std::optional<UnfinishedEpoch> unfinished_;
  bool dropped_epoch_ = false;  // The program left one without finish(), and not by an exception.
  std::vector<ArrayView> released_;
  std::string last_refusal_;
  std::shared_ptr<Core> leaked_;  // This object owns itself if its threads cannot be joined.
};

}  // namespace scree::detail
