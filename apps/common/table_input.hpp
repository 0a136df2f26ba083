// Defines the options and the figures of the apps that read tables.
#pragma once

#include "common/app.hpp"
#include "io/table.hpp"
#include "tools/common/csv.hpp"

namespace app {

inline void add_table_options(Program& program, io::TableOptions& table, const std::string& columns,
                              const std::string& help) {
  program.option("--columns", columns, help, [&](const std::string& list) {
    io::Fields names;
    if (!io::Dialect{','}.try_split(list, names)) throw scree::InputError("a quote is not closed");
    for (const std::string_view name : names) table.columns.push_back(scree::detail::undoubled(name));
  });
  program.action("--header", "The first row has names, even if they are numbers",
                 [&] { table.header = true; });
  program.action("--no-header", "The first row is data", [&] { table.header = false; });
  program.action("--comments", "Every line that starts with #, % or // is a comment",
                 [&] { table.comments = true; });
  program.action("--no-comments", "No line is a comment", [&] { table.comments = false; });
  program.option(
      "--separator", "C", "One character, or tab or space (default: by content)",
      [&](const std::string& word) {
        table.separator = word == "tab" || word == "\\t" ? '\t' : word == "space" ? io::kBlanks : word[0];
        if (word.size() != 1 && !io::is_blank(*table.separator))
          throw scree::InputError("expected one character, tab or space");
      });
}

/// Returns a function that also keeps each warning for the report.
inline Warn warn_and_keep(std::vector<std::string>& warnings) {
  return [&](const std::string& finding) { warn_on_stderr(warnings.emplace_back(finding)); };
}

inline void report_reading(Result& result, const io::LineCounts& lines,
                           const std::vector<std::string>& warnings) {
  result.figures.insert(result.figures.end(), {{"data_lines", lines.data},
                                               {"title_lines", lines.titles},
                                               {"comment_lines", lines.comments},
                                               {"blank_lines", lines.blanks},
                                               {"repeated_headers", lines.repeated_headers},
                                               {"warnings", warnings}});
}

}  // namespace app
