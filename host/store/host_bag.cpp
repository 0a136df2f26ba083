// A bag in host memory. Loops may read a bag while it is pushed to, so its values do not move during an
// epoch. What does not fit goes into new pages, behind a gap that the older values fill when the epoch has
// ended.
#include "host/store/pages.hpp"
#include "host/store/store.hpp"

namespace scree::detail {
namespace {

class HostBag final : public Store {
 public:
  explicit HostBag(const EntryShape& entry_shape) : Store(entry_shape) { table_.shape = shape; }

  void apply(const Columns& messages) override {
    const u64 count = messages.head.count();
    if (!gap_ && table_.size + count > table_.capacity) gap_ = table_.size;
    if (table_.size + count > table_.capacity)
      extend(next_, std::max(table_.size + count, table_.size * 3 / 2));
    write((gap_ ? next_ : values_).data() + table_.size * shape.bytes, messages);
    table_.size += count;
  }

  void settle() override {
    if (gap_) {
      std::copy_n(values_.data(), *std::exchange(gap_, std::nullopt) * shape.bytes, next_.data());
      values_ = Pages(std::move(next_));
    }
    table_.segments[0] = values_.data();
    table_.settled = table_.size;
  }

  void clear() override { table_.size = table_.settled = 0; }

  void reserve(u64 entries) override {
    if (entries > table_.capacity) extend(values_, entries);
    settle();
  }

  const Table& table() const override { return table_; }
  Table* shared_table() override { return &table_; }

 private:
  void extend(Pages& pages, u64 capacity) {
    growing_to(capacity, [&] {
      require_host_memory(static_cast<double>(capacity - table_.size + gap_.value_or(0)) * shape.bytes);
      pages.grow(capacity * shape.bytes);
    });
    table_.capacity = capacity;
  }

  /// Turns columns of words back into values.
  void write(u8* to, const Columns& messages) const {
    const std::size_t count = messages.head.count(), bytes = shape.bytes;
    const std::size_t width = RunShape(messages.head).payload_width();
    if (messages.head.has(Head::kUniform)) {
      for (std::size_t j = 0; j < count; ++j) std::memcpy(to + j * bytes, &messages.uniform_payload, bytes);
    } else if (bytes == width) {
      std::memcpy(to, messages.first, count * bytes);
    } else {
      for (std::size_t at = 0; at < bytes; at += 8) {
        const u8* column = messages.first + at / 8 * messages.distance;
        const auto copy = [&](auto length) {
          for (std::size_t j = 0; j < count; ++j)
            std::memcpy(to + j * bytes + at, column + j * width, length);
        };
        // A length that the compiler knows takes one instruction, and any other a call.
        if (bytes - at >= 8) {
          copy(std::integral_constant<std::size_t, 8>());
        } else if (bytes - at == 4) {
          copy(std::integral_constant<std::size_t, 4>());
        } else {
          copy(bytes - at);
        }
      }
    }
  }

  Table table_;
  Pages values_, next_;
  std::optional<u64> gap_;  // The open epoch has outgrown `values_` when that held so many.
};

}  // namespace

std::unique_ptr<Store> make_host_bag(const EntryShape& shape) { return std::make_unique<HostBag>(shape); }

}  // namespace scree::detail
