// Allocates, copies and frees arrays and buffers. The PEs agree on each array's id, and on whether it fits.
#pragma once

#include <scree/layout.hpp>

#include "runtime/collectives.hpp"

namespace scree::detail {

class Arrays {
 public:
  /// `sharers` are the PEs that draw on the same memory as this one, which is among them.
  Arrays(const Routes& routes, SharedState& state, Memory& memory, Failures& failures, Executor& executor,
         Collectives& collectives, std::vector<u32> sharers)
      : routes_(routes),
        state_(state),
        memory_(memory),
        failures_(failures),
        executor_(executor),
        collectives_(collectives),
        sharers_(std::move(sharers)) {}

  ArrayView make_array(u64 size, u64 element_bytes, Scalar scalar, Layout layout);
  ArrayView make_buffer(u64 size, u64 element_bytes);
  /// Messages may be on their way to it, so during an epoch its memory stays until release_retired().
  void release(const ArrayView& view) noexcept;
  void release_retired() noexcept;
  void copy(void* to, const void* from, std::size_t bytes);

 private:
  u32 agree_on_id(const Call& call, const std::string& error);

  const Routes& routes_;
  SharedState& state_;
  Memory& memory_;
  Failures& failures_;
  Executor& executor_;
  Collectives& collectives_;
  const std::vector<u32> sharers_;
  std::vector<ArrayView> retired_;
};

}  // namespace scree::detail
