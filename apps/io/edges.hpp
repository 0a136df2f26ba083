// Defines a list of edges, in which an edge takes 8 bytes unless it has a large id or a weight.
#pragma once

#include <cstdint>

#include "common/paged_vector.hpp"

namespace io {

/// The ends are the file's own ids.
struct Edge {
  std::uint64_t from, to;
  double weight;
};

class Edges {
 public:
  /// Without `keeps_weights`, every edge reads back with the weight 1.
  explicit Edges(bool keeps_weights = true) : keeps_weights_(keeps_weights) {}

  std::size_t size() const { return low_.size(); }
  /// Whether any edge came with another weight than 1.
  bool weighted() const { return weighted_; }

  Edge operator[](std::size_t i) const {
    const Halves low = low_[i], high = i < high_.size() ? high_[i] : Halves{};
    return {std::uint64_t{high.from} << 32 | low.from, std::uint64_t{high.to} << 32 | low.to,
            keeps_weights_ ? weights_[i] : 1};
  }

  [[gnu::always_inline]] void push_back(const Edge& edge) {
    if ((edge.from | edge.to) >> 32 != 0) [[unlikely]] {
      high_.extend_to(size());
      high_.push_back(halves(edge, 32));
    }
    if (keeps_weights_) weights_.push_back(edge.weight);
    weighted_ |= edge.weight != 1;
    low_.push_back(halves(edge, 0));
  }

  /// The edge's ids must have 32 bits, before and after.
  void set_ends(std::size_t i, std::uint64_t from, std::uint64_t to) { low_[i] = halves({from, to, 1}, 0); }

  /// Frees the edges from number `size` on. None may be added afterwards.
  void truncate(std::size_t size) {
    low_.truncate(size);
    high_.truncate(size);
    weights_.truncate(size);
  }

 private:
  struct Halves {
    std::uint32_t from, to;
  };

  static Halves halves(const Edge& edge, unsigned shift) {
    return {static_cast<std::uint32_t>(edge.from >> shift), static_cast<std::uint32_t>(edge.to >> shift)};
  }

  app::PagedVector<Halves> low_, high_;  // The second ends with the last edge that has a large id.
  app::PagedVector<double> weights_;
  bool keeps_weights_, weighted_ = false;
};

}  // namespace io
