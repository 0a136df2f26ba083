#include "io/foreign_formats.hpp"

#include <regex.h>

#include <algorithm>

#include "common/failure.hpp"

namespace io {
namespace {

/// A pattern is a POSIX regular expression for the start of a file, in either case. Any two words on a line
/// may be an edge, so it must ask for more than a keyword.
class ForeignFormat {
 public:
  ForeignFormat(const char* pattern, const char* name, const std::string& advice)
      : refusal_(app::text(": this is ", name, "; ", advice)) {
    if (regcomp(&pattern_, app::text("^(", pattern, ')').c_str(), REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
      throw std::bad_alloc();
  }
  ForeignFormat(const ForeignFormat&) = delete;
  ForeignFormat& operator=(const ForeignFormat&) = delete;
  ~ForeignFormat() { regfree(&pattern_); }

  void check(const std::string& path, const std::string& start) const {
    if (regexec(&pattern_, start.c_str(), 0, nullptr, 0) == 0) throw app::BadInput(path + refusal_);
  }

 private:
  regex_t pattern_{};
  std::string refusal_;
};

/// Returns what the patterns see: the first bytes after any comments, with =HH for each that is not ASCII
/// text.
std::string spelt_start(std::string_view start) {
  constexpr std::size_t kLookBytes = 1024;
  while ((start = scree::detail::trimmed(start)).starts_with('#') || start.starts_with('%') ||
         start.starts_with("//"))
    start.remove_prefix(std::min(start.find('\n'), start.size()));
  std::string spelt;
  for (const unsigned char c : start.substr(0, kLookBytes)) {
    constexpr char kHex[] = "0123456789abcdef";
    const bool is_text = (c >= ' ' && c < 0x7f) || c == '\t' || c == '\n';
    spelt += is_text ? std::string(1, static_cast<char>(c)) : std::string{'=', kHex[c >> 4], kHex[c & 15]};
  }
  return spelt;
}

std::string by_python(const char* module, const std::string& code) {
  return app::text("convert it with: python3 -c 'import sys, ", module, "; ", code, "' FILE > out.csv");
}

std::string by_pandas(const char* read) {
  return by_python("pandas as pd", app::text("pd.", read, ".to_csv(sys.stdout, index=False)"));
}

std::string by_networkx(const char* read) {
  return by_python("networkx as nx",
                   app::text("nx.to_pandas_edgelist(nx.", read, ").to_csv(sys.stdout, index=False)")) +
         " (an undirected graph then needs --undirected)";
}

std::string by_numpy(const char* module, const char* array) {
  return by_python(module, app::text("np.savetxt(sys.stdout, ", array, R"(, "%s", ","))"));
}

}  // namespace

void refuse_foreign_format(const std::string& path, std::string_view start) {
  const char* const samtools = "convert it with: samtools fasta FILE > out.fa";
  static const ForeignFormat formats[] = {
      {R"((<[?!].*)?<graphml[>[:space:]])", "GraphML", by_networkx("read_graphml(sys.argv[1])")},
      {R"((<[?!].*)?<gexf[>[:space:]])", "GEXF", by_networkx("read_gexf(sys.argv[1])")},
      {R"((<[?!].*)?<html[>[:space:]]|<!doctype html)", "a web page", "download the raw file instead"},
      {R"(<(\?xml|!doctype|!--))", "XML", by_pandas("read_xml(sys.argv[1])")},
      {"((creator|version)[ \t][^\n]*\n)*graph\\s*\\[\\s", "GML",
       by_networkx("read_gml(sys.argv[1], \"id\")")},
      {R"((/\*.*\*/\s*)?(strict\s+)?(di)?graph(\s+("[^"]*"|\w+))?\s*\{[^'}])", "Graphviz's DOT",
       by_networkx("nx_pydot.read_dot(sys.argv[1])")},
      {R"(\*vertices\s+[0-9]|\*network.*\*vertices)", "Pajek", by_networkx("read_pajek(sys.argv[1])")},
      {R"(dl[,[:space:]]+(n|nr|nm|format)\s*=)", "UCINET's DL",
       by_python("igraph",
                 "igraph.Graph.Read_DL(sys.argv[1]).get_edge_dataframe().to_csv(sys.stdout, index=False)")},
      {"\\{\"[^\n]*\\}\n\\{\"", "JSON Lines", by_pandas("read_json(sys.argv[1], lines=True)")},
      {R"((\[\s*)?\{\s*"[^"]*"\s*:)", "JSON",
       by_pandas("read_json(sys.argv[1])") + " (if it is a list of rows)"},
      {"[0-9]+::[0-9]+::", "a table with :: between its fields", "convert it with: sed s/::/,/g FILE"},
      {"version https://git-lfs", "a pointer of Git LFS", "fetch the file itself with: git lfs pull"},
      {"BAM=01", "BAM", samtools},
      {"CRAM=0[1-4]", "CRAM", samtools},
      {"@(HD\tVN|SQ\tSN):", "SAM", samtools},
      {"NCBI\\.sra", "an SRA run", "convert it with: fasterq-dump FILE"},
      {"PAR1=15", "Parquet", by_pandas("read_parquet(sys.argv[1])")},
      {"(ARROW1|FEA1)=00", "Arrow or Feather", by_pandas("read_feather(sys.argv[1])")},
      {"=93NUMPY", "a NumPy array", by_numpy("numpy as np", "np.load(sys.argv[1])")},
      {"PK=03=04.*\\.npy(=|$)", "a set of NumPy arrays",
       by_numpy("numpy as np", "np.load(sys.argv[1])[\"NAME\"]")},
      {"=89HDF", "HDF5", by_numpy("h5py, numpy as np", "h5py.File(sys.argv[1])[\"NAME\"]")},
      {"MATLAB [0-9.]+ MAT-file", "a MATLAB file", "save its matrix there with writematrix"},
      {"(RDX[23]\n)?X\n=00=00=00", "R's data", "save its table there with write.csv"},
      {R"(PK=03=04.*(\[Content_Types]\.xml|_rels/\.rels|docProps/app|xl/work|opendocument\.spreadsheet)|=d0=cf=11=e0)",
       "a workbook or another office file",
       "save the sheet as CSV, or: soffice --headless --convert-to csv FILE"},
      {"PK=05=06", "an empty zip archive", "fetch it again"},
      {"7z=bc=af|Rar!=1a=07", "a 7z or RAR archive", "unpack it with: bsdtar -xf FILE"},
      {"=04\"M=18", "compressed with LZ4", "unpack it with: lz4 -d FILE"}};
  const std::string spelt = spelt_start(start);
  const std::string lower = scree::detail::lower_case(spelt);
  if (lower.starts_with("dl") && lower.find("edgelist1") != std::string::npos) return;
  for (const ForeignFormat& format : formats) format.check(path, spelt);
}

void refuse_sequences(const std::string& path, std::string_view start) {
  static const ForeignFormat sequences(">[^\n]*\n[ACGTUN]{4,}(\n|$)|@[^\n]*\n[ACGTUN]+(\n\\+|$)",
                                       "FASTA or FASTQ", "only scree-kmer reads sequences");
  sequences.check(path, spelt_start(start));
}

}  // namespace io
