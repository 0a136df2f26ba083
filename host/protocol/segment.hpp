// A first-hop batch holds segments in place of runs. Only proxies read them.
//
//   segment = head | a row for each message:  address | payload words
//
// Messages lie in rows so that a segment can grow. An address is as address_of() makes it, but in place of
// the PE it has that PE's index among the forwarder's targets. Strips are for one PE, and so share an
// address:
//
//   segment = head | address | strips
#pragma once

#include <scree/wire/record.hpp>

namespace scree::detail {

constexpr u32 row_words(Head head) { return 1 + head.payload_words(); }
constexpr u32 segment_bytes(Head head) {
  return 8 * (has_strips(head.opcode()) ? 2 + head.count() : 1 + head.count() * row_words(head));
}
/// Returns the most messages in a segment. So many still fit into one record, with its columns' padding.
constexpr u32 segment_capacity(Head head) {
  return kMaxRecordSectors / 2 * kSectorBytes / 8 / row_words(head);
}

}  // namespace scree::detail
