// Builds a Graph from edges that may start on any PE.
#pragma once

#include "common/progress.hpp"
#include "graph/edges.hpp"
#include "graph/graph.hpp"

namespace graph {

/// Collective. A repeated edge counts once, at its lightest.
Graph build(scree::Runtime& rt, const Edges& edges, scree::Layout layout, bool with_weights,
            const app::Progress& progress);

/// Collective. Drops the loops and the weights, and adds the reverse of every arc.
void make_simple_and_undirected(scree::Runtime& rt, Graph& graph, const app::Progress& progress);

/// Returns about how many bytes of host memory build() and an algorithm take, on all PEs together.
double memory_needed(uint64_t vertices, uint64_t arcs, bool with_weights);

}  // namespace graph
