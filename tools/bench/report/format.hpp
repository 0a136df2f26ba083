// Figures and words as people read them, for the table and the page.
#pragma once

#include "tools/bench/report/report.hpp"
#include "tools/common/decoding.hpp"
#include "tools/common/table.hpp"

namespace scree::bench {

/// Three digits and a unit: "1.25 us", "341 M/s", "64 KiB". NaN is a dash.
std::string format(double number, Unit unit);
std::string format(const Field& field);
/// "seconds", "messages/s"
const char* unit_name(Unit unit);
/// A key with spaces for its underscores, and PE in capitals.
std::string heading(std::string key);

/// "a, b, c"
std::string values_of(std::span<const Field> fields);
/// "A=1 B=2"
std::string assignments(const Fields& fields);
/// Whether the results were right, in a sentence.
std::string verdict(const Report& report);

inline std::string printable(std::string_view words) { return detail::printable(words, '?'); }

/// Adds the keys that are not in `keys` yet, in their order.
void add_keys(std::vector<std::string>& keys, const Fields& fields);
/// Null if there is none.
const Field* find_field(const Fields& fields, const std::string& key);

/// The first row has the headings, and the labels are aligned on the left.
detail::TextTable table_of(const Section& section);

/// A section as an SVG element that also stands alone; empty if nothing in it was measured.
std::string draw_plot(const Section& section);

}  // namespace scree::bench
