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
  /// A loop's body takes a reference to this.
  using Context = scree::Context<Handlers...>;

  /// Returns the context for your own kernels, which you launch on stream().
  Context context() const { return Context(open_.state(true)); }
  /// Throws Error on the CPU backend, which has no streams.
  Stream stream() const { return open_.stream(); }

  /// Runs `body(ctx, i)` for each i below this PE's own `n`. Iterations may not wait on each other. On CUDA
  /// the call returns once the kernel is launched.
  template <class Body, class Compiler = detail::ThisCompiler>
  void for_each(std::size_t n, Body body) {
    if constexpr (std::is_invocable_v<Body&, Context&, std::size_t&>) {
      const Context ctx(open_.state(false));
      open_.for_each({&ctx, &body, n,
                      Compiler::template kIsForGpusOnly<Body> ? nullptr : detail::run_on_cpu<Context, Body>,
                      Compiler::template loop_kernel<Context, Body>()});
    } else if constexpr (std::is_invocable_v<Body&, std::size_t>) {
      static_assert(
          detail::kNever<Body>,
          "scree: the body of for_each() takes (ctx, i); a body(i) that sends nothing is for local_for()");
    } else {
      static_assert(
          detail::kNever<Body>,
          "scree: the body of for_each() takes (scree::Context<Handlers...>& ctx, std::size_t i), with "
          "the types of the epoch's handlers in their order");
    }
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
