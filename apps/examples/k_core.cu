// Finds a graph's k-core, by peeling off the vertices that have fewer than k neighbours: k_core FILE K
#include <iostream>

#include <scree/graph.hpp>

using namespace scree::graph;

struct LoseNeighbour {  // It runs on the PE that owns the vertex.
  using Message = Vertex;
  GraphRef graph;
  std::uint32_t k, *lost;
  VertexListRef peeled;

  template <class Ctx>
  SCREE_FN void operator()(Ctx& ctx, Vertex v) const {
    const std::uint32_t j = graph.local(v);
    if (graph.degree(j) - scree::atomic_add(lost + j, 1) == k) ctx.push(peeled, ctx.pe(), j);
  }
};

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: k_core FILE K");
  const auto k = static_cast<std::uint32_t>(std::stoul(argv[2]));
  scree::Runtime rt;
  Graph graph = load(rt, argv[1]);
  make_simple(rt, graph);  // no loops, and every arc both ways
  const GraphRef g = graph.ref();

  auto lost = rt.buffer<std::uint32_t>(graph.local_vertices());
  VertexList peeled = vertex_list(rt, graph), next = vertex_list(rt, graph);
  const VertexListRef first = peeled.ref();
  rt.for_each(graph.local_vertices(), [=] SCREE_FN(scree::Context<>& ctx, std::size_t j) {
                if (g.degree(j) < k) ctx.push(first, ctx.pe(), j);
              });

  auto tell = [=] SCREE_FN(scree::Context<LoseNeighbour>& ctx, std::uint32_t /*j*/, std::uint32_t arc) {
    ctx.send(g.owner(g.targets[arc]), g.targets[arc]);
  };
  Arcs arcs(rt, g);
  std::size_t left = graph.vertices();
  while (const std::size_t count = rt.all_reduce(peeled.local_size(), scree::Op::sum)) {
    left -= count;
    arcs.leaving(peeled).for_each(tell, LoseNeighbour{g, k, lost.data(), next.ref()});
    std::swap(peeled, next);
    next.clear();
  }
  if (rt.pe() == 0) std::cout << left << " of " << graph.vertices() << " vertices are in the core\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
