#include "host/send/outbox.hpp"

namespace scree::detail {

Outbox::Outbox(Channels& channels, Hop hop, const EngineOptions& options, RailTotals& totals,
               std::function<Label()> label)
    : channels_(channels),
      first_channel_(channels.first_of(hop)),
      options_(options),
      totals_(totals),
      label_(std::move(label)),
      buffers_((hop == Hop::first ? channels.routes().row() : channels.routes().targets()).size()) {}

u32 Outbox::take(const Record& record, u32 first) {
  if (options_.aggregation && !record.head().has(Head::kUrgent)) [[likely]]
    return packer_->pack(record, first, record.head().count());
  return take_and_flush(record, first);
}

[[gnu::noinline]] u32 Outbox::take_and_flush(const Record& record, u32 first) {
  const auto destination_of = [&](u32 j) { return packer_->destination_of(record.pe(j)); };
  u32 end = first;
  if (!options_.aggregation) {
    for (; end < record.head().count() && channels_.can_send(channel(destination_of(end)));
         end += record.length_at(end)) {
      packer_->pack(record, end, end + record.length_at(end));
      send_full(destination_of(end));
    }
    return end;
  }
  end = packer_->pack(record, first, record.head().count());
  for (u32 j = first; j < end; j += record.length_at(j)) flush(destination_of(j), FlushReason::waiter, true);
  return end;
}

void Outbox::open(u32 destination) {
  if (holds(destination)) return;
  const auto now = options_.aggregation ? Clock::now() : Clock::time_point();  // Otherwise it leaves at once.
  buffers_[destination] = {.data = channels_.take_buffer(),
                           .used = sizeof(BatchHeader),
                           .listed_at = static_cast<u32>(open_.size()),
                           .opened = now};
  open_.push_back(destination);
  next_due_ = std::min(next_due_, now + options_.flush_timeout);
}

void Outbox::flush(u32 destination, FlushReason reason, bool urgent) {
  if (!holds(destination)) return;
  Buffer& buffer = buffers_[destination];
  if (buffer.flushed != FlushReason::waiter) buffer.flushed = reason;
  buffer.urgent |= urgent;
  next_due_ = Clock::time_point::min();
}

void Outbox::flush_all(FlushReason reason, bool urgent) {
  for (const u32 destination : open_) flush(destination, reason, urgent);
}

void Outbox::request_ack(u32 destination) {
  flush(destination, FlushReason::waiter, true);
  channels_.request_ack(channel(destination), end_of(destination));
}

std::optional<FlushReason> Outbox::reason_to_send(u32 destination, Clock::time_point now) const {
  const Buffer& buffer = buffers_[destination];
  if (buffer.flushed) return buffer.flushed;
  const Clock::duration age = std::max(now - buffer.opened, Clock::duration::zero());
  if (age >= options_.flush_timeout) return FlushReason::timeout;
  if (!options_.flush_policy) return std::nullopt;
  const auto [bytes, messages] = packer_->contents(destination);
  if (options_.flush_policy(channels_.peer(channel(destination)), bytes, messages, age))
    return FlushReason::policy;
  return std::nullopt;
}

bool Outbox::send_due(Clock::time_point now) {
  if (now < next_due_ && !options_.flush_policy) return false;
  next_due_ = Clock::time_point::max();
  bool sent = false;
  for (std::size_t k = open_.size(); k-- > 0;) {
    const u32 destination = open_[k];
    const std::optional<FlushReason> reason = reason_to_send(destination, now);
    if (reason && try_send(destination, *reason)) {
      sent = true;
    } else {
      next_due_ = std::min(next_due_, reason ? now : buffers_[destination].opened + options_.flush_timeout);
    }
  }
  return sent;
}

bool Outbox::try_send(u32 destination, FlushReason reason) {
  if (!channels_.can_send(channel(destination))) return false;
  // The label is read after the batch's records, because the step may have begun before their epoch opened.
  Label label = label_();
  label.requests = packer_->complete(destination);
  const Buffer buffer = std::exchange(buffers_[destination], {});
  open_[buffer.listed_at] = open_.back();
  buffers_[open_.back()].listed_at = buffer.listed_at;
  open_.pop_back();
  totals_.flushes[static_cast<int>(reason)].add(1);
  channels_.send(channel(destination), buffer.data, buffer.used, label);
  return true;
}

}  // namespace scree::detail
