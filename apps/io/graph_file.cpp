// Chooses the format of a graph file.
#include "io/graph_file.hpp"

#include <algorithm>

#include "io/graph_reader.hpp"

namespace io {
namespace {

struct Format {
  std::string name;
  std::vector<std::string> other_names;  // These are its extensions too.
  void (*read)(GraphReader&);
  Fit (*fits)(GraphReader&);
};

/// The last one takes whatever no other claims.
std::vector<Format> formats() {
  const auto may_fit = [](GraphReader& /*reader*/) { return Fit::possible; };
  return {{"mtx", {"mm"}, read_matrix_market, fits_matrix_market},
          {"dimacs", {"gr", "col"}, read_dimacs, fits_dimacs},
          {"metis", {"graph"}, read_metis, fits_metis},
          {"graphalytics", {"e"}, read_graphalytics, fits_graphalytics},
          {"adjacency", {"adj", "adjlist"}, read_adjacency_list, may_fit},
          {"edges", {"edgelist", "el", "wel", "snap", "konect", "csv", "tsv"}, read_edge_list, may_fit}};
}

bool goes_by(const Format& format, const std::string& name) {
  return format.name == name || std::count(format.other_names.begin(), format.other_names.end(), name) != 0;
}

Format choose_format(GraphReader& reader) {
  const std::string& asked = reader.options.format;
  const std::string extension = format_extension(reader.text.path());
  const std::vector<std::string> known = graph_formats();
  if (!asked.empty() && std::count(known.begin(), known.end(), asked) == 0)
    throw app::BadInput("there is no format of graphs that is named " + excerpt(asked));
  Format chosen = formats().back();
  if (asked.empty() && reader.options.table.header) return chosen;
  for (const Format& format : formats()) {
    const Fit fit = asked.empty() ? format.fits(reader) : Fit::no;
    if (fit == Fit::certain || goes_by(format, asked)) return format;
    if (fit == Fit::possible && goes_by(format, extension)) chosen = format;
  }
  return chosen;
}

}  // namespace

std::vector<std::string> graph_formats() {
  std::vector<std::string> names;
  for (const Format& format : formats()) {
    names.push_back(format.name);
    names.insert(names.end(), format.other_names.begin(), format.other_names.end());
  }
  return names;
}

std::vector<std::string> graph_inputs(const std::string& path) {
  std::vector<std::string> inputs = graphalytics_names(path, format_extension(path) == "v" ? 'e' : 'v');
  inputs.push_back(path);
  return inputs;
}

GraphFile read_graph(scree::Runtime& rt, const std::string& path, const GraphFileOptions& options) {
  const std::string edge_file = format_extension(path) == "v" ? find_graphalytics_file(rt, path, 'e') : "";
  GraphReader reader(rt, edge_file.empty() ? path : edge_file, options);
  const Format format = choose_format(reader);
  if (!options.table.columns.empty() && format.name != "edges" && format.name != "graphalytics")
    throw app::BadInput(
        app::text(path, ": --columns is for edge lists, and this file's format is ", format.name));
  reader.graph.format = format.name;
  format.read(reader);
  if (!reader.finish_vertices()) {
    GraphFileOptions with_names = options;
    with_names.table.names = true;
    reader.graph.edges.truncate(0);
    GraphFile graph = read_graph(rt, path, with_names);
    doubt_names(rt, path, graph.vertices, options.reading.warn);
    return graph;
  }

  const VertexSet& vertices = reader.graph.vertices;
  if (rt.all_reduce(reader.graph.edges.size() + vertices.count + vertices.listed.size(), scree::Op::max) == 0)
    reader.text.refuse_for_lack_of("edges");
  reader.graph.lines = reader.text.sieve.total(rt);
  if (rt.pe() == 0)
    std::for_each(reader.doubts.findings.begin(), reader.doubts.findings.end(), options.reading.warn);
  if (vertices.named && !options.table.names) doubt_names(rt, path, vertices, options.reading.warn);
  return std::move(reader.graph);
}

}  // namespace io
