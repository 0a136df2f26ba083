// Reads LDBC Graphalytics' format: an edge list in NAME.e, and a vertex a line in NAME.v.
#include "common/kernels.hpp"
#include "common/ordering.hpp"
#include "io/edge_list.hpp"

namespace io {
namespace {

/// Sends each id to the PE that keeps it if it is in the list.
app::Exchange to_keepers(scree::Runtime& rt, const std::vector<std::uint64_t>& ids) {
  return {rt, ids.size(), [&](std::size_t i) { return app::pick(rt.n_pes(), 0, ids[i]); }};
}

/// Collective. Returns the ids that this PE keeps, ascending.
std::vector<std::uint64_t> read_vertex_file(scree::Runtime& rt, const std::string& path,
                                            const GraphFileOptions& options) {
  GraphReader reader(rt, path, options);
  const auto top = std::find_if(reader.head.begin(), reader.head.end(), std::mem_fn(&Line::has_content));
  const bool has_header =
      top != reader.head.end() && std::none_of(top->text.begin(), top->text.end(), is_digit);

  std::vector<std::uint64_t> ids;
  reader.text.for_each_line(has_header ? top->number + 1 : 1, kBlanks, [&](const Line& line) {
    ids.push_back(reader.vertex(line, reader.words(line)[0]));
  });
  ids = to_keepers(rt, ids).send(ids);
  app::sort_distinct(ids);
  return ids;
}

/// Collective. Says of each id whether the PE that would keep it does.
std::vector<char> are_listed(scree::Runtime& rt, const std::vector<std::uint64_t>& kept,
                             const std::vector<std::uint64_t>& ids) {
  const app::Exchange exchange = to_keepers(rt, ids);
  std::vector<char> answers;
  for (const std::uint64_t id : exchange.send(ids))
    answers.push_back(std::binary_search(kept.begin(), kept.end(), id));
  return exchange.answer(answers);
}

/// Collective. NAME.properties has a line such as "graph.NAME.directed = false".
bool is_declared_undirected(GraphReader& reader) {
  const std::string& path = reader.text.path();
  const std::string name = path.substr(0, lower_case(path).rfind(".e")) + ".properties";
  if (!reader.rt.broadcast(reader.rt.pe() == 0 && input_exists(name), 0)) return false;
  const SharedText properties(reader.rt, name, reader.options.reading);
  const std::vector<Line> lines = properties.head();
  return std::any_of(lines.begin(), lines.end(), [](const Line& line) {
    return line.has_content() && key_of(line.text).ends_with("directedfalse");
  });
}

}  // namespace

std::vector<std::string> graphalytics_names(const std::string& path, char extension) {
  const std::string own = format_extension(path);
  if (own != "e" && own != "v") return {};
  const std::string stem = path.substr(0, lower_case(path).rfind('.' + own) + 1);
  const auto capital = static_cast<char>(std::toupper(extension));
  const std::string packed_alike = stem + extension + path.substr(stem.size() + 1);
  return {packed_alike, stem + extension, stem + extension + ".gz", stem + capital, stem + capital + ".GZ"};
}

std::string find_graphalytics_file(scree::Runtime& rt, const std::string& path, char extension) {
  for (const std::string& name : graphalytics_names(path, extension)) {
    if (rt.broadcast(rt.pe() == 0 && input_exists(name), 0)) return name;
  }
  return {};
}

Fit fits_graphalytics(GraphReader& reader) {
  reader.vertex_file = find_graphalytics_file(reader.rt, reader.text.path(), 'v');
  return reader.vertex_file.empty() ? Fit::no : Fit::possible;
}

void read_graphalytics(GraphReader& reader) {
  scree::Runtime& rt = reader.rt;
  const std::string& vertex_file = reader.vertex_file;
  if (vertex_file.empty() && fits_graphalytics(reader) == Fit::no)
    throw app::BadInput(reader.text.path() + ": Graphalytics needs NAME.e with NAME.v beside it");
  reader.graph.vertices.listed = read_vertex_file(rt, vertex_file, reader.options);

  reader.graph.undirected = is_declared_undirected(reader);

  EdgeList list(reader);
  const PlainEdges plain = list.plain_edges();
  Edges& edges = reader.graph.edges;
  while (const auto lines = reader.text.next_data(list.first_line(), reader.dialect.separator)) {
    std::vector<std::uint64_t> ends;
    rt.collectively([&] {
      for (const Line& line : *lines) {
        if (plain(line.text, line.number) == 0) list.read(line);
        const Edge edge = edges[edges.size() - 1];
        ends.insert(ends.end(), {edge.from, edge.to});
      }
    });
    const std::vector<char> listed = are_listed(rt, reader.graph.vertices.listed, ends);
    rt.collectively([&] {
      const std::size_t k = std::find(listed.begin(), listed.end(), 0) - listed.begin();
      if (k < ends.size()) (*lines)[k / 2].refuse("vertex ", ends[k], " is not in ", vertex_file);
    });
  }
  list.finish();
}

}  // namespace io
