// This transport sends UCX active messages, over shared memory, TCP, InfiniBand or RoCE.
#include <deque>

#include <cstring>

#include "host/base/text.hpp"
#include "host/transport/ucx_context.hpp"

namespace scree::detail {
namespace {

constexpr unsigned kBatchMessage = 1, kControlMessage = 2, kWarmUpMessage = 3;
constexpr u32 kControlInFlightPerPeer = 32;

ucp_worker_h open_worker(ucp_context_h context) {
  ucp_worker_params_t params{};
  params.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  params.thread_mode = UCS_THREAD_MODE_SERIALIZED;
  ucp_worker_h worker = nullptr;
  check_ucx(ucp_worker_create(context, &params, &worker), "create a worker");
  return worker;
}

class UcxTransport final : public Transport {
 public:
  explicit UcxTransport(const UcxOptions& options)
      : ucx_(open_ucx_context(options)), worker_(open_worker(ucx_.context.get())) {}

  ~UcxTransport() override {
    receiver_ = nullptr;
    std::vector<void*> requests = {flush_};
    for (const Peer& peer : peers_) {
      if (peer.endpoint == nullptr || !peer.watched) continue;
      ucp_request_param_t params{};
      params.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS;
      params.flags = UCP_EP_CLOSE_FLAG_FORCE;  // This cancels what a dead peer never took.
      requests.push_back(ucp_ep_close_nbx(peer.endpoint, &params));
    }
    const auto deadline = Clock::now() + std::chrono::seconds(1);
    for (void* request : requests) {
      if (!UCS_PTR_IS_PTR(request)) continue;
      while (ucp_request_check_status(request) == UCS_INPROGRESS && Clock::now() < deadline) poll();
      ucp_request_free(request);
    }
    worker_.reset();  // The worker may still call back into members that would be destroyed before it.
  }

  std::string name() const override { return "ucx"; }
  std::string adapters() const override { return ucx_.adapters; }

  Bytes open(const TransportSetup& setup, Receiver& receiver) override {
    setup_ = setup;
    receiver_ = &receiver;
    listen(kBatchMessage, on_batch);
    listen(kControlMessage, on_control);
    listen(kWarmUpMessage, [](auto... /*message*/) { return UCS_OK; });

    ucp_address_t* address = nullptr;
    std::size_t size = 0;
    check_ucx(ucp_worker_get_address(worker_.get(), &address, &size), "get its address");
    const auto* first = reinterpret_cast<const u8*>(address);
    Bytes copy(first, first + size);
    ucp_worker_release_address(worker_.get(), address);
    return copy;
  }

  void connect(const std::vector<Bytes>& addresses) override {
    peers_.resize(addresses.size());
    for (std::size_t k = 0; k < addresses.size(); ++k) {
      const u32 pe = setup_.peers[k];
      Peer& peer = peers_[k];
      peer = {this, pe, pe != setup_.pe};
      ucp_ep_params_t params{};
      params.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS;
      params.address = reinterpret_cast<const ucp_address_t*>(addresses[k].data());
      if (peer.watched) {
        params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
        params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
        params.err_handler = {on_failure, &peer};
      }
      check_ucx(ucp_ep_create(worker_.get(), &params, &peer.endpoint),
                text("connect to PE ", pe, " (see UCX_TLS and UCX_NET_DEVICES)").c_str());
      if (peer.watched) warm_up(peer);
    }
  }

  bool send_batch(u32 pe, u8* buffer, std::size_t bytes) override {
    Send& send = new_send(peers_[setup_.index_of(pe)]);
    send.batch = buffer;
    start(send, kBatchMessage, {buffer, bytes});
    return true;
  }

  bool send_control(u32 pe, ByteView message) override {
    Peer& peer = peers_[setup_.index_of(pe)];
    if (peer.control_in_flight == kControlInFlightPerPeer) return false;
    ++peer.control_in_flight;
    Send& send = new_send(peer);
    send.batch = nullptr;
    send.control.assign(message.begin(), message.end());
    start(send, kControlMessage, send.control);
    return true;
  }

  bool poll() override { return ucp_worker_progress(worker_.get()) != 0; }

  bool flushed() override {
    if (spare_.size() != sends_.size()) return false;
    if (flush_ == nullptr) {
      const ucp_request_param_t params{};
      flush_ = ucp_worker_flush_nbx(worker_.get(), &params);
    }
    if (UCS_PTR_IS_PTR(flush_)) {
      if (ucp_request_check_status(flush_) == UCS_INPROGRESS) return false;
      ucp_request_free(flush_);
    }
    flush_ = nullptr;
    return true;
  }

 private:
  struct Peer {
    UcxTransport* transport = nullptr;
    u32 pe = 0;
    bool watched = false;
    bool failed = false;
    u32 control_in_flight = 0;
    ucp_ep_h endpoint = nullptr;
  };

  struct Send {
    Peer* peer = nullptr;
    u8* batch = nullptr;
    Bytes control;
  };

  void listen(unsigned id, ucp_am_recv_callback_t callback) {
    ucp_am_handler_param_t params{};
    params.field_mask =
        UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG;
    params.id = id;
    params.cb = callback;
    params.arg = this;
    check_ucx(ucp_worker_set_am_recv_handler(worker_.get(), &params), "set a message handler");
  }

  /// UCX puts off its handshake until the first message that is not short, and aborts the process if an
  /// endpoint is closed in the middle of it. So this sends such a message at once, ahead of the hello that
  /// the start of a job waits for.
  void warm_up(Peer& peer) {
    ++peer.control_in_flight;
    Send& send = new_send(peer);
    send.batch = nullptr;
    start(send, kWarmUpMessage, filler_);
  }

  Send& new_send(Peer& peer) {
    if (spare_.empty()) spare_.push_back(&sends_.emplace_back());
    Send& send = *spare_.back();
    spare_.pop_back();
    send.peer = &peer;
    return send;
  }

  void start(Send& send, unsigned id, ByteView message) {
    if (send.peer->failed) return finish(send, UCS_OK);
    ucp_request_param_t params{};
    params.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_FLAGS |
                          UCP_OP_ATTR_FIELD_MEMORY_TYPE;
    params.cb.send = [](void* request, ucs_status_t status, void* argument) {
      auto& sent = *static_cast<Send*>(argument);
      sent.peer->transport->finish(sent, status);
      ucp_request_free(request);
    };
    params.user_data = &send;
    params.flags = UCP_AM_SEND_FLAG_EAGER;      // A credit makes UCX's rendezvous needless.
    params.memory_type = UCS_MEMORY_TYPE_HOST;  // Otherwise UCX's CUDA module would ask the driver.
    void* request = ucp_am_send_nbx(send.peer->endpoint, id, &setup_.job, sizeof setup_.job, message.data(),
                                    message.size(), &params);
    if (!UCS_PTR_IS_PTR(request)) finish(send, UCS_PTR_STATUS(request));
  }

  void finish(Send& send, ucs_status_t status) {
    spare_.push_back(&send);
    if (send.batch == nullptr) {
      --send.peer->control_in_flight;
    } else if (receiver_ != nullptr) {
      receiver_->batch_sent(send.batch);
    }
    if (status != UCS_OK) on_failure(send.peer, nullptr, status);
  }

  static void on_failure(void* argument, ucp_ep_h /*endpoint*/, ucs_status_t status) {
    auto& peer = *static_cast<Peer*>(argument);
    Receiver* receiver = peer.transport->receiver_;
    if (!peer.failed && receiver != nullptr)
      receiver->peer_failed(peer.pe, text("UCX: ", ucs_status_string(status)));
    peer.failed = true;
  }

  /// Returns null for a message of another job. Anybody who has this worker's address can connect to it.
  Receiver* receiver_for(const void* header, std::size_t bytes) const {
    return bytes == sizeof setup_.job && std::memcmp(header, &setup_.job, bytes) == 0 ? receiver_ : nullptr;
  }

  static ucs_status_t on_batch(void* self, const void* header, std::size_t header_bytes, void* data,
                               std::size_t bytes, const ucp_am_recv_param_t* /*params*/) {
    Receiver* receiver = static_cast<UcxTransport*>(self)->receiver_for(header, header_bytes);
    if (u8* buffer = receiver != nullptr ? receiver->take_buffer(bytes) : nullptr) {
      std::memcpy(buffer, data, bytes);
      receiver->batch_arrived(buffer, bytes);
    }
    return UCS_OK;
  }

  static ucs_status_t on_control(void* self, const void* header, std::size_t header_bytes, void* data,
                                 std::size_t bytes, const ucp_am_recv_param_t* /*params*/) {
    Receiver* receiver = static_cast<UcxTransport*>(self)->receiver_for(header, header_bytes);
    if (receiver != nullptr) receiver->control_arrived({static_cast<const u8*>(data), bytes});
    return UCS_OK;
  }

  OpenUcx ucx_;
  Bytes filler_ =
      Bytes(16 << 10);  // UCX registers what it sends without a copy for writing, so this is not const.
  Handle<ucp_worker, ucp_worker_destroy> worker_;
  TransportSetup setup_;
  Receiver* receiver_ = nullptr;
  std::vector<Peer> peers_;
  std::deque<Send> sends_;  // It grows to the most sends that were ever in flight.
  std::vector<Send*> spare_;
  void* flush_ = nullptr;
};

}  // namespace

std::unique_ptr<Transport> make_ucx_transport(const UcxOptions& options) {
  return std::make_unique<UcxTransport>(options);
}

}  // namespace scree::detail
