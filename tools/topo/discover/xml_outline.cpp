// hwloc refuses a broken file without saying where it is broken. This finds the line.
#include "tools/topo/discover/sources.hpp"

namespace scree::detail::topo {
namespace {

/// hwloc reads elements by recursion. A real machine takes about twenty levels.
constexpr std::size_t kMaxDepth = 200;

/// Returns the tag or comment at the start of `rest`.
std::string_view next_tag(const TextFile& file, std::string_view rest) {
  if (rest.starts_with("<!--")) {
    const std::size_t end = rest.find("-->");
    if (end == std::string_view::npos) file.fail(rest, "this comment never ends");
    return rest.substr(0, end + 3);
  }
  char quote = 0;
  for (std::size_t at = 1; at < rest.size(); ++at) {
    const char c = rest[at];
    if (c == '<') file.fail(rest, "this tag lacks ", quote != 0 ? "a closing quote" : "its \">\"");
    if (c == '>' && quote == 0) return rest.substr(0, at + 1);
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    }
  }
  file.fail(rest, "the file ends within this tag; it may be cut short");
}

std::string_view tag_name(std::string_view tag) {
  tag.remove_prefix(tag.starts_with("</") ? 2 : 1);
  return tag.substr(0, tag.find_first_of(" \t\n/>"));
}

}  // namespace

std::optional<std::string_view> find_xml(const TextFile& file) {
  for (const std::string_view line : file.lines()) {
    if (line.starts_with("<?xml") || line.starts_with("<topology"))
      return file.content().substr(line.data() - file.content().data());
  }
  return std::nullopt;
}

std::string_view root_element(const TextFile& file, std::string_view xml) {
  std::vector<std::string_view> open;
  for (std::size_t at = 0; (at = xml.find('<', at)) != std::string_view::npos;) {
    const std::string_view tag = next_tag(file, xml.substr(at));
    at += tag.size();
    if (tag.starts_with("<?") || tag.starts_with("<!")) continue;
    if (!tag.starts_with("</")) {
      open.push_back(tag);
      if (open.size() > kMaxDepth) file.fail(tag, "elements are nested more than ", kMaxDepth, " deep");
      if (!tag.ends_with("/>")) continue;
    } else if (open.empty() || tag_name(tag) != tag_name(open.back())) {
      file.fail(tag, excerpt(tag), " does not close ", open.empty() ? "anything" : excerpt(open.back()));
    }
    if (open.size() == 1) return {open[0].data(), xml.data() + at};
    open.pop_back();
  }
  file.fail(file.lines().back(), "the file ends ",
            open.empty() ? "before its first element" : "within " + excerpt(open.back()),
            "; it may be cut short");
}

}  // namespace scree::detail::topo
