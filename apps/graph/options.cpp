#include "graph/options.hpp"

namespace graph {

void Options::add_to(app::Program& program) {
  program.choice("ALGORITHM", algorithm, {"bfs", "sssp", "pagerank", "cc", "color"},
                 "bfs, sssp, pagerank, cc or color");
  program.require("ALGORITHM");
  program.word("FILE", file, "",
               "Matrix Market, an edge list or CSV, DIMACS, METIS or Graphalytics, gzipped or not; - is "
               "standard input");
  program.word("--output", output, "OUT",
               "Write a line of id and value for each vertex; - is standard output");
  program.count("--source", source, 0, UINT64_MAX, "bfs, sssp: the id to start from (default: the smallest)");
  program.count("--iterations", iterations, 0, UINT32_MAX, "pagerank: how many (default 20)");
  program.real("--damping", damping, 0, 1, "pagerank: the damping factor (default 0.85)");
  program.toggle("--undirected", undirected, "Take each edge both ways");
  program.choice(
      "--format", format, io::graph_formats(),
      "mtx, dimacs, metis, graphalytics, adjacency or edges (default: by content, then extension)");
  program.word("--layout", layout_name, "L",
               "Where the vertices go: block (the default), cyclic or interleaved:PAGE");
  program.word("--generate", generate, "kronecker:SCALE",
               "In place of FILE, a Graph500 graph with 2^SCALE vertices");
  program.count("--edge-factor", kronecker.edge_factor, 1, 1 << 20,
                "Generated edges per vertex (default 16)");
  program.count("--seed", kronecker.seed, 0, UINT64_MAX, "Of the generated graph (default 1)");
}

scree::Layout Options::layout() const {
  constexpr std::uint64_t kUsualPage = 512;
  if (layout_name == "block") return scree::Layout::block();
  if (layout_name == "cyclic") return scree::Layout::cyclic();
  if (layout_name == "interleaved") return scree::Layout::interleaved(kUsualPage);
  const std::uint64_t page = app::count_after("interleaved:", layout_name).value_or(0);
  if (page == 0)
    throw app::BadInput("--layout " + layout_name +
                        ": expected block, cyclic or interleaved:PAGE, with at least 1 vertex to a page");
  return scree::Layout::interleaved(page);
}

std::optional<Kronecker> Options::generator() const {
  if (file.empty() == generate.empty()) throw app::BadInput("give either a FILE or --generate; see --help");
  if (generate.empty()) return std::nullopt;
  const std::optional<std::uint64_t> scale = app::count_after("kronecker:", generate);
  if (!scale || *scale > Kronecker::kMaxScale)
    throw app::BadInput(app::text("--generate ", generate,
                                  ": expected kronecker:SCALE, with a scale from 0 to ",
                                  Kronecker::kMaxScale));
  return Kronecker{static_cast<unsigned>(*scale), kronecker.edge_factor, kronecker.seed};
}

}  // namespace graph
