#pragma once

#include <bit>
#include <vector>

namespace scree::detail {

/// A queue for one thread that allocates once. Its user knows a bound on its length.
template <class T>
class Fifo {
 public:
  explicit Fifo(std::size_t most) : items_(std::bit_ceil(most)) {}

  bool empty() const { return head_ == tail_; }
  void push(const T& item) { items_[tail_++ & (items_.size() - 1)] = item; }
  T& front() { return items_[head_ & (items_.size() - 1)]; }
  void pop() { ++head_; }

 private:
  std::vector<T> items_;
  std::size_t head_ = 0, tail_ = 0;
};

}  // namespace scree::detail
