#include "runtime/backend/cpu_publish.hpp"

#include <scree/detail/record_writer.hpp>

namespace scree::detail {
namespace {

template <class Locate>
struct DraftMessages {
  const u64* where;
  std::size_t column;
  u32 payload_words;
  Locate locate;

  u32 words() const { return payload_words; }
  u64 address(std::size_t j) const {
    const Place place = locate(where[j]);
    return address_of(place.pe, place.offset);
  }
  u64 word(std::size_t j, std::size_t k) const { return where[(1 + k) * column + j]; }
};

template <class Space>
void write_body(Space space, Head head, const DraftSlice& slice) {
  const auto write = [&](auto locate) {
    const DraftMessages<decltype(locate)> messages{slice.where, slice.column, head.payload_words(), locate};
    write_record_body(Team::alone(), space, head, messages);
  };
  if (slice.array == nullptr) {
    write([](u64 pe) { return Place{static_cast<u32>(pe), 0}; });
  } else if (slice.array->one_page_each()) {
    write([array = *slice.array](u64 index) { return array.place_in_block(index); });
  } else {
    write([array = *slice.array](u64 index) { return array.place_in_page(index); });
  }
}

}  // namespace

void RingWriter::write(Head head, const DraftSlice& messages) {
  const RingSpace space{words_, size_, tail_};
  const u32 words = record_words(head);
  if (space.at(0) + words <= words_ + size_) {
    write_body(StraightSpace{space.at(0), space.lap(0)}, head, messages);
  } else {
    write_body(space, head, messages);
  }
  // Pairs with the acquire in RingReader::load: who sees this head sees the whole record.
  std::atomic_ref(*space.at(0)).store(head.with(Head::kWhole).bits() | space.lap(0), std::memory_order_release);
  tail_ += words;
}

bool all_equal(const u64* words, std::size_t count) {
  if (words[0] != words[count - 1]) return false;
  u64 differences = 0;
  for (std::size_t k = 0; k < count; ++k) differences |= words[k] ^ words[0];
  return differences == 0;
}

}  // namespace scree::detail
