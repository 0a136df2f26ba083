// Draws conclusions from noisy figures.
#pragma once

#include "tools/bench/report/report.hpp"

namespace scree::bench {

/// Returns the median of one row's samples over the other's, repeat by repeat.
double median_ratio(const Row& row, const Row& other);

/// Returns the row with the highest figure among those that beat the incumbent by 3%, and in three quarters
/// of the repeats; the incumbent if there is none.
std::size_t clear_winner(const std::vector<Row>& rows, std::size_t incumbent);

/// Returns `p50` to `p100` of the times of single operations, and their number as `timed`. A percentile is
/// NaN unless ten samples lie beyond it. `p100` is the slowest sample, which is always known. There must be a
/// sample.
Fields percentiles_of(const std::vector<double>& times);

/// Adds a remark that explains the dashes, if a row lacks a percentile.
void explain_missing_percentiles(Section& section);

/// Names the sections in which most cases have a wide spread, and says what to do; empty if there is none.
std::string busy_warning(const Report& report);

/// Marks the pairs of a heat map whose every repeat is a quarter away from the typical pair, and names them.
void point_out_uneven_pairs(Section& section);

}  // namespace scree::bench
