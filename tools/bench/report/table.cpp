// Writes the report for a terminal.
#include "tools/bench/report/findings.hpp"
#include "tools/bench/report/format.hpp"

namespace scree::bench {

void write_table(std::ostream& out, const Report& report) {
  detail::TextTable head{.least_label_width = 13};
  for (const Fields* fields : {&report.job, &report.method}) {
    for (const Field& field : *fields) head.rows.push_back({heading(field.key), format(field)});
  }
  head.rows.push_back({"settings", assignments(report.settings)});
  out << "scree-bench " << report.benchmark << '\n' << head.lines("  ");
  if (!report.caveat.empty()) out << '\n' << report.caveat << '\n';

  for (const Section& section : report.sections) {
    out << '\n' << section.title << " [" << section.name << "]\n" << table_of(section).lines("  ");
    for (const std::string& remark : section.remarks) out << "  " << printable(remark) << '\n';
  }
  out << '\n' << verdict(report) << '\n';
  if (const std::string warning = busy_warning(report); !warning.empty())
    out << "Warning: " << warning << '\n';
  if (!report.best_settings.empty())
    out << "\nThe best settings:\n" << assignments(report.best_settings) << '\n';
}

}  // namespace scree::bench
