#include "runtime/arrays.hpp"

#include <cmath>

#include "host/base/text.hpp"
#include "runtime/array_ids.hpp"

namespace scree::detail {
namespace {

/// It lasts across Runtimes, so that a ref from an earlier one is stale too.
std::mutex history_mutex;
IdHistory id_history;

/// Returns the length of an allocation. Throws Error if it cannot exist.
std::size_t bytes_for(u64 elements, u64 element_bytes) {
  const double bytes = static_cast<double>(elements) * static_cast<double>(element_bytes);
  if (elements <= kMaxLocalElements && bytes < std::ldexp(1, 56)) return elements * element_bytes;
  throw Error(
      text("it needs ", size_text(bytes), " of memory on this PE, which can hold at most 2^40 elements"));
}

std::string too_large(const char* what, u64 size, u64 element_bytes, const std::exception& error) {
  return text(what, " of ", size, " elements of ", element_bytes, " bytes is too large: ", error.what());
}

}  // namespace

u32 Arrays::agree_on_id(const Call& call, const std::string& error) {
  std::unique_lock lock(history_mutex);
  FreeSlots slots{id_history};
  lock.unlock();
  for (u32 slot = 0; slot < kMaxArrays; ++slot) slots.taken[slot] = state_.arrays.is_taken(slot);
  slots = read_as<FreeSlots>(
      collectives_.agree(call, error, bytes_of(slots), merge_as<FreeSlots, &FreeSlots::merge>));
  const u32 id = slots.take_id();
  lock.lock();
  id_history = slots.history;
  if (id == 0) failures_.reject(text("at most ", kMaxArrays, " arrays can exist at once"));
  return id;
}

ArrayView Arrays::make_array(u64 size, u64 element_bytes, Scalar scalar, Layout layout) {
  const Call call{Call::Kind::array, static_cast<u32>(element_bytes), size, layout.elements_per_page(),
                  static_cast<u64>(scalar)};
  // Room is checked before any PE takes its part, because PEs on one machine draw on the same memory.
  ArrayView view{.pe = routes_.pe()};
  std::string error;
  try {
    bytes_for(size / routes_.n_pes(), element_bytes);  // This keeps the size within a Distribution's reach.
    view.distribution = Distribution(size, layout.elements_per_page(), routes_.n_pes());
    view.local_size = view.distribution.size_on(view.pe);
    double on_machine = 0;
    for (const u32 pe : sharers_)
      on_machine += static_cast<double>(bytes_for(view.distribution.size_on(pe), element_bytes));
    memory_.require_room(on_machine);
  } catch (const Error& cause) {
    error = too_large("an array", size, element_bytes, cause);
  }
  const u32 id = agree_on_id(call, error);

  try {
    if (view.local_size != 0) view.elements = memory_.allocate(bytes_for(view.local_size, element_bytes));
    view.id = id;
    executor_.add_array(id);
    state_.arrays.add({view, static_cast<u32>(element_bytes), scalar});
  } catch (const Error& cause) {
    error = too_large("an array", size, element_bytes, cause);
  }
  try {
    collectives_.agree(
        call, error);  // This also keeps messages from reaching a PE that does not know the array yet.
  } catch (const Error&) {
    release(view);
    throw;
  }
  return view;
}

ArrayView Arrays::make_buffer(u64 size, u64 element_bytes) {
  try {
    const std::size_t bytes = bytes_for(size, element_bytes);
    memory_.require_room(static_cast<double>(bytes));
    return {{}, bytes == 0 ? nullptr : memory_.allocate(bytes), size};
  } catch (const Error& cause) {
    if (state_.latch.failed() && !memory_.await_kernels()) failures_.throw_failure();
    failures_.reject(too_large("a buffer", size, element_bytes, cause));
  }
}

void Arrays::release(const ArrayView& view) noexcept {
  if (failures_.forked()) return;
  const bool in_epoch = state_.epochs.is_open();
  if (view.id != 0) {
    in_epoch ? state_.arrays.retire(view.id) : state_.arrays.remove(view.id);
    executor_.remove_array(view.id);
  }
  if (in_epoch) return retired_.push_back(view);
  if (view.elements != nullptr) memory_.release(view.elements);
}

void Arrays::release_retired() noexcept {
  for (const ArrayView& view : std::exchange(retired_, {})) release(view);
}

void Arrays::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  // A copy overtakes a kernel that does not end only once the program has been thrown the failure.
  const bool overtakes = failures_.thrown() && !memory_.await_kernels();
  failures_.guard([&] { memory_.copy(to, from, bytes, overtakes); });
}

}  // namespace scree::detail
