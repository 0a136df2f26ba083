#include "graph/library/numbering.hpp"

#include "common/kernels.hpp"
#include "common/ordering.hpp"

namespace graph {
namespace {

template <class Visit>
void for_each_id(const io::GraphFile& file, const Visit& visit) {
  for (const uint64_t id : file.vertices.listed) visit(id);
  for (size_t i = 0; i < file.edges.size(); ++i) {
    const io::Edge edge = file.edges[i];
    visit(edge.from);
    visit(edge.to);
  }
}

scree::Array<uint64_t> array_of_ids(scree::Runtime& rt, uint64_t count, scree::Layout layout) {
  if (count > io::kMaxVertices)
    throw app::BadInput(app::text("the graph has ", count, " vertices, but the limit is ", io::kMaxVertices));
  return rt.array<uint64_t>(count, layout);
}

}  // namespace

Numbering::Numbering(scree::Runtime& rt, const io::GraphFile& file, Graph& graph) {
  if (file.vertices.count != 0) {
    first_ = file.vertices.first;
    number_range(rt, file.vertices.count, graph);
    return;
  }
  uint64_t least = UINT64_MAX, most = 0;
  for_each_id(file, [&](uint64_t id) { least = std::min(least, id), most = std::max(most, id); });
  first_ = rt.all_reduce(least, scree::Op::min);
  most = rt.all_reduce(most, scree::Op::max);
  // The bitmap may take half as much room as a PE's share of the edges.
  const uint64_t affordable = 32 * rt.all_reduce(file.edges.size(), scree::Op::sum) / rt.n_pes();
  if (most - first_ < affordable) {
    number_close_ids(rt, file, most - first_ + 1, graph);
  } else {
    number_any_ids(rt, file, graph);
  }
}

void Numbering::number_range(scree::Runtime& rt, uint64_t count, Graph& graph) const {
  graph.ids = array_of_ids(rt, count, graph.layout);
  rt.collectively([&] {
    const scree::ArrayRef<uint64_t> ref = graph.ids.ref();
    std::vector<uint64_t> ids(ref.local_size());
    for (size_t j = 0; j < ids.size(); ++j) ids[j] = first_ + ref.global_index(j);
    graph.ids.local_from_host(ids);
  });
}

void Numbering::number_close_ids(scree::Runtime& rt, const io::GraphFile& file, uint64_t range,
                                 Graph& graph) {
  rt.collectively([&] {
    words_.resize((range + 63) / 64);
    before_.resize(words_.size());
  });
  for_each_id(file, [words = words_.data(), first = first_](uint64_t id) {
    words[(id - first) / 64] |= uint64_t{1} << (id - first) % 64;
  });
  rt.all_reduce(words_, scree::Op::bit_or);
  uint64_t count = 0;
  for (size_t k = 0; k < words_.size(); count += std::popcount(words_[k++]))
    before_[k] = static_cast<Vertex>(count);
  if (count == range) {
    words_.clear();
    return number_range(rt, count, graph);
  }

  graph.ids = array_of_ids(rt, count, graph.layout);
  rt.collectively([&] {
    const scree::ArrayRef<uint64_t> ref = graph.ids.ref();
    std::vector<uint64_t> ids;
    ids.reserve(ref.local_size());
    for (size_t k = 0, v = 0; k < words_.size(); ++k) {
      for (uint64_t word = words_[k]; word != 0; word &= word - 1) {
        if (ref.owner(v++) == rt.pe()) ids.push_back(first_ + 64 * k + std::countr_zero(word));
      }
    }
    graph.ids.local_from_host(ids);
  });
}

void Numbering::number_any_ids(scree::Runtime& rt, const io::GraphFile& file, Graph& graph) {
  std::vector<uint64_t> ids;
  rt.collectively([&] {
    slots_.resize(16);
    for_each_id(file, [&](uint64_t id) { insert(id); });
    ids.reserve(used_);
    for (const Slot& slot : slots_) {
      if (slot.used) ids.push_back(slot.id);
    }
  });
  std::sort(ids.begin(), ids.end());
  const app::Ranking ranking = app::rank_keys(rt, ids);
  graph.ids = array_of_ids(rt, ranking.distinct, graph.layout);
  for (size_t i = 0; i < ids.size(); ++i) slots_[find(ids[i])].vertex = static_cast<Vertex>(ranking.ranks[i]);
  graph.ids.local_from_host(app::scatter(rt, graph.ids.ref(), ranking.ranks, ids));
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
