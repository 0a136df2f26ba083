// Finds where the elements of an array live. Every layout deals out pages to the PEs in turn: `block` has one
// page per PE, and `cyclic` has pages of one element. An uneven array has a table of where each PE starts.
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

/// These are two copies of an uneven array's table. It has each PE's first index, and then the array's size.
struct Starts {
  const u64* on_host;
  const u64* on_device;

  SCREE_INLINE u64 operator[](u64 pe) const {
#ifdef __CUDA_ARCH__
    return on_device[pe];
#else
    return on_host[pe];
#endif
  }
};

class Distribution {
 public:
  SCREE_INLINE Distribution() : by_pes_() {}

  /// `page` is 0 for the block layout. `size` is below 2^62.
  Distribution(u64 size, u64 page, u32 n_pes) : size_(size), by_pes_(n_pes), n_pes_(n_pes) {
    page_ = page == 0 || n_pes == 1 ? (size + n_pes - 1) / n_pes : lesser(page, size);
    if (page_ == 0) page_ = 1;
    by_page_ = Divider(page_);
    form_ = (size + page_ - 1) / page_ <= n_pes ? Form::one_page_each : Form::pages;
    fit_offsets(size_on(0));
  }

  Distribution(Starts starts, u32 n_pes)
      : size_(starts[n_pes]), starts_(starts), n_pes_(n_pes), form_(Form::uneven) {
    u64 largest = 0;
    for (u32 pe = 0; pe < n_pes; ++pe) largest = size_on(pe) > largest ? size_on(pe) : largest;
    fit_offsets(largest);
  }

  SCREE_INLINE u64 size() const { return size_; }
  /// An uneven array has no pages.
  SCREE_INLINE u64 page() const { return page_; }
  SCREE_INLINE u32 n_pes() const { return n_pes_; }
  SCREE_INLINE bool one_page_each() const { return form_ == Form::one_page_each; }
  SCREE_INLINE bool uneven() const { return form_ == Form::uneven; }
  /// Returns whether each PE's elements are consecutive.
  SCREE_INLINE bool contiguous() const { return form_ != Form::pages; }
  /// Returns whether indices take at most 31 bits.
  SCREE_INLINE bool small() const { return size_ < u64{1} << 31; }
  /// Returns whether some offset needs more than 32 bits.
  SCREE_INLINE bool wide() const { return wide_; }
  /// Returns how far up the PE lies in a record's addresses. It is below 32 if those fit into 4 bytes.
  SCREE_INLINE u32 offset_bits() const { return offset_bits_; }

  SCREE_INLINE Place place(u64 index) const {
    return one_page_each() ? place_in_block(index) : uneven() ? place_in_table(index) : place_in_page(index);
  }

  SCREE_INLINE Place place_in_block(u64 index) const {
    const u64 page = by_page_.divide(index);
    return {page, index - page * page_};
  }

  /// Returns the index at which a PE's elements would begin, if the array is contiguous().
  SCREE_INLINE u64 first_on(u32 pe) const { return uneven() ? starts_[pe] : pe * page_; }

  SCREE_INLINE u64 index_at(u32 pe, u64 offset) const {
    if (contiguous()) return first_on(pe) + offset;
    const u64 turn = by_page_.divide(offset);
    return offset + (turn * (n_pes_ - 1) + pe) * page_;
  }

  /// Returns how many indices from this place on are on its PE without a break, whether or not they all
  /// exist.
  SCREE_INLINE u64 unbroken_from(Place place) const {
    if (uneven()) return starts_[place.pe + 1] - starts_[place.pe] - place.offset;
    return (by_page_.divide(place.offset) + 1) * page_ - place.offset;
  }

  /// Returns how many of a PE's elements have an index below `index`, which is at most the size.
  u64 count_below(u32 pe, u64 index) const {
    if (uneven()) return lesser(index, starts_[pe + 1]) - lesser(index, starts_[pe]);
    const u64 pages = index / page_, last = pages % n_pes_;
    return (pages / n_pes_ + (pe < last ? 1 : 0)) * page_ + (pe == last ? index % page_ : 0);
  }
  u64 size_on(u32 pe) const { return count_below(pe, size_); }

 private:
  enum class Form : u8 { one_page_each, pages, uneven };

  void fit_offsets(u64 largest_share) {
    wide_ = largest_share > u64{1} << 32;
    const u32 bits = bits_for(largest_share);
    offset_bits_ = static_cast<u8>(bits < 32 && bits + bits_for(n_pes_) <= 32 ? bits : kOffsetBits);
  }

  SCREE_INLINE Place place_in_page(u64 index) const {
    const u64 page = by_page_.divide(index), turn = by_pes_.divide(page);
    return {page - turn * n_pes_, index - (page - turn) * page_};
  }

  /// Finds the last PE that starts at or before the index, which passes over those that have no elements.
  SCREE_INLINE Place place_in_table(u64 index) const {
    u32 pe = 0;
    SCREE_ROLLED
    for (u32 range = n_pes_; range > 1; range -= range / 2)
      pe += starts_[pe + range / 2] <= index ? range / 2 : 0;
    return {pe, index - starts_[pe]};
  }

  u64 size_ = 0;
  u64 page_ = 1;
  Divider by_page_;
  union {
    Divider by_pes_;
    Starts starts_;  // An uneven array has this one.
  };
  u32 n_pes_ = 1;
  Form form_ = Form::one_page_each;
  bool wide_ = false;
  u8 offset_bits_ = 0;
};

struct GpuState;

/// Describes an array as one PE sees it, whatever its type.
struct ArrayView {
  Distribution distribution = {};
  void* elements = nullptr;
  u64 local_size = 0;
  u32 id = 0;
  u32 pe = 0;
  GpuState* gpu = nullptr;  // On the CUDA backend, a ref reports its misuse here.
};

}  // namespace scree::detail
