// The control traffic of a whole PE, carried by rail 0: collectives' letters, aborts and heartbeats.
#pragma once

#include <boost/lockfree/spsc_queue.hpp>
#include <deque>
#include <list>
#include <map>

#include "host/protocol/collective.hpp"
#include "host/proxy/links.hpp"

namespace scree::detail {

/// Passes letters from one thread to another, without a lock and without a bound.
class LetterQueue {
 public:
  LetterQueue() = default;
  LetterQueue(const LetterQueue&) = delete;
  LetterQueue& operator=(const LetterQueue&) = delete;
  ~LetterQueue() {
    while (pop()) {
    }
  }

  // The producer's calls. It keeps calling pump() until that returns true.
  void push(Letter letter) {
    waiting_.push_back(std::make_unique<Letter>(std::move(letter)));
    pump();
  }
  bool pump() {
    for (; !waiting_.empty() && queue_.write_available() != 0; waiting_.pop_front()) {
      queue_.push(waiting_.front().release());
    }
    return waiting_.empty();
  }

  /// The consumer's call.
  std::unique_ptr<Letter> pop() {
    Letter* letter = nullptr;
    queue_.pop(letter);
    return std::unique_ptr<Letter>(letter);
  }

 private:
  std::deque<std::unique_ptr<Letter>> waiting_;
  boost::lockfree::spsc_queue<Letter*, boost::lockfree::capacity<256>> queue_;
};

class ControlPlane final : public Post, public ControlSink {
 public:
  /// Says which PE the launcher has seen end, and how. It does not wait.
  using Watch = std::function<std::optional<std::pair<u32, std::string>>()>;

  ControlPlane(JobState& job, Links& links, Clock::duration timeout, Watch watch);

  // For the host thread.
  void send(Letter letter) override {
    outgoing_.push(std::move(letter));
    posted_ = true;
  }
  std::optional<Letter> take(u32 peer, u64 position, u32 step) override;
  /// Whether a letter has been sent since the last call.
  bool posted() { return std::exchange(posted_, false); }
  /// Returns whether all letters have been handed to the proxy.
  bool pump() { return outgoing_.pump(); }
  /// From now on, other PEs may end without that being a failure.
  void expect_departures() { departing_ = true; }

  // For whoever steps rail 0.
  bool step(Clock::time_point now);
  /// Whether every letter is with the transport, and any failure is known to all who can still hear.
  bool settled() const { return sending_.empty() && to_tell_.empty() && !owes_news(); }
  void control_arrived(const ControlHeader& header, ByteView body) override;

  // For any thread.
  /// Whether the job has failed, and some living PE has yet to confirm that it knows.
  bool owes_news() const;
  void peer_failed(u32 pe, const std::string& reason) override;

 private:
  using Key = std::tuple<u64, u32, u32>;  // position, step, peer

  struct PieceHeader {
    Call call;
    u64 step, total, offset;
  };
  struct Sending {
    std::unique_ptr<Letter> letter;
    u64 offset = 0;
  };
  struct Receiving {
    Letter letter;
    u64 received = 0;
  };

  bool send_letters();
  void piece_arrived(const ControlHeader& header, ByteView body);
  void announce_failure();
  void watch_peers(Clock::time_point now);

  JobState& job_;
  Links& links_;
  const Clock::duration timeout_;
  Watch watch_;

  LetterQueue outgoing_, incoming_;
  std::map<Key, Letter> arrived_;  // this and the next are the host thread's
  bool posted_ = false;
  std::atomic<bool> departing_ = false;

  std::list<Sending> sending_;
  std::map<Key, Receiving> receiving_;
  Bytes piece_;

  bool announced_ = false;
  std::vector<u32> to_tell_;
  std::vector<std::atomic<bool>> knows_;  // by PE: it knows of the failure, or is gone

  Clock::time_point last_watch_, last_beat_;
  Clock::duration silence_{};
};

}  // namespace scree::detail
