// Reads MAPA's job files: gpus,pattern,arrival,service_time,sensitive,task
#include <algorithm>
#include <cmath>

#include "tools/common/csv.hpp"
#include "tools/topo/replay.hpp"

namespace scree::detail::topo {
namespace {

enum Field : std::size_t { kGpus, kPattern, kArrival, kServiceTime, kSensitive, kTask };
constexpr std::array kFieldNames = {"gpus", "pattern", "arrival", "service_time", "sensitive", "task"};

using Cells = std::vector<std::string>;

char separator_in(std::string_view line) {
  const std::size_t at = line.find_first_of(",;\t");
  return at == std::string_view::npos ? ',' : line[at];
}

/// Cell number `last` takes the rest of the line, because a task is often a command with commas in it.
Cells cells_of(std::string_view rest, char separator, std::size_t last) {
  Cells cells;
  while (rest.find_first_not_of({&separator, 1}) != std::string_view::npos) {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(' ')));
    const bool is_last = cells.size() == last;
    if (is_last) rest = rest.substr(0, rest.find_last_not_of(separator) + 1);
    const CsvField field = CsvField::take(rest, [&](char c) { return c == separator && !is_last; });
    cells.emplace_back(trimmed(undoubled(field.quoted).append(field.bare)));
  }
  return cells;
}

std::string letters_of(std::string_view title) {
  std::string letters = lower_case(title);
  std::erase_if(letters, [](u8 c) { return std::isalpha(c) == 0; });
  return letters;
}

/// Says where each field is in a line.
struct Columns {
  static constexpr std::size_t kAbsent = -1;

  char separator = ',';
  std::array<std::size_t, kFieldNames.size()> of = {kGpus,        kPattern,   kArrival,
                                                    kServiceTime, kSensitive, kTask};
  std::size_t last = kTask;

  /// A header names at least two fields, and has no numbers.
  static std::optional<Columns> in_header(std::string_view line) {
    Columns columns{separator_in(line)};
    columns.of.fill(kAbsent);
    const Cells titles = cells_of(line, columns.separator, 100);
    int named = 0;
    for (std::size_t column = 0; column < titles.size(); ++column) {
      const std::string title = letters_of(titles[column]);
      if (title.empty() && !titles[column].empty()) return std::nullopt;
      for (std::size_t field = 0; field < kFieldNames.size(); ++field) {
        // "num_gpus" and "arrival time (s)" are plain enough.
        if (columns.of[field] == kAbsent && title.find(letters_of(kFieldNames[field])) != std::string::npos)
          columns.of[field] = column, ++named;
      }
    }
    columns.last = columns.of[kTask] + 1 == titles.size() ? columns.of[kTask] : titles.size();
    return named >= 2 && titles.size() > kSensitive ? std::optional(columns) : std::nullopt;
  }
};

/// This is one job's line. Calls throw InputError with the cause alone.
class Row {
 public:
  Row(std::string_view line, const Columns& columns)
      : columns_(columns), cells_(cells_of(line, columns.separator, columns.last)) {}

  Job job(int most_gpus) const {
    if (cells_.size() < kTask)
      throw InputError(
          "expected gpus,pattern,arrival,service_time,sensitive,task, but the line has too few fields");
    const double gpus = number(kGpus);
    if (gpus < 1 || gpus != std::floor(gpus)) refuse(kGpus, "a whole number from 1");
    if (gpus > most_gpus) throw InputError(text("the job needs ", gpus, " GPUs, and there are ", most_gpus));
    return {static_cast<int>(gpus),
            parse_shape(cell(kPattern)),
            number(kArrival),
            number(kServiceTime),
            sensitive(),
            printable(cell(kTask))};
  }

 private:
  std::string cell(Field field) const {
    return columns_.of[field] < cells_.size() ? cells_[columns_.of[field]] : "";
  }

  [[noreturn]] void refuse(Field field, const char* expected) const {
    throw InputError(text(kFieldNames[field], ": expected ", expected, ", but found ", excerpt(cell(field))));
  }

  double number(Field field) const {
    std::string digits = cell(field);
    // Spreadsheets that separate by semicolons do so because they write decimal commas.
    if (columns_.separator == ';') {
      if (digits.size() > 4 && digits.rfind('.') == digits.size() - 4 && digits[0] != '0')
        refuse(field, "no point before three digits, which among semicolons may mark thousands");
      std::replace(digits.begin(), digits.end(), ',', '.');
    }
    const double value = to_number<double>(digits).value_or(-1);
    if (!(value >= 0 && value <= 1e15)) refuse(field, "a number from 0 to 1e15");
    return value;
  }

  bool sensitive() const {
    const std::string word = lower_case(cell(kSensitive));
    for (const char* yes : {"1", "1.0", "true", "yes", "y", "sensitive"}) {
      if (word == yes) return true;
    }
    for (const char* no : {"0", "0.0", "false", "no", "n", "insensitive"}) {
      if (word == no) return false;
    }
    refuse(kSensitive, "1, 0, true or false");
  }

  const Columns& columns_;
  Cells cells_;
};

}  // namespace

std::vector<Job> read_jobs(const TextFile& file, int most_gpus) {
  std::vector<std::string_view> lines = file.lines();
  std::erase_if(lines, [](std::string_view line) {
    return line.starts_with('#') || line.starts_with("```") || line.starts_with("sep=") ||
           line.find_first_not_of(",; \t\"") == std::string_view::npos;
  });
  // Whatever is above a header is a title. Nothing that starts like a job is.
  const auto first_job = std::find_if(lines.begin(), lines.end(), [](std::string_view line) {
    return std::isdigit(static_cast<u8>(line[line.starts_with('"')])) != 0;
  });
  const auto header = std::find_if(lines.begin(), first_job, Columns::in_header);
  Columns columns{lines.empty() ? ',' : separator_in(lines.front())};
  std::string_view titles;
  if (header != first_job) {
    titles = *header;
    columns = Columns::in_header(titles).value_or(columns);
    for (std::size_t field = 0; field < kTask; ++field) {
      if (columns.of[field] == Columns::kAbsent)
        file.fail(titles, "the header has no column ", kFieldNames[field]);
    }
    lines.erase(lines.begin(), header);
    std::erase(lines, titles);  // Files that were joined by cat repeat the header.
  }
  if (lines.empty()) file.fail(file.lines().back(), "the file has no jobs");
  if (lines.size() > kMaxJobs) file.fail(lines[kMaxJobs], "the limit is ", kMaxJobs, " jobs");

  std::vector<Job> jobs;
  for (const std::string_view line : lines) {
    try {
      jobs.push_back(Row(line, columns).job(most_gpus));
    } catch (const InputError& error) {
      file.fail(line, error.what());
    }
  }
  return jobs;
}

}  // namespace scree::detail::topo
