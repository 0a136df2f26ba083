#include "runtime/containers.hpp"

#include "host/base/text.hpp"

namespace scree::detail {

ContainerView Containers::make(const EntryShape& shape) {
  const Call call{shape.is_bag() ? Call::Kind::bag : Call::Kind::map, shape.value_bytes, 0, shape.key_bytes,
                  static_cast<u64>(shape.scalar)};
  std::unique_ptr<Store> store;
  const ArrayView view = arrays_.enrol(
      call, "", [&] { store = executor_.make_store(shape); },
      [&](ArrayTable::Entry& entry) {
        entry.view.elements = store->shared_table();
        entry.store = store.get();
      });
  stores_[view.id] = std::move(store);
  return {static_cast<Table*>(view.elements),
          view.gpu,
          view.gpu == nullptr ? state_.arrays.ids() + slot_of(view.id) : nullptr,
          view.id,
          view.pe,
          n_pes_};
}

void Containers::release(u32 id) noexcept {
  if (failures_.forked()) return;
  arrays_.release({.id = id});
  retired_.push_back(std::move(stores_.extract(id).mapped()));
  if (!state_.epochs.is_open()) release_retired();
}

void Containers::release_retired() noexcept {
  // A job fails while its proxies are at work, and one of them may still be applying a GPU's overflow.
  if (!state_.latch.failed() || executor_.gpu() == nullptr) retired_.clear();
}

Store& Containers::between_epochs(u32 id, const char* call) const {
  failures_.require_own_process();
  Store& store = *stores_.at(id);
  if (state_.epochs.is_open()) {
    failures_.reject(
        text(call, " on a ", store.shape.is_bag() ? "bag" : "map",
             " was called within an epoch, when messages may reach it; call it before or after"));
  }
  return store;
}

void Containers::clear(u32 id) {
  Store& store = between_epochs(id, "clear()");
  failures_.guard([&] { store.clear(); });
}

void Containers::reserve(u32 id, u64 entries) {
  Store& store = between_epochs(id, "reserve()");
  try {
    store.reserve(entries);
  } catch (const Error& cause) {
    failures_.reject(cause.what());
  }
}

void Containers::settle() {
  for (const auto& [id, store] : stores_) store->settle();
}

}  // namespace scree::detail
