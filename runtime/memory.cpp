// Arrays and buffers: their allocation, which arrays' PEs agree on, and copies to and from the host.
#include <cmath>

#include <scree/detail/storage.hpp>

#include "host/base/bytes.hpp"
#include "host/base/text.hpp"
#include "runtime/array_ids.hpp"
#include "runtime/core.hpp"
#include "runtime/system/process_limits.hpp"

namespace scree::detail {
namespace {

/// It lasts across Runtimes, so that a ref from an earlier one is stale too.
std::mutex history_mutex;
IdHistory id_history;

/// The length of an allocation. Throws Error if it cannot exist.
std::size_t bytes_for(u64 elements, u64 element_bytes) {
  const double bytes = static_cast<double>(elements) * static_cast<double>(element_bytes);
  if (elements <= kMaxLocalElements && bytes < std::ldexp(1, 56)) return elements * element_bytes;
  throw Error(
      text("it needs ", size_text(bytes), " of memory on this PE, which can hold at most 2^40 elements"));
}

std::string too_large(const char* what, u64 size, u64 element_bytes, const std::exception& error) {
  return text(what, " of ", size, " elements of ", element_bytes, " bytes is too large: ", error.what());
}

/// Merges the PEs' vacancies, and throws on all of them the error of the first that has one.
FreeSlots agree_on_array(Core& core, const Call& call, const FreeSlots& own, const std::string& error) {
  Bytes data;
  append(data, bytes_of(own));
  if (!error.empty()) append(data, bytes_in(error_text(core.pe(), error)));
  const auto merge = [](Bytes& lower, const Bytes& upper) {
    auto merged = read_as<FreeSlots>(lower);
    merged.merge(read_as<FreeSlots>(upper));
    if (lower.size() == sizeof(FreeSlots)) lower = upper;
    std::memcpy(lower.data(), &merged, sizeof merged);
  };
  Collective done = core.collective({call, std::move(data), merge});
  ByteView result = done.data();
  const auto slots = take_front<FreeSlots>(result);
  if (!result.empty()) throw InputError(string_from(result));
  return slots;
}

}  // namespace

ArrayView Core::make_array(u64 size, u64 element_bytes, Scalar scalar, Layout layout) {
  const Call call{Call::Kind::array, static_cast<u32>(element_bytes), size, layout.elements_per_page(),
                  static_cast<u64>(scalar)};
  JobState& job = fabric().job();
  FreeSlots slots = [] {
    const std::lock_guard lock(history_mutex);
    return FreeSlots{id_history};
  }();
  for (u32 slot = 0; slot < kMaxArrays; ++slot) slots.taken[slot] = job.arrays[slot].id != 0;

  // Room is checked before any PE takes its part, because PEs on one machine draw on the same memory.
  ArrayView view{.pe = pe()};
  std::string error;
  try {
    bytes_for(size / n_pes(), element_bytes);  // also keeps the size within what a Distribution can divide
    view.distribution = Distribution(size, layout.elements_per_page(), n_pes());
    view.local_size = view.distribution.size_on(pe());
    double on_machine = 0;
    for (const u32 user : member_.host_memory_users) {
      on_machine += static_cast<double>(bytes_for(view.distribution.size_on(user), element_bytes));
    }
    if (device().backend() == Backend::cpu) require_host_memory(on_machine);
  } catch (const Error& cause) {
    error = too_large("an array", size, element_bytes, cause);
  }
  slots = agree_on_array(*this, call, slots, error);
  const u32 id = slots.take_id();
  {
    const std::lock_guard lock(history_mutex);
    id_history = slots.history;
  }
  if (id == 0) refuse(text("at most ", kMaxArrays, " arrays can exist at once"));

  // The second meeting also keeps messages from reaching a PE that does not know the array yet.
  try {
    if (view.local_size != 0) view.elements = device().allocate(bytes_for(view.local_size, element_bytes));
    view.id = id;
    device().add_array(view);
    ArrayEntry& entry = job.arrays[slot_of(view.id)];
    entry.element_bytes = static_cast<u32>(element_bytes);
    entry.freed = false;
    entry.scalar = scalar;
    entry.elements = address_from(view.elements);
    entry.local_size = view.local_size;
    entry.id.store(view.id, std::memory_order_release);  // pairs with the acquires of proxies and the worker
  } catch (const Error& cause) {
    error = too_large("an array", size, element_bytes, cause);
  }
  try {
    agree_on_array(*this, call, slots, error);
  } catch (const Error&) {
    release(view);
    throw;
  }
  return view;
}

ArrayView Core::make_buffer(u64 size, u64 element_bytes) {
  try {
    const std::size_t bytes = bytes_for(size, element_bytes);
    if (device().backend() == Backend::cpu) require_host_memory(static_cast<double>(bytes));
    return {{}, bytes == 0 ? nullptr : device().allocate(bytes), size};
  } catch (const Error& cause) {
    if (fabric().job().failed() && !device().await_kernels()) minding_kernels([&] { fabric().raise(); });
    refuse(too_large("a buffer", size, element_bytes, cause));
  }
}

void Core::release(const ArrayView& view) noexcept {
  if (disowned()) return;
  if (view.id != 0) {
    ArrayEntry& entry = fabric().job().arrays[slot_of(view.id)];
    entry.freed = true;
    if (!epoch_) entry.id = 0;
    device().remove_array(view.id);
  }
  if (epoch_) return released_.push_back(view);
  if (view.elements != nullptr) device().release(view.elements);
}

void Core::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  // A copy overtakes a kernel that does not end only once the program has been thrown the failure.
  const bool overtakes = fabric().raised() && !kernels_have_ended();
  minding_kernels([&] {
    fabric().guard(
        [&] { overtakes ? device().copy_beside_kernels(to, from, bytes) : device().copy(to, from, bytes); });
  });
}

Storage::~Storage() {
  if (core_) core_->release(view_);
}

void Storage::copy_out(void* to) const {
  if (core_) core_->copy(to, view_.elements, view_.local_size * element_bytes_);
}

void Storage::from_host(const char* call, const void* from, std::size_t count) {
  if (count != view_.local_size) {
    const std::string cause =
        text(call, " was given ", count, " elements for a size of ", view_.local_size, " on this PE");
    if (core_) core_->refuse(cause);
    throw Error("scree: " + cause);
  }
  if (core_) core_->copy(view_.elements, from, count * element_bytes_);
}

void Storage::fill(const void* value) {
  if (view_.local_size == 0) return;
  // A stretch is made on the host and then doubled in place, which needs no kernel for the element's type.
  const std::size_t total = view_.local_size * element_bytes_;
  Bytes stretch;
  while (stretch.size() < std::min<std::size_t>(total, 1 << 16))
    append(stretch, {static_cast<const u8*>(value), element_bytes_});
  auto* elements = static_cast<u8*>(view_.elements);
  core_->copy(elements, stretch.data(), stretch.size());
  for (std::size_t done = stretch.size(); done < total; done *= 2)
    core_->copy(elements + done, elements, std::min(done, total - done));
}

}  // namespace scree::detail
