// Reports the misuse of a ref, in calls that have no context.
#pragma once

#include <scree/detail/gpu/mirror.hpp>

namespace scree::detail {

/// Makes a static_assert fail only when its template is used.
template <class...>
inline constexpr bool kNever = false;

/// The library defines this. It throws the Error that describes the fault.
[[noreturn, gnu::cold]] void throw_fault(u32 pe, FaultCode code, Opcode call, u64 value, u64 limit);

/// On a GPU this fails the job and returns. Elsewhere it throws, which fails the job if it leaves an epoch.
SCREE_INLINE void report_misuse([[maybe_unused]] GpuState* gpu, [[maybe_unused]] u32 pe, Fault fault) {
#ifdef __CUDA_ARCH__
  report_fault(gpu, fault);
#else
  throw_fault(pe, fault.code, fault.call, fault.value, fault.limit);
#endif
}

/// Returns an element that belongs to no array, for a GPU thread that goes on after its misuse.
template <class T>
SCREE_INLINE T& scratch_element() {
  alignas(T) static u8 bytes[sizeof(T)];
  return *reinterpret_cast<T*>(bytes);
}

}  // namespace scree::detail
