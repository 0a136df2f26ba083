// Finds each triangle once, from its corner of lowest degree.
//
// Every edge is kept only as an arc towards its end of higher degree, which leaves even a hub with a short
// row. The triangles on an arc are then the vertices in the rows of both its ends. A PE fetches each row that
// it needs once, in batches that are about as large as its own share.
#include "graph/algorithms.hpp"

namespace graph {
namespace {

struct StoreDegree {
  GraphRef graph;
  uint32_t* degrees;

  SCREE_FN void operator()(size_t j) const { degrees[j] = graph.degree(j); }
};

struct MarkIfRising {
  GraphRef graph;
  const uint32_t *slots, *degrees;
  uint32_t* marks;

  SCREE_FN void operator()(uint32_t j, uint32_t arc) const {
    const uint32_t own = graph.degree(j), other = degrees[slots[arc]];
    marks[arc] = own < other || (own == other && graph.vertex(j) < graph.targets[arc]) ? 1 : 0;
  }
};

struct MarkOf {
  const uint32_t* marks;

  SCREE_FN uint32_t operator()(size_t arc) const { return marks[arc]; }
};

/// Holds the arcs that rise, in rows like a Graph's.
struct Rising {
  scree::Buffer<uint32_t> offsets;
  scree::Buffer<Vertex> targets;
  scree::Buffer<std::uint8_t> worths;  // An arc has its edge's weight here, or 1.
};

/// Item i is both arc i and vertex i, where those exist. `places` counts the earlier arcs that rise.
struct KeepRising {
  GraphRef graph;
  const uint32_t* places;
  uint32_t* offsets;
  Vertex* targets;
  std::uint8_t* worths;

  SCREE_FN void operator()(size_t i) const {
    if (i <= graph.ids.local_size()) offsets[i] = places[graph.offsets[i]];
    if (i >= graph.local_arcs || places[i + 1] == places[i]) return;
    targets[places[i]] = graph.targets[i];
    worths[places[i]] = static_cast<std::uint8_t>(graph.weights != nullptr ? graph.weights[i] : 1);
  }
};

Rising rising_arcs(scree::Runtime& rt, const Graph& graph) {
  const GraphRef ref = graph.ref();
  const auto marks = rt.buffer<uint32_t>(size_t{ref.local_arcs} + 1);
  {
    const Neighbours neighbours(rt, ref);
    auto degrees = rt.array<uint32_t>(graph.vertices(), graph.layout);
    auto fetched = rt.buffer<uint32_t>(neighbours.size());
    rt.local_for(graph.local_vertices(), StoreDegree{ref, degrees.local_data()});
    neighbours.fetch(fetched, degrees);
    Arcs(rt, ref).local_for(MarkIfRising{ref, neighbours.slots(), fetched.data(), marks.data()});
  }
  const auto places = rt.buffer<uint32_t>(marks.size());
  const uint32_t count = rt.local_scan(marks.size(), MarkOf{marks.data()}, places.data());
  Rising rising{rt.buffer<uint32_t>(graph.offsets.size()), rt.buffer<Vertex>(count),
                rt.buffer<std::uint8_t>(count)};
  rt.local_for(
      std::max(places.size(), graph.offsets.size()),
      KeepRising{ref, places.data(), rising.offsets.data(), rising.targets.data(), rising.worths.data()});
  return rising;
}

/// Says where a row lies among the rising arcs of all PEs.
struct Row {
  uint64_t first, length;
};

struct DescribeRow {
  GraphRef graph;
  uint64_t arcs_before;  // The lower PEs have so many.
  Row* rows;

  SCREE_FN void operator()(size_t j) const { rows[j] = {arcs_before + graph.offsets[j], graph.degree(j)}; }
};

struct LengthOf {
  const Row* rows;

  SCREE_FN uint64_t operator()(size_t slot) const { return rows[slot].length; }
};

/// Holds the rows of the neighbours whose slots are from `first` up to `end`, one after another.
struct Batch {
  const Row* rows;
  const uint64_t* before;  // The rows of all earlier slots have so many arcs.
  size_t first, end;
  Vertex* targets;
  std::uint8_t* worths;  // It is null if all are 1.

  SCREE_FN size_t start_of(size_t slot) const { return before[slot] - before[first]; }
};

struct FetchRow {
  Batch batch;
  scree::ArrayRef<Vertex> targets;
  scree::ArrayRef<std::uint8_t> worths;

  SCREE_FN void operator()(scree::Context<>& ctx, size_t i) const {
    const Row row = batch.rows[batch.first + i];
    const size_t start = batch.start_of(batch.first + i);
    ctx.get_n(batch.targets + start, targets, row.first, row.length);
    if (batch.worths != nullptr) ctx.get_n(batch.worths + start, worths, row.first, row.length);
  }
};

/// Credits each corner of a triangle on the arc with the worth of the opposite edge.
struct CloseTriangles {
  GraphRef graph;
  const std::uint8_t* worths;
  const uint32_t* slots;
  Batch batch;
  uint64_t* own_credits;
  uint32_t* targets_credits;  // Each arc has its own, or most threads would add to that of one hub.

  SCREE_FN void operator()(uint32_t j, uint32_t arc) const {
    const uint32_t slot = slots[arc];
    if (slot < batch.first || slot >= batch.end) return;
    uint32_t for_source = 0, for_target = 0;
    size_t a = graph.offsets[j], b = batch.start_of(slot);
    for (const size_t a_end = graph.offsets[j + 1], b_end = b + batch.rows[slot].length;
         a < a_end && b < b_end;) {
      const Vertex x = graph.targets[a], y = batch.targets[b];
      if (x == y) {
        for_source += batch.worths != nullptr ? batch.worths[b] : 1;
        for_target += worths[a];
        scree::atomic_add(targets_credits + a, worths[arc]);
      }
      a += x <= y ? 1 : 0;
      b += y <= x ? 1 : 0;
    }
    if (for_source == 0) return;
    scree::atomic_add(own_credits + j, for_source);
    scree::atomic_add(targets_credits + arc, for_target);
  }
};

struct CreditTarget {
  const uint32_t *slots, *targets_credits;
  uint64_t* neighbours_credits;

  SCREE_FN void operator()(size_t arc) const {
    if (targets_credits[arc] != 0) scree::atomic_add(neighbours_credits + slots[arc], targets_credits[arc]);
  }
};

}  // namespace

/// With weights, it returns the sum of those of the edges among a vertex's neighbours.
std::vector<uint64_t> triangles(scree::Runtime& rt, const Graph& graph, const app::Progress& progress) {
  progress("ordering edges by degree");
  const bool weighted = rt.all_reduce(graph.weights.size(), scree::Op::max) != 0;
  const Rising rising = rising_arcs(rt, graph);
  const auto count = static_cast<uint32_t>(rising.targets.size());
  GraphRef ref = graph.ref();
  ref.offsets = rising.offsets.data();
  ref.targets = rising.targets.data();
  ref.weights = nullptr;
  ref.local_arcs = count;
  const auto targets = rt.adopt(rising.targets.data(), count);
  const auto worths = rt.adopt(rising.worths.data(), count);

  const Neighbours neighbours(rt, ref);
  auto all_rows = rt.array<Row>(graph.vertices(), graph.layout);
  auto rows = rt.buffer<Row>(neighbours.size());
  rt.local_for(graph.local_vertices(),
               DescribeRow{ref, rt.exclusive_scan<uint64_t>(count), all_rows.local_data()});
  neighbours.fetch(rows, all_rows);
  const auto before = rt.buffer<uint64_t>(rows.size());
  const uint64_t needed = rt.local_scan(rows.size(), LengthOf{rows.data()}, before.data());
  std::vector<uint64_t> starts = before.to_host();
  starts.push_back(needed);

  // No row is longer than the root of the number of arcs, since each of its targets has at least as many.
  const uint64_t room =
      std::min(needed, graph.arcs / rt.n_pes() / 2 + static_cast<uint64_t>(std::sqrt(graph.arcs)) + 1);
  const auto fetched_targets = rt.buffer<Vertex>(room);
  const auto fetched_worths = rt.buffer<std::uint8_t>(weighted ? room : 0);
  auto credits = rt.array<uint64_t>(graph.vertices(), graph.layout);
  const auto targets_credits = rt.buffer<uint32_t>(count);

  Batch batch{rows.data(), before.data(),          0,
              0,           fetched_targets.data(), weighted ? fetched_worths.data() : nullptr};
  for (int number = 1; rt.all_reduce(rows.size() - batch.end, scree::Op::max) != 0; ++number) {
    progress("closing triangles, batch " + std::to_string(number));
    batch.first = batch.end;
    batch.end =
        std::upper_bound(starts.begin(), starts.end(), starts[batch.first] + room) - starts.begin() - 1;
    rt.for_each(batch.end - batch.first, FetchRow{batch, targets.ref(), worths.ref()});
    Arcs(rt, ref).local_for(CloseTriangles{ref, rising.worths.data(), neighbours.slots(), batch,
                                           credits.local_data(), targets_credits.data()});
  }
  const auto neighbours_credits = rt.buffer<uint64_t>(neighbours.size());
  rt.local_for(count, CreditTarget{neighbours.slots(), targets_credits.data(), neighbours_credits.data()});
  neighbours.add(credits, neighbours_credits);
  return credits.local_to_host();
}

std::vector<double> lcc(scree::Runtime& rt, const Graph& graph, const app::Progress& progress) {
  // An edge of a graph that was undirected from the start has no weight, and stands for two arcs.
  const double arcs_per_credit = graph.weights.size() != 0 ? 1 : 2;
  const std::vector<uint64_t> credits = triangles(rt, graph, progress);
  const std::vector<uint32_t> offsets = graph.offsets.to_host();
  std::vector<double> coefficients(credits.size());
  for (size_t j = 0; j < credits.size(); ++j) {
    const double degree = offsets[j + 1] - offsets[j];
    if (degree >= 2)
      coefficients[j] = arcs_per_credit * static_cast<double>(credits[j]) / (degree * (degree - 1));
  }
  return coefficients;
}

}  // namespace graph
