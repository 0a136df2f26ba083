// The narrow interface to the network. A transport delivers reliably and in no order, never waits, and is
// used by one thread at a time.
#pragma once

#include <functional>
#include <memory>

#include "host/common.hpp"

namespace scree::detail {

inline constexpr std::size_t kMaxControlBytes = 8000;

/// A batch is this much shorter than a buffer, so that with a transport's header it still fits that power of
/// two.
inline constexpr u32 kTransportHeaderRoom = 128;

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

class Transport {
 public:
  virtual ~Transport() = default;

  virtual std::string name() const = 0;
  virtual Bytes address() = 0;
  /// `addresses` has one entry per PE, this one included. `receiver` outlives the transport.
  virtual void connect(u32 own_pe, const std::vector<Bytes>& addresses, Receiver& receiver) = 0;

  /// False: not now, try again after poll().
  virtual bool send_batch(u32 pe, u8* buffer, std::size_t bytes) = 0;
  /// Copies the message, and needs no credit. False: not now.
  virtual bool send_control(u32 pe, ByteView message) = 0;
  /// Returns whether anything happened.
  virtual bool poll() = 0;
  /// Whether all that was accepted has left this process. Polling gets there.
  virtual bool flushed() = 0;
};

/// Makes this PE's transport for a rail.
using TransportFactory = std::function<std::unique_ptr<Transport>(u32 rail)>;

std::unique_ptr<Transport> make_ucx_transport(u32 n_pes);

}  // namespace scree::detail
