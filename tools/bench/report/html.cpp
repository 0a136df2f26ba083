// Writes the report as one page, which has no script and loads nothing.
#include <algorithm>

#include "tools/bench/report/findings.hpp"
#include "tools/bench/report/format.hpp"
#include "tools/common/svg.hpp"

namespace scree::bench {
namespace {

using detail::escaped;

constexpr const char* kStyle = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1f2933; background: #fff; max-width: 58rem; margin: 2rem auto; padding: 0 1rem }
h2 { font-size: 1.15rem; margin: 2.2rem 0 .2rem; padding-top: 1rem; border-top: 1px solid #d9dee3 }
p { margin: .4rem 0 } svg { max-width: 100%; height: auto } summary { cursor: pointer; color: #52606d }
dl { display: grid; grid-template-columns: repeat(2, max-content 1fr); gap: 0 1rem } dt { color: #52606d } dd { margin: 0; overflow-wrap: anywhere }
.wide { grid-column: 1 } .wide + dd { grid-column: 2 / -1 }
details { overflow-x: auto } table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .6rem; text-align: right; white-space: nowrap; border-bottom: 1px solid #e8ebee } .word { text-align: left }
.box { background: #f3f5f7; padding: .6rem .8rem; border-left: 4px solid #0072b2 } .warning { background: #fdf1e7; border-color: #d55e00 }
)";

void write_grid(std::ostream& out, const detail::TextTable& grid, bool open) {
  out << (open ? "<details open>" : "<details>") << "<summary>Figures</summary><table>\n";
  for (std::size_t r = 0; r < grid.rows.size(); ++r) {
    const char* tag = r == 0 ? "th" : "td";
    out << "<tr>";
    for (std::size_t k = 0; k < grid.rows[r].size(); ++k)
      out << '<' << tag << (k < grid.left_aligned ? " class=\"word\">" : ">") << escaped(grid.rows[r][k])
          << "</" << tag << '>';
    if (!grid.notes[r].empty()) {
      out << R"(<td class="word" colspan=")" << grid.rows[0].size() + 1 - grid.rows[r].size() << "\">"
          << escaped(grid.notes[r]) << "</td>";
    }
    out << "</tr>\n";
  }
  out << "</table></details>\n";
}

void write_section(std::ostream& out, const Section& section) {
  out << "<h2 id=\"" << escaped(section.name) << "\">" << escaped(section.title) << "</h2>\n<p>"
      << escaped(section.about) << "</p>\n";
  out << draw_plot(section);
  for (const std::string& remark : section.remarks) out << "<p class=\"box\">" << escaped(remark) << "</p>\n";
  write_grid(out, table_of(section),
             std::any_of(section.rows.begin(), section.rows.end(),
                         [](const Row& row) { return row.samples.empty() || row.errors != 0; }));
}

}  // namespace

void write_html(std::ostream& out, const Report& report) {
  const std::string title = "scree-bench " + escaped(report.benchmark);
  out << "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
      << R"(<meta name="viewport" content="width=device-width, initial-scale=1">)"
      << "<title>" << title << "</title><style>" << kStyle << "</style></head><body>\n<h1>" << title
      << "</h1>\n<dl>";
  for (const Fields* fields : {&report.job, &report.method}) {
    for (const Field& field : *fields)
      out << "<dt>" << escaped(heading(field.key)) << "</dt><dd>" << escaped(format(field)) << "</dd>\n";
  }
  out << "<dt class=\"wide\">settings</dt><dd><code>" << escaped(assignments(report.settings))
      << "</code></dd></dl>\n";

  if (!report.caveat.empty()) out << "<p class=\"box warning\">" << escaped(report.caveat) << "</p>\n";
  if (const std::string warning = busy_warning(report); !warning.empty())
    out << "<p class=\"box warning\">" << escaped(warning) << "</p>\n";
  out << (report.errors() == 0 ? "<p>" : "<p class=\"box warning\">") << escaped(verdict(report))
      << " Plots show the median of the repeats, with whiskers to the least and the most.</p>\n";
  for (const Section& section : report.sections) write_section(out, section);
  if (!report.best_settings.empty()) {
    out << "<h2>The best settings</h2>\n<p class=\"box\"><code>" << escaped(assignments(report.best_settings))
        << "</code></p>\n";
  }
  out << "</body></html>\n";
}

}  // namespace scree::bench
