#include "graph/serial.hpp"

#include <map>
#include <queue>

#include "common/ordering.hpp"
#include "graph/algorithms.hpp"

namespace graph {

SerialGraph::SerialGraph(scree::Runtime& rt, const io::GraphFile& file)
    : ids_(app::gather_on_first(rt, file.vertices.listed)) {
  std::vector<io::Edge> all(file.edges.size());
  for (size_t i = 0; i < all.size(); ++i) all[i] = file.edges[i];
  all = app::gather_on_first(rt, all);
  if (rt.pe() != 0) return;

  for (uint64_t k = 0; k < file.vertices.count; ++k) ids_.push_back(file.vertices.first + k);
  for (const io::Edge& edge : all) ids_.insert(ids_.end(), {edge.from, edge.to});
  app::sort_distinct(ids_);

  const auto index = [&](uint64_t id) {
    return std::lower_bound(ids_.begin(), ids_.end(), id) - ids_.begin();
  };
  rows_.resize(ids_.size());
  for (const io::Edge& edge : all) {
    const size_t from = index(edge.from), to = index(edge.to);
    rows_[from].emplace_back(to, edge.weight);
    if (file.undirected) rows_[to].emplace_back(from, edge.weight);
  }
  for (auto& row : rows_) {
    std::sort(row.begin(), row.end());
    row.erase(std::unique(row.begin(), row.end(), [](auto a, auto b) { return a.first == b.first; }),
              row.end());
  }
}

uint64_t SerialGraph::arcs() const {
  uint64_t arcs = 0;
  for (const auto& row : rows_) arcs += row.size();
  return arcs;
}

std::vector<std::vector<size_t>> SerialGraph::neighbours() const {
  std::vector<std::vector<size_t>> lists(rows_.size());
  for (size_t v = 0; v < rows_.size(); ++v) {
    for (const auto& [target, weight] : rows_[v]) {
      if (target == v) continue;
      lists[v].push_back(target);
      lists[target].push_back(v);
    }
  }
  for (auto& list : lists) app::sort_distinct(list);
  return lists;
}

std::vector<uint64_t> SerialGraph::bfs(size_t source) const {
  std::vector<uint64_t> depths(rows_.size(), kUnreachedDepth);
  depths.at(source) = 0;
  std::vector<size_t> queue = {source};
  for (size_t next = 0; next < queue.size(); ++next) {
    const size_t v = queue[next];
    for (const auto& [target, weight] : rows_[v]) {
      if (depths[target] != kUnreachedDepth) continue;
      depths[target] = depths[v] + 1;
      queue.push_back(target);
    }
  }
  return depths;
}

std::vector<double> SerialGraph::sssp(size_t source) const {
  std::vector<double> distances(rows_.size(), kUnreachedDistance);
  using Offer = std::pair<double, size_t>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  for (offers.emplace(0, source); !offers.empty();) {
    const auto [distance, v] = offers.top();
    offers.pop();
    if (distances.at(v) != kUnreachedDistance) continue;
    distances[v] = distance;
    for (const auto& [target, weight] : rows_[v]) {
      if (distances[target] == kUnreachedDistance) offers.emplace(distance + weight, target);
    }
  }
  return distances;
}

std::vector<double> SerialGraph::pagerank(uint64_t iterations, double damping) const {
  const auto n = static_cast<double>(rows_.size());
  std::vector<double> ranks(rows_.size(), 1 / n);
  for (uint64_t iteration = 0; iteration < iterations; ++iteration) {
    std::vector<double> sums(rows_.size());
    double stranded = 0;
    for (size_t v = 0; v < rows_.size(); ++v) {
      if (rows_[v].empty()) stranded += ranks[v];
      for (const auto& [target, weight] : rows_[v])
        sums[target] += ranks[v] / static_cast<double>(rows_[v].size());
    }
    for (size_t v = 0; v < rows_.size(); ++v)
      ranks[v] = (1 - damping) / n + damping * (sums[v] + stranded / n);
  }
  return ranks;
}

std::vector<uint64_t> SerialGraph::components() const {
  const auto lists = neighbours();
  std::vector<uint64_t> labels(lists.size());
  std::vector<bool> seen(lists.size());
  for (size_t root = 0; root < lists.size(); ++root) {
    for (std::vector<size_t> stack = {root}; !stack.empty();) {
      const size_t v = stack.back();
      stack.pop_back();
      if (seen[v]) continue;
      seen[v] = true;
      labels[v] = ids_[root];
      stack.insert(stack.end(), lists[v].begin(), lists[v].end());
    }
  }
  return labels;
}

std::vector<uint64_t> SerialGraph::color() const {
  const auto lists = neighbours();
  std::vector<std::pair<uint64_t, size_t>> order;
  for (Vertex v = 0; v < lists.size(); ++v)
    order.emplace_back(color_priority(static_cast<uint32_t>(lists[v].size()), v), v);
  std::sort(order.begin(), order.end(), std::greater<>());

  std::vector<uint64_t> colors(lists.size(), UINT64_MAX);
  for (const auto& [priority, v] : order) {
    std::vector<bool> taken(lists[v].size() + 1);
    for (const size_t neighbour : lists[v]) {
      if (colors[neighbour] < taken.size()) taken[colors[neighbour]] = true;
    }
    colors[v] = std::find(taken.begin(), taken.end(), false) - taken.begin();
  }
  return colors;
}

std::vector<uint64_t> SerialGraph::cdlp(uint64_t iterations) const {
  std::vector<uint64_t> labels = ids_;
  for (uint64_t iteration = 0; iteration < iterations; ++iteration) {
    std::vector<std::map<uint64_t, uint64_t>> votes(rows_.size());
    for (size_t v = 0; v < rows_.size(); ++v) {
      for (const auto& [target, weight] : rows_[v]) {
        if (target == v) continue;
        ++votes[v][labels[target]];
        ++votes[target][labels[v]];
      }
    }
    for (size_t v = 0; v < rows_.size(); ++v) {
      const auto winner = std::max_element(votes[v].begin(), votes[v].end(),
                                           [](auto a, auto b) { return a.second < b.second; });
      if (winner != votes[v].end()) labels[v] = winner->first;
    }
  }
  return labels;
}

std::vector<uint64_t> SerialGraph::links_among_neighbours(
    const std::vector<std::vector<size_t>>& heads) const {
  const auto lists = neighbours();
  std::vector<uint64_t> links(lists.size());
  std::vector<size_t> neighbour_of(lists.size(), SIZE_MAX);
  for (size_t v = 0; v < lists.size(); ++v) {
    for (const size_t a : lists[v]) neighbour_of[a] = v;
    for (const size_t a : lists[v]) {
      for (const size_t b : heads[a]) links[v] += b != a && neighbour_of[b] == v ? 1 : 0;
    }
  }
  return links;
}

std::vector<uint64_t> SerialGraph::triangles() const {
  std::vector<uint64_t> counts = links_among_neighbours(neighbours());
  for (uint64_t& count : counts) count /= 2;
  return counts;
}

std::vector<double> SerialGraph::lcc() const {
  std::vector<std::vector<size_t>> heads(rows_.size());
  for (size_t v = 0; v < rows_.size(); ++v) {
    for (const auto& [target, weight] : rows_[v]) heads[v].push_back(target);
  }
  const std::vector<uint64_t> links = links_among_neighbours(heads);
  std::vector<double> coefficients;
  for (const auto& list : neighbours()) {
    const auto pairs = static_cast<double>(list.size() * (list.size() - 1));
    coefficients.push_back(pairs == 0 ? 0 : static_cast<double>(links[coefficients.size()]) / pairs);
  }
  return coefficients;
}

}  // namespace graph
