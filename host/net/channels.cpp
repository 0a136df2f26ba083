#include "host/net/channels.hpp"

#include "host/base/bytes.hpp"
#include "host/base/text.hpp"
#include "host/net/batch_check.hpp"
#include "host/protocol/checksum.hpp"

namespace scree::detail {

Channels::Channels(ControlLink& control, Transport* transport, u8* buffers, const EngineOptions& options,
                   RailTotals& totals, FailureLatch& latch)
    : control_(control),
      transport_(transport),
      options_(options),
      totals_(totals),
      latch_(latch),
      pool_(buffers, routes(), options.buffer_bytes),
      setup_{routes().pe(), options.job, routes().neighbours(), pool_.memory, pool_.stride} {
  const std::set<u32> sources(routes().sources().begin(), routes().sources().end());
  for (const u32 pe : routes().targets()) add_channel(pe, Hop::last, sources.contains(pe));
  for (const u32 pe : sources) add_channel(pe, Hop::last, true);
  first_hops_ = static_cast<u32>(channels_.size());
  for (const u32 pe : routes().row()) add_channel(pe, Hop::first, true);

  for (const ControlType type : {ControlType::credit, ControlType::ack_request, ControlType::forward_ack})
    control.subscribe(type,
                      [this](const ControlHeader& header, ByteView /*body*/) { notice_arrived(header); });
  if (!options.loopback) std::erase(setup_.peers, routes().pe());
  if (transport != nullptr) address_ = transport->open(setup_, *this);
}

void Channels::add_channel(u32 pe, Hop hop, bool receives) {
  const auto channel = static_cast<u32>(channels_.size());
  if (!numbers_.try_emplace({pe, hop}, channel).second) return;
  const u32 credits = credits_for(routes().n_pes());
  const u64 start = options_.counter_start;
  channels_.push_back({pe,
                       {credits, start},
                       {receives ? credits : 0, start},
                       start,
                       start,
                       {pe, hop, ControlType::credit},
                       {pe, hop, ControlType::ack_request},
                       {pe, hop, ControlType::forward_ack}});
  if (receives && !bypasses(channel)) setup_.credits += credits;
}

u32 Channels::channel_from(u32 pe, Hop hop) const {
  const auto at = numbers_.find({pe, hop});
  if (at == numbers_.end()) throw Error("it is addressed wrongly");
  return at->second;
}

void Channels::connect(const std::function<ByteView(u32 pe)>& address_of) {
  if (transport_ == nullptr) return;
  std::vector<Bytes> addresses;
  for (const u32 pe : setup_.peers) append(addresses.emplace_back(), address_of(pe));
  transport_->connect(addresses);
}

void Channels::send(u32 channel, u8* buffer, u32 bytes, const Label& label) {
  Channel& to = channels_[channel];
  auto& header = *reinterpret_cast<BatchHeader*>(buffer);
  header = {.hop = channel < first_hops_ ? Hop::last : Hop::first,
            .bytes = bytes,
            .sender = routes().pe(),
            .destination = to.peer,
            .label = label,
            .sequence = to.out.take(),
            .acknowledged = to.in.below()};
  totals_.batches.add(1);
  totals_.batch_bytes.add(bytes);
  totals_.fill[u64{bytes} * totals_.fill.size() / (options_.buffer_bytes + 1)].add(1);
  if (bypasses(channel)) {
    to.in.admit(header.sequence);
    return arrived_[static_cast<int>(header.hop)].push_back({buffer, channel, false});
  }
  header.checksum = checksum_of({buffer, bytes});
  to.in.reported();
  to.credit.cancel();  // The header carries it.
  totals_.wire_bytes.add(bytes);
  totals_.bytes_to[to.peer].add(bytes);
  ++in_flight_;
  if (!transport_->send_batch(to.peer, buffer, bytes)) refused_.push_back(buffer);
}

void Channels::offer_refused() {
  std::erase_if(refused_, [&](u8* buffer) {
    const auto& header = *reinterpret_cast<const BatchHeader*>(buffer);
    return transport_->send_batch(header.destination, buffer, header.bytes);
  });
}

bool Channels::is_acknowledged(u32 channel, u64 sequence) const {
  return reached(channel < first_hops_ ? channels_[channel].out.acknowledged() : channels_[channel].forwarded,
                 sequence);
}

void Channels::request_ack(u32 channel, u64 sequence) {
  Channel& to = channels_[channel];
  if (std::exchange(to.requested, sequence) != sequence) control_.post(to.ack_request, sequence);
}

void Channels::release(const Batch& batch) {
  channels_[batch.channel].in.applied(batch.header().sequence);
  if (!batch.from_transport || !transport_->reuse(batch.buffer)) pool_.give_back(batch.buffer);
  return_credits(batch.channel);
}

void Channels::return_credits(u32 channel) {
  Channel& from = channels_[channel];
  const bool waits = from.in.ack_is_due();
  if (waits) acknowledged_.push_back(channel);
  if (bypasses(channel)) {
    from.out.acknowledge(from.in.below());
  } else if (from.in.owes() && (waits || from.in.overdue() || from.credit.is_due())) {
    control_.post(from.credit, from.in.below());
    from.in.reported();
  }
}

void Channels::notice_arrived(const ControlHeader& header) {
  const u32 channel = channel_from(header.source, header.hop);
  Channel& from = channels_[channel];
  if (header.type == ControlType::credit) {
    if (!from.out.acknowledge(header.value)) throw Error("it acknowledges a batch that was never sent");
  } else if (header.type == ControlType::ack_request) {
    from.in.request_ack(header.value);
    return_credits(channel);
  } else if (reached(header.value, from.forwarded)) {
    from.forwarded = header.value;
  }
}

u8* Channels::take_buffer(std::size_t bytes) {
  if (bytes <= pool_.stride && !pool_.empty()) return pool_.take();
  latch_.fail(text("refused a batch of ", bytes, " bytes, for which there is no receive buffer"));
  return nullptr;
}

void Channels::batch_arrived(u8* buffer, std::size_t bytes) {
  try {
    const BatchHeader header = check_header({buffer, bytes}, routes());
    const u32 channel = channel_from(header.sender, header.hop);
    if (!channels_[channel].in.admit(header.sequence) ||
        !channels_[channel].out.acknowledge(header.acknowledged))
      throw Error(text("PE ", header.sender, " sent it twice, or without a credit"));
    arrived_[static_cast<int>(header.hop)].push_back({buffer, channel, true});
  } catch (const std::exception& error) {
    pool_.give_back(buffer);
    latch_.fail(text("refused a batch: ", error.what()));
  }
}

void Channels::batch_sent(u8* buffer) {
  --in_flight_;
  pool_.give_back(buffer);
}

void Channels::control_arrived(ByteView message) {
  try {
    control_.receive(message);
  } catch (const std::exception& error) {
    latch_.fail(text("refused a control message: ", error.what()));
  }
}

}  // namespace scree::detail
