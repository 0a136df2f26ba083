// Lines up columns for a terminal.
#pragma once

#include <iomanip>

#include "host/base/text.hpp"

namespace scree::detail {

struct TextTable {
  std::vector<std::vector<std::string>> rows = {};
  std::size_t least_label_width = 0;    // The first column is at least this wide.
  std::size_t left_aligned = SIZE_MAX;  // The columns after so many are aligned on the right.
  std::vector<std::string> notes = {};  // Each follows its row's last cell, and widens no column.

  /// Columns are two spaces apart, and an empty one is left out.
  std::string lines(const char* indent = "") const {
    std::vector<std::size_t> widths = {least_label_width};
    for (const auto& row : rows) {
      widths.resize(std::max(widths.size(), row.size()));
      for (std::size_t k = 0; k < row.size(); ++k) widths[k] = std::max(widths[k], row[k].size());
    }
    std::string all;
    for (std::size_t r = 0; r < rows.size(); ++r) {
      std::string line = indent;
      for (std::size_t k = 0; k < rows[r].size(); ++k) {
        const auto width = std::setw(static_cast<int>(widths[k]));
        if (widths[k] > 0) line += text(k < left_aligned ? std::left : std::right, width, rows[r][k], "  ");
      }
      if (r < notes.size()) line += notes[r];
      all += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    }
    return all;
  }
};

}  // namespace scree::detail
