#include "io/vertex_names.hpp"

#include "common/ordering.hpp"

namespace io {
namespace {

std::uint64_t hash_of_look(std::string_view name) {
  std::string look = lower_case(name.substr(0, name.find_last_not_of('.') + 1));
  for (std::size_t at = 0; (at = look.find("\u00a0", at)) != std::string::npos;) look.erase(at, 2);
  std::erase_if(look, is_blank);
  return std::hash<std::string>()(look);
}

/// Collective. Returns the index of this PE's first name that looks like another, or the number of its names.
std::size_t first_lookalike(scree::Runtime& rt, const std::vector<std::string>& names) {
  std::vector<std::uint64_t> hashes(names.size());
  std::transform(names.begin(), names.end(), hashes.begin(), hash_of_look);
  std::vector<std::uint64_t> own =
      app::Exchange(rt, names.size(), [&](std::size_t i) { return hashes[i] % rt.n_pes(); }).send(hashes);
  std::sort(own.begin(), own.end());
  const auto twin = std::adjacent_find(own.begin(), own.end());
  const std::uint64_t least = rt.all_reduce(twin != own.end() ? *twin : UINT64_MAX, scree::Op::min);
  return std::find(hashes.begin(), hashes.end(), least) - hashes.begin();
}

}  // namespace

bool is_before(const std::string& name, const std::string& other) {
  const auto digits = [](const std::string& text) {
    return std::all_of(text.begin(), text.end(), is_digit) ? text.size() : SIZE_MAX;
  };
  const std::size_t own = digits(name), others = digits(other);
  return own != others ? own < others : name < other;
}

VertexNames::Slot& VertexNames::find(std::uint32_t hash, std::string_view name) {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
    Slot& slot = slots_[at];
    if (slot.number == UINT32_MAX || (slot.hash == hash && names_[slot.number] == name)) return slot;
  }
}

std::uint32_t VertexNames::number(std::string_view name) {
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
  Slot& slot = find(hash, name);
  if (slot.number != UINT32_MAX) return slot.number;
  if (names_.size() == kMaxVertices)
    throw app::BadInput(app::text("a graph may have ", kMaxVertices, " vertices at most"));

  const auto added = static_cast<std::uint32_t>(names_.size());
  slot = {hash, added};
  names_.emplace_back(name);
  if (names_.size() <= slots_.size() / 2) return added;
  for (const Slot& old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (old.number != UINT32_MAX) find(old.hash, {}) = old;
  }
  return added;
}

void VertexNames::rank(scree::Runtime& rt, GraphFile& graph) && {
  std::vector<std::uint32_t> order(names_.size()), ids(names_.size());
  std::vector<std::string> sorted;
  rt.collectively([&] {
    slots_ = {};
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](std::uint32_t a, std::uint32_t b) { return is_before(names_[a], names_[b]); });
    sorted.reserve(order.size());
    for (const std::uint32_t number : order) sorted.push_back(std::move(names_[number]));
    names_ = std::vector<std::string>();
  });

  app::Ranking ranking =
      app::rank_keys(rt, sorted, [](const std::string& a, const std::string& b) { return is_before(a, b); });
  for (std::size_t k = 0; k < order.size(); ++k) ids[order[k]] = static_cast<std::uint32_t>(ranking.ranks[k]);
  for (std::size_t i = 0; i < graph.edges.size(); ++i) {
    const Edge edge = graph.edges[i];
    graph.edges.set_ends(i, ids[edge.from], ids[edge.to]);
  }
  graph.vertices = {
      .first = 0, .count = ranking.distinct, .listed = {}, .named = true, .names = std::move(ranking.range)};
}

void doubt_names(scree::Runtime& rt, const std::string& path, const VertexSet& vertices,
                 const app::Warn& warn) {
  const std::vector<std::string>& names = vertices.names;
  const auto warn_of = [&](std::size_t own, const char* doubt) {
    const std::vector<std::string> found =
        app::all_gather(rt, own < names.size() ? std::vector{names[own]} : std::vector<std::string>());
    if (rt.pe() == 0 && !found.empty())
      warn(app::text(path, ": ", excerpt(found[0]), " is taken for a vertex of its own, though ", doubt,
                     "; if that is right, use --names"));
  };
  const auto first = [&](bool (*is)(std::string_view)) {
    return std::find_if(names.begin(), names.end(), is) - names.begin();
  };
  warn_of(first(is_missing), "it often stands for a missing value");
  const std::uint64_t numbers =
      rt.all_reduce(std::count_if(names.begin(), names.end(), is_number), scree::Op::sum);
  if (2 * numbers > vertices.count) warn_of(first(is_word), "most vertices are numbers");
  warn_of(first_lookalike(rt, names), "another name is the same but for capitals, spaces or a final period");
}

}  // namespace io
