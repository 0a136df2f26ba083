// Writes the report as one JSON object.
#include <cmath>
#include <nlohmann/json.hpp>

#include "tools/bench/report/findings.hpp"
#include "tools/bench/report/format.hpp"

namespace scree::bench {
namespace {

using Json = nlohmann::ordered_json;

Json object_of(const Fields& fields) {
  Json object = Json::object();
  for (const Field& field : fields) {
    if (const std::string* word = std::get_if<std::string>(&field.value)) {
      object[field.key] = *word;
    } else if (const double number = field.number(); number == std::floor(number)) {
      object[field.key] = std::llround(number);
    } else {
      object[field.key] = number;  // The library writes NaN as null.
    }
  }
  return object;
}

Json object_of(const Section& section) {
  Json object =
      object_of({{"name", section.name}, {"title", section.title}, {"unit", unit_name(section.unit)}});
  for (const Row& row : section.rows) {
    Json result = object_of(row.fields(section.unit));
    if (row.samples.empty()) {
      result["unavailable"] = row.unavailable;
    } else {
      result["samples"] = row.samples;
      result["errors"] = row.errors;
      if (section.plot == Plot::heat_map) result["uneven"] = row.stands_out;
    }
    object["results"].push_back(std::move(result));
  }
  object["remarks"] = section.remarks;
  return object;
}

}  // namespace

void write_json(std::ostream& out, const Report& report) {
  Json object = object_of(report.job);
  object["benchmark"] = report.benchmark;
  if (!report.caveat.empty()) object["caveat"] = report.caveat;
  if (const std::string warning = busy_warning(report); !warning.empty()) object["warning"] = warning;
  object["settings"] = object_of(report.settings);
  object["method"] = object_of(report.method);
  for (const Section& section : report.sections) object["sections"].push_back(object_of(section));
  if (!report.best_settings.empty()) object["best_settings"] = object_of(report.best_settings);
  object["errors"] = report.errors();
  out << object.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace scree::bench
