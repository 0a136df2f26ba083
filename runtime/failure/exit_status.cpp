#include "runtime/failure/exit_status.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace scree::detail {
namespace {

std::atomic<bool> job_failed = false, success_denied = false;
std::atomic<int> unfinished_epochs = 0;

void correct_status(int status, void* /*argument*/) {
  if (status != 0 || (!job_failed && !success_denied && unfinished_epochs == 0)) return;
  std::fputs(unfinished_epochs != 0 ? "scree: the process exited before its epoch's finish()\n"
                                    : "scree: the exit status is 1, because the job failed\n",
             stderr);
  std::fflush(nullptr);
  _exit(1);
}

void forget_the_parents_job() {
  job_failed = success_denied = false;
  unfinished_epochs = 0;
}

// Exit handlers run in reverse order, so one that is registered as the library loads follows the program's
// own handlers and static destructors.
[[maybe_unused]] const int kExitHandler = on_exit(correct_status, nullptr);
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, forget_the_parents_job);

}  // namespace

void note_failed_job() noexcept { job_failed = true; }
void note_new_job() noexcept { job_failed = false; }
void deny_success() noexcept { success_denied = true; }

UnfinishedEpoch::UnfinishedEpoch() noexcept { ++unfinished_epochs; }
UnfinishedEpoch::~UnfinishedEpoch() { --unfinished_epochs; }

}  // namespace scree::detail
