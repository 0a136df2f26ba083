// Writes the report as CSV (RFC 4180). Each line repeats the hardware and settings, so files can be joined.
#include <cmath>

#include "tools/bench/report/format.hpp"

namespace scree::bench {
namespace {

std::string csv_text(std::string words) {
  words = printable(words);
  // A spreadsheet would take these for the start of a formula.
  if (words.find_first_of("=+-@") == 0) words.insert(words.begin(), '\'');
  return words.find_first_of(",\"") == std::string::npos ? words : text(std::quoted(words, '"', '"'));
}

std::string csv_cell(const Field* field) {
  if (field == nullptr) return {};
  if (const std::string* word = std::get_if<std::string>(&field->value)) return csv_text(*word);
  return std::isnan(field->number()) ? "" : text(std::setprecision(12), field->number());
}

}  // namespace

void write_csv(std::ostream& out, const Report& report) {
  Fields common = report.job;
  for (const Fields* more : {&report.method, &report.settings})
    common.insert(common.end(), more->begin(), more->end());
  if (!report.caveat.empty()) common.emplace_back("caveat", report.caveat);
  if (!report.best_settings.empty()) common.emplace_back("best_settings", assignments(report.best_settings));

  std::vector<std::string> keys = {"benchmark", "section"};
  std::vector<Fields> lines;
  for (const Section& section : report.sections) {
    for (const Row& row : section.rows) {
      add_keys(keys, row.labels);
      Fields& line = lines.emplace_back(row.fields(section.unit));
      line.insert(line.end(), {{"benchmark", report.benchmark},
                               {"section", section.name},
                               {"unit", unit_name(section.unit)},
                               {"errors", row.errors, Unit::count},
                               {"unavailable", row.unavailable}});
      if (section.plot == Plot::heat_map) line.emplace_back("uneven", row.stands_out, Unit::count);
    }
  }
  for (const Fields& line : lines) add_keys(keys, line);
  add_keys(keys, common);

  out << joined(keys, ",", csv_text) << '\n';
  for (Fields& line : lines) {
    line.insert(line.end(), common.begin(), common.end());
    out << joined(keys, ",", [&](const std::string& key) { return csv_cell(find_field(line, key)); }) << '\n';
  }
}

}  // namespace scree::bench
