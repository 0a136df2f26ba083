#pragma once

#include <scree/detail/container.hpp>
#include <scree/detail/storage.hpp>

namespace scree {

/// Owns a bag: each PE has a list of values, to which any PE can push; see Runtime::bag. It grows as needed.
/// What an epoch pushes is there once the epoch has finished.
template <class T>
class Bag {
 public:
  using value_type = T;

  Bag() = default;
  Bag(Bag&&) noexcept = default;
  Bag& operator=(Bag&&) noexcept = default;
  Bag(const Bag&, detail::LetKernelsCaptureItsRefInstead = {}) = delete;
  Bag& operator=(const Bag&) = delete;
  ~Bag() = default;

  BagRef<T> ref() const { return BagRef<T>(container_.view()); }

  std::size_t local_size() const { return container_.size(); }
  /// Returns this PE's values, which may move in finish() and in reserve(). On the CUDA backend this is a
  /// device pointer.
  T* local_data() const { return static_cast<T*>(container_.data()); }
  std::vector<T> local_to_host() const {
    return detail::make_vector<T>(
        [this](const detail::Room& room) { container_.copy_out(0, local_size(), room(local_size())); });
  }

  // These two are for this PE's part alone, between epochs.
  /// Empties it, and keeps its memory.
  void clear() { container_.clear(); }
  /// Makes room for `n` values in all.
  void reserve(std::size_t n) { container_.reserve(n); }

 private:
  friend class Runtime;
  explicit Bag(detail::Container container) : container_(std::move(container)) {}

  detail::Container container_;
};

template <class T>
inline constexpr bool detail::kIsOwner<Bag<T>> = true;

}  // namespace scree
