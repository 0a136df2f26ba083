// This transport uses reliable connections of libibverbs, on InfiniBand or RoCE.
//
// Each peer has a queue pair for batches and one for control messages. The pairs of each kind share a receive
// queue. The queue for batches always holds a buffer for every credit that is out, so batches land in place
// and never wait. The queue for control messages is refilled at once, and a sender that finds it empty
// resends by itself.
#include <fcntl.h>
#include <sys/resource.h>

#include <array>
#include <bit>

#include "host/base/bytes.hpp"
#include "host/base/text.hpp"
#include "host/transport/verbs_port.hpp"
#include "host/transport/verbs_rules.hpp"

namespace scree::detail {
namespace {

enum Traffic : u8 { kBatches, kControl };

constexpr u32 kControlSlotBytes = 8192, kControlReceives = 64;
/// Each peer has one send slot beside the shared ones, so busy or frozen peers cannot starve its heartbeats.
constexpr u32 kSharedControlSends = 64, kControlSendsPerPeer = 8;
static_assert(kControlSlotBytes >= kMaxControlBytes);

/// A send this short goes inline, so the adapter need not fetch it. Every known adapter allows this size.
constexpr u32 kInlineBytes = 64;

[[noreturn]] void throw_verbs_error(int error, const std::string& what) {
  rlimit locked{};
  const bool limited = getrlimit(RLIMIT_MEMLOCK, &locked) == 0 && locked.rlim_cur != RLIM_INFINITY;
  throw Error(
      text("verbs could not ", what, ": ", std::strerror(error),
           limited && (error == ENOMEM || error == EPERM)
               ? text("; the limit on locked memory is ", size_text(static_cast<double>(locked.rlim_cur)),
                      ", so raise it (ulimit -l unlimited, or memlock in limits.conf)")
               : ""));
}

template <class T>
T* made(T* object, const std::string& what) {
  if (object == nullptr) throw_verbs_error(errno, what);
  return object;
}

/// These fields make up a work request's id.
struct Work {
  u64 slot : 32;  // This is the buffer's number.
  u64 peer : 30;  // For a send, this is the peer's index.
  u64 traffic : 1;
  u64 is_send : 1;
};

/// A transport's address is one of these, followed by a Pairs for each peer.
struct PortAddress {
  ibv_gid gid;
  u32 lid, mtu, ethernet, needs_global_route;
};
struct Pairs {
  u32 peer, numbers[2];  // The index is a Traffic.
};

class VerbsTransport final : public Transport {
 public:
  explicit VerbsTransport(const VerbsOptions& options)
      : options_(options),
        port_(open_verbs_port(options)),
        domain_(made(ibv_alloc_pd(port_.context.get()), "make a protection domain")) {
    fcntl(port_.context->async_fd, F_SETFL, O_NONBLOCK);
  }

  std::string name() const override { return "verbs"; }
  std::string adapters() const override { return port_.name; }

  Bytes open(const TransportSetup& setup, Receiver& receiver) override {
    setup_ = setup;
    receiver_ = &receiver;
    const auto control_slots = static_cast<u32>(kControlReceives + kSharedControlSends + setup.peers.size());
    control_memory_.resize(std::size_t{control_slots} * kControlSlotBytes);
    const u32 entries = setup.credits + kBatchesInFlight + control_slots;
    completions_.reset(
        made(ibv_create_cq(port_.context.get(), static_cast<int>(entries), nullptr, nullptr, 0),
             "make a completion queue"));
    open_pool(pools_[kBatches], setup.buffers, setup.buffer_bytes, setup.credits);
    open_pool(pools_[kControl], control_memory_, kControlSlotBytes, kControlReceives);
    for (u32 k = 0; k < setup.credits; ++k) reuse(receiver.take_buffer(setup.buffer_bytes));
    for (u32 slot = 0; slot < kControlReceives; ++slot) post_receive(kControl, slot);
    for (u32 slot = kControlReceives; slot < control_slots; ++slot) free_control_.push_back(slot);

    Bytes address;
    append(address, bytes_of(PortAddress{port_.gid, port_.attributes.lid, port_.attributes.active_mtu,
                                         port_.is_ethernet(), needs_global_route()}));
    for (const u32 pe : setup.peers) {
      const Peer& peer = peers_.emplace_back(Peer{{make_pair(kBatches), make_pair(kControl)}});
      append(address, bytes_of(Pairs{pe, {peer.pairs[kBatches]->qp_num, peer.pairs[kControl]->qp_num}}));
    }
    return address;
  }

  void connect(const std::vector<Bytes>& addresses) override {
    for (std::size_t k = 0; k < peers_.size(); ++k) {
      ByteView rest = addresses[k];
      const auto port = take_front<PortAddress>(rest);
      if ((port.ethernet != 0) != port_.is_ethernet()) {
        throw InputError(text("of this PE and PE ", setup_.peers[k],
                              ", one is on InfiniBand and one on RoCE; set SCREE_VERBS_DEVICE"));
      }
      auto pairs = take_front<Pairs>(rest);
      while (pairs.peer != setup_.pe) pairs = take_front<Pairs>(rest);
      for (const Traffic traffic : {kBatches, kControl}) {
        connect_pair(peers_[k].pairs[traffic].get(), port, pairs.numbers[traffic], setup_.peers[k]);
      }
    }
  }

  bool send_batch(u32 pe, u8* buffer, std::size_t bytes) override {
    post_send({pools_[kBatches].slot_of(buffer), setup_.index_of(pe), kBatches, 1}, bytes);
    return true;
  }

  bool send_control(u32 pe, ByteView message) override {
    const u32 index = setup_.index_of(pe);
    if (peers_[index].failed) return true;
    u32& sends = peers_[index].control_sends;
    if (sends == kControlSendsPerPeer || (sends != 0 && shared_sends_ == kSharedControlSends)) return false;
    if (sends++ != 0) ++shared_sends_;
    const u32 slot = free_control_.back();
    free_control_.pop_back();
    std::copy(message.begin(), message.end(), pools_[kControl].at(slot));
    post_send({slot, index, kControl, 1}, message.size());
    return true;
  }

  bool reuse(u8* buffer) override {
    if (buffer != nullptr) post_receive(kBatches, pools_[kBatches].slot_of(buffer));
    return true;
  }

  bool poll() override {
    std::array<ibv_wc, 32> done;
    const int count = ibv_poll_cq(completions_.get(), done.size(), done.data());
    if (count < 0)
      receiver_->peer_failed(setup_.pe, text("verbs: the completion queue of ", port_.name, " has failed"));
    for (int k = 0; k < count; ++k) {
      const auto work = std::bit_cast<Work>(done[k].wr_id);
      if (work.is_send != 0) {
        finish_send(work, done[k].status == IBV_WC_SUCCESS ? nullptr : ibv_wc_status_str(done[k].status));
      } else {
        finish_receive(work, done[k]);
      }
    }
    if (count == 0) read_events();
    return count > 0;
  }

  bool flushed() override { return sends_ == 0; }

 private:
  using Pair = Handle<ibv_qp, ibv_destroy_qp>;

  /// A pool has buffers of one size, registered once.
  struct Pool {
    u8* first = nullptr;
    u32 slot_bytes = 0;
    Handle<ibv_mr, ibv_dereg_mr> region;
    Handle<ibv_srq, ibv_destroy_srq> receives;

    u8* at(u64 slot) const { return first + slot * slot_bytes; }
    u32 slot_of(const u8* buffer) const { return static_cast<u32>((buffer - first) / slot_bytes); }
    ibv_sge piece(u64 slot, std::size_t bytes) const {
      return {reinterpret_cast<u64>(at(slot)), static_cast<u32>(bytes), region->lkey};
    }
  };

  struct Peer {
    Pair pairs[2];  // The index is a Traffic.
    u32 control_sends = 0;
    bool failed = false;
  };

  void open_pool(Pool& pool, std::span<u8> memory, u32 slot_bytes, u32 receives) {
    pool.first = memory.data();
    pool.slot_bytes = slot_bytes;
    const std::string what = text("register ", size_text(static_cast<double>(memory.size())), " of buffers");
    pool.region.reset(
        made(ibv_reg_mr(domain_.get(), memory.data(), memory.size(), IBV_ACCESS_LOCAL_WRITE), what));
    ibv_srq_init_attr wanted{nullptr, {std::max(receives, 1U), 1, 0}};
    pool.receives.reset(made(ibv_create_srq(domain_.get(), &wanted), "make a receive queue"));
  }

  Pair make_pair(Traffic traffic) {
    ibv_qp_init_attr wanted{};
    wanted.send_cq = wanted.recv_cq = completions_.get();
    wanted.srq = pools_[traffic].receives.get();
    wanted.cap = {traffic == kBatches ? kBatchesInFlight : kControlSendsPerPeer, 0, 1, 0, kInlineBytes};
    wanted.qp_type = IBV_QPT_RC;
    wanted.sq_sig_all = 1;  // Every send reports its completion, which frees its buffer.
    return Pair(made(ibv_create_qp(domain_.get(), &wanted), "make a queue pair"));
  }

  void connect_pair(ibv_qp* pair, const PortAddress& remote, u32 number, u32 pe) const {
    ibv_qp_attr wanted{};
    const auto move_to = [&](ibv_qp_state state, int fields) {
      wanted.qp_state = state;
      if (const int error = despite_timeouts(
              options_.timeout / 2, [&] { return ibv_modify_qp(pair, &wanted, IBV_QP_STATE | fields); })) {
        throw_verbs_error(error, text("connect to PE ", pe, " from ", port_.name, " with GID ",
                                      +port_.gid_index, " (see SCREE_VERBS_DEVICE and SCREE_VERBS_GID)"));
      }
    };
    wanted.port_num = port_.number;
    wanted.pkey_index = port_.partition_index;
    move_to(IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);

    wanted.path_mtu = std::min(port_.attributes.active_mtu, static_cast<ibv_mtu>(remote.mtu));
    wanted.dest_qp_num = number;
    // Late packets of an earlier job's pair with the same number then fall outside the sequence.
    wanted.rq_psn = wanted.sq_psn = setup_.job >> 40;
    wanted.min_rnr_timer = 8;  // This code means 0.16 ms.
    wanted.ah_attr.dlid = static_cast<u16>(remote.lid);
    wanted.ah_attr.sl = static_cast<u8>(options_.service_level);
    wanted.ah_attr.port_num = port_.number;
    wanted.ah_attr.is_global = needs_global_route() || remote.needs_global_route != 0 ||
                               remote.gid.global.subnet_prefix != port_.gid.global.subnet_prefix;
    wanted.ah_attr.grh = {remote.gid, 0, port_.gid_index, 255,
                          traffic_class(options_.traffic_class, port_.gid_type)};
    move_to(IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                             IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);

    wanted.timeout = resend_exponent(options_.timeout);
    wanted.retry_cnt = kVerbsTries - 1;
    wanted.rnr_retry = 7;  // 7 means endless. Heartbeats tell a slow peer from a frozen one.
    move_to(IBV_QPS_RTS,
            IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
  }

  /// An adapter's virtual function (SR-IOV) needs a global route even on InfiniBand.
  bool needs_global_route() const {
    return port_.is_ethernet() || options_.gid >= 0 || (port_.attributes.flags & IBV_QPF_GRH_REQUIRED) != 0;
  }

  u32 job_tag() const { return static_cast<u32>(setup_.job); }

  void post_receive(Traffic traffic, u32 slot) {
    const Pool& pool = pools_[traffic];
    ibv_sge piece = pool.piece(slot, pool.slot_bytes);
    ibv_recv_wr request{std::bit_cast<u64>(Work{slot, 0, traffic, 0}), nullptr, &piece, 1},
        *refused = nullptr;
    if (const int error = ibv_post_srq_recv(pool.receives.get(), &request, &refused))
      throw_verbs_error(error, "post a receive");
  }

  void post_send(Work work, std::size_t bytes) {
    ++sends_;
    ibv_sge piece = pools_[work.traffic].piece(work.slot, bytes);
    ibv_send_wr request{}, *refused = nullptr;
    request.wr_id = std::bit_cast<u64>(work);
    request.sg_list = &piece;
    request.num_sge = 1;
    request.opcode = IBV_WR_SEND_WITH_IMM;
    request.imm_data = job_tag();
    request.send_flags = bytes <= kInlineBytes ? IBV_SEND_INLINE : 0;
    const Peer& peer = peers_[work.peer];
    if (const int error =
            peer.failed ? ENOTCONN : ibv_post_send(peer.pairs[work.traffic].get(), &request, &refused)) {
      finish_send(work, std::strerror(error));
    }
  }

  /// `error` is null after a success.
  void finish_send(Work work, const char* error) {
    --sends_;
    if (work.traffic == kBatches) {
      receiver_->batch_sent(pools_[kBatches].at(work.slot));
    } else {
      if (--peers_[work.peer].control_sends != 0) --shared_sends_;
      free_control_.push_back(work.slot);
    }
    if (error != nullptr) fail(work.peer, error);
  }

  void finish_receive(Work work, const ibv_wc& done) {
    const auto traffic = static_cast<Traffic>(work.traffic);
    u8* buffer = pools_[traffic].at(work.slot);
    if (done.status != IBV_WC_SUCCESS) {
      for (u32 k = 0; k < peers_.size(); ++k) {
        if (peers_[k].pairs[traffic]->qp_num == done.qp_num) fail(k, ibv_wc_status_str(done.status));
      }
    } else if ((done.wc_flags & IBV_WC_WITH_IMM) != 0 && done.imm_data == job_tag()) {
      if (traffic == kBatches) return receiver_->batch_arrived(buffer, done.byte_len);
      receiver_->control_arrived({buffer, done.byte_len});
    }
    post_receive(traffic, work.slot);
  }

  void fail(u32 peer, const char* reason) {
    if (!std::exchange(peers_[peer].failed, true))
      receiver_->peer_failed(
          setup_.peers[peer],
          text("verbs: ", reason,
               port_is_down_ ? text(", and port ", port_.name, " of PE ", setup_.pe, " is down") : ""));
  }

  /// Reads the adapter's events. That takes a system call, so it looks only now and then.
  void read_events() {
    const Clock::time_point now = Clock::now();
    if (now - events_read_ < std::chrono::milliseconds(20)) return;
    events_read_ = now;
    for (ibv_async_event event{}; ibv_get_async_event(port_.context.get(), &event) == 0;
         ibv_ack_async_event(&event)) {
      const ibv_event_type type = event.event_type;
      if ((type == IBV_EVENT_PORT_ERR || type == IBV_EVENT_PORT_ACTIVE) &&
          event.element.port_num == port_.number)
        port_is_down_ = type == IBV_EVENT_PORT_ERR;
      if (is_fatal(type))
        receiver_->peer_failed(setup_.pe,
                               text("verbs: ", port_.name, " reports: ", ibv_event_type_str(type)));
    }
  }

  // Each of these depends on earlier ones, so they must be destroyed in the reverse of this order.
  const VerbsOptions options_;
  VerbsPort port_;
  Handle<ibv_pd, ibv_dealloc_pd> domain_;
  Bytes control_memory_;
  Handle<ibv_cq, ibv_destroy_cq> completions_;
  Pool pools_[2];  // The index is a Traffic.
  std::vector<Peer> peers_;

  TransportSetup setup_;
  Receiver* receiver_ = nullptr;
  std::vector<u32> free_control_;
  u32 sends_ = 0, shared_sends_ = 0;
  Clock::time_point events_read_;
  bool port_is_down_ = false;
};

}  // namespace

std::unique_ptr<Transport> make_verbs_transport(const VerbsOptions& options) {
  return std::make_unique<VerbsTransport>(options);
}

}  // namespace scree::detail
