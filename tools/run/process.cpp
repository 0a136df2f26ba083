#include "tools/run/process.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>

#include "host/base/text.hpp"
#include "host/bootstrap/launcher_protocol.hpp"

namespace scree::run {
namespace {

/// Runs in the new process, and returns only on failure.
void become_pe(const std::vector<char*>& command, int pe, int n_pes, int socket, pid_t launcher,
               const sigset_t& mask) {
  // Covers the one signal that the launcher cannot pass on.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != launcher) return;

  if (pe != 0) dup2(Descriptor(open("/dev/null", O_RDONLY)).get(), STDIN_FILENO);
  fcntl(socket, F_SETFD, 0);
  unsetenv(detail::kClaimVariable);  // This launcher may have been started by a PE of another job.
  setenv("SCREE_PE", std::to_string(pe).c_str(), 1);
  setenv("SCREE_N_PES", std::to_string(n_pes).c_str(), 1);
  setenv(detail::kLauncherSocketVariable, std::to_string(socket).c_str(), 1);
  // UCX would log among the program's results, take SIGHUP as a request to log more, and listen on every
  // interface for a job on one machine.
  setenv("UCX_LOG_FILE", "stderr", 0);
  setenv("UCX_DEBUG_SIGNO", "0", 0);
  if (getenv("UCX_TLS") == nullptr) setenv("UCX_NET_DEVICES", "lo", 0);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  execvp(command[0], command.data());
}

std::vector<pid_t> children() {
  std::vector<pid_t> found;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    // "pid (name) state parent ...", where the name may hold anything.
    std::ifstream file(entry.path() / "stat");
    const std::string stat = detail::text(file.rdbuf());
    pid_t pid = 0, parent = 0;
    char state = 0;
    std::istringstream(stat) >> pid;
    std::istringstream(stat.substr(stat.rfind(')') + 1)) >> state >> parent;
    if (pid > 0 && parent == getpid()) found.push_back(pid);
  }
  return found;
}

}  // namespace

int checked(int result, const char* what) {
  if (result == -1) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

Started start_pe(const std::vector<char*>& command, int pe, int n_pes, const sigset_t& mask) {
  int sockets[2], pipes[2];
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets), "cannot make a socket for a PE");
  Descriptor ours(sockets[0]);
  const Descriptor theirs(sockets[1]);
  checked(pipe2(pipes, O_CLOEXEC), "cannot make a pipe for a PE");
  const Descriptor verdict(pipes[0]);
  Descriptor report(pipes[1]);

  const pid_t launcher = getpid(), pid = checked(fork(), "cannot start a PE");
  if (pid == 0) {
    become_pe(command, pe, n_pes, theirs.get(), launcher, mask);
    const int error = errno;
    _exit(write(report.get(), &error, sizeof error) > 0 ? 127 : 126);
  }

  // The pipe closes unwritten once the program runs.
  report.close();
  int error = 0;
  if (read(verdict.get(), &error, sizeof error) > 0) {
    throw InputError(detail::text("cannot run ", command[0], ": ", std::generic_category().message(error)));
  }
  return {pid, std::move(ours)};
}

void occupy_standard_streams() {
  // Each is opened the wrong way round, so that using it fails as using a closed one does.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) == -1)
      checked(open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY), "cannot open /dev/null");
  }
}

bool output_has_no_reader() {
  pollfd streams[] = {{STDOUT_FILENO, 0, 0}, {STDERR_FILENO, 0, 0}};
  return poll(streams, std::size(streams), 0) > 0;
}

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

void kill_descendants() {
  // Each generation that dies hands its children to this process.
  while (waitpid(-1, nullptr, WNOHANG) != -1) {
    std::vector<pid_t> doomed = children();
    std::erase_if(doomed, [](pid_t pid) { return kill(pid, SIGKILL) != 0; });
    if (doomed.empty()) return;
    for (const pid_t pid : doomed) waitpid(pid, nullptr, 0);
  }
}

}  // namespace scree::run
