#include "host/send/first_hop_packer.hpp"

#include "host/protocol/segment.hpp"

namespace scree::detail {

FirstHopPacker::FirstHopPacker(Outbox& outbox, const Routes& routes, RailTotals& totals)
    : outbox_(outbox),
      routes_(routes),
      totals_(totals),
      batches_(outbox.destinations()),
      unrequested_(outbox.destinations()) {
  outbox.packed_by(*this);
}

u32 FirstHopPacker::pack(const Record& record, u32 first, u32 end) {
  const bool strips = has_strips(record.head().opcode());
  end = strips                               ? pack_strips(record, first, end)
        : record.head().payload_words() == 1 ? pack_rows<2>(record, first, end)
                                             : pack_rows<0>(record, first, end);
  if (end != first) any_unrequested_ = Label::kAllRequests;
  if (strips) {
    totals_.count_strips(record.head(), record.column(0) + std::size_t{8} * first, end - first,
                         record.pe(0) != routes_.pe());
    return end;
  }
  u32 remote = 0;
  for (u32 j = first; j < end; ++j) remote += record.pe(j) != routes_.pe() ? 1 : 0;
  totals_.count_messages(record.head(), end - first, remote);
  return end;
}

/// `kWords` is the length of a row, or 0 for any. The record is a copy, which no store to a row can change.
template <u32 kWords>
u32 FirstHopPacker::pack_rows(Record record, u32 first, u32 end) {
  const Head head = record.head(), kind = head.kind().with(Head::kUrgent, head.has(Head::kUrgent));
  const std::size_t words = kWords != 0 ? kWords : row_words(head);
  for (std::size_t j = first; j < end; ++j) {
    const u64 address = record.address(j);
    const Routes::Way way = routes_.way_to(pe_in(address));
    OpenBatch& batch = batches_[way.forwarder];
    if (batch.kind != kind.bits() || batch.next == batch.end) [[unlikely]] {
      if (!open_segment(way.forwarder, kind)) return static_cast<u32>(j);
    }
    u64* row = std::exchange(batch.next, batch.next + words);
    row[0] = address_of(way.target, offset_in(address));
    for (std::size_t k = 1; k < words; ++k) row[k] = record.word(j, k - 1);
  }
  return end;
}

u32 FirstHopPacker::pack_strips(const Record& record, u32 first, u32 end) {
  const Head kind = record.head().kind().with(Head::kUrgent, record.head().has(Head::kUrgent));
  const Routes::Way way = routes_.way_to(record.pe(0));
  close_segment(way.forwarder);
  Outbox::Buffer& buffer = outbox_[way.forwarder];
  for (u32 j = first, part = 0; j < end; j += part) {
    const auto fitting = [&] {
      const u32 room = (outbox_.capacity() - buffer.used) / 8;
      return record.whole_strips(j,
                                 std::min({end, j + room - std::min(room, 2U), j + segment_capacity(kind)}));
    };
    if (outbox_.holds(way.forwarder) && fitting() == 0 && !outbox_.send_full(way.forwarder)) return j;
    outbox_.open(way.forwarder);
    part = fitting();
    auto* segment = reinterpret_cast<u64*>(buffer.data + buffer.used);
    segment[0] = kind.with_count(part).bits();
    segment[1] = address_of(way.target, 0);
    std::memcpy(segment + 2, record.column(0) + std::size_t{8} * j, std::size_t{8} * part);
    buffer.used += segment_bytes(kind.with_count(part));
    batches_[way.forwarder].messages += part;
  }
  return end;
}

bool FirstHopPacker::open_segment(u32 forwarder, Head kind) {
  close_segment(forwarder);
  Outbox::Buffer& buffer = outbox_[forwarder];
  const auto room = [&] { return (outbox_.capacity() - buffer.used) / 8; };
  if (outbox_.holds(forwarder) && room() <= row_words(kind) && !outbox_.send_full(forwarder)) return false;
  outbox_.open(forwarder);

  OpenBatch& batch = batches_[forwarder];
  batch.kind = kind.bits();
  batch.head = reinterpret_cast<u64*>(buffer.data + buffer.used);
  batch.next = batch.head + 1;
  batch.end = batch.next + std::min((room() - 1) / row_words(kind), segment_capacity(kind)) * row_words(kind);
  return true;
}

Packer::Contents FirstHopPacker::contents(u32 forwarder) const {
  const OpenBatch& batch = batches_[forwarder];
  if (batch.head == nullptr) return {outbox_[forwarder].used, batch.messages};
  const auto words = static_cast<u32>(batch.next - batch.head);
  return {outbox_[forwarder].used + 8 * words, batch.messages + (words - 1) / row_words(Head(batch.kind))};
}

void FirstHopPacker::close_segment(u32 forwarder) {
  OpenBatch& batch = batches_[forwarder];
  if (batch.head == nullptr) return;
  const auto [bytes, messages] = contents(forwarder);
  *batch.head = Head(batch.kind).with_count(messages - batch.messages).bits();
  outbox_[forwarder].used = bytes;
  batch = {.messages = messages, .requests = batch.requests};
}

u8 FirstHopPacker::complete(u32 forwarder) {
  close_segment(forwarder);
  const OpenBatch batch = std::exchange(batches_[forwarder], {});
  if (batch.messages != 0) unrequested_[forwarder] = Label::kAllRequests;
  unrequested_[forwarder] &= ~batch.requests;
  return batch.requests;
}

void FirstHopPacker::request(u32 forwarder, u8 requests, FlushReason reason) {
  if (!outbox_.holds(forwarder) && (unrequested_[forwarder] & requests) == 0) return;
  outbox_.open(forwarder);
  outbox_.flush(forwarder, reason, false);
  batches_[forwarder].requests |= requests;
}

void FirstHopPacker::request_of_all(u8 requests, FlushReason reason) {
  if ((any_unrequested_ & requests) == 0) return;
  any_unrequested_ &= ~requests;
  for (u32 forwarder = 0; forwarder < batches_.size(); ++forwarder) request(forwarder, requests, reason);
}

}  // namespace scree::detail
