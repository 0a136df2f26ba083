#include "host/store/store.hpp"

#include "host/base/text.hpp"

namespace scree::detail {

void Store::growing_to(u64 entries, const std::function<void()>& grow) const {
  try {
    if (shape.is_bag() && entries > kMaxLocalElements)
      throw Error("a PE can hold at most 2^40 values of a bag");
    if (!shape.is_bag() && entries > Table::kMaxMapEntries)
      throw Error(text("a PE can hold at most ", Table::kMaxMapEntries, " entries of a map"));
    grow();
  } catch (const Error& cause) {
    const std::string keys =
        shape.is_bag() ? "a bag of " : text("a map of ", shape.key_bytes, "-byte keys and ");
    throw Error(
        text(keys, shape.value_bytes, "-byte values cannot grow to ", entries, " entries: ", cause.what()));
  }
}

}  // namespace scree::detail
