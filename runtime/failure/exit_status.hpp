// Keeps a process from exiting with status 0 after a failure.
#pragma once

namespace scree::detail {

/// Status 0 becomes 1 when the process exits, unless the program has recovered by starting a new job.
void note_failed_job() noexcept;
void note_new_job() noexcept;

/// The same for good. It is for a loss that a destructor finds, of which the program cannot know.
void deny_success() noexcept;

/// While one exists messages may be unapplied, so an exit with status 0 is reported and gets status 1.
class UnfinishedEpoch {
 public:
  UnfinishedEpoch() noexcept;
  UnfinishedEpoch(const UnfinishedEpoch&) = delete;
  UnfinishedEpoch& operator=(const UnfinishedEpoch&) = delete;
  ~UnfinishedEpoch();
};

}  // namespace scree::detail
