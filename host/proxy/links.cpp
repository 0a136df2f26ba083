#include "host/proxy/links.hpp"

#include "host/base/bytes.hpp"
#include "host/base/text.hpp"
#include "host/protocol/batch_check.hpp"
#include "host/protocol/checksum.hpp"

namespace scree::detail {

Links::Links(JobState& job, const RailOptions& options, RailTotals& totals, u8* buffers,
             std::unique_ptr<Transport> transport)
    : job_(job),
      totals_(totals),
      loopback_(options.loopback),
      buffer_bytes_(options.buffer_bytes),
      site_{job.pe,
            options.job,
            routes().neighbours(),
            {buffers, memory_needed(routes(), buffer_bytes_)},
            stride_for(buffer_bytes_)},
      for_here_(routes().sources().size() * credits_for(job.n_pes)),
      to_forward_(routes().row().size() * credits_for(job.n_pes)),
      transport_(std::move(transport)) {
  std::vector<u32> sources = routes().sources();
  std::sort(sources.begin(), sources.end());
  for (const u32 pe : routes().targets()) {
    add_link(pe, Hop::last, std::binary_search(sources.begin(), sources.end(), pe), options.origin);
  }
  for (const u32 pe : sources) add_link(pe, Hop::last, true, options.origin);
  first_hops_ = static_cast<u32>(links_.size());
  for (const u32 pe : routes().row()) add_link(pe, Hop::first, true, options.origin);

  for (std::size_t k = buffers_needed(routes()); k-- > 0;) free_.push_back(buffers + k * site_.buffer_bytes);
  refused_.reserve(kBatchesInFlight);
  due_.reserve(links_.size());
  waiting_.reserve(links_.size());
  if (!loopback_) std::erase(site_.peers, job.pe);
  if (transport_) address_ = transport_->open(site_, *this);
}

void Links::add_link(u32 pe, Hop hop, bool receives, u64 origin) {
  const auto link = static_cast<u32>(links_.size());
  if (!numbers_.try_emplace(key_of(pe, hop), link).second) return;
  const u32 credits = credits_for(job_.n_pes);
  links_.push_back({pe, {credits, origin}, {receives ? credits : 0, origin}, origin, origin, origin});
  if (receives && !bypasses(link)) site_.credits += credits;
  hello_missing_.emplace_back(pe != job_.pe);
  if (pe != job_.pe) make_due(link, &Link::hello_due);
}

u32 Links::link_from(u32 pe, Hop hop) const {
  const auto at = numbers_.find(key_of(pe, hop));
  if (at == numbers_.end()) throw Error("it is addressed wrongly");
  return at->second;
}

void Links::connect(const std::function<ByteView(u32 pe)>& address_of, ControlSink& sink) {
  sink_ = &sink;
  if (!transport_) return;
  std::vector<Bytes> addresses;
  for (const u32 pe : site_.peers) append(addresses.emplace_back(), address_of(pe));
  transport_->connect(addresses);
}

std::set<u32> Links::unheard() const {
  std::set<u32> pes;
  for (u32 link = 0; link < links_.size(); ++link) {
    if (hello_missing_[link]) pes.insert(peer(link));
  }
  return pes;
}

bool Links::poll() {
  bool moved = transport_ && transport_->poll();
  for (auto at = in_transit_.begin(); at != in_transit_.end();) {
    auto& [pe, messages] = *at;
    for (; !messages.empty() && transport_->send_control(pe, messages.front()); messages.pop_front()) {
      totals_.control_bytes.add(messages.front().size());
      moved = true;
    }
    at = messages.empty() ? in_transit_.erase(at) : std::next(at);
  }
  return moved;
}

u8* Links::take_buffer() {
  u8* buffer = free_.back();
  free_.pop_back();
  return buffer;
}

void Links::send(u32 link, u8* buffer, u32 bytes, u8 requests) {
  Link& to = links_[link];
  const Hop hop = hop_of(link);
  // Read now, after the batch's records: the step may have begun before their epoch opened.
  const u64 epoch = job_.epoch.load(std::memory_order_acquire);
  const Label label =
      routes().two_hop() && hop == Hop::last ? forwarded_ : Label{epoch, job_.handlers.load(), job_.pe};
  auto& header = *reinterpret_cast<BatchHeader*>(buffer);
  header = {.hop = hop,
            .bytes = bytes,
            .sender = job_.pe,
            .destination = to.peer,
            .label = label,
            .sequence = to.out.take(),
            .acknowledged = to.in.below()};
  header.label.requests = requests;
  totals_.count_batch(bytes, buffer_bytes_);
  if (bypasses(link)) {
    to.in.admit(header.sequence);
    return arrivals(hop).push({buffer, link, false});
  }
  header.checksum = checksum_of({buffer, bytes});
  to.in.reported();
  totals_.wire_bytes.add(bytes);
  totals_.bytes_to[to.peer].add(bytes);
  ++in_flight_;
  if (!transport_->send_batch(to.peer, buffer, bytes)) refused_.push_back(buffer);
}

void Links::used_up(const Batch& batch) {
  links_[batch.link].in.applied(batch.header().sequence);
  if (!batch.from_transport || !transport_->reuse(batch.buffer)) free_.push_back(batch.buffer);
  review(batch.link);
}

void Links::review(u32 link) {
  Link& from = links_[link];
  const bool waits = from.in.settle();
  if (waits) waiting_.push_back(link);
  if (bypasses(link)) {
    from.out.acknowledge(from.in.below());
  } else if (waits || from.in.overdue()) {
    make_due(link, &Link::credit_due);
  }
}

void Links::ask(u32 link, u64 sequence) {
  if (std::exchange(links_[link].asked, sequence) != sequence) make_due(link, &Link::ask_due);
}

void Links::clear(u32 link, u64 sequence) {
  links_[link].to_clear = sequence;
  make_due(link, &Link::clear_due);
}

void Links::tell_flag(FlagKind kind, Hop hop, bool up, bool yields) {
  if (!flags_[kind].own[static_cast<int>(hop)].set(up, yields)) return;
  const std::size_t end = hop == Hop::first ? links_.size() : routes().targets().size();
  for (u32 link = hop == Hop::first ? first_hops_ : 0; link < end; ++link)
    make_due(link, kind == kBrakeFlag ? &Link::brake_due : &Link::waiting_due);
}

void Links::make_due(u32 link, bool Link::*what) {
  links_[link].*what = true;
  if (!std::exchange(links_[link].listed, true)) due_.push_back(link);
}

bool Links::send_due(u32 link) {
  Link& to = links_[link];
  const Hop hop = hop_of(link);
  // Cleared first: a transport may deliver while it sends, and what it delivers may make this due again.
  const auto tell = [&](bool& due, ControlType type, u64 value) {
    if (!std::exchange(due, false)) return false;
    const bool sent =
        transmit({.hop = hop, .type = type, .source = job_.pe, .destination = to.peer, .value = value}, {});
    due |= !sent;
    return sent;
  };
  tell(to.hello_due, ControlType::hello, 0);
  tell(to.ask_due, ControlType::ask, to.asked);
  tell(to.clear_due, ControlType::cleared, to.to_clear);
  tell(to.brake_due, ControlType::brake, flags_[kBrakeFlag].own[static_cast<int>(hop)].count());
  tell(to.waiting_due, ControlType::waiting, flags_[kWaitingFlag].own[static_cast<int>(hop)].count());
  to.credit_due &= to.in.owes();
  if (tell(to.credit_due, ControlType::credit, to.in.below())) to.in.reported();
  to.listed = to.hello_due || to.ask_due || to.clear_due || to.brake_due || to.waiting_due || to.credit_due;
  return !to.listed;
}

void Links::send_pending() {
  std::erase_if(refused_, [&](u8* buffer) {
    const auto& header = *reinterpret_cast<const BatchHeader*>(buffer);
    return transport_->send_batch(header.destination, buffer, header.bytes);
  });
  // By index, because sending may lengthen the list.
  std::size_t kept = 0;
  for (std::size_t k = 0; k < due_.size(); ++k) {  // NOLINT(modernize-loop-convert)
    const u32 link = due_[k];
    if (!send_due(link)) due_[kept++] = link;
  }
  due_.resize(kept);
}

bool Links::transmit(ControlHeader header, ByteView body) {
  // Never through the transport, which might deliver it before this call has returned.
  if (header.destination == job_.pe) {
    handle(header, body);
    return true;
  }
  header.via = job_.pe;
  scratch_.clear();
  append(scratch_, bytes_of(header));
  append(scratch_, body);
  if (!transport_->send_control(routes().next_hop(header.destination), scratch_)) return false;
  totals_.control_bytes.add(scratch_.size());
  return true;
}

u8* Links::take_buffer(std::size_t bytes) {
  if (bytes <= site_.buffer_bytes && !free_.empty()) return take_buffer();
  job_.fail(text("refused a batch of ", bytes, " bytes, for which there is no receive buffer"));
  return nullptr;
}

void Links::batch_arrived(u8* buffer, std::size_t bytes) {
  try {
    const BatchHeader header = check_header({buffer, bytes}, job_);
    const u32 link = link_from(header.sender, header.hop);
    if (!links_[link].in.admit(header.sequence) || !links_[link].out.acknowledge(header.acknowledged)) {
      throw Error(text("PE ", header.sender, " sent it twice, or without a credit"));
    }
    arrivals(header.hop).push({buffer, link, true});
  } catch (const Error& error) {
    free_.push_back(buffer);
    job_.fail(text("refused a batch: ", error.what()));
  }
}

void Links::batch_sent(u8* buffer) {
  --in_flight_;
  free_.push_back(buffer);
}

void Links::control_arrived(ByteView message) {
  try {
    ByteView body = message;
    auto header = take_front<ControlHeader>(body);
    if (header.version != kWireVersion || header.source >= job_.n_pes) throw Error("its header is malformed");
    if (header.type > ControlType::hello) sink_->heard_from(header.via);
    if (header.destination == job_.pe) return handle(header, body);
    if (!routes().is_neighbour(header.destination)) throw Error("it is addressed wrongly");
    header.via = job_.pe;
    Bytes& copy = in_transit_[header.destination].emplace_back();
    append(copy, bytes_of(header));
    append(copy, body);
  } catch (const std::exception& error) {
    job_.fail(text("refused a control message: ", error.what()));
  }
}

void Links::handle(const ControlHeader& header, ByteView body) {
  if (header.type > ControlType::hello) return sink_->control_arrived(header, body);
  const u32 link = link_from(header.source, header.hop);
  Link& from = links_[link];
  switch (header.type) {
    case ControlType::credit:
      if (!from.out.acknowledge(header.value)) throw Error("it acknowledges a batch that was never sent");
      break;
    case ControlType::ask:
      from.in.want(header.value);
      review(link);
      break;
    case ControlType::cleared:
      if (reached(header.value, from.cleared)) from.cleared = header.value;
      break;
    case ControlType::brake:
    case ControlType::waiting: {
      const FlagKind kind = header.type == ControlType::brake ? kBrakeFlag : kWaitingFlag;
      HeardFlags& heard = flags_[kind].heard[static_cast<int>(header.hop)];
      const bool round_ended = heard.hear(from.flags[kind], header.value);
      if (header.hop == Hop::first) tell_flag(kind, Hop::last, heard.any_up(), round_ended);
      break;
    }
    default: hello_missing_[link] = false;
  }
}

}  // namespace scree::detail
