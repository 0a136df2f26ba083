// The host reads and makes records in consecutive sectors with these. wire/record.hpp has the layout.
#pragma once

#include <cstring>

#include <scree/wire/record.hpp>
#include <scree/wire/strip.hpp>

namespace scree::detail {

/// Returns entry `j` of a column. A ring holds entries of every width in turn, so they are copied as bytes.
template <class Entry>
Entry entry_of(const u8* column, std::size_t j) {
  Entry entry;
  std::memcpy(&entry, column + j * sizeof entry, sizeof entry);
  return entry;
}

/// Sets the first `count` entries of a column to `value(j)`.
template <class Entry, class Value>
void fill_column(u8* __restrict column, std::size_t count, Value value) {
  for (std::size_t j = 0; j < count; ++j) {
    const auto entry = static_cast<Entry>(value(j));
    std::memcpy(column + j * sizeof entry, &entry, sizeof entry);
  }
}

/// Does the same for entries of `width` bytes, which is 4 or 8, or 0 if there is no such column.
template <class Value>
void fill_column(u8* column, u32 width, std::size_t count, Value value) {
  if (width == 4) fill_column<u32>(column, count, value);
  if (width == 8) fill_column<u64>(column, count, value);
}

/// Writes all of a record but its head. `messages` has address(j) and word(j, k).
template <class Messages>
void fill_record(Sector* record, Head head, Addressing addressing, u64 uniform_payload,
                 const Messages& messages) {
  const RecordShape shape(head, addressing);
  u8* bytes = reinterpret_cast<u8*>(record);
  record->words[kAddressingWord] = addressing.bits();
  record->words[kUniformPayloadWord] = uniform_payload;
  fill_column(bytes + shape.addresses(), addressing.width(), head.count(),
              [=](std::size_t j) { return messages.address(j); });
  for (std::size_t k = 0; k < shape.columns(); ++k) {
    fill_column(bytes + shape.column(k), shape.payload_width(), head.count(),
                [=](std::size_t j) { return messages.word(j, k); });
  }
}

/// Calls `visit(header, values)` for each strip in a column of `words` words, which must be well formed.
template <class Visit>
void for_each_strip_in(const u8* column, std::size_t words, Visit visit) {
  for (std::size_t j = 0; j < words;) {
    const StripHeader header(entry_of<u64>(column, j));
    visit(header, column + 8 * (j + 1));
    j += header.words();
  }
}

/// Writes all of a record of strips but its head. `fill(column)` writes the strips.
template <class Fill>
void fill_strip_record(Sector* record, Head head, u32 pe, Fill fill) {
  record->words[kAddressingWord] = Addressing::to_one(head, pe).bits();
  fill(reinterpret_cast<u8*>(record + 1));
}

class Record {
 public:
  /// It reads only the first two words until it is asked for messages.
  explicit Record(const Sector* start)
      : start_(start), head_(start->words[kHeadWord]), addressing_(start->words[kAddressingWord]) {
    const RecordShape shape(head_, addressing_);
    sectors_ = shape.sectors();
    addresses_ = shape.addresses();
    payloads_ = shape.column(0);
    column_bytes_ = shape.column_bytes();
  }

  const Sector* start() const { return start_; }
  u32 sectors() const { return sectors_; }
  Head head() const { return head_; }
  Addressing addressing() const { return addressing_; }

  const u8* addresses() const { return bytes() + addresses_; }
  /// Returns the column of word `k`, which a uniform record does not have.
  const u8* column(std::size_t k) const { return bytes() + payloads_ + k * column_bytes_; }
  u64 uniform_payload() const { return start_->words[kUniformPayloadWord]; }

  /// Returns the length of the message that begins at `j`, which is 1 unless it is a strip.
  u32 length_at(u32 j) const {
    return has_strips(head_.opcode()) ? StripHeader(entry_of<u64>(column(0), j)).words() : 1;
  }
  /// Returns the total length of the strips from `first` on that end by `limit`.
  u32 whole_strips(u32 first, u32 limit) const {
    u32 j = first;
    while (j < limit && j + length_at(j) <= limit) j += length_at(j);
    return j - first;
  }

  // These three read any record, and are too slow for the loop that sorts.

  /// Returns where message `j` goes, in the form that address_of() makes.
  u64 address(std::size_t j) const {
    const u32 width = addressing_.width(), bits = addressing_.offset_bits();
    const u64 entry = width == 8   ? entry_of<u64>(addresses(), j)
                      : width == 4 ? entry_of<u32>(addresses(), j)
                                   : 0;
    return addressing_.sorted() ? address_of(addressing_.pe(), entry)
                                : address_of(entry >> bits, entry & ((u64{1} << bits) - 1));
  }
  u32 pe(std::size_t j) const { return pe_in(address(j)); }
  u64 word(std::size_t j, std::size_t k) const {
    if (head_.has(Head::kUniform)) return uniform_payload();
    return RunShape(head_).payload_width() == 4 ? entry_of<u32>(column(k), j) : entry_of<u64>(column(k), j);
  }

 private:
  const u8* bytes() const { return reinterpret_cast<const u8*>(start_); }

  const Sector* start_;
  Head head_;
  Addressing addressing_;
  u32 sectors_, addresses_, payloads_, column_bytes_;
};

}  // namespace scree::detail
