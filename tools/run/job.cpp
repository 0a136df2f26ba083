// Watches the PEs: passes signals on, ends the job when one fails, and works out the exit status.
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <optional>

#include <scree/config.hpp>
#include <scree/error.hpp>

#include "host/base/text.hpp"
#include "host/bootstrap/launcher_variables.hpp"
#include "tools/run/switchboard.hpp"

namespace scree::run {
namespace {

using detail::Clock;
using detail::text;
using namespace std::chrono_literals;

/// After a failure the other PEs have this long to report it and end by themselves, and then this long after
/// SIGTERM.
constexpr Clock::duration kGrace = 2500ms, kTimeToTerminate = 1s;

constexpr std::chrono::milliseconds kTick = 20ms;

/// The PEs report a bad setting themselves.
Clock::duration timeout_setting() {
  try {
    return Config::from_env().timeout;
  } catch (const InputError&) {
    return Config().timeout;
  }
}

/// A wrapper script passes its program's signal on as an exit status.
bool ended_by_broken_pipe(int status) {
  return WIFSIGNALED(status) ? WTERMSIG(status) == SIGPIPE : WEXITSTATUS(status) == 128 + SIGPIPE;
}

class Job {
 public:
  Job() {
    sigset_t handled;
    sigemptyset(&handled);
    std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, there would be no statuses to collect.
    for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
      // Under nohup a hang-up stays ignored.
      struct sigaction action {};
      sigaction(signal, nullptr, &action);
      if (signal != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&handled, signal);
    }
    sigprocmask(SIG_BLOCK, &handled, &original_mask_);
    signals_ =
        Descriptor(checked(signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC), "cannot watch signals"));
    adopt_orphans();
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() { kill_descendants(); }

  void start(int n_pes, const std::vector<char*>& command) {
    for (int pe = 0; pe < n_pes; ++pe) {
      Started started = start_pe(command, pe, n_pes, original_mask_);
      pids_.push_back(started.pid);
      switchboard_.add(std::move(started.socket));
    }
  }

  int wait() {
    while (std::any_of(pids_.begin(), pids_.end(), [](pid_t pid) { return pid != 0; })) {
      std::vector<pollfd> requests = {{signals_.get(), POLLIN, 0}};
      switchboard_.watch(requests);
      poll(requests.data(), requests.size(), deadline_ || !stopped_.empty() ? kTick.count() : -1);
      switchboard_.serve();
      take_signals();
      reap();
      watch_stopped();
      // A frozen PE never ends by itself, and the others may catch the error and exit with 0.
      if (switchboard_.pe_lost()) begin_to_end();
      if (deadline_ && Clock::now() >= *deadline_) escalate();
    }
    if (unread_) return 128 + SIGPIPE;
    if (interruption_ != 0 && (exit_code_ != 0 || fatal_signal_ != 0 || forced_)) return 128 + interruption_;
    if (exit_code_ != 0) return exit_code_;
    if (switchboard_.pe_lost() || abandoned_ || (fatal_signal_ != 0 && switchboard_.job_failed())) return 1;
    return fatal_signal_ != 0 ? 128 + fatal_signal_ : 0;
  }

 private:
  void signal_all(int signal) const {
    for (const pid_t pid : pids_) {
      if (pid != 0) kill(pid, signal);
    }
  }

  void begin_to_end() {
    if (!deadline_) deadline_ = Clock::now() + kGrace;
  }

  void escalate() {
    signal_all(std::exchange(forced_, true) ? SIGKILL : SIGTERM);
    deadline_ = Clock::now() + kTimeToTerminate;
  }

  void take_signals() {
    for (signalfd_siginfo info{}; read(signals_.get(), &info, sizeof info) > 0;) {
      const auto signal = static_cast<int>(info.ssi_signo);
      if (signal == SIGCHLD) continue;
      // The terminal sends its keys to the PEs too.
      if (info.ssi_code != SI_KERNEL || signal == SIGHUP) signal_all(signal);
      if (signal == SIGUSR1 || signal == SIGUSR2) continue;
      interruption_ = signal;
      begin_to_end();
    }
  }

  void reap() {
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
      const auto at = std::find(pids_.begin(), pids_.end(), pid);
      if (at == pids_.end()) continue;  // It was an adopted orphan.
      const std::size_t pe = at - pids_.begin();
      stopped_.erase(pe);
      if (WIFSTOPPED(status)) stopped_[pe] = {};
      if (WIFSTOPPED(status) || WIFCONTINUED(status)) continue;
      *at = 0;
      // This happens in `scree-run ... | head`. The others go before they can report a lost PE.
      if (ended_by_broken_pipe(status) && output_has_no_reader() && !deadline_) {
        unread_ = true;
        kill_descendants();
        std::fill(pids_.begin(), pids_.end(), 0);
        return;
      }
      const std::string manner = WIFEXITED(status) ? text("exited with status ", WEXITSTATUS(status))
                                                   : text("was killed by signal ", WTERMSIG(status), " (",
                                                          strsignal(WTERMSIG(status)), ")");
      switchboard_.report_end(pe, "its process " + manner);
      if (status == 0 || forced_) continue;

      begin_to_end();
      if (WIFEXITED(status) && exit_code_ == 0) exit_code_ = WEXITSTATUS(status);
      if (WIFSIGNALED(status) && fatal_signal_ == 0) {
        fatal_signal_ = WTERMSIG(status);
        if (interruption_ == 0) std::cerr << text("scree-run: PE ", pe, " ", manner, '\n');
      }
    }
  }

  /// PEs watch each other only while they have a Runtime. Once one has ended, the launcher does it in their
  /// place.
  void watch_stopped() {
    // Time in which the launcher itself was suspended does not count.
    const Clock::time_point now = Clock::now();
    const Clock::duration passed = std::min<Clock::duration>(now - std::exchange(watched_, now), 2 * kTick);
    if (deadline_ || std::find(pids_.begin(), pids_.end(), 0) == pids_.end()) return;
    for (auto& [pe, time] : stopped_) {
      if ((time += passed) < timeout_) continue;
      std::cerr << text("scree-run: PE ", pe, " has been stopped for SCREE_TIMEOUT, and others have ended\n");
      abandoned_ = true;
      begin_to_end();
    }
  }

  const Clock::duration timeout_ = timeout_setting();
  std::map<std::size_t, Clock::duration> stopped_;  // This holds how long each PE has been stopped.
  Clock::time_point watched_;
  sigset_t original_mask_{};
  Descriptor signals_;
  Switchboard switchboard_;
  std::vector<pid_t> pids_;  // A PE's id becomes 0 once it has ended.
  std::optional<Clock::time_point> deadline_;
  bool forced_ = false;  // What happens to PEs from now on is the launcher's doing.
  bool unread_ = false, abandoned_ = false;
  int exit_code_ = 0, fatal_signal_ = 0, interruption_ = 0;
};

/// The launcher holds a socket for each PE, and over TCP each PE holds some for each other one.
void allow_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int run_job(int n_pes, const std::vector<char*>& command) {
  occupy_standard_streams();
  if (const auto sign = detail::sign_of_siblings()) {
    std::cerr << text(
        "scree-run: warning: ", *sign,
        " says that this launcher is one of several, and each runs a separate job; "
        "for one job across machines, have mpirun or srun --mpi=pmix start the program itself\n");
  }
  if (n_pes > 64) allow_descriptors();
  Job job;
  job.start(n_pes, command);
  return job.wait();
}

}  // namespace scree::run
