#pragma once

#include <boost/lockfree/spsc_queue.hpp>
#include <deque>

#include "host/protocol/collective.hpp"

namespace scree::detail {

/// Passes messages from one thread to another, without a lock and without a bound.
class MessageQueue {
 public:
  MessageQueue() = default;
  MessageQueue(const MessageQueue&) = delete;
  MessageQueue& operator=(const MessageQueue&) = delete;
  ~MessageQueue() {
    while (pop()) {
    }
  }

  // The producer calls these two, and keeps calling pump() until that returns true.
  void push(CollectiveMessage message) {
    waiting_.push_back(std::make_unique<CollectiveMessage>(std::move(message)));
    pump();
  }
  bool pump() {
    for (; !waiting_.empty() && queue_.write_available() != 0; waiting_.pop_front()) {
      queue_.push(waiting_.front().release());
    }
    return waiting_.empty();
  }

  /// The consumer calls this.
  std::unique_ptr<CollectiveMessage> pop() {
    CollectiveMessage* message = nullptr;
    queue_.pop(message);
    return std::unique_ptr<CollectiveMessage>(message);
  }

 private:
  std::deque<std::unique_ptr<CollectiveMessage>> waiting_;
  boost::lockfree::spsc_queue<CollectiveMessage*, boost::lockfree::capacity<256>> queue_;
};

}  // namespace scree::detail
