#include "io/column_names.hpp"

namespace io {
namespace {

/// Two columns are a pair if their names are the same but for such markers.
struct Markers {
  std::string_view from, to;
  bool are_clear;
  bool have_direction;  // Without one, the vertices go in the order of their columns.
};

// Markers that belong together go first, because "source" beside from and to says where a row came from.
constexpr Markers kMarkers[] = {
    {"source", "target", true, true},
    {"from", "to", true, true},
    {"source src from origin startnode startid id1 node1",
     "target dst dest destination tgt to endnode endid id2 node2", true, true},
    {"u fnode initnode", "v tnode termnode", true, false},
    {"start orig sender", "end dest receiver recipient", false, true},
    {"1 a i", "2 b j", false, false},
    {"parent head row subject citing follower", "child tail col column object cited followee", false, false}};
constexpr std::string_view kNoVertices = "*time *date *stamp *year edat *lat *lon *lng *long *itude x y port";

bool is_bare(const std::optional<std::string>& rest) {
  return rest && (rest->empty() || is_among(*rest, "id node nodeid vertex vertexid"));
}

/// Returns what the key has beside one of the markers, which may stand at either end.
std::optional<std::string> beside(const std::string& key, std::string_view markers) {
  std::optional<std::string> rest;
  for (const std::string& marker : scree::detail::split_at(' ', markers)) {
    for (const std::size_t at : {key.find(marker), key.rfind(marker)}) {
      if (at == std::string::npos || (rest && rest->size() + marker.size() <= key.size())) continue;
      // Person1Id has its number in the middle.
      if (at == 0 || at + marker.size() == key.size() || marker == "1" || marker == "2")
        rest = std::string(key).erase(at, marker.size());
    }
  }
  return rest;
}

/// Returns the name and the type of "weight:double" or "weight DOUBLE".
std::pair<std::string_view, std::string> name_and_type(std::string_view name) {
  name = trimmed(name.substr(0, name.find_first_of("([", 1)));
  const std::size_t cut = name.find_last_of(": ");
  if (cut == std::string_view::npos) return {name, {}};
  std::string type = lower_case(name.substr(cut + 1));
  std::erase_if(type, is_digit);
  if (is_among(type, "start_id end_id")) return {name.substr(cut + 1), {}};  // In Neo4j these are roles.
  if (!is_among(type, "int uint integer bigint long float double real str string text varchar"))
    return {name, {}};
  return {name.substr(0, cut), type};
}

}  // namespace

std::string key_of(std::string_view name) {
  std::string key = lower_case(name_and_type(name).first);
  std::erase_if(key, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  return key;
}

bool is_among(std::string_view key, std::string_view words) {
  for (std::size_t end = 0; !words.empty(); words.remove_prefix(std::min(end + 1, words.size()))) {
    const std::string_view word = words.substr(0, end = std::min(words.find(' '), words.size()));
    if (key == word || (word.starts_with('*') && key.ends_with(word.substr(1))) ||
        (word.ends_with('*') && key.starts_with(word.substr(0, end - 1))))
      return true;
  }
  return false;
}

bool declares_text(std::string_view name) {
  return is_among(name_and_type(name).second, "str string text varchar");
}

bool is_unnamed(std::string_view name) {
  return name.empty() || name == "#" || name == "...1" || lower_case(name).starts_with("unnamed: ");
}

NamedEnds find_ends(const Fields& header, const std::vector<std::string>& wanted) {
  constexpr std::size_t kMostColumns = 256;
  std::vector<std::string> keys;
  for (std::size_t k = 0; k < std::min(header.size(), kMostColumns); ++k) {
    const std::string key = key_of(header[k]);
    keys.push_back(std::all_of(key.begin(), key.end(), is_digit) ? "" : key);
  }
  const auto find_key = [&](const auto& test) -> std::size_t {
    return std::find_if(keys.begin(), keys.end(),
                        [&](const std::string& key) { return !key.empty() && test(key); }) -
           keys.begin();
  };
  const auto are_found = [&](const Ends& ends) {
    return std::max(ends.from, ends.to) < keys.size() && ends.from != ends.to;
  };
  const auto find_wanted = [&](std::size_t k) {
    return find_key([&](const std::string& key) { return k < wanted.size() && key == key_of(wanted[k]); });
  };
  if (const Ends ends{find_wanted(0), find_wanted(1)}; are_found(ends)) return {{ends}, true};

  NamedEnds named;
  for (const Markers& markers : kMarkers) {
    for (std::size_t from = 0; from < keys.size(); ++from) {
      const std::optional<std::string> rest = beside(keys[from], markers.from);
      if (!rest || is_among(*rest, kNoVertices)) continue;
      const bool is_clear = markers.are_clear && is_bare(rest);
      Ends ends{from, find_key([&](const std::string& key) {
                  return is_clear ? is_bare(beside(key, markers.to)) : beside(key, markers.to) == rest;
                })};
      if (!are_found(ends)) continue;
      if (!markers.have_direction) ends = {std::min(from, ends.to), std::max(from, ends.to)};
      if (is_clear) return {{ends}, true};
      if (std::none_of(named.pairs.begin(), named.pairs.end(),
                       [&](const Ends& old) { return old.from == ends.from; }))
        named.pairs.push_back(ends);
    }
  }
  return named;
}

}  // namespace io
