#include "graph/numbering.hpp"

#include "common/kernels.hpp"
#include "common/ordering.hpp"

namespace graph {

Numbering::Numbering(scree::Runtime& rt, const Edges& edges, Graph& graph) {
  if (edges.vertices.count == 0) {
    number_ids(rt, edges, graph);
    return;
  }
  first_ = edges.vertices.first;
  graph.ids = rt.array<uint64_t>(edges.vertices.count, graph.layout);
  const scree::ArrayRef<uint64_t> ref = graph.ids.ref();
  std::vector<uint64_t> ids(ref.local_size());
  for (size_t j = 0; j < ids.size(); ++j) ids[j] = first_ + ref.global_index(j);
  graph.ids.local_from_host(ids);
}

void Numbering::number_ids(scree::Runtime& rt, const Edges& edges, Graph& graph) {
  slots_.resize(16);
  for (const uint64_t id : edges.vertices.listed) insert(id);
  for (size_t i = 0; i < edges.size; ++i) {
    const io::Edge edge = edges.at(i);
    insert(edge.from);
    insert(edge.to);
  }

  std::vector<uint64_t> ids;
  ids.reserve(used_);
  for (const Slot& slot : slots_) {
    if (slot.used) ids.push_back(slot.id);
  }
  std::sort(ids.begin(), ids.end());
  const app::Ranking ranking = app::rank_keys(rt, ids);
  if (ranking.distinct > io::kMaxVertices)
    throw app::BadInput(
        app::text("the graph has ", ranking.distinct, " vertices, but the limit is ", io::kMaxVertices));

  for (size_t i = 0; i < ids.size(); ++i) slots_[find(ids[i])].vertex = static_cast<Vertex>(ranking.ranks[i]);
  graph.ids = rt.array<uint64_t>(ranking.distinct, graph.layout);
  app::scatter(rt, graph.ids, ranking.ranks, ids);
}

/// Returns the slot that has the id, or the free one where it belongs.
size_t Numbering::find(uint64_t id) const {
  const size_t mask = slots_.size() - 1;
  size_t at = app::draw(0, id) & mask;
  while (slots_[at].used && slots_[at].id != id) at = (at + 1) & mask;
  return at;
}

void Numbering::insert(uint64_t id) {
  Slot& slot = slots_[find(id)];
  if (slot.used) return;
  slot = {id, 0, true};
  if (++used_ <= slots_.size() / 4 * 3) return;
  for (const Slot& old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (old.used) slots_[find(old.id)] = old;
  }
}

}  // namespace graph
