// A PE's rails and proxies, as its host thread uses them: to wait, to run collectives and to leave the job.
#pragma once

#include <scree/detail/context_state.hpp>

#include "host/bootstrap/rendezvous.hpp"
#include "host/proxy/proxy.hpp"

namespace scree::detail {

class Fabric {
 public:
  struct Options {
    RailOptions rail;
    u32 rails = 1;
    Clock::duration timeout{};
    bool polls_inline = false;  // the thread that waits steps the rails, for want of a core for the proxies
    bool oversubscribed = false;
    bool presort = false;  // Loops sort their messages by destination before the ring.
  };

  static std::size_t shared_bytes(const Options& options, const Routes& routes);

  /// `shared` is zeroed, aligned to 128 bytes and outlives the fabric. `make_transport` may be empty for one
  /// PE.
  Fabric(Rendezvous& rendezvous, const Routes& routes, const Options& options, u8* shared,
         const TransportFactory& make_transport);

  // The start, with an exchange of addresses between the first two.
  Bytes addresses() const;
  void connect(const std::vector<Bytes>& addresses);
  void start();
  /// UCX aborts the process if an endpoint is closed while it is still being set up, so none may be.
  void await_greetings();

  JobState& job() { return job_; }
  PeMemory& memory() { return memory_; }
  const std::vector<std::unique_ptr<Rail>>& rails() const { return rails_; }
  /// All of a context's link but its epoch and its backend.
  ContextState link() const {
    return {.pe = job_.pe,
            .n_pes = job_.n_pes,
            .rails = options_.rails,
            .loopback = options_.rail.loopback,
            .source = job_.pe};
  }
  const Options& options() const { return options_; }
  const std::string& transport_name() const { return transport_name_; }
  /// Transport::adapters() of each rail.
  const std::vector<std::string>& adapters() const { return adapters_; }

  /// For threads that wait: steps the rails if that is up to them, and returns whether anything moved.
  bool poll_inline();
  /// For threads that have just given the proxies work.
  void wake();

  /// Sums of the rails' figures of the same names.
  u64 pending_chunks() const;
  u64 done_chunks() const;

  /// Whether the job has failed in a way that the host thread must no longer wait out.
  bool halted() const;
  /// Throws the job's failure.
  [[noreturn]] void raise();
  /// Fails the job on every PE, and throws.
  [[noreturn]] void fail(const std::string& cause);
  /// Whether the host thread has been thrown the failure.
  bool raised() const { return raised_; }

  /// Makes an Error from `call`, which arose on this PE alone, the job's failure.
  template <class Call>
  auto guard(Call call) {
    try {
      return call();
    } catch (const Error& error) {
      fail(error.what());
    }
  }

  /// Waits until `done()`, calling `work()`, which returns whether it did any. Throws if the job fails first.
  template <class Done, class Work>
  void wait(Done done, Work work) {
    for (Backoff backoff(options_.oversubscribed); !done();) {
      if (halted()) raise();
      if (work()) {
        backoff.reset();
      } else {
        backoff.pause();
      }
    }
  }

  /// Runs a collective to its end. `work` is as for wait(), and has to call poll_inline().
  Collective run(Collective::Plan plan, const Schedule& schedule, const std::function<bool()>& work);
  void locate(std::string_view node) { control_->locate(node); }
  u64 node_crossings() const { return control_->node_crossings(); }

  /// Before the last collective, after which PEs end.
  void expect_departures() { control_->lookout().expect_departures(); }
  /// Sees this PE's last messages off, tells the others if the job has failed, and disconnects.
  void leave();

 private:
  /// Whether the failure is recent enough for other PEs to be waited for.
  bool in_grace() const;
  Pulse pulse() const;

  Rendezvous& rendezvous_;
  const Options options_;
  PeMemory& memory_;
  JobState job_;
  std::string transport_name_ = "none";
  std::vector<std::string> adapters_;
  std::optional<ControlPlane> control_;
  std::vector<std::unique_ptr<Rail>> rails_;
  std::vector<std::unique_ptr<Proxy>> proxies_;
  bool raised_ = false;
};

}  // namespace scree::detail
