#include <scree/detail/container.hpp>

#include "runtime/api/local_loops.hpp"

namespace scree::detail {

Container::Container(std::shared_ptr<Session> session, const EntryShape& shape)
    : session_(std::move(session)), view_(session_->containers->make(shape)) {}

Container::~Container() {
  if (session_) session_->containers->release(view_.id);
}

std::size_t Container::size() const { return session_ ? session_->containers->table(view_.id).settled : 0; }

void* Container::data() const {
  return session_ ? session_->containers->table(view_.id).segments[0] : nullptr;
}

void Container::clear() {
  if (session_) session_->containers->clear(view_.id);
}

void Container::reserve(std::size_t entries) {
  if (!session_) throw Error("scree: reserve() on a container that has no storage");
  session_->containers->reserve(view_.id, entries);
}

void Container::copy_out(std::size_t first, std::size_t count, void* to) const {
  if (count == 0) return;
  const Table& table = session_->containers->table(view_.id);
  for (std::size_t done = 0, part = 0, bytes = table.shape.bytes; done < count; done += part) {
    const Stretch stretch = stretch_at(table, first + done);
    part = std::min<std::size_t>(count - done, stretch.entries);
    session_->arrays->copy(static_cast<u8*>(to) + done * bytes, stretch.first, part * bytes);
  }
}

void Container::run(const LocalCode& loop) const {
  if (session_) run_local(*session_, loop, nullptr);
}

}  // namespace scree::detail
