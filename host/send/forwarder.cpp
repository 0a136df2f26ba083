#include "host/send/forwarder.hpp"

#include "host/base/text.hpp"
#include "host/net/batch_check.hpp"
#include "host/protocol/segment.hpp"

namespace scree::detail {

Forwarder::Forwarder(Channels& channels, const EngineOptions& options, RailTotals& totals)
    : channels_(channels),
      outbox_(channels, Hop::last, options, totals, [this] { return label_; }),
      packer_(outbox_, std::nullopt),
      senders_(channels.routes().row().size()),
      record_(kMaxRecordSectors) {
  for (u32 channel = channels.first_of(Hop::first); Sender & sender : senders_) {
    sender.channel = channel++;
    sender.expected = options.counter_start;
    sender.sent_to.resize(outbox_.destinations());
  }
}

bool Forwarder::step(Clock::time_point now, bool finishing) {
  for (const Batch* batch = nullptr; (batch = channels_.front(Hop::first)) != nullptr;
       channels_.pop(Hop::first)) {
    try {
      if (batch->from_transport) check_segments(batch->bytes(), channels_.routes());
    } catch (const Error& error) {
      throw Error(text("refused a batch from PE ", batch->header().sender, ": ", error.what()));
    }
    Sender& sender = senders_[batch->channel - channels_.first_of(Hop::first)];
    if (sender.batches.empty()) busy_.push_back(&sender);
    sender.batches.push_back(*batch);
  }

  bool moved = false;
  std::erase_if(busy_, [&](Sender* sender) {
    moved |= forward_from(*sender);
    return sender->batches.empty();
  });
  // They take turns at being the first to use a credit that has come back.
  if (moved && !busy_.empty()) std::rotate(busy_.begin(), busy_.begin() + 1, busy_.end());
  std::erase_if(fenced_, [&](Sender* sender) {
    moved |= tend_fence(*sender);
    return !sender->fenced;
  });
  if (finishing) packer_.forget_kinds();
  return outbox_.send_due(now) || moved;
}

bool Forwarder::forward_from(Sender& sender) {
  const auto is_next = [&](const Batch& batch) { return batch.header().sequence == sender.expected; };
  for (bool moved = false;; moved = true) {
    const auto batch = std::find_if(sender.batches.begin(), sender.batches.end(), is_next);
    if (batch == sender.batches.end() || !forward(*batch, sender, moved)) return moved;
    ++sender.expected;

    const u32 requests = batch->header().label.requests;
    const bool urgent = (requests & Label::kUrgent) != 0;  // Only a PE that finishes asks without urgency.
    for (u32 target = 0; requests != 0 && target < sender.sent_to.size(); ++target) {
      if (sender.sent_to[target] != 0)
        outbox_.flush(target, urgent ? FlushReason::waiter : FlushReason::finish, urgent);
    }
    if ((requests & Label::kAck) != 0) {
      if (!sender.to_ack && !sender.fenced) fenced_.push_back(&sender);
      sender.to_ack = sender.expected;
    }
    channels_.release(*batch);
    sender.batches.erase(batch);
  }
}

/// Returns whether all of the batch is taken.
bool Forwarder::forward(const Batch& batch, Sender& sender, bool& moved) {
  const BatchHeader& header = batch.header();
  sender.cursor = std::max<u32>(sender.cursor, sizeof header);
  if (sender.cursor < header.bytes) adopt(header.label);
  while (sender.cursor < header.bytes) {
    const auto* segment = reinterpret_cast<const u64*>(batch.buffer + sender.cursor);
    const Record record = record_of(segment, sender.next);
    const u32 taken = outbox_.take(record, 0);
    if (record.addressing().sorted()) {
      if (taken != 0) sender.sent_to[record.pe(0)] = 1;
    } else {
      for (u32 j = 0; j < taken; ++j) sender.sent_to[pe_in(entry_of<u64>(record.addresses(), j))] = 1;
    }
    moved |= taken != 0;
    sender.next += taken;
    if (sender.next < Head(*segment).count()) return false;
    sender.next = 0;
    sender.cursor += segment_bytes(Head(*segment));
  }
  sender.cursor = 0;
  return true;
}

void Forwarder::adopt(const Label& label) {
  // An epoch opens nowhere until all messages of the last are applied, so two never meet here.
  if ((label.epoch != label_.epoch || label.handler_hash != label_.handler_hash) && !outbox_.empty()) {
    throw Error(text("the PEs disagree on ",
                     label.epoch != label_.epoch ? "a collective call" : "an epoch's handlers", ": PE ",
                     label_.source, " and PE ", label.source, " opened different epochs"));
  }
  label_ = label;
  label_.forwarded = 1;
  packer_.attribute_to(label.source);
}

/// Makes a record of a segment's messages from number `first` on, which turns its rows into columns.
Record Forwarder::record_of(const u64* segment, u32 first) {
  struct Rows {
    const u64* first;
    std::size_t words;

    u64 address(std::size_t j) const { return first[j * words]; }
    u64 word(std::size_t j, std::size_t k) const { return first[j * words + 1 + k]; }
  };
  const Head kind(*segment);
  const u32 count = kind.count() - first;
  if (has_strips(kind.opcode())) {
    fill_strip_record(record_.data(), kind, pe_in(segment[1]),
                      [&](u8* column) { std::memcpy(column, segment + 2 + first, std::size_t{8} * count); });
    record_[0].words[kHeadWord] = kind.with_count(count).bits();
    return Record(record_.data());
  }

  const Rows rows{segment + 1 + first * row_words(kind), row_words(kind)};
  bool uniform = kind.payload_words() == 1;
  for (std::size_t j = 1; uniform && j < count; ++j) uniform = rows.word(j, 0) == rows.word(0, 0);

  const Head head = kind.with_count(count).with(Head::kUniform, uniform);
  fill_record(record_.data(), head, Addressing::to_many(kOffsetBits), rows.word(0, 0), rows);
  record_[0].words[kHeadWord] = head.bits();
  return Record(record_.data());
}

/// A request that comes while a fence is up waits for the next, or a stream of them would never lower it.
bool Forwarder::tend_fence(Sender& sender) {
  if (sender.fenced) {
    if (!sender.fence.passed(channels_)) return false;
    channels_.acknowledge_forwarded(sender.channel, *sender.fenced);
  }
  sender.fenced = std::exchange(sender.to_ack, std::nullopt);
  for (u32 target = 0; sender.fenced && target < sender.sent_to.size(); ++target) {
    if (std::exchange(sender.sent_to[target], 0) == 0) continue;
    outbox_.request_ack(target);
    outbox_.await(target, sender.fence);
  }
  return true;
}

}  // namespace scree::detail
