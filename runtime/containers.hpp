// Owns the stores of a PE's maps and bags. A container has an id as an array does, and so the same checks.
#pragma once

#include "runtime/arrays.hpp"

namespace scree::detail {

class Containers {
 public:
  Containers(const Routes& routes, SharedState& state, Failures& failures, Executor& executor, Arrays& arrays)
      : n_pes_(routes.n_pes()), state_(state), failures_(failures), executor_(executor), arrays_(arrays) {}

  /// This is a collective.
  ContainerView make(const EntryShape& shape);
  /// Messages may be on their way to it, so during an epoch its store stays until release_retired().
  void release(u32 id) noexcept;
  void release_retired() noexcept;

  const Table& table(u32 id) const { return stores_.at(id)->table(); }
  void clear(u32 id);
  void reserve(u32 id, u64 entries);
  /// Settles every store, once an epoch has ended.
  void settle();

 private:
  Store& between_epochs(u32 id, const char* call) const;

  const u32 n_pes_;
  SharedState& state_;
  Failures& failures_;
  Executor& executor_;
  Arrays& arrays_;
  std::map<u32, std::unique_ptr<Store>> stores_;  // These are by id.
  std::vector<std::unique_ptr<Store>> retired_;
};

}  // namespace scree::detail
