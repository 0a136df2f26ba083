// Compiles users' loop bodies and handlers for each backend, and erases their types for the library.
#pragma once

#include <memory>
#include <span>
#include <typeinfo>
#include <utility>

#include <scree/context.hpp>
#include <scree/op.hpp>

struct CUstream_st;

namespace scree::detail {

/// Holds a kernel, and two calls of the CUDA runtime that it was registered with. They return a cudaError_t.
struct Kernel {
  const void* entry = nullptr;  // It is null unless nvcc compiled the code.
  int (*load)(const void* entry, std::size_t* shared_bytes) = nullptr;  // It gives the static shared memory.
  int (*launch)(const void* entry, unsigned blocks, unsigned threads, unsigned shared_bytes, void** arguments,
                CUstream_st* stream) = nullptr;
};

/// While one exists, a Runtime loads its kernel ahead of any epoch. They are static objects, so those of a
/// shared library come and go with it.
class KernelRegistration {
 public:
  explicit KernelRegistration(const Kernel& kernel) noexcept;
  KernelRegistration(const KernelRegistration&) = delete;
  KernelRegistration& operator=(const KernelRegistration&) = delete;
  ~KernelRegistration();

 private:
  u64 number_;
};

struct MessageType {
  const char* name;
  u32 bytes;
};

struct HandlerCode {
  const void* handlers;  // It points to a HandlerList.
  std::size_t handlers_bytes;
  std::span<const MessageType> messages;
  void (*apply_on_cpu)(const Chunk& chunk, const ContextState& context, const void* handlers);
  Kernel drain;  // Its arguments are (GpuState*, closed epochs).
  /// On the host, one of nvcc's lambdas points to its captures. This keeps those for as long as the epoch.
  std::shared_ptr<const void> owner = {};
};

/// In these two, `run_on_cpu` is null if the body has no code for the host.
struct LoopCode {
  const void* context;
  const void* body;
  std::size_t iterations;
  void (*run_on_cpu)(const void* context, const void* body, std::size_t begin, std::size_t end);
  Kernel kernel;  // Its arguments are (Context, Body, iterations, GpuState*).
};

/// Describes a loop that sends no messages. A reduction or a scan has a partial result for each block.
struct LocalCode {
  static constexpr std::size_t kMostPartials = 1024, kMostPartialBytes = 16;

  const void* body;
  std::size_t iterations;
  std::size_t partial_bytes;  // This is 0 if there are no partial results.
  void (*run_on_cpu)(const void* body, std::size_t iterations, void* partial);
  Kernel kernel;     // Its arguments are (Body, iterations, partials).
  Kernel then = {};  // A scan runs this one next, with the same arguments and blocks.
};

template <class T, class Term>
struct Scan {
  Term term;
  T* sums;
};

template <class T, class Term>
struct Reduction {
  Term term;
  Op op;
  T identity;
};

inline constexpr unsigned kLoopThreads = 256, kDrainThreads = 128;

template <class... Handlers>
void apply_on_cpu([[maybe_unused]] const Chunk& chunk, [[maybe_unused]] const ContextState& context,
                  [[maybe_unused]] const void* handlers) {
#ifndef __CUDA_ARCH__
  if constexpr (sizeof...(Handlers) != 0) {
    handle_chunk<ContextOfHandlers<Handlers...>>(
        chunk, context, *static_cast<const HandlerList<Handlers...>*>(handlers), Head(chunk.head).target());
  }
#endif
}

/// A private copy stays in registers, because the compiler can see that nothing is stored over it.
template <class Body>
using OwnBody = std::conditional_t<std::is_trivially_copyable_v<Body> && sizeof(Body) <= 1024, Body, Body&>;

template <class Body>
Body& body_at(const void* body) {
  return *static_cast<Body*>(const_cast<void*>(body));
}

template <class Ctx, class Body>
void run_on_cpu(const void* context, const void* body, std::size_t begin, std::size_t end) {
  Ctx ctx = *static_cast<const Ctx*>(context);
  OwnBody<Body> own = body_at<Body>(body);
  for (std::size_t i = begin; i < end; ++i) own(ctx, i);
}

template <class Body>
void run_local_on_cpu(const void* body, std::size_t iterations, void* /*partial*/) {
  OwnBody<Body> own = body_at<Body>(body);
  for (std::size_t i = 0; i < iterations; ++i) own(i);
}

/// A float would stop growing after 2^24 equal terms in a row, where a GPU's tree of sums does not.
template <class T>
using RunningSum = std::conditional_t<std::is_same_v<T, float>, double, T>;

template <class T, class Term>
void reduce_on_cpu(const void* body, std::size_t iterations, void* partial) {
  auto& reduction = body_at<Reduction<T, Term>>(body);
  OwnBody<Term> term = reduction.term;
  RunningSum<T> result = reduction.identity;
  const Op op = reduction.op;
  if constexpr (std::is_reference_v<OwnBody<Term>>) {
    // Such a term, like nvcc's lambdas, is a real call, across which the result would have to be kept in
    // memory.
    constexpr std::size_t kGroup = 64;
    for (std::size_t first = 0; first < iterations; first += kGroup) {
      const std::size_t count = lesser(kGroup, iterations - first);
      T terms[kGroup];
      for (std::size_t k = 0; k < count; ++k) terms[k] = term(first + k);
      RunningSum<T> part = reduction.identity;
      for (std::size_t k = 0; k < count; ++k) part = reduced<RunningSum<T>>(op, part, terms[k]);
      result = reduced(op, result, part);
    }
  } else if (op == Op::sum) {  // A sum gets a loop of its own, which has no branch on the operation.
    for (std::size_t i = 0; i < iterations; ++i) result = reduced<RunningSum<T>>(Op::sum, result, term(i));
  } else {
    for (std::size_t i = 0; i < iterations; ++i) result = reduced<RunningSum<T>>(op, result, term(i));
  }
  *static_cast<T*>(partial) = static_cast<T>(result);
}

template <class T, class Term>
void scan_on_cpu(const void* body, std::size_t iterations, void* partial) {
  auto& scan = body_at<Scan<T, Term>>(body);
  OwnBody<Term> term = scan.term;
  RunningSum<T> total = 0;
  for (std::size_t i = 0; i < iterations; ++i) {
    const auto next = reduced<RunningSum<T>>(Op::sum, total, static_cast<T>(term(i)));
    scan.sums[i] = static_cast<T>(std::exchange(total, next));
  }
  *static_cast<T*>(partial) = static_cast<T>(total);
}

/// `Given` is the program's own body, which `Body` may wrap.
template <class Compiler, class Given, class Body>
LocalCode local_code(const Body& body, std::size_t iterations) {
  return {&body, iterations, 0, Compiler::template kIsForGpusOnly<Given> ? nullptr : run_local_on_cpu<Body>,
          Compiler::template local_kernel<Body>()};
}

// Runtime and Epoch are the same types in .cpp and .cu files. Only the templates that launch differ, and they
// take PlainCompiler or CudaCompiler as a defaulted parameter, so that the linker keeps both versions.
struct PlainCompiler {
  template <class... Handlers>
  static Kernel drain_kernel() {
    return {};
  }
  template <class Ctx, class Body>
  static Kernel loop_kernel() {
    return {};
  }
  template <class Body>
  static Kernel local_kernel() {
    return {};
  }
  template <class T, class Term>
  static Kernel reduce_kernel() {
    return {};
  }
  template <class T, class Term>
  static std::pair<Kernel, Kernel> scan_kernels() {
    return {};
  }
  template <class Body>
  static constexpr bool kIsForGpusOnly = false;
  template <class Handler>
  static constexpr bool kCopiesAsBytes = std::is_trivially_copyable_v<Handler>;
};

}  // namespace scree::detail
