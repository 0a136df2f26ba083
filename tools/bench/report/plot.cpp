// Draws a section as bars, lines or a heat map.
#include <algorithm>
#include <cmath>

#include "tools/bench/report/format.hpp"
#include "tools/common/svg.hpp"

namespace scree::bench {
namespace {

constexpr double kPlotWidth = 900, kLetterWidth = 7.2;
constexpr const char *kInk = "#1f2933", *kGridInk = "#d9dee3", *kAlarm = "#d55e00";
/// These are Okabe and Ito's colours, which the colour-blind can tell apart.
constexpr const char* kColours[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                    "#56b4e9", "#d55e00", "#7b8794"};

const char* colour(std::size_t number) { return kColours[number % std::size(kColours)]; }

/// This is a canvas in the plots' style.
struct Canvas : detail::SvgCanvas {
  void box(double x, double y, double width, double height, const std::string& fill,
           const char* edge = "none") {
    SvgCanvas::box(x, y, width, height, "fill", fill, "stroke", edge, "stroke-width", 3);
  }
  void line(double x1, double y1, double x2, double y2, const char* ink, double width = 1,
            bool dashed = false) {
    path(text('M', x1, ' ', y1, 'L', x2, ' ', y2), "stroke", ink, "stroke-width", width, "stroke-dasharray",
         dashed ? "5 3" : "none");
  }
  /// `y` is the middle of the letters.
  void words(double x, double y, const char* anchor, const std::string& words, const char* ink = kInk) {
    label(x, y + 4, words, "text-anchor", anchor, "fill", ink);
  }
};

/// Maps figures to pixels: from zero, or by decades if they lie far apart.
class Axis {
 public:
  Axis(const std::vector<const Row*>& rows, double from, double to, bool may_be_logarithmic)
      : from_(from), to_(to) {
    double least = rows.front()->least(), most = 0;
    for (const Row* row : rows) least = std::min(least, row->least()), most = std::max(most, row->most());
    logarithmic_ = may_be_logarithmic && least > 0 && most > 20 * least;
    if (logarithmic_) {
      for (auto power = std::lround(std::floor(std::log10(least))); ticks_.empty() || ticks_.back() < most;
           ++power)
        ticks_.push_back(std::pow(10, power));
      return;
    }
    double step = most > 0 ? std::pow(10, std::floor(std::log10(most / 6))) : 1;
    for (const double factor : {2.0, 2.5, 2.0}) step *= most > 6 * step ? factor : 1;
    for (ticks_ = {0, step}; ticks_.back() < most;) ticks_.push_back(ticks_.back() + step);
  }

  const std::vector<double>& ticks() const { return ticks_; }
  double operator()(double figure) const {
    const double low = ticks_.front(), high = ticks_.back();
    return std::lerp(from_, to_,
                     logarithmic_ ? std::log(figure / low) / std::log(high / low) : figure / high);
  }

 private:
  double from_, to_;
  bool logarithmic_;
  std::vector<double> ticks_;
};

std::string tick_label(double tick, Unit unit) { return tick == 0 ? "0" : format(tick, unit); }

std::string draw_bars(const Section& section, const std::vector<const Row*>& rows) {
  constexpr double kPitch = 28;
  std::size_t longest = 0;
  for (const Row* row : rows) longest = std::max(longest, values_of(row->labels).size());
  const double left = std::max(110.0, kLetterWidth * static_cast<double>(longest) + 16);
  const double bottom = kPitch * static_cast<double>(rows.size()) + 8;
  const Axis x(rows, left, kPlotWidth - 80, false);
  Canvas canvas;
  for (const double tick : x.ticks()) {
    canvas.line(x(tick), 0, x(tick), bottom, kGridInk);
    canvas.words(x(tick), bottom + 12, "middle", tick_label(tick, section.unit));
  }
  canvas.words(left - 16, bottom + 12, "end", heading(rows.front()->labels.front().key), colour(6));

  // With several labels, rows that share the first share a colour.
  std::map<std::string, std::size_t> groups;
  double y = 16 - kPitch;
  for (const Row* row : rows) {
    y += kPitch;
    const std::string group = row->labels.size() > 1 ? format(row->labels.front()) : "";
    canvas.words(left - 8, y, "end", values_of(row->labels));
    canvas.box(left, y - 8, x(row->median()) - left, 16,
               colour(groups.emplace(group, groups.size()).first->second));
    canvas.words(x(row->median()) + 4, y, "start", format(row->median(), section.unit));
    // The whisker runs beneath the bar, where it does not cross the label.
    canvas.line(x(row->least()), y + 11, x(row->most()), y + 11, kInk);
    for (const double end : {row->least(), row->most()}) canvas.line(x(end), y + 8, x(end), y + 14, kInk);
  }
  return canvas.finish(kPlotWidth, bottom + 26, section.title);
}

/// Returns the numbers that one of the labels takes, each with its place among them.
std::map<double, double> places_of(const std::vector<const Row*>& rows, std::size_t label) {
  std::map<double, double> places;
  for (const Row* row : rows) places[row->labels[label].number()];
  double next = 0;
  for (auto& [number, place] : places) place = next++;
  return places;
}

std::string draw_lines(const Section& section, const std::vector<const Row*>& rows) {
  constexpr double kLeft = 80, kRight = 660, kTop = 12, kBottom = 290;
  const std::size_t last = rows.front()->labels.size() - 1;
  const Field& across = rows.front()->labels[last];
  const std::map<double, double> places = places_of(rows, last);
  const auto x = [&](double number) {
    return std::lerp(kLeft, kRight, (places.at(number) + 0.5) / static_cast<double>(places.size()));
  };
  const Axis y(rows, kBottom, kTop, true);
  Canvas canvas;
  for (const double tick : y.ticks()) {
    canvas.line(kLeft, y(tick), kRight, y(tick), kGridInk);
    canvas.words(kLeft - 6, y(tick), "end", tick_label(tick, section.unit));
  }
  for (const auto& [number, place] : places)
    canvas.words(x(number), kBottom + 14, "middle", format(number, across.unit));
  canvas.words((kLeft + kRight) / 2, kBottom + 34, "middle", heading(across.key), colour(6));

  struct Series {
    std::size_t number;
    double x, y;  // Its latest point lies here.
  };
  std::map<std::string, Series> lines;
  for (const Row* row : rows) {
    const std::string name = values_of(std::span(row->labels).first(last));
    const double at = x(row->labels[last].number()), height = y(row->median());
    const auto [entry, is_new] = lines.emplace(name, Series{lines.size(), at, height});
    Series& series = entry->second;
    const char* ink = colour(series.number);
    const bool dashed = series.number >= std::size(kColours);
    canvas.line(std::exchange(series.x, at), std::exchange(series.y, height), at, height, ink, 2, dashed);
    canvas.line(at, y(row->least()), at, y(row->most()), ink);
    canvas.box(at - 3, height - 3, 6, 6, ink);
    if (!is_new || name.empty()) continue;
    const double legend = kTop + 8 + 20 * static_cast<double>(series.number);
    canvas.line(kRight + 16, legend, kRight + 40, legend, ink, 3, dashed);
    canvas.words(kRight + 46, legend, "start", name);
  }
  return canvas.finish(kPlotWidth, kBottom + 46, section.title);
}

std::string draw_heat_map(const Section& section, const std::vector<const Row*>& rows) {
  constexpr double kLeft = 70, kTop = 44, kRoomForWords = 68;
  const std::map<double, double> down = places_of(rows, 0), across = places_of(rows, 1);
  const double width = std::min(100.0, (kPlotWidth - kLeft) / static_cast<double>(across.size()));
  const double height = std::min(width, 40.0), bottom = kTop + height * static_cast<double>(down.size());
  Canvas canvas;
  canvas.words(kLeft, 10, "start", heading(rows.front()->labels[1].key), colour(6));
  canvas.words(kLeft - 8, 32, "end", heading(rows.front()->labels[0].key), colour(6));
  for (const auto& [number, place] : across)
    canvas.words(kLeft + (place + 0.5) * width, 32, "middle", format(number, Unit::count));
  for (const auto& [number, place] : down)
    canvas.words(kLeft - 8, kTop + (place + 0.5) * height, "end", format(number, Unit::count));

  double most = 0;
  for (const Row* row : rows) most = std::max(most, row->median());
  const auto shade = [](double share) { return text("hsl(202,80%,", std::lround(96 - 66 * share), "%)"); };
  for (const Row* row : rows) {
    const double x = kLeft + across.at(row->labels[1].number()) * width;
    const double y = kTop + down.at(row->labels[0].number()) * height, share = row->median() / most;
    canvas.box(x + 2, y + 2, width - 4, height - 4, shade(share), row->stands_out ? kAlarm : "none");
    if (width < kRoomForWords) continue;
    canvas.words(x + width / 2, y + height / 2, "middle", format(row->median(), section.unit),
                 share > 0.7 ? "#fff" : kInk);
  }
  canvas.words(kLeft - 8, bottom + 20, "end", "0");
  for (int step = 0; step <= 10; ++step)
    canvas.box(kLeft + 14 * step, bottom + 14, 14, 12, shade(step / 10.0));
  canvas.words(kLeft + 162, bottom + 20, "start", format(most, section.unit));
  canvas.box(kLeft + 260, bottom + 14, 20, 12, "none", kAlarm);
  canvas.words(kLeft + 288, bottom + 20, "start", "uneven");
  return canvas.finish(kPlotWidth, bottom + 36, section.title);
}

}  // namespace

std::string draw_plot(const Section& section) {
  std::vector<const Row*> measured;
  for (const Row& row : section.rows) {
    if (!row.samples.empty()) measured.push_back(&row);
  }
  if (measured.empty()) return {};
  if (section.plot == Plot::bars) return draw_bars(section, measured);
  return section.plot == Plot::lines ? draw_lines(section, measured) : draw_heat_map(section, measured);
}

}  // namespace scree::bench
