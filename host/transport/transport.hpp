// The narrow interface to the network. A transport delivers reliably and in no order, never waits, and is
// used by one thread at a time.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>

#include "host/transport/rdma_ports.hpp"

namespace scree::detail {

inline constexpr std::size_t kMaxControlBytes = 8000;

/// A batch is this much shorter than a buffer, so that with a transport's header it still fits that power of
/// two.
inline constexpr u32 kTransportHeaderRoom = 128;

/// The most batches that a transport is given to send at a time.
inline constexpr u32 kBatchesInFlight = 8;

/// What a transport calls, from within its own calls. None of these throws.
class Receiver {
 public:
  /// A receive buffer for a batch of `bytes`, or null if the batch is refused. Credits guarantee that one is
  /// free.
  virtual u8* take_buffer(std::size_t bytes) = 0;
  virtual void batch_arrived(u8* buffer, std::size_t bytes) = 0;
  /// The transport has finished with a buffer that send_batch accepted.
  virtual void batch_sent(u8* buffer) = 0;
  virtual void control_arrived(ByteView message) = 0;
  virtual void peer_failed(u32 pe, const std::string& reason) = 0;

 protected:
  ~Receiver() = default;
};

/// A transport's place in its job.
struct TransportSetup {
  u32 pe = 0;
  u64 job = 0;             // what comes from a transport with another number is dropped
  std::vector<u32> peers;  // ascending; this PE is one if it sends to itself
  std::span<u8> buffers;   // every batch is sent from here and received here
  u32 buffer_bytes = 0;
  u32 credits = 0;  // of all peers together

  u32 index_of(u32 peer) const {
    return static_cast<u32>(std::lower_bound(peers.begin(), peers.end(), peer) - peers.begin());
  }
};

class Transport {
 public:
  virtual ~Transport() = default;

  virtual std::string name() const = 0;
  /// The RDMA ports that it may use, with commas between, such as "mlx5_0:1". It is empty if there are none.
  virtual std::string adapters() const { return ""; }
  /// Returns its address. `receiver` outlives the transport.
  virtual Bytes open(const TransportSetup& setup, Receiver& receiver) = 0;
  /// `addresses` has an entry for each of the setup's peers. Nothing is sent until they have all connected.
  virtual void connect(const std::vector<Bytes>& addresses) = 0;

  /// False: not now, try again after poll().
  virtual bool send_batch(u32 pe, u8* buffer, std::size_t bytes) = 0;
  /// Copies the message, and needs no credit. False: not now.
  virtual bool send_control(u32 pe, ByteView message) = 0;
  /// Offers it the buffer of a batch that has been used up, before that batch's credit goes back. True: it
  /// keeps the buffer, having taken one for each credit in advance.
  virtual bool reuse(u8* /*buffer*/) { return false; }
  /// Returns whether anything happened.
  virtual bool poll() = 0;
  /// Whether all that was accepted has left this process. Polling gets there.
  virtual bool flushed() = 0;
};

/// Makes this PE's transport for a rail.
using TransportFactory = std::function<std::unique_ptr<Transport>(u32 rail)>;

struct UcxOptions {
  u32 n_pes = 1, pes_on_machine = 1;
  RailPlace place = {};
};

std::unique_ptr<Transport> make_ucx_transport(const UcxOptions& options);

struct VerbsOptions {
  std::string device;  // empty, 0 and -1: choose
  int port = 0, gid = -1;
  Clock::duration timeout = std::chrono::seconds(60);  // resending gives up within this
  int traffic_class = -1, service_level = 0, partition_key = -1;
  RailPlace place = {};
};

/// Throws InputError if there is no such device, port or GID.
std::unique_ptr<Transport> make_verbs_transport(const VerbsOptions& options);

}  // namespace scree::detail
