#include <scree/graph/files.hpp>

#include "graph/library/values.hpp"

namespace scree::graph {
namespace {

template <class T>
void write_file(Runtime& rt, const Graph& graph, std::span<const T> values, const std::string& path) {
  rt.collectively([&] {
    if (path.empty())
      throw InputError("scree: graph::write() needs the name of a file, or - for standard output");
    if (values.size() != graph.local_vertices())
      throw InputError(app::text("scree: PE ", rt.pe(), " gave graph::write() ", values.size(),
                                 " values for ", graph.local_vertices(), " vertices"));
  });
  io::OutputFile output(rt, path, {}, "cannot write ");
  try {
    ::graph::write_values(rt, graph, std::vector<T>(values.begin(), values.end()), output);
  } catch (const app::Failure& failure) {
    throw SharedInputError(failure.what());
  }
}

}  // namespace

Graph load(Runtime& rt, const std::string& path, const Options& options) {
  return ::graph::build(rt, io::read_graph(rt, path, ::graph::file_options(options)), options);
}

void write(Runtime& rt, const Graph& graph, std::span<const std::uint64_t> values, const std::string& path) {
  write_file(rt, graph, values, path);
}

void write(Runtime& rt, const Graph& graph, std::span<const double> values, const std::string& path) {
  write_file(rt, graph, values, path);
}

}  // namespace scree::graph
