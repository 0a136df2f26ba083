// This is the narrow interface to the network. A transport delivers reliably and in no order, never waits,
// and is used by one thread at a time.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>

#include "host/transport/rdma_ports.hpp"

namespace scree::detail {

inline constexpr std::size_t kMaxControlBytes = 8000;

/// A batch is this much shorter than a buffer, so that a transport's header does not take it past that size.
inline constexpr u32 kTransportHeaderRoom = 128;

/// A transport is given at most this many batches to send at a time.
inline constexpr u32 kBatchesInFlight = 8;

/// A transport calls these from within its own calls. None of them throws.
class Receiver {
 public:
  /// Returns a receive buffer for a batch of `bytes`, or null to refuse it. Credits keep one free.
  virtual u8* take_buffer(std::size_t bytes) = 0;
  virtual void batch_arrived(u8* buffer, std::size_t bytes) = 0;
  /// The transport has finished with a buffer that send_batch accepted.
  virtual void batch_sent(u8* buffer) = 0;
  virtual void control_arrived(ByteView message) = 0;
  virtual void peer_failed(u32 pe, const std::string& reason) = 0;

 protected:
  ~Receiver() = default;
};

/// Tells a transport its place in the job.
struct TransportSetup {
  u32 pe = 0;
  u64 job = 0;             // What comes from a transport with another number is dropped.
  std::vector<u32> peers;  // They ascend, and include this PE if it sends to itself.
  std::span<u8> buffers;   // Every batch is sent from here and received here.
  u32 buffer_bytes = 0;
  u32 credits = 0;  // All peers together have this many.

  u32 index_of(u32 peer) const {
    return static_cast<u32>(std::lower_bound(peers.begin(), peers.end(), peer) - peers.begin());
  }
};

class Transport {
 public:
  virtual ~Transport() = default;

  virtual std::string name() const = 0;
  /// Returns the RDMA ports that it may use, such as "mlx5_0:1", with commas between. It is empty for none.
  virtual std::string adapters() const { return ""; }
  /// Returns this transport's address. `receiver` outlives the transport.
  virtual Bytes open(const TransportSetup& setup, Receiver& receiver) = 0;
  /// `addresses` has an entry for each of the setup's peers. Nothing is sent until they have all connected.
  virtual void connect(const std::vector<Bytes>& addresses) = 0;

  /// Returns false if it cannot take the batch now. The caller tries again after poll().
  virtual bool send_batch(u32 pe, u8* buffer, std::size_t bytes) = 0;
  /// Copies the message, and needs no credit. Returns false if it cannot take the message now.
  virtual bool send_control(u32 pe, ByteView message) = 0;
  /// Offers the buffer of a batch that has been used up, before that batch's credit goes back. A transport
  /// that took a buffer for each credit in advance keeps it, and returns true.
  virtual bool reuse(u8* /*buffer*/) { return false; }
  /// Returns whether anything happened.
  virtual bool poll() = 0;
  /// Returns whether all that was accepted has left this process. Repeated polling brings that about.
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
  std::string device;  // An empty device, port 0 and GID -1 leave the choice to the transport.
  int port = 0, gid = -1;
  Clock::duration timeout = std::chrono::seconds(60);  // Resending gives up within this time.
  int traffic_class = -1, service_level = 0, partition_key = -1;
  RailPlace place = {};
};

/// Throws InputError if there is no such device, port or GID.
std::unique_ptr<Transport> make_verbs_transport(const VerbsOptions& options);

}  // namespace scree::detail
