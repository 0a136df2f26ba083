// Compiles users' loop bodies and handlers for each backend, and erases their types for the library.
#pragma once

#include <span>
#include <typeinfo>

#include <scree/context.hpp>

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
};

struct LoopCode {
  const void* context;
  const void* body;
  std::size_t iterations;
  void (*run_on_cpu)(const void* context, const void* body, std::size_t begin, std::size_t end);
  Kernel kernel;  // Its arguments are (Context, Body, iterations, GpuState*).
};

inline constexpr unsigned kLoopThreads = 256, kDrainThreads = 128;

template <class... Handlers>
void apply_on_cpu([[maybe_unused]] const Chunk& chunk, [[maybe_unused]] const ContextState& context,
                  [[maybe_unused]] const void* handlers) {
#ifndef __CUDA_ARCH__
  if constexpr (sizeof...(Handlers) != 0) {
    handle_chunk<HandlerContext<Handlers...>>(
        chunk, context, *static_cast<const HandlerList<Handlers...>*>(handlers), Head(chunk.head).target());
  }
#endif
}

template <class Ctx, class Body>
void run_on_cpu(const void* context, const void* body, std::size_t begin, std::size_t end) {
  // Private copies stay in registers: the compiler can see that no message is stored over them.
  Ctx ctx = *static_cast<const Ctx*>(context);
  constexpr bool kCheap = std::is_trivially_copyable_v<Body> && sizeof(Body) <= 1024;
  std::conditional_t<kCheap, Body, Body&> own = *static_cast<Body*>(const_cast<void*>(body));
  for (std::size_t i = begin; i < end; ++i) own(ctx, i);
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
};

}  // namespace scree::detail
