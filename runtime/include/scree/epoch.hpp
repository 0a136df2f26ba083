#pragma once

#include <scree/context.hpp>
#include <scree/detail/open_epoch.hpp>
#include <scree/detail/this_compiler.hpp>

namespace scree {

/// This is the same type as cudaStream_t.
using Stream = CUstream_st*;

struct OnStream {
  Stream stream;
};

/// rt.epoch(scree::on(stream), ...) runs the epoch on your stream. Messages are applied only after the work
/// that is already in it.
inline OnStream on(Stream stream) { return {stream}; }

/// An epoch is a period in which messages are sent and applied; see Runtime::epoch. One that is destroyed
/// unfinished fails the job on every PE.
template <class... Handlers>
class Epoch {
 public:
  /// Returns the context for your own kernels, which you launch on stream().
  Context<Handlers...> context() const { return Context<Handlers...>(open_.state(true)); }
  /// Throws Error on the CPU backend, which has no streams.
  Stream stream() const { return open_.stream(); }

  /// Runs `body(ctx, i)` for each i below this PE's own `n`. Iterations may not wait on each other. On CUDA
  /// the call returns once the kernel is launched.
  template <class Body, class Compiler = detail::ThisCompiler>
  void for_each(std::size_t n, Body body) {
    using Ctx = Context<Handlers...>;
    const Ctx ctx(open_.state(false));
    open_.for_each(
        {&ctx, &body, n, detail::run_on_cpu<Ctx, Body>, Compiler::template loop_kernel<Ctx, Body>()});
  }

  /// Waits for the kernels in stream(), and until all messages are applied everywhere, those that handlers
  /// sent included. It is collective.
  void finish() { open_.finish(); }

 private:
  friend class Runtime;

  explicit Epoch(detail::OpenEpoch open) : open_(std::move(open)) {}

  detail::OpenEpoch open_;
};

}  // namespace scree
