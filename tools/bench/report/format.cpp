#include "tools/bench/report/format.hpp"

#include <algorithm>
#include <cmath>

namespace scree::bench {
namespace {

std::string with_decimals(double number, int decimals) {
  return text(std::fixed, std::setprecision(decimals), number);
}

std::string three_digits(double number) {
  // The factor sends 9.996 to "10.0".
  const int magnitude = number > 0 ? static_cast<int>(std::floor(std::log10(number * 1.0005))) : 2;
  return with_decimals(number, std::clamp(2 - magnitude, 0, 6));
}

std::string whole_or_three_digits(double number) {
  return number == std::floor(number) ? std::to_string(std::llround(number)) : three_digits(number);
}

/// Each of the units is `step` times the one before.
std::string scaled(double number, double step, std::initializer_list<const char*> units,
                   std::string (*digits)(double) = three_digits) {
  const char* const* unit = units.begin();
  for (; number >= step - 0.5 && unit + 1 != units.end(); ++unit) number /= step;
  return digits(number) + ' ' + *unit;
}

}  // namespace

std::string format(double number, Unit unit) {
  if (std::isnan(number)) return "-";
  switch (unit) {
    case Unit::count: return whole_or_three_digits(number);
    case Unit::ratio: return three_digits(number) + 'x';
    case Unit::share: return with_decimals(100 * number, 1) + '%';
    case Unit::bytes: return scaled(number, 1024, {"B", "KiB", "MiB", "GiB"}, whole_or_three_digits);
    case Unit::seconds: return scaled(number * 1e9, 1000, {"ns", "us", "ms", "s"});
    case Unit::per_second:
    case Unit::messages_per_second: return scaled(number, 1000, {"/s", "k/s", "M/s", "G/s"});
    case Unit::bytes_per_second: return scaled(number, 1000, {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"});
  }
  return {};
}

std::string format(const Field& field) {
  const std::string* word = std::get_if<std::string>(&field.value);
  return word != nullptr ? printable(*word) : format(field.number(), field.unit);
}

const char* unit_name(Unit unit) {
  constexpr const char* kNames[] = {"count",   "ratio",      "share",   "bytes",
                                    "seconds", "messages/s", "bytes/s", "1/s"};
  return kNames[static_cast<int>(unit)];
}

std::string heading(std::string key) {
  std::replace(key.begin(), key.end(), '_', ' ');
  for (const std::string_view word : {"pe", "pes"}) {
    if (key == word || key.ends_with(' ' + std::string(word))) key.replace(key.size() - word.size(), 2, "PE");
  }
  return key;
}

std::string values_of(std::span<const Field> fields) {
  return joined(fields, ", ", [](const Field& field) { return format(field); });
}

std::string assignments(const Fields& fields) {
  return joined(fields, " ", [](const Field& field) { return printable(field.key) + '=' + format(field); });
}

std::string verdict(const Report& report) {
  if (report.errors() == 0) return "The result of every run was verified.";
  return text("VERIFICATION FAILED with ", report.errors(), " errors; see the rows marked WRONG.");
}

void add_keys(std::vector<std::string>& keys, const Fields& fields) {
  for (const Field& field : fields) {
    if (std::find(keys.begin(), keys.end(), field.key) == keys.end()) keys.push_back(field.key);
  }
}

const Field* find_field(const Fields& fields, const std::string& key) {
  const auto found = std::find_if(fields.begin(), fields.end(), [&](const Field& f) { return f.key == key; });
  return found == fields.end() ? nullptr : &*found;
}

detail::TextTable table_of(const Section& section) {
  detail::TextTable table{.rows = {{}}, .left_aligned = section.rows.front().labels.size(), .notes = {""}};
  std::vector<std::string> keys;
  for (const Row& row : section.rows) add_keys(keys, row.fields(section.unit));
  for (const std::string& key : keys) table.rows[0].push_back(heading(key));

  for (const Row& row : section.rows) {
    const Fields fields = row.fields(section.unit);
    table.rows.emplace_back();
    for (std::size_t k = 0; k < (row.samples.empty() ? table.left_aligned : keys.size()); ++k) {
      const Field* field = find_field(fields, keys[k]);
      table.rows.back().push_back(field != nullptr ? format(*field) : "");
    }
    table.notes.push_back(row.samples.empty() ? "unavailable: " + printable(row.unavailable)
                          : row.errors != 0   ? "WRONG"
                          : row.stands_out    ? "uneven"
                                              : "");
  }
  return table;
}

}  // namespace scree::bench
