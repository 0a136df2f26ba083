#include "runtime/observe/tracer.hpp"

// NVTX comes with the CUDA toolkit, and does nothing unless a profiler is attached.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif

namespace scree::detail {
namespace {

#ifdef NVTX_VERSION
/// Scree uses a domain of its own and ranges with ids, so that it never disturbs the user's pushes and pops.
nvtxDomainHandle_t nvtx_domain() {
  static nvtxDomainHandle_t domain = nvtxDomainCreateA("scree");
  return domain;
}

u64 begin_range(const char* name) {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = name;
  return nvtxDomainRangeStartEx(nvtx_domain(), &event);
}

void end_range(u64 range) { nvtxDomainRangeEnd(nvtx_domain(), range); }
#else
u64 begin_range(const char* /*name*/) { return 0; }
void end_range(u64 /*range*/) {}
#endif

}  // namespace

Tracer::Span::Span(Tracer& tracer, const char* name)
    : tracer_(tracer), name_(name), range_(begin_range(name)) {
  if (tracer.origin_) start_ = Clock::now();
}

Tracer::Span::~Span() {
  if (tracer_.origin_) tracer_.timeline_.span(name_, start_, Clock::now());
  end_range(range_);
}

}  // namespace scree::detail
