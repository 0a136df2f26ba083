// Defines a directed graph in compressed rows, spread over the PEs.
#pragma once

#include <cstdint>

#include <scree/scree.hpp>

namespace graph {

using std::size_t;
using std::uint32_t;
using std::uint64_t;

/// This is a vertex's place among all vertices, in the order of their ids. It is the index into every array.
using Vertex = uint32_t;

/// This is a handle on a Graph for kernels. A PE's own vertices go by their local index, which is called `j`.
struct GraphRef {
  scree::ArrayRef<uint64_t> ids;
  const uint32_t* offsets;
  const Vertex* targets;
  const double* weights;

  SCREE_FN int owner(Vertex v) const { return ids.owner(v); }
  SCREE_FN size_t local(Vertex v) const { return ids.local_index(v); }
  SCREE_FN Vertex vertex(size_t j) const { return static_cast<Vertex>(ids.global_index(j)); }
  SCREE_FN uint32_t degree(size_t j) const { return offsets[j + 1] - offsets[j]; }
};

/// A PE holds the arcs that leave its vertices, each once and in the order of their targets.
struct Graph {
  scree::Layout layout = scree::Layout::block();
  scree::Array<uint64_t> ids;       // These are the file's own.
  scree::Buffer<uint32_t> offsets;  // Vertex j has the arcs from offsets[j] up to offsets[j + 1].
  scree::Buffer<Vertex> targets;
  scree::Buffer<double> weights;  // It is empty unless weights were asked for.
  uint64_t arcs = 0;              // This counts those of all PEs.
  bool undirected = false;        // Every arc is known to have its reverse.

  GraphRef ref() const { return {ids.ref(), offsets.data(), targets.data(), weights.data()}; }
  size_t vertices() const { return ids.size(); }
  size_t local_vertices() const { return ids.local_size(); }
};

}  // namespace graph
