// scree-graph loads a graph, runs one algorithm on it, and reports.
#include <algorithm>

#include "common/app.hpp"
#include "graph/algorithms.hpp"
#include "graph/build.hpp"
#include "graph/kronecker.hpp"
#include "graph/serial.hpp"
#include "graph/values.hpp"

namespace graph {
namespace {

struct Options {
  std::string algorithm, file, format, generate, layout_name = "block", output;
  std::uint64_t source = 0, iterations = 20;
  double damping = 0.85;
  bool undirected = false;
  Kronecker kronecker;

  void add_to(app::Program& program) {
    program.choice("ALGORITHM", algorithm, {"bfs", "sssp", "pagerank", "cc", "color"},
                   "bfs, sssp, pagerank, cc or color");
    program.require("ALGORITHM");
    program.word("FILE", file, "",
                 "Matrix Market, an edge list or CSV, DIMACS, METIS or Graphalytics, gzipped or not; - is "
                 "standard input");
    program.word("--output", output, "OUT",
                 "Write a line of id and value for each vertex; - is standard output");
    program.count("--source", source, 0, UINT64_MAX,
                  "bfs, sssp: the id to start from (default: the smallest)");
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

  scree::Layout layout() const {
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

  /// Returns the graph to generate, or nothing if there is a file.
  std::optional<Kronecker> generator() const {
    if (file.empty() == generate.empty()) throw app::BadInput("give either a FILE or --generate; see --help");
    if (generate.empty()) return std::nullopt;
    const std::optional<std::uint64_t> scale = app::count_after("kronecker:", generate);
    if (!scale || *scale > Kronecker::kMaxScale)
      throw app::BadInput(app::text("--generate ", generate,
                                    ": expected kronecker:SCALE, with a scale from 0 to ",
                                    Kronecker::kMaxScale));
    return Kronecker{static_cast<unsigned>(*scale), kronecker.edge_factor, kronecker.seed};
  }
};

class Job {
 public:
  Job(scree::Runtime& rt, const app::Program& program, const Options& options)
      : rt_(rt), program_(program), options_(options) {}

  app::Result run() {
    add("algorithm", options_.algorithm);
    const double load_seconds = app::timed(rt_, [&] { load(); });
    const uint64_t arcs_followed = compute();
    add("load_seconds", load_seconds);
    add("edges_per_second", static_cast<double>(arcs_followed) / result_.seconds);
    add("peak_memory_bytes", app::peak_memory(rt_));
    result_.stdout_taken = output_.is_stdout();
    return result_;
  }

 private:
  template <class T>
  void add(const char* key, T value) {
    result_.figures.push_back({key, value});
  }

  uint64_t sum(uint64_t part) const { return rt_.all_reduce(part, scree::Op::sum); }
  bool needs_weights() const { return options_.algorithm == "sssp"; }

  Edges generate(const Kronecker& generator) {
    app::require_memory(rt_,
                        memory_needed(uint64_t{1} << generator.scale, 2 * generator.size(), needs_weights()),
                        options_.generate);
    add("format", std::string("kronecker"));
    add("weighted", true);
    return generator.share(rt_.pe(), rt_.n_pes());
  }

  Edges read() {
    io::GraphFile file = io::read_graph(rt_, options_.file, {options_.format, needs_weights(), {progress_}});
    add("format", file.format);
    add("title_lines", file.title_lines);
    const auto has_weight = [](const io::Edge& edge) { return edge.weight != 1; };
    add("weighted", sum(std::any_of(file.edges.begin(), file.edges.end(), has_weight) ? 1 : 0) != 0);
    const size_t size = file.edges.size();
    return {size, [edges = std::move(file.edges)](size_t i) { return edges[i]; }, std::move(file.vertices),
            file.undirected || options_.undirected};
  }

  void load() {
    const scree::Layout layout = options_.layout();
    const std::optional<Kronecker> generator = options_.generator();
    edges_ = generator ? generate(*generator) : read();
    graph_ = build(rt_, edges_, layout, needs_weights(), progress_);
    if (!program_.verify()) edges_ = {};
    arcs_ = graph_.arcs;
    add("directed", !graph_.undirected);
    add("vertices", graph_.vertices());
    add("arcs", arcs_);
    if (options_.algorithm == "color") make_simple_and_undirected(rt_, graph_, progress_);
  }

  Vertex find_source() {
    const std::vector<uint64_t> ids = graph_.ids.local_to_host();
    const uint64_t smallest = rt_.all_reduce(ids.empty() ? UINT64_MAX : ids[0], scree::Op::min);
    const uint64_t id = program_.given("--source") ? options_.source : smallest;
    const auto at = std::lower_bound(ids.begin(), ids.end(), id);
    const bool is_here = at != ids.end() && *at == id;
    if (sum(is_here ? 1 : 0) == 0)
      throw app::BadInput(app::text("--source ", id, ": ", options_.file, options_.generate,
                                    " has no such vertex; its smallest id is ", smallest));
    add("source", id);
    return static_cast<Vertex>(sum(is_here ? graph_.ref().vertex(at - ids.begin()) : 0));
  }

  /// Times `parallel(rt, graph, arguments...)`, compares it with `serial(arguments...)`, and writes it.
  template <class Parallel, class Serial, class... Arguments>
  auto solve(Parallel parallel, Serial serial, Arguments... arguments) {
    std::invoke_result_t<Serial, SerialGraph, Arguments...> values, expected;
    result_.seconds = app::timed(rt_, [&] { values = parallel(rt_, graph_, arguments..., progress_); });
    if (program_.verify()) {
      program_.progress("verifying");
      const SerialGraph whole(rt_, edges_);
      if (rt_.pe() == 0) expected = std::invoke(serial, whole, arguments...);
      result_.errors =
          count_wrong(rt_, graph_, values, whole.ids(), expected) + (sum(whole.arcs()) != arcs_ ? 1 : 0);
    }
    if (output_.wanted() && result_.errors == 0) {
      program_.progress("writing");
      write_values(rt_, graph_, values, output_);
    }
    return values;
  }

  /// Reports the vertices that a search reached, and returns the number of their arcs.
  template <class T>
  uint64_t report_search(const std::vector<T>& values, T unreached, const char* farthest_key) {
    const std::vector<uint32_t> offsets = graph_.offsets.to_host();
    uint64_t reached = 0, arcs = 0;
    T farthest = 0;
    for (size_t j = 0; j < values.size(); ++j) {
      if (values[j] == unreached) continue;
      ++reached;
      arcs += offsets[j + 1] - offsets[j];
      farthest = std::max(farthest, values[j]);
    }
    add("reached", sum(reached));
    add(farthest_key, rt_.all_reduce(farthest, scree::Op::max));
    return sum(arcs);
  }

  /// Returns the number of arcs that the rate counts.
  uint64_t compute() {
    const std::string& name = options_.algorithm;
    if (name == "bfs")
      return report_search(solve(bfs, &SerialGraph::bfs, find_source()), kUnreachedDepth, "max_depth");
    if (name == "sssp")
      return report_search(solve(sssp, &SerialGraph::sssp, find_source()), kUnreachedDistance,
                           "max_distance");
    if (name == "pagerank") {
      solve(pagerank, &SerialGraph::pagerank, options_.iterations, options_.damping);
      add("iterations", options_.iterations);
      add("damping", options_.damping);
      return arcs_ * options_.iterations;
    }
    if (name == "cc") {
      const std::vector<uint64_t> labels = solve(components, &SerialGraph::components);
      add("components", sum(labels.size() - app::differences(labels, graph_.ids.local_to_host())));
    } else {
      uint64_t colors = 0;
      for (const uint64_t own : solve(color, &SerialGraph::color)) colors = std::max(colors, own + 1);
      add("colors", rt_.all_reduce(colors, scree::Op::max));
    }
    return arcs_;
  }

  scree::Runtime& rt_;
  const app::Program& program_;
  const Options& options_;
  app::Progress progress_ = program_.ticker();
  io::OutputFile output_{rt_, options_.output, io::graph_inputs(options_.file)};
  Edges edges_;  // They are kept for --verify.
  Graph graph_;
  uint64_t arcs_ = 0;  // The graph had so many as it was given.
  app::Result result_;
};

}  // namespace
}  // namespace graph

int main(int argc, char** argv) {
  app::Program program(
      "scree-graph",
      "Graph algorithms by the definitions of LDBC Graphalytics, on a graph that is spread over the PEs.");
  graph::Options options;
  options.add_to(program);
  return program.main(argc, argv, [&](scree::Runtime& rt) { return graph::Job(rt, program, options).run(); });
}
