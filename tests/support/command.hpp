// Runs the project's programs as a user would.
#pragma once

#include <fcntl.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <string>

namespace scree::test {

struct Outcome {
  int status;
  std::string out, err;

  std::size_t count(const std::string& words) const {
    std::size_t found = 0;
    for (std::size_t at = 0; (at = err.find(words, at)) != std::string::npos; ++at) ++found;
    return found;
  }
};

inline std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
  return out << "status " << outcome.status << "\nstdout: " << outcome.out << "\nstderr: " << outcome.err;
}

/// Runs a bash script under a time limit. The test's PATH leads to the programs.
inline Outcome shell(const std::string& script) {
  const int out = memfd_create("out", MFD_CLOEXEC), err = memfd_create("err", MFD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const auto& [from, to] : {std::pair(out, STDOUT_FILENO), std::pair(err, STDERR_FILENO)}) {
    fcntl(from, F_SETFL, O_APPEND);
    posix_spawn_file_actions_adddup2(&actions, from, to);
  }
  const char* words[] = {"timeout", "--kill-after=5", "60", "bash", "-c", script.c_str(), nullptr};
  pid_t pid = 0;
  int status = -1;
  EXPECT_EQ(posix_spawnp(&pid, words[0], &actions, nullptr, const_cast<char**>(words), environ), 0);
  waitpid(pid, &status, 0);
  posix_spawn_file_actions_destroy(&actions);

  const auto take = [](int fd) {
    std::ostringstream text;
    text << std::ifstream("/proc/self/fd/" + std::to_string(fd)).rdbuf();
    close(fd);
    return text.str();
  };
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), take(out), take(err)};
}

}  // namespace scree::test
