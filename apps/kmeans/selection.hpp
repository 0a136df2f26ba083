// Lists the points that pass a test, so that the loop that follows has no idle threads.
#pragma once

#include "kmeans/points_ref.hpp"

namespace kmeans {

/// These are the points from `first` on.
struct Stretch {
  size_t first;

  SCREE_FN uint32_t operator[](size_t j) const { return static_cast<uint32_t>(first + j); }
};

/// A test that reads scattered memory may have a call that announces a point to come.
template <class Test>
concept Prefetching = requires(Test test) {
  test.prefetch(0);
};

class Selection {
 public:
  Selection() = default;
  Selection(scree::Runtime& rt, size_t capacity) : list_(rt.buffer<uint32_t>(capacity)) {
    if (rt.backend() == scree::Backend::cpu) return;
    passed_ = rt.buffer<bool>(capacity);
    places_ = rt.buffer<uint32_t>(capacity);
  }

  const uint32_t* list() const { return list_.data(); }

  /// Calls `test(points[j])` once for each `j` below `n`, lists those that pass in order, and counts them.
  template <class Points, class Test>
  size_t select(scree::Runtime& rt, Points points, size_t n, Test test) {
    uint32_t* const list = list_.data();
    if (rt.backend() == scree::Backend::cpu) {
      // A store for every point costs less than a branch that cannot be predicted.
      size_t count = 0;
      for (size_t j = 0; j < n; ++j) {
        if constexpr (Prefetching<Test>) {
          if (j + kLookAhead < n) test.prefetch(points[j + kLookAhead]);
        }
        list[count] = points[j];
        count += test(points[j]);
      }
      return count;
    }
    // A scan finds the places, where a counter would have all threads update one address.
    rt.local_for(n, Mark<Points, Test>{points, test, passed_.data()});
    const size_t count = rt.local_scan(n, Passed{passed_.data()}, places_.data());
    rt.local_for(n, Place<Points>{points, passed_.data(), places_.data(), list});
    return count;
  }

  // nvcc needs the types of kernels to be public.
  template <class Points, class Test>
  struct Mark {
    Points points;
    Test test;
    bool* passed;

    SCREE_FN void operator()(size_t j) const { passed[j] = test(points[j]); }
  };

  struct Passed {
    const bool* passed;

    SCREE_FN uint32_t operator()(size_t j) const { return passed[j]; }
  };

  template <class Points>
  struct Place {
    Points points;
    const bool* passed;
    const uint32_t* places;
    uint32_t* list;

    SCREE_FN void operator()(size_t j) const {
      if (passed[j]) list[places[j]] = points[j];
    }
  };

 private:
  scree::Buffer<uint32_t> list_, places_;
  scree::Buffer<bool> passed_;
};

}  // namespace kmeans
