#include "host/protocol/routes.hpp"

#include <cmath>
#include <numeric>

namespace scree::detail {
namespace {

/// Cuts the ranks into rows, each of half to three times the square root of the number of PEs.
std::vector<Nodes::Range> cut_rows(const Nodes& nodes) {
  const double side = std::sqrt(nodes.n_pes());
  std::vector<Nodes::Range> rows;
  u32 first = 0;
  const auto end_row = [&](u32 end) {
    rows.push_back({first, end});
    first = end;
  };
  for (const Nodes::Range& node : nodes.ranges()) {
    const u32 waiting = node.first - first;
    if (2 * waiting >= side && node.end - first - side > side - waiting) end_row(node.first);
    // A node is split only if it would make a row far too long.
    const u32 start = first, length = node.end - first;
    if (length <= 2 * side) continue;
    const auto parts = static_cast<u32>(std::lround(length / side));
    for (u32 k = 1; k <= parts; ++k) end_row(start + static_cast<u32>(u64{length} * k / parts));
  }
  const u32 left = nodes.n_pes() - first;
  if (rows.empty() || 2 * left >= side) end_row(nodes.n_pes());
  rows.back().end = nodes.n_pes();
  return rows;
}

/// Returns the rank in `row` that equals `rank` modulo the row's length.
u32 forwarder_in(Nodes::Range row, u32 rank) {
  return row.first + (rank + row.size() - row.first % row.size()) % row.size();
}

}  // namespace

/// Above this size, direct routing would take more than 64 MiB of default buffers per rail, and would seldom
/// fill one before its timeout.
bool Routes::two_hops_pay(u32 n_pes) { return n_pes > 192; }

Routes::Routes(u32 pe, const Nodes& nodes, bool two_hop) : pe_(pe), two_hop_(two_hop), ways_(nodes.n_pes()) {
  if (!two_hop) {
    targets_.resize(n_pes());
    std::iota(targets_.begin(), targets_.end(), 0);
    sources_ = neighbours_ = targets_;
    for (const u32 target : targets_) ways_[target] = {0, target};
    return;
  }

  const std::vector<Nodes::Range> rows = cut_rows(nodes);
  const u32 own = nodes.rank_of(pe);
  const Nodes::Range row = rows[Nodes::find(rows, own)];
  for (u32 k = 0; k < row.size(); ++k) row_.push_back(nodes.pe_at(forwarder_in(row, k)));
  for (u32 rank = 0; rank < n_pes(); ++rank)
    ways_[nodes.pe_at(rank)] = {rank % row.size(), rank / row.size()};
  for (u32 rank = own % row.size(); rank < n_pes(); rank += row.size()) targets_.push_back(nodes.pe_at(rank));
  for (const Nodes::Range& other : rows) sources_.push_back(nodes.pe_at(forwarder_in(other, own)));

  for (const auto* pes : {&row_, &targets_, &sources_})
    neighbours_.insert(neighbours_.end(), pes->begin(), pes->end());
  std::sort(neighbours_.begin(), neighbours_.end());
  neighbours_.erase(std::unique(neighbours_.begin(), neighbours_.end()), neighbours_.end());
}

}  // namespace scree::detail
