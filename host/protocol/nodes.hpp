// Lines up the PEs of a job node by node. A PE's place in that line is its rank.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "host/base/types.hpp"

namespace scree::detail {

class Nodes {
 public:
  /// A range holds the ranks from `first` up to, but not including, `end`.
  struct Range {
    u32 first = 0, end = 0;

    u32 size() const { return end - first; }
    bool holds(u32 rank) const { return rank - first < size(); }
  };

  /// `names` has each PE's node. Nodes come in the order of their lowest PEs.
  explicit Nodes(const std::vector<std::string>& names) : ranks_(names.size()) {
    std::unordered_map<std::string_view, u32> numbers;
    std::vector<std::vector<u32>> members;
    for (u32 pe = 0; pe < names.size(); ++pe) {
      const auto [at, is_new] = numbers.try_emplace(names[pe], members.size());
      if (is_new) members.emplace_back();
      members[at->second].push_back(pe);
    }
    for (const std::vector<u32>& node : members) {
      const auto first = static_cast<u32>(pes_.size());
      ranges_.push_back({first, first + static_cast<u32>(node.size())});
      pes_.insert(pes_.end(), node.begin(), node.end());
    }
    for (u32 rank = 0; rank < pes_.size(); ++rank) ranks_[pes_[rank]] = rank;
  }

  /// Puts all PEs on one node.
  explicit Nodes(u32 n_pes) : Nodes(std::vector<std::string>(n_pes)) {}

  u32 n_pes() const { return static_cast<u32>(pes_.size()); }
  u32 rank_of(u32 pe) const { return ranks_[pe]; }
  u32 pe_at(u32 rank) const { return pes_[rank]; }
  /// Returns each node's range of ranks.
  const std::vector<Range>& ranges() const { return ranges_; }

  /// Returns the index of the range that holds `rank`. The ranges must follow each other from rank 0 on.
  static u32 find(const std::vector<Range>& ranges, u32 rank) {
    const auto before = [&](const Range& range) { return range.end <= rank; };
    return static_cast<u32>(std::partition_point(ranges.begin(), ranges.end(), before) - ranges.begin());
  }

 private:
  std::vector<u32> pes_, ranks_;
  std::vector<Range> ranges_;
};

}  // namespace scree::detail
