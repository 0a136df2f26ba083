#include <scree/detail/storage.hpp>

#include "host/base/text.hpp"
#include "runtime/session.hpp"

namespace scree::detail {

Storage::~Storage() {
  if (session_) session_->arrays->release(view_);
}

void Storage::reject(const std::string& cause) const {
  if (session_) session_->failures->reject(cause);
  throw Error("scree: " + cause);
}

void Storage::copy_out(std::size_t first, std::size_t count, const Room& room) const {
  if (count > view_.local_size || first > view_.local_size - count) {
    reject(text("to_host() was asked for ", count, " elements from ", first, " on, of a size of ",
                view_.local_size));
  }
  void* to = room(count);
  if (count != 0)
    session_->arrays->copy(to, static_cast<const u8*>(view_.elements) + first * element_bytes_,
                           count * element_bytes_);
}

void Storage::from_host(const char* call, const void* from, std::size_t count) {
  if (count != view_.local_size)
    reject(text(call, " was given ", count, " elements for a size of ", view_.local_size, " on this PE"));
  if (session_) session_->arrays->copy(view_.elements, from, count * element_bytes_);
}

void Storage::fill(const void* value) {
  if (view_.local_size == 0) return;
  // A stretch is made on the host and then doubled in place, which needs no kernel for the element's type.
  const std::size_t total = view_.local_size * element_bytes_;
  Bytes stretch;
  while (stretch.size() < std::min<std::size_t>(total, 1 << 16))
    append(stretch, {static_cast<const u8*>(value), element_bytes_});
  auto* elements = static_cast<u8*>(view_.elements);
  session_->arrays->copy(elements, stretch.data(), stretch.size());
  for (std::size_t done = stretch.size(); done < total; done *= 2)
    session_->arrays->copy(elements + done, elements, std::min(done, total - done));
}

}  // namespace scree::detail
