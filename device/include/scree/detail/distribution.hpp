// Finds where the elements of an array live. Every layout deals out pages to the PEs in turn: `block` has one
// page per PE, and `cyclic` has pages of one element.
#pragma once

#include <scree/detail/simt.hpp>

namespace scree::detail {

/// Returns how many bits the numbers below `limit` need.
inline u32 bits_for(u64 limit) {
  u32 bits = 0;
  while (u64{1} << bits < limit) ++bits;
  return bits;
}

/// Divides numbers below 2^63 by a fixed divisor with one multiplication (Granlund and Montgomery, 1994).
class Divider {
 public:
  Divider() = default;
  explicit Divider(u64 divisor) : shift_(bits_for(divisor)) {
    factor_ = static_cast<u64>(((__uint128_t{1} << (63 + shift_)) + divisor - 1) / divisor);
  }

  SCREE_INLINE u64 divide(u64 number) const { return multiply_high(factor_, 2 * number) >> shift_; }

 private:
  u64 factor_ = 0;
  u32 shift_ = 0;
};

struct Place {
  u64 pe;
  u64 offset;
};

class Distribution {
 public:
  Distribution() = default;

  /// `page` is 0 for the block layout. `size` is below 2^62.
  Distribution(u64 size, u64 page, u32 n_pes) : size_(size), n_pes_(n_pes) {
    page_ = page == 0 ? (size + n_pes - 1) / n_pes : lesser(page, size);
    if (page_ == 0) page_ = 1;
    by_page_ = Divider(page_);
    by_pes_ = Divider(n_pes);
    one_page_each_ = (size + page_ - 1) / page_ <= n_pes;
    wide_ = size_on(0) > u64{1} << 32;
    const u32 bits = bits_for(size_on(0));
    offset_bits_ = static_cast<u8>(bits < 32 && bits + bits_for(n_pes) <= 32 ? bits : kOffsetBits);
  }

  SCREE_INLINE u64 size() const { return size_; }
  SCREE_INLINE u64 page() const { return page_; }
  SCREE_INLINE u32 n_pes() const { return n_pes_; }
  SCREE_INLINE bool one_page_each() const { return one_page_each_; }
  /// Returns whether indices take at most 31 bits.
  SCREE_INLINE bool small() const { return size_ < u64{1} << 31; }
  /// Returns whether some offset needs more than 32 bits.
  SCREE_INLINE bool wide() const { return wide_; }
  /// Returns how far up the PE lies in a record's addresses. It is below 32 if those fit into 4 bytes.
  SCREE_INLINE u32 offset_bits() const { return offset_bits_; }

  SCREE_INLINE Place place(u64 index) const {
    return one_page_each_ ? place_in_block(index) : place_in_page(index);
  }

  SCREE_INLINE Place place_in_block(u64 index) const {
    const u64 page = by_page_.divide(index);
    return {page, index - page * page_};
  }

  SCREE_INLINE Place place_in_page(u64 index) const {
    const u64 page = by_page_.divide(index), turn = by_pes_.divide(page);
    return {page - turn * n_pes_, index - (page - turn) * page_};
  }

  SCREE_INLINE u64 index_at(u32 pe, u64 offset) const {
    const u64 turn = by_page_.divide(offset);
    return offset + (turn * (n_pes_ - 1) + pe) * page_;
  }

  u64 size_on(u32 pe) const {
    const u64 pages = size_ / page_, last = pages % n_pes_;
    return (pages / n_pes_ + (pe < last ? 1 : 0)) * page_ + (pe == last ? size_ % page_ : 0);
  }

 private:
  u64 size_ = 0;
  u64 page_ = 1;
  Divider by_page_, by_pes_;
  u32 n_pes_ = 1;
  bool one_page_each_ = true;
  bool wide_ = false;
  u8 offset_bits_ = 0;
};

/// Describes an array as one PE sees it, whatever its type.
struct ArrayView {
  Distribution distribution = {};
  void* elements = nullptr;
  u64 local_size = 0;
  u32 id = 0;
  u32 pe = 0;
};

}  // namespace scree::detail
