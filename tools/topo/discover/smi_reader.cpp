// Pasting loses the tabs and the alignment, so the table is read as words. The GPUs' rows say all that is
// needed, and the NICs' rows are passed over.
#include <algorithm>
#include <cctype>
#include <map>

#include "tools/topo/discover/sources.hpp"

namespace scree::detail::topo {
namespace {

/// Each is a part of the file, so that an error can give its line.
using Words = std::vector<std::string_view>;

/// The header is underlined by "ESC[4m" and "ESC[0m", whose ESC a paste may drop or spell out.
std::string_view without_underline(std::string_view word) {
  if (const std::size_t at = word.find("[4m"); at != std::string_view::npos) word.remove_prefix(at + 3);
  if (const std::size_t at = word.find("[0m"); at != std::string_view::npos) {
    word = word.substr(0, at);
    for (const std::string_view escape : {"\x1b", "^[", "\\e", "\\033", "\\x1b", "\u241b", "\ufffd"}) {
      if (word.ends_with(escape)) word.remove_suffix(escape.size());
    }
  }
  return word;
}

/// Leaves out the marks of Markdown's tables and code, of quoted mail and of comments.
Words words_of(std::string_view line) {
  constexpr std::string_view kBetween = " \t|`*>#";
  Words words;
  for (std::size_t at = 0; (at = line.find_first_not_of(kBetween, at)) != std::string_view::npos;) {
    const std::string_view raw = line.substr(at, line.find_first_of(kBetween, at) - at);
    at += raw.size();
    if (const std::string_view word = without_underline(raw); !word.empty()) words.push_back(word);
  }
  return words;
}

std::optional<int> number_after(std::string_view prefix, std::string_view word) {
  if (lower_case(word.substr(0, prefix.size())) != prefix) return std::nullopt;
  return parse_id(word.substr(prefix.size()));
}

std::optional<int> gpu_id(std::string_view word) { return number_after("gpu", word); }
bool is_self(std::string_view word) { return word == "X" || word == "x"; }

std::optional<Connection> parse_connection(std::string_view word) {
  if (const int links = number_after("nv", word).value_or(0); links > 0) return Connection{links};
  const std::string name = lower_case(word);
  if (name == "soc") return Connection{0, Path::sys};  // Older drivers call it that.
  for (std::size_t path = 0; path < kPathNames.size(); ++path) {
    if (name == lower_case(kPathNames[path])) return Connection{0, static_cast<Path>(path)};
  }
  return std::nullopt;
}

/// Prose may start with "GPU0" too, and a row does, but the next word of a header is another title.
bool is_header(const Words& words) {
  if (words.empty() || !gpu_id(words[0])) return false;
  return words.size() == 1 || gpu_id(words[1]) || number_after("nic", words[1]) ||
         words[1].starts_with("mlx") || std::find(words.begin(), words.end(), "Affinity") != words.end();
}

bool is_row(const Words& words) {
  return words.size() > 1 && gpu_id(words[0]) && (is_self(words[1]) || parse_connection(words[1]));
}

/// A launcher or a log may put something before each line, such as a rank, a host or the time.
struct LabelledLine {
  explicit LabelledLine(std::string_view line) {
    std::size_t start = 0;
    for (; start < line.size(); ++start) {
      const std::string_view rest = line.substr(start, sizeof "GPU123456789");
      const bool is_device = (rest.starts_with("GPU") || rest.starts_with("NIC")) && is_digit_at(rest, 3);
      if (is_device && (rest[0] == 'N' || gpu_id(rest.substr(0, rest.find_first_of(" \t|"))))) break;
    }
    words = words_of(line.substr(start));
    label = words_of(line.substr(0, start));
    std::erase_if(label, [](std::string_view word) {
      const std::size_t colon = word.find(':');
      return word == ":" || (colon > 0 && is_digit_at(word, colon - 1) && is_digit_at(word, colon + 1));
    });
  }

  static bool is_digit_at(std::string_view word, std::size_t at) {
    return at < word.size() && std::isdigit(static_cast<u8>(word[at])) != 0;
  }

  Words label, words;  // The label has no time of day, which may change within a table.
};

/// Returns the words of the lines that may belong to the table. The tables of several nodes may be
/// interleaved, and then the label of the first row picks one, and `has_others` is set.
std::vector<Words> table_lines(const TextFile& file, bool& has_others) {
  std::vector<Words> plain, chosen;
  std::vector<LabelledLine> lines;
  for (const std::string_view text : file.lines()) {
    if (Words words = words_of(text); !words.empty() && (gpu_id(words[0]) || words[0].ends_with(':')))
      plain.push_back(std::move(words));
    LabelledLine line(text);
    const bool names_nic = line.words.size() == 2 && line.words[0].ends_with(':');
    if (names_nic || is_row(line.words) || (line.words.size() > 1 && is_header(line.words)))
      lines.push_back(std::move(line));
  }
  const auto row =
      std::find_if(lines.begin(), lines.end(), [](const auto& line) { return is_row(line.words); });
  const bool has_bare_row = std::any_of(
      row, lines.end(), [](const auto& line) { return is_row(line.words) && line.label.empty(); });
  if (row == lines.end() || (has_bare_row && std::any_of(plain.begin(), plain.end(), is_header)))
    return plain;

  // A label that the header does not share, such as a line number, tells no tables apart.
  const bool label_tells = std::any_of(lines.begin(), row, [&](const auto& line) {
    return is_header(line.words) && line.label == row->label;
  });
  for (const LabelledLine& line : lines) {
    if (!label_tells || line.label == row->label) {
      chosen.push_back(line.words);
    } else if (is_header(line.words)) {
      has_others = true;
    }
  }
  return chosen;
}

/// Whether two words of a row have so many blank cells between them. Where spaces have taken the place of the
/// tabs, that takes more than `spaces`.
bool has_gap(std::string_view left, std::string_view right, int cells, std::size_t spaces) {
  const std::string_view gap(left.data() + left.size(), right.data());
  const auto marks =
      std::max(std::count(gap.begin(), gap.end(), '\t'), std::count(gap.begin(), gap.end(), '|'));
  return marks > 0 ? marks > cells : gap.size() > spaces;
}

/// Where no NVLink hides it, the table gives a pair's PCIe path. PCIe is a tree, so two GPUs are no farther
/// from each other than both are from a third device.
Path infer_path(const Gpu& a, const Gpu& b) {
  Path path = Path::unknown;
  for (std::size_t k = 0; k < a.to_gpu.size(); ++k)
    path = std::min(path, std::max(a.to_gpu[k].path, b.to_gpu[k].path));
  for (std::size_t k = 0; k < a.to_nic.size(); ++k) path = std::min(path, std::max(a.to_nic[k], b.to_nic[k]));
  for (const auto affinity : {&Gpu::numa_nodes, &Gpu::cpus}) {
    if (path == Path::unknown && !(a.*affinity).empty() && !(b.*affinity).empty())
      return a.*affinity == b.*affinity ? Path::node : Path::sys;
  }
  return path;
}

class TableReader {
 public:
  explicit TableReader(const TextFile& file) : file_(file) { machine_.source = file.name(); }

  Topology read() && {
    bool has_others = false;
    for (const Words& words : table_lines(file_, has_others)) {
      if (is_header(words) && rows_read_ > 0) {
        has_others = true;
        break;
      }
      is_header(words) ? read_header(words) : read_other(words);
    }
    if (has_others)
      machine_.notes.emplace_back("the file has more than one table, and only the first was read");
    if (columns_.empty()) {
      file_.fail(file_.lines().front(), "expected hwloc's XML or the output of `nvidia-smi topo -m`, ",
                 "whose header starts with GPU0; the file has neither");
    }
    for (int gpu = 0; gpu < machine_.size(); ++gpu) {
      if (!has_row(gpu))
        file_.fail(columns_[0].title, "GPU", machine_.gpus[gpu].id, " has a column but no row");
    }
    complete();
    return std::move(machine_);
  }

 private:
  struct Column {
    std::string_view title;
    bool is_gpu;
    int index;  // It points into the machine's GPUs or NICs.
  };

  bool has_row(int gpu) const { return !machine_.gpus[gpu].to_gpu.empty(); }

  void read_header(const Words& words) {
    const auto titled = [&](std::string_view first, std::string_view second) {
      const Words title = {first, second};
      return std::search(words.begin(), words.end(), title.begin(), title.end());
    };
    const auto cpus = titled("CPU", "Affinity"), numa = titled("NUMA", "Affinity");
    const auto end = std::min({cpus, numa, titled("GPU", "NUMA")});
    // Rows that have more than the header are taken to have nvidia-smi's columns.
    has_cpus_ = cpus != words.end() || end == words.end();
    has_numa_ = numa != words.end() || titled("GPU", "NUMA") == words.end();
    has_gpu_numa_ = titled("GPU", "NUMA") != words.end();

    columns_.clear();
    machine_.nics.clear();
    std::map<int, std::size_t> column_of_id;
    for (const std::string_view title : std::span(words.begin(), end)) {
      const std::optional<int> id = gpu_id(title);
      if (id && !column_of_id.emplace(*id, columns_.size()).second)
        file_.fail(title, "the header has ", title, " twice");
      columns_.push_back({title, id.has_value(), static_cast<int>(machine_.nics.size())});
      if (!id) machine_.nics.push_back(printable(title));
      if (column_of_id.size() > kMaxGpus || machine_.nics.size() > kMaxNics)
        file_.fail(title, "the limit is ", kMaxGpus, " GPUs and ", kMaxNics, " NICs");
    }
    machine_.gpus.clear();
    for (const auto& [id, column] : column_of_id) {
      columns_[column].index = machine_.size();
      machine_.gpus.emplace_back().id = id;
    }
  }

  void read_other(const Words& words) {
    if (words.size() < 2) return;
    if (words[0].ends_with(':') && words.size() == 2)
      name_nic(words[0].substr(0, words[0].size() - 1), words[1]);
    const std::optional<int> id = gpu_id(words[0]);
    if (!id) return;
    const bool rows_are_due = rows_read_ < machine_.size();
    if (!rows_are_due && !is_row(words)) return;  // This is prose.
    if (columns_.empty()) file_.fail(words[0], "a row, but no header (GPU0 GPU1 ...) above it");
    const std::optional<int> gpu = machine_.index_of(*id);
    if (!gpu) file_.fail(words[0], words[0], " has a row but no column");
    if (has_row(*gpu)) file_.fail(words[0], "a second row for ", words[0]);
    read_connections(*gpu, words);
    read_affinities(machine_.gpus[*gpu], std::span(words).subspan(columns_.size()));
    ++rows_read_;
  }

  /// Takes a NIC's name from a line of the legend, such as "NIC0: mlx5_0".
  void name_nic(std::string_view title, std::string_view name) {
    for (const Column& column : columns_) {
      if (!column.is_gpu && column.title == title) machine_.nics[column.index] = printable(name);
    }
  }

  void read_connections(int index, const Words& row) {
    Gpu& gpu = machine_.gpus[index];
    gpu.to_gpu.resize(machine_.gpus.size());
    gpu.to_nic.resize(machine_.nics.size());
    for (std::size_t k = 0; k < columns_.size(); ++k) {
      const Column& column = columns_[k];
      const auto fail = [&](const auto&... cause) {
        file_.fail(row[0], "row ", row[0], ", column ", printable(column.title), ": ", cause...);
      };
      if (k + 1 == row.size()) fail("the row ends before this column");
      const std::string_view word = row[k + 1];
      if (column.is_gpu && column.index == index) {
        if (!is_self(word)) fail("expected X, but found ", excerpt(word));
        continue;
      }
      const std::optional<Connection> connection = parse_connection(word);
      if (!connection) {
        fail("expected NV1, NV2, ..., PIX, PXB, PHB, NODE, SYS or N/A, but found ", excerpt(word));
      } else if (!column.is_gpu) {
        gpu.to_nic[column.index] = connection->path;
      } else if (!connect(index, column.index, *connection)) {
        fail(word, ", but the row of ", column.title, " has ", machine_.between(column.index, index).name());
      }
    }
  }

  /// Returns false if the row of `to` says otherwise.
  bool connect(int from, int to, const Connection& connection) {
    Connection& forth = machine_.gpus[from].to_gpu[to] = connection;
    if (!has_row(to)) return true;
    Connection& back = machine_.gpus[to].to_gpu[from];
    if (forth.name() == name_of(Path::unknown)) forth = back;
    if (back.name() == name_of(Path::unknown)) back = forth;
    return forth.name() == back.name();
  }

  /// `words` starts at the row's last connection.
  void read_affinities(Gpu& gpu, std::span<const std::string_view> words) const {
    if (words.size() == 1) return;
    // Two tabs in a row are mere padding in a full row, and a blank cell in a short one. Spaces say less, but
    // a lone number is far likelier a NUMA node than all the CPUs near a GPU.
    constexpr std::size_t kTab = 8;
    const bool is_short = words.size() - 1 < std::size_t{1} + has_numa_ + has_gpu_numa_;
    const bool is_list = words[1].find_first_of("-,") != std::string_view::npos;
    const bool cpus_are_blank = is_short && has_gap(words[0], words[1], 1, is_list ? kTab : 0);
    const auto take = [&](const char* what) {
      if (words.size() == 1) return IdList{};
      words = words.subspan(1);
      if (lower_case(words[0]) == "n/a" || words[0] == "-1") return IdList{};
      const std::optional<IdList> ids = parse_id_list(words[0]);
      if (ids) return *ids;
      if (is_self(words[0]) || parse_connection(words[0]))
        file_.fail(words[0], "the row of GPU", gpu.id, " has more connections than the header has devices");
      file_.fail(words[0], "expected ", what, " such as 0-3,8 or N/A, but found ", excerpt(words[0]));
    };
    if (has_cpus_ && !cpus_are_blank) gpu.cpus = take("a list of CPUs");
    const int blanks = has_cpus_ && cpus_are_blank ? 2 : 1;
    const bool numa_is_blank =
        has_gpu_numa_ && words.size() == 2 && has_gap(words[0], words[1], blanks, (blanks + 1) * kTab);
    if (has_numa_ && !numa_is_blank) gpu.numa_nodes = take("a list of NUMA nodes");
  }

  /// Adds what follows from the table.
  void complete() {
    std::map<int, IdList> cpus_of_node;
    for (int a = 0; a < machine_.size(); ++a) {
      Gpu& gpu = machine_.gpus[a];
      for (const int node : gpu.numa_nodes) cpus_of_node.try_emplace(node);
      if (gpu.numa_nodes.size() == 1) cpus_of_node[gpu.numa_nodes[0]] = gpu.cpus;
      for (int b = 0; b < a; ++b) {
        if (gpu.to_gpu[b].nvlinks > 0)
          gpu.to_gpu[b].path = machine_.gpus[b].to_gpu[a].path = infer_path(gpu, machine_.gpus[b]);
      }
    }
    for (const auto& [id, cpus] : cpus_of_node) machine_.numa_nodes.push_back({id, cpus});
  }

  const TextFile& file_;
  Topology machine_;
  std::vector<Column> columns_;
  bool has_cpus_ = false, has_numa_ = false, has_gpu_numa_ = false;
  int rows_read_ = 0;
};

}  // namespace

Topology read_smi_table(const TextFile& file) { return TableReader(file).read(); }

}  // namespace scree::detail::topo
