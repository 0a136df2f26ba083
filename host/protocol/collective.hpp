// Collectives, as one state machine with no thread and no clock.
//
// Every collective runs the same butterfly (recursive doubling, with extra PEs folded into a neighbour), and
// every letter says which call its sender is in. PEs that disagree therefore always meet, and find out.
#pragma once

#include <functional>
#include <optional>

#include "host/common.hpp"

namespace scree::detail {

/// What a PE believes that all PEs are doing.
struct Call {
  enum class Kind : u32 {
    start,
    barrier,
    broadcast,
    all_reduce,
    all_gather,
    all_to_all,
    gather,
    array,
    finish,
    stop
  };

  Kind kind = Kind::barrier;
  u32 element_bytes = 0;
  u64 count = 0;    // elements; for finish, handlers
  u64 detail = 0;   // the root, the operation, the page size, or a hash of the message types
  u64 subject = 0;  // the kind of number, or the array's id
  u64 epochs = 0;   // opened so far

  bool operator==(const Call&) const = default;
};

std::string describe(const Call& call);

struct Letter {
  u32 peer = 0;  // the other end
  u32 step = 0;
  u64 position = 0;
  Call call;
  Bytes data;
};

/// Carries letters between the PEs' collectives.
class Post {
 public:
  virtual void send(Letter letter) = 0;
  virtual std::optional<Letter> take(u32 peer, u64 position, u32 step) = 0;

 protected:
  ~Post() = default;
};

class Collective {
 public:
  /// Merges the data of a group of PEs with that of the next higher group. Groups merge in the same order on
  /// every PE, so all get the same bits even from floating-point sums.
  using Merge = std::function<void(Bytes& lower, const Bytes& upper)>;

  /// Data that goes straight from one PE to another, beside the butterfly.
  struct Parcel {
    u32 peer;
    Bytes data;
  };

  struct Plan {
    Call call;
    Bytes data = {};
    Merge merge = {};  // by default, concatenation
    std::vector<Parcel> outgoing = {};
    std::vector<Parcel> incoming = {};  // the data is filled in
  };

  Collective(Post& post, u32 pe, u32 n_pes, u64 position, Plan plan);

  /// Goes as far as the letters that have come allow, and returns whether it is complete. Throws Error if a
  /// PE is in another call.
  bool advance();

  Bytes& data() { return plan_.data; }
  std::vector<Parcel>& incoming() { return plan_.incoming; }

 private:
  enum class Action : u8 { send, merge, replace };
  struct Step {
    Action action;
    u32 peer, number;
  };

  static std::vector<Step> schedule(u32 pe, u32 n_pes);
  std::optional<Letter> take(u32 peer, u32 step);

  Post& post_;
  u32 pe_;
  u64 position_;
  Plan plan_;
  std::vector<Step> steps_;
  std::size_t next_step_ = 0, next_parcel_ = 0;
};

}  // namespace scree::detail
