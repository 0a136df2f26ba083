#include "host/state/failure_latch.hpp"

#include <scree/detail/misuse.hpp>

#include "host/base/text.hpp"

namespace scree::detail {
namespace {

const char* call_name(Opcode call) {
  switch (call >= Opcode::map_put && call < Opcode::map_get ? on_element(call) : call) {
    case Opcode::put: return "put()";
    case Opcode::add: return "add()";
    case Opcode::min: return "min()";
    case Opcode::max: return "max()";
    case Opcode::bit_and: return "bit_and()";
    case Opcode::bit_or: return "bit_or()";
    case Opcode::bit_xor: return "bit_xor()";
    case Opcode::signal: return "put_signal()";
    case Opcode::get_into:
    case Opcode::handler_get:
    case Opcode::map_get:
    case Opcode::handler_map_get: return "get_into()";
    case Opcode::get: return "get()";
    case Opcode::fetch_add: return "fetch_add()";
    case Opcode::exchange: return "exchange()";
    case Opcode::compare_swap: return "compare_swap()";
    case Opcode::send: return "send()";
    case Opcode::quiet: return "quiet()";
    case Opcode::put_n: return "put_n()";
    case Opcode::add_n: return "add_n()";
    case Opcode::get_n:
    case Opcode::handler_get_n: return "get_n()";
    case Opcode::push: return "push()";
    case Opcode::wait_until: return "wait_until()";
    case Opcode::local: return "local()";
    case Opcode::find: return "find()";
    case Opcode::bag_contents: return "local_size() or local_data()";
    default: return "a call";
  }
}

const char* subject_of(Opcode call) {
  if (call == Opcode::push || call == Opcode::bag_contents) return "a bag";
  return is_for_container(call) || call == Opcode::find ? "a map" : "an array";
}

}  // namespace

std::string error_text(u32 pe, const std::string& cause) {
  const std::string_view start = "scree: ";
  return text(start, "PE ", pe, ": ",
              std::string_view(cause).substr(cause.starts_with(start) ? start.size() : 0));
}

std::string describe(const Fault& fault) {
  const char* call = call_name(fault.call);
  switch (fault.code) {
    case FaultCode::index:
      return text(call, " at index ", fault.value, " of an array of ", fault.limit,
                  " elements is out of range");
    case FaultCode::pe:
      return text(call, " to PE ", static_cast<i64>(fault.value), " in a job of ", fault.limit,
                  " PEs is out of range");
    case FaultCode::freed_array:
      return text(call, " through a ref to ", subject_of(fault.call), " that has been freed");
    case FaultCode::finished_epoch:
      return text(call, " through a context that is used after its epoch's finish()");
    case FaultCode::not_local:
      return text(call, " on element ", fault.value, ", which PE ", fault.limit, " owns; a PE can ",
                  fault.call == Opcode::local ? "refer only to" : "wait only on", " its own elements");
    case FaultCode::bad_destination: return text(call, " needs a destination in global memory");
    case FaultCode::not_in_kernel:
      return text(call, " through a ref to ", subject_of(fault.call),
                  " works only in kernels on the CUDA backend");
    case FaultCode::narrowed_key:
      return text("the key ", static_cast<i64>(fault.value), " does not fit into the map's keys of ",
                  fault.limit, " bytes");
    case FaultCode::by_program: {
      const char* words = pointer_from<const char>(fault.value);
      return words != nullptr && *words != 0 ? words : "fail() was called with no text";
    }
  }
  return text(call, " failed");
}

void throw_fault(u32 pe, FaultCode code, Opcode call, u64 value, u64 limit) {
  throw RefMisuse(pe, describe({code, call, value, limit}));
}

void FailureLatch::fail(const std::string& cause) {
  fail(Failure{error_text(pe_, cause), epochs_.position()});
}

void FailureLatch::fail(Failure failure) {
  const std::lock_guard lock(mutex_);
  if (failed()) return;
  failure_ = std::move(failure);
  failed_.store(true, std::memory_order_release);  // Pairs with failed(): whoever sees it may read failure_.
  if (memory_ != nullptr) std::atomic_ref(memory_->orders.abort).store(1, std::memory_order_relaxed);
}

void FailureLatch::check_device() {
  if (failed() || memory_ == nullptr) return;
  // Pairs with the system fence in report_fault.
  if (std::atomic_ref(memory_->faulted).load(std::memory_order_acquire) == 0) return;
  fail(text(describe(memory_->fault), " (block ", memory_->fault_block, ", thread ", memory_->fault_thread,
            ")"));
}

}  // namespace scree::detail
