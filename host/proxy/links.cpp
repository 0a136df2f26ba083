#include "host/proxy/links.hpp"

#include "host/protocol/batch_check.hpp"

namespace scree::detail {

Links::Links(JobState& job, const RailOptions& options, RailTotals& totals, u8* buffers,
             std::unique_ptr<Transport> transport)
    : job_(job),
      totals_(totals),
      loopback_(options.loopback),
      buffer_bytes_(options.buffer_bytes),
      arrivals_(buffers_needed(job.n_pes)),
      transport_(std::move(transport)) {
  const u32 credits = credits_for(job.n_pes);
  peers_.assign(job.n_pes, {{credits, options.origin}, {credits, options.origin}, options.origin});
  for (std::size_t k = buffers_needed(job.n_pes); k-- > 0;) free_.push_back(buffers + k * buffer_bytes_);
  refused_.reserve(kInFlight);
  due_.reserve(job.n_pes);
  waiting_peers_.reserve(job.n_pes);
}

void Links::connect(const std::vector<Bytes>& addresses, ControlSink& sink) {
  sink_ = &sink;
  if (transport_) transport_->connect(job_.pe, addresses, *this);
  for (u32 pe = 0; pe < job_.n_pes; ++pe) {
    if (pe != job_.pe) make_due(pe, &Peer::hello_due);
  }
}

u8* Links::take_buffer() {
  u8* buffer = free_.back();
  free_.pop_back();
  return buffer;
}

void Links::send(u32 pe, u8* buffer, u32 bytes) {
  Peer& peer = peers_[pe];
  // Read now, after the batch's records: the step may have begun before their epoch opened.
  const u64 epoch = job_.epoch.load(std::memory_order_acquire);
  const BatchHeader header{
      kBatchMagic,     kWireVersion,   0, bytes, job_.pe, pe, epoch, job_.handlers.load(),
      peer.out.take(), peer.in.below()};
  std::memcpy(buffer, &header, sizeof header);
  totals_.batches.add(1);
  if (bypasses(pe)) {
    peer.in.admit(header.sequence);
    return arrivals_.push({buffer, false});
  }
  peer.in.reported();
  totals_.wire_bytes.add(bytes);
  totals_.bytes_to[pe].add(bytes);
  ++in_flight_;
  if (!transport_->send_batch(pe, buffer, bytes)) refused_.push_back(buffer);
}

void Links::applied(const Batch& batch) {
  const u32 origin = batch.header().origin;
  peers_[origin].in.applied(batch.header().sequence);
  free_.push_back(batch.buffer);
  review(origin);
}

void Links::review(u32 pe) {
  Peer& peer = peers_[pe];
  const bool waits = peer.in.settle();
  if (waits) waiting_peers_.push_back(pe);
  if (bypasses(pe)) {
    peer.out.acknowledge(peer.in.below());
  } else if (waits || peer.in.overdue()) {
    make_due(pe, &Peer::credit_due);
  }
}

void Links::ask(u32 pe, u64 sequence) {
  if (peers_[pe].asked == sequence) return;
  peers_[pe].asked = sequence;
  make_due(pe, &Peer::ask_due);
}

void Links::set_brake(bool on) {
  if (on == own_brake_on()) return;
  ++brake_;
  for (u32 pe = 0; pe < job_.n_pes; ++pe) make_due(pe, &Peer::brake_due);
}

void Links::make_due(u32 pe, bool Peer::*what) {
  peers_[pe].*what = true;
  if (!std::exchange(peers_[pe].listed, true)) due_.push_back(pe);
}

bool Links::send_due(u32 pe) {
  Peer& peer = peers_[pe];
  if (peer.hello_due) peer.hello_due = !send_control(pe, ControlType::hello, 0);
  if (peer.ask_due) peer.ask_due = !send_control(pe, ControlType::ask, peer.asked);
  if (peer.brake_due) peer.brake_due = !send_control(pe, ControlType::brake, brake_);
  if (peer.credit_due && (!peer.in.owes() || send_control(pe, ControlType::credit, peer.in.below()))) {
    peer.in.reported();
    peer.credit_due = false;
  }
  peer.listed = peer.hello_due || peer.ask_due || peer.brake_due || peer.credit_due;
  return !peer.listed;
}

void Links::send_pending() {
  std::erase_if(refused_, [&](u8* buffer) {
    const BatchHeader& header = Batch{buffer, true}.header();
    return transport_->send_batch(header.destination, buffer, header.bytes);
  });
  // By index: a transport may deliver while it sends, and that may lengthen the list.
  std::size_t kept = 0;
  for (std::size_t k = 0; k < due_.size(); ++k) {  // NOLINT(modernize-loop-convert)
    const u32 pe = due_[k];
    if (!send_due(pe)) due_[kept++] = pe;
  }
  due_.resize(kept);
}

bool Links::send_control(u32 pe, ControlType type, u64 value, ByteView body) {
  const ControlHeader header{.type = type, .source = job_.pe, .value = value};
  // Never through the transport, which might deliver it before this call has returned.
  if (pe == job_.pe) {
    handle(header, body);
    return true;
  }
  scratch_.clear();
  append(scratch_, bytes_of(header));
  append(scratch_, body);
  if (!transport_->send_control(pe, scratch_)) return false;
  totals_.control_bytes.add(scratch_.size());
  return true;
}

u8* Links::take_buffer(std::size_t bytes) {
  if (bytes <= buffer_bytes_ && !free_.empty()) return take_buffer();
  job_.fail(text("refused a batch of ", bytes, " bytes, for which there is no receive buffer"));
  return nullptr;
}

void Links::batch_arrived(u8* buffer, std::size_t bytes) {
  try {
    const BatchHeader header = check_header({buffer, bytes}, job_);
    Peer& peer = peers_[header.origin];
    if (!peer.in.admit(header.sequence) || !peer.out.acknowledge(header.acknowledged)) {
      throw Error(text("PE ", header.origin, " sent it twice, or without a credit"));
    }
    arrivals_.push({buffer, true});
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
    const auto header = take_front<ControlHeader>(message);
    if (header.version != kWireVersion || header.source >= job_.n_pes) throw Error("its header is malformed");
    handle(header, message);
  } catch (const std::exception& error) {
    job_.fail(text("refused a control message: ", error.what()));
  }
}

void Links::handle(const ControlHeader& header, ByteView body) {
  Peer& peer = peers_[header.source];
  switch (header.type) {
    case ControlType::credit:
      if (!peer.out.acknowledge(header.value)) throw Error("it acknowledges a batch that was never sent");
      break;
    case ControlType::ask:
      peer.in.want(header.value);
      review(header.source);
      break;
    case ControlType::brake:
      if (header.value <= peer.brake) break;  // overtaken
      brakes_on_ += header.value % 2 - peer.brake % 2;
      peer.brake = header.value;
      break;
    case ControlType::hello: ++hellos_; break;
    default: sink_->control_arrived(header, body);
  }
}

}  // namespace scree::detail
