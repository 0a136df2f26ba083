// Spells figures and words as people read them, for the table and the page.
#pragma once

#include "tools/bench/report/report.hpp"
#include "tools/common/decoding.hpp"
#include "tools/common/table.hpp"

namespace scree::bench {

/// Gives three digits and a unit, as in "1.25 us", "341 M/s" and "64 KiB". NaN is a dash.
std::string format(double number, Unit unit);
std::string format(const Field& field);
/// Returns such a text as "seconds" or "messages/s".
const char* unit_name(Unit unit);
/// Returns a key with spaces for its underscores, and PE in capitals.
std::string heading(std::string key);

/// Returns such a text as "a, b, c".
std::string values_of(std::span<const Field> fields);
/// Returns such a text as "A=1 B=2".
std::string assignments(const Fields& fields);
/// Whether the results were right, in a sentence.
std::string verdict(const Report& report);

inline std::string printable(std::string_view words) { return detail::printable(words, '?'); }

/// Adds the keys that are not in `keys` yet, in their order.
void add_keys(std::vector<std::string>& keys, const Fields& fields);
/// Returns null if there is none.
const Field* find_field(const Fields& fields, const std::string& key);

/// The first row has the headings, and the labels are aligned on the left.
detail::TextTable table_of(const Section& section);

/// Returns an SVG element that also stands alone, or nothing if the section has no measurement.
std::string draw_plot(const Section& section);

}  // namespace scree::bench
