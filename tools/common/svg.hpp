// Draws pictures as SVG, in which a user's words stay words.
#pragma once

#include <map>

#include "tools/common/decoding.hpp"

namespace scree::detail {

/// Makes the words safe within HTML or SVG.
inline std::string escaped(std::string_view words) {
  static const std::map<char, const char*> kEntities = {
      {'<', "&lt;"}, {'>', "&gt;"}, {'&', "&amp;"}, {'"', "&quot;"}, {'\'', "&#39;"}};
  std::string safe;
  for (const char c : printable(words, '?')) safe += kEntities.contains(c) ? kEntities.at(c) : std::string{c};
  return safe;
}

/// Each `style` is a list of further attributes, with names and values in turn.
class SvgCanvas {
 public:
  void box(double x, double y, double width, double height, const auto&... style) {
    body_ += text("<rect", attributes("x", x, "y", y, "width", width, "height", height, style...), "/>\n");
  }
  void path(const std::string& steps, const auto&... style) {
    body_ += text("<path", attributes("d", steps, style...), "/>\n");
  }
  void label(double x, double y, std::string_view words, const auto&... style) {
    if (!words.empty())
      body_ += text("<text", attributes("x", x, "y", y, style...), '>', escaped(words), "</text>\n");
  }

  /// Returns the picture on a white ground. `head` is markup that comes before the shapes.
  std::string finish(double width, double height, std::string_view title, const char* head = "") const {
    return text("<svg",
                attributes("xmlns", "http://www.w3.org/2000/svg", "role", "img", "font-family", "sans-serif",
                           "font-size", 12, "width", width, "height", height, "viewBox",
                           text("0 0 ", width, ' ', height)),
                "><title>", escaped(title), "</title>\n", head,
                R"(<rect width="100%" height="100%" style="fill:#fff;stroke:none"/>)", '\n', body_,
                "</svg>\n");
  }

 private:
  static std::string attributes() { return {}; }
  static std::string attributes(const char* name, const auto& value, const auto&... more) {
    return text(' ', name, "=\"", value, '"', attributes(more...));
  }

  std::string body_;
};

}  // namespace scree::detail
