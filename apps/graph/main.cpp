// scree-graph loads a graph, runs one algorithm on it, and reports.
#include <algorithm>
#include <iostream>

#include "common/app.hpp"
#include "common/table_input.hpp"
#include "graph/algorithms.hpp"
#include "graph/kronecker.hpp"
#include "graph/library/build.hpp"
#include "graph/library/values.hpp"
#include "graph/serial.hpp"

namespace graph {
namespace {

struct Request {
  std::string algorithm, file, format, generate, layout_name = "block", method = "auto", output, source;
  std::uint64_t iterations = 0;
  double damping = 0.85;
  bool undirected = false;
  io::TableOptions table;
  Kronecker kronecker;

  void add_to(app::Program& program) {
    program.choice("ALGORITHM", algorithm,
                   {"bfs", "sssp", "pagerank", "cc", "color", "cdlp", "lcc", "triangles"},
                   "bfs, sssp, pagerank, cc, color, cdlp, lcc or triangles");
    program.require("ALGORITHM");
    program.word("FILE", file, "",
                 "Matrix Market, an edge list or CSV, DIMACS, METIS or Graphalytics, packed or not; - is "
                 "standard input");
    program.word("--output", output, "OUT",
                 "Write a line of id and value for each vertex; - is standard output");
    program.word("--source", source, "VERTEX",
                 "bfs, sssp: the id or name to start from (default: the smallest)");
    program.count("--iterations", iterations, 0, UINT32_MAX, "pagerank, cdlp: how many (default 20 and 10)");
    program.real("--damping", damping, 0, 1, "pagerank: the damping factor (default 0.85)");
    program.choice("--method", method, {"auto", "push"},
                   "bfs, sssp, pagerank: auto (the default), or push for a message on each arc");
    program.toggle("--undirected", undirected, "Take each edge both ways");
    program.choice(
        "--format", format, io::graph_formats(),
        "mtx, dimacs, metis, graphalytics, adjacency or edges (default: by content, then extension)");
    app::add_table_options(
        program, table, "SOURCE,TARGET[,WEIGHT]",
        "An edge list's columns, by name or from 1 (default: by the header, then in this order)");
    program.toggle("--names", table.names, "The vertices have names, even if those look like numbers");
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
  Job(scree::Runtime& rt, const app::Program& program, const Request& request)
      : rt_(rt), program_(program), request_(request) {}

  app::Result run() {
    add("algorithm", request_.algorithm);
    add("method", std::string(pushes() ? "push" : "auto"));
    if (request_.method == "push" && !pushes() && rt_.pe() == 0)
      std::cerr << "scree-graph: " + request_.algorithm +
                       " has no push form, so it runs as with --method auto\n";
    const double load_seconds = load();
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
  template <class T>
  T total(const std::vector<T>& values) const {
    return rt_.all_reduce(std::accumulate(values.begin(), values.end(), T{0}), scree::Op::sum);
  }

  bool is_any_of(std::initializer_list<std::string_view> algorithms) const {
    return std::count(algorithms.begin(), algorithms.end(), request_.algorithm) != 0;
  }
  bool needs_weights() const { return request_.algorithm == "sssp"; }

  bool pushes() const { return request_.method == "push" && is_any_of({"bfs", "sssp", "pagerank"}); }

  io::GraphFile generate(const Kronecker& generator) {
    // This is about what the loader and an algorithm take at their peak.
    const double bytes_an_edge = is_any_of({"bfs", "cc"}) ? 20 : is_any_of({"pagerank", "color"}) ? 24 : 44;
    app::require_memory(rt_,
                        64 * std::ldexp(1, static_cast<int>(generator.scale)) +
                            bytes_an_edge * static_cast<double>(generator.size()),
                        request_.generate);
    progress_("generating edges");
    add("format", std::string("kronecker"));
    add("weighted", true);
    return rt_.collectively([&] { return generator.share(rt_.pe(), rt_.n_pes(), needs_weights()); });
  }

  io::GraphFile read() {
    std::vector<std::string> warnings;
    io::GraphFileOptions options;
    options.format = request_.format;
    options.weights_are_lengths = options.keeps_weights = needs_weights();
    options.reading.progress = progress_;
    options.reading.warn = app::warn_and_keep(warnings);
    options.table = request_.table;
    io::GraphFile file = io::read_graph(rt_, request_.file, options);
    add("format", file.format);
    add("columns", file.columns);
    app::report_reading(result_, file.lines, warnings);
    add("named", file.vertices.named);
    add("weighted", sum(file.edges.weighted() ? 1 : 0) != 0);
    file.undirected |= request_.undirected;
    return file;
  }

  /// Returns the seconds that it takes, without those for --verify.
  double load() {
    const Options options{.layout = request_.layout(),
                          .weights = needs_weights(),
                          .reversed = request_.algorithm == "pagerank" && !pushes(),
                          .progress = progress_};
    const std::optional<Kronecker> generator = request_.generator();
    io::GraphFile file;
    const double reading = app::timed(rt_, [&] { file = generator ? generate(*generator) : read(); });
    if (program_.verify()) whole_.emplace(rt_, file);
    return reading + app::timed(rt_, [&] {
             graph_ = build(rt_, std::move(file), options);
             arcs_ = graph_.arcs;
             add("directed", !graph_.undirected);
             add("vertices", graph_.vertices());
             add("arcs", arcs_);
             if (!is_any_of({"color", "cdlp", "lcc", "triangles"})) return;
             progress_("joining the directions of edges");
             make_simple(rt_, graph_, is_any_of({"cdlp", "lcc"}));
           });
  }

  /// Vertex 0 has the smallest id, or the first name.
  Vertex find_source() {
    const bool given = program_.given("--source");
    const auto refuse = [&](const auto&... hint) {
      return app::BadInput(app::text("--source ",
                                     graph_.named ? io::excerpt(request_.source) : request_.source, ": ",
                                     request_.file, request_.generate, " has no such vertex; ", hint...));
    };
    if (graph_.named) {
      const std::string first = names_of(rt_, graph_, std::vector<Vertex>{0})[0];
      const std::optional<Vertex> source = given ? find(rt_, graph_, request_.source) : 0;
      if (!source) throw refuse("its first name is ", io::excerpt(first));
      add("source", given ? request_.source : first);
      return *source;
    }
    const std::vector<uint64_t> ids = graph_.ids.local_to_host();
    const uint64_t smallest = rt_.all_reduce(ids.empty() ? UINT64_MAX : ids[0], scree::Op::min);
    const std::optional<uint64_t> id = given ? scree::detail::to_count(request_.source) : smallest;
    const std::optional<Vertex> source = id ? find(rt_, graph_, *id) : std::nullopt;
    if (!id || !source) throw refuse("its smallest id is ", smallest);
    add("source", *id);
    return *source;
  }

  uint64_t iterations(uint64_t usual) {
    const uint64_t count = program_.given("--iterations") ? request_.iterations : usual;
    add("iterations", count);
    return count;
  }

  /// Times `parallel(rt, graph, arguments...)`, compares it with `serial(arguments...)`, and writes it.
  template <class Parallel, class Serial, class... Parameters>
  auto solve(Parallel parallel, Serial serial, Parameters... arguments) {
    std::invoke_result_t<Serial, SerialGraph, Parameters...> values, expected;
    result_.seconds = app::timed(rt_, [&] { values = parallel(rt_, graph_, arguments..., progress_); });
    if (whole_) {
      program_.progress("verifying");
      const SerialGraph& whole = *whole_;
      if (rt_.pe() == 0) expected = std::invoke(serial, whole, arguments...);
      result_.errors =
          count_wrong(rt_, graph_, values, whole.ids(), expected) + (sum(whole.arcs()) != arcs_ ? 1 : 0);
    }
    if (output_.wanted() && result_.errors == 0) {
      program_.progress("writing");
      write_values(rt_, graph_, values, output_, is_any_of({"cc", "cdlp"}));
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
    const std::string& name = request_.algorithm;
    if (name == "bfs")
      return report_search(solve(pushes() ? bfs_by_push : bfs, &SerialGraph::bfs, find_source()),
                           kUnreachedDepth, "max_depth");
    if (name == "sssp")
      return report_search(solve(pushes() ? sssp_by_push : sssp, &SerialGraph::sssp, find_source()),
                           kUnreachedDistance, "max_distance");
    if (name == "pagerank") {
      const uint64_t count = iterations(20);
      solve(pushes() ? pagerank_by_push : pagerank, &SerialGraph::pagerank, count, request_.damping);
      add("damping", request_.damping);
      return arcs_ * count;
    }
    if (name == "cdlp") {
      const uint64_t count = iterations(10);
      solve(cdlp, &SerialGraph::cdlp, count);
      return arcs_ * count;
    }
    if (name == "cc") {
      const std::vector<uint64_t> labels = solve(components, &SerialGraph::components);
      add("components", sum(labels.size() - app::differences(labels, graph_.ids.local_to_host())));
    } else if (name == "triangles") {
      add("triangles", total(solve(triangles, &SerialGraph::triangles)) / 3);
    } else if (name == "lcc") {
      add("mean_lcc", total(solve(lcc, &SerialGraph::lcc)) / static_cast<double>(graph_.vertices()));
    } else {
      uint64_t colors = 0;
      for (const uint64_t own : solve(color, &SerialGraph::color)) colors = std::max(colors, own + 1);
      add("colors", rt_.all_reduce(colors, scree::Op::max));
    }
    return arcs_;
  }

  scree::Runtime& rt_;
  const app::Program& program_;
  const Request& request_;
  app::Progress progress_ = program_.ticker();
  io::OutputFile output_{rt_, request_.output, io::graph_inputs(request_.file)};
  std::optional<SerialGraph> whole_;  // There is one with --verify.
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
  graph::Request request;
  request.add_to(program);
  return program.main(argc, argv, [&](scree::Runtime& rt) { return graph::Job(rt, program, request).run(); });
}
