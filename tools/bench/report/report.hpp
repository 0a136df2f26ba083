// Defines what a benchmark found, apart from how it is shown.
#pragma once

#include <variant>

#include "host/base/text.hpp"

namespace scree::bench {

using detail::joined;
using detail::text;

enum class Unit { count, ratio, share, bytes, seconds, messages_per_second, bytes_per_second, per_second };

/// This is a named word or number. Numbers are in base units: bytes, seconds, and shares of 1. NaN stands for
/// a figure that the samples cannot support.
struct Field {
  Field(std::string key, std::string word) : key(std::move(key)), value(std::move(word)) {}
  template <class Number>
  Field(std::string key, Number number, Unit unit)
      : key(std::move(key)), value(static_cast<double>(number)), unit(unit) {}

  double number() const { return std::get<double>(value); }

  std::string key;
  std::variant<std::string, double> value;
  Unit unit = Unit::count;
};

using Fields = std::vector<Field>;

/// Returns the value below which `share` of the samples lie, interpolated. There must be a sample.
double quantile(std::vector<double> samples, double share);

/// This is one case of a section, and its figure from each repeat.
struct Row {
  double median() const { return quantile(samples, 0.5); }
  double least() const { return quantile(samples, 0); }
  double most() const { return quantile(samples, 1); }
  double spread() const { return (most() - least()) / median(); }
  /// Returns the labels, the statistics and the details; only the labels if it is unavailable.
  Fields fields(Unit unit) const;

  Fields labels;
  std::vector<double> samples = {};
  Fields details = {};
  std::string unavailable = {};  // This says why there are no samples.
  std::uint64_t errors = 0;      // Verification found so many in all runs.
  bool stands_out = false;
};

enum class Plot {
  bars,
  lines,     // Each combination of the other labels has a line over the last.
  heat_map,  // The first label goes down, and the second across.
};

struct Section {
  std::string name, title;
  Unit unit;
  Plot plot;
  std::string about;
  std::vector<Row> rows = {};
  std::vector<std::string> remarks = {};
};

struct Report {
  std::uint64_t errors() const;

  std::string benchmark;
  std::string caveat;  // This says how the figures must not be read, if there is such a way.
  Fields job, settings, method;
  std::vector<Section> sections;
  Fields best_settings;
};

void write_table(std::ostream& out, const Report& report);
void write_json(std::ostream& out, const Report& report);
void write_csv(std::ostream& out, const Report& report);
void write_html(std::ostream& out, const Report& report);

}  // namespace scree::bench
