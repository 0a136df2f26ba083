#include "kmeans/sums.hpp"

#include <algorithm>
#include <bit>

namespace kmeans {
namespace {

/// Each thread adds up one sum's copies, and clears them.
struct Fold {
  SumsRef sums;
  double* folded;

  SCREE_FN void operator()(size_t at) const {
    double sum = 0;
    for (size_t copy = 0; copy <= sums.copy_mask; ++copy) {
      sum += sums.copy(copy)[at];
      sums.copy(copy)[at] = 0;
    }
    folded[at] = sum;
  }
};

/// A copy gets several terms in each sum, so the copies take less memory than the points do.
uint32_t copies_for(scree::Backend backend, size_t terms) {
  constexpr size_t kLeastTerms = 4, kMostCopies = 256;
  if (backend == scree::Backend::cpu) return 1;
  return std::bit_floor(std::clamp<size_t>(terms / kLeastTerms, 1, kMostCopies));
}

}  // namespace

Sums::Sums(scree::Runtime& rt, size_t size, size_t terms)
    : size_(size),
      copies_(copies_for(rt.backend(), terms)),
      cells_(rt.buffer<double>(copies_ * size)),
      folded_(rt.buffer<double>(size)) {}

std::vector<double> Sums::take(scree::Runtime& rt) {
  rt.local_for(size_, Fold{ref(), folded_.data()});
  std::vector<double> sums = folded_.to_host();
  rt.all_reduce(sums, scree::Op::sum);
  return sums;
}

}  // namespace kmeans
