#pragma once

#include <cstddef>

#include <scree/error.hpp>

namespace scree {

/// Says how the elements of an array are spread over the PEs.
class Layout {
 public:
  /// Each PE holds one stretch of ceil(size / n_pes) elements; the last PEs may hold fewer, or none.
  static constexpr Layout block() { return Layout(0); }
  /// Element i is on PE i % n_pes.
  static constexpr Layout cyclic() { return Layout(1); }
  /// Pages of this many elements are dealt to the PEs in turn.
  static constexpr Layout interleaved(std::size_t elements_per_page) {
    if (elements_per_page == 0)
      throw Error("scree: Layout::interleaved() needs at least one element per page");
    return Layout(elements_per_page);
  }

  /// Returns 0 for the block layout.
  constexpr std::size_t elements_per_page() const { return page_; }
  constexpr bool operator==(const Layout&) const = default;

 private:
  constexpr explicit Layout(std::size_t page) : page_(page) {}

  std::size_t page_;
};

}  // namespace scree
