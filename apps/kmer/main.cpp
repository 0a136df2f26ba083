// scree-kmer counts the k-mers of sequence files, and writes them or the contigs that they make.
#include "common/app.hpp"
#include "common/ordering.hpp"
#include "io/output_file.hpp"
#include "io/shared_sequences.hpp"
#include "kmer/serial.hpp"

namespace kmer {
namespace {

struct Options {
  std::string command, output;
  std::vector<std::string> files;
  uint64_t k = 31, least_count = 1;

  void add_to(app::Program& program) {
    program.choice("COMMAND", command, {"count", "contigs"},
                   "count: canonical k-mers; contigs: the unbranched paths through them");
    program.require("COMMAND");
    program.words("FILE", files, "FASTA or FASTQ, gzipped or not; - is standard input");
    program.require("FILE");
    program.count("-k", k, 1, kMaxK, "Bases in a k-mer, up to 63 (default 31)");
    program.count("--min-count", least_count, 0, UINT64_MAX,
                  "Leave out k-mers that occur less often (default 1)");
    program.word(
        "--output", output, "OUT",
        "Write lines of k-mer and count, or contigs as FASTA (default: standard output, unless --json)");
  }
};

/// Returns the length from which the longer contigs have half of all bases.
uint64_t n50_of(std::vector<uint64_t> lengths, uint64_t total) {
  std::sort(lengths.begin(), lengths.end(), std::greater<>());
  uint64_t sum = 0;
  for (const uint64_t length : lengths) {
    if (2 * (sum += length) >= total) return length;
  }
  return 0;
}

class Job {
 public:
  Job(scree::Runtime& rt, const app::Program& program, const Options& options)
      : rt_(rt), program_(program), options_(options) {}

  app::Result run() {
    std::vector<Entry> entries = count();
    if (program_.verify()) result_.errors = serial_.count_wrong(entries);
    if (options_.command == "count") {
      write_counts(entries);
    } else {
      assemble(std::move(entries));
    }
    if (result_.errors == 0) output_.commit();
    result_.stdout_taken = output_.is_stdout();
    return result_;
  }

 private:
  bool writes() const { return output_.wanted() && result_.errors == 0; }

  /// Returns this PE's k-mers that occur often enough, ascending.
  std::vector<Entry> count() {
    io::SharedSequences input(rt_, options_.files, k_, {progress_});
    KmerMap counts = rt_.map<Kmer, uint64_t>();
    double load_seconds = 0;
    for (std::optional<std::vector<Base>> bases;;) {
      load_seconds += app::timed(rt_, [&] { bases = input.next_turn(); });
      if (!bases) break;
      result_.seconds += app::timed(rt_, [&] { count_kmers(rt_, counts, *bases, k_); });
      if (program_.verify()) serial_.count(*bases);
    }

    program_.progress("sorting k-mers");
    std::vector<Entry> entries = rt_.collectively([&] { return counts.local_to_host(); });
    uint64_t total = 0;
    for (const Entry& entry : entries) total += entry.value;
    std::erase_if(entries, [&](const Entry& entry) { return entry.value < options_.least_count; });
    if (output_.wanted() || program_.verify() || options_.command == "contigs")
      std::sort(entries.begin(), entries.end());
    result_.figures = {{"k", options_.k},
                       {"sequences", input.sequences()},
                       {"bases", input.letters()},
                       {"kmers", rt_.all_reduce(total, scree::Op::sum)},
                       {"distinct_kmers", rt_.all_reduce(counts.local_size(), scree::Op::sum)},
                       {"kept_kmers", rt_.all_reduce(entries.size(), scree::Op::sum)},
                       {"load_seconds", load_seconds}};
    return entries;
  }

  void write_counts(const std::vector<Entry>& entries) {
    if (!writes()) return;
    program_.progress("writing");
    app::merge_on_first(rt_, entries, [&](const Entry& entry) {
      output_.write_pair(letters_of(entry.key, k_), std::to_string(entry.value));
    });
  }

  void assemble(std::vector<Entry> entries) {
    std::optional<Contigs> contigs;
    result_.seconds += app::timed(rt_, [&] { contigs.emplace(rt_, std::move(entries), k_, progress_); });
    if (program_.verify()) result_.errors += serial_.count_wrong(*contigs);

    program_.progress("spelling contigs");
    std::vector<uint64_t> lengths;
    uint64_t total = 0, longest = 0;
    contigs->for_each_on_first([&](const Contig& contig) {
      lengths.push_back(contig.letters.size());
      total += lengths.back();
      longest = std::max(longest, lengths.back());
      if (!writes()) return;
      output_.write(app::text(">contig_", lengths.size(), " length=", lengths.back(),
                              contig.circular ? " circular=true\n" : "\n", contig.letters, '\n'));
    });
    result_.figures.insert(result_.figures.end(), {{"contigs", lengths.size()},
                                                   {"contig_bases", total},
                                                   {"longest_contig", longest},
                                                   {"n50", n50_of(lengths, total)}});
  }

  scree::Runtime& rt_;
  const app::Program& program_;
  const Options& options_;
  unsigned k_ = static_cast<unsigned>(options_.k);
  app::Progress progress_ = program_.ticker();
  io::OutputFile output_{rt_, options_.output.empty() && !program_.json() ? "-" : options_.output,
                         options_.files};
  SerialCounts serial_{rt_, k_, options_.least_count};
  app::Result result_;
};

}  // namespace
}  // namespace kmer

int main(int argc, char** argv) {
  app::Program program("scree-kmer",
                       "Counts the k-mers of DNA sequences in a hash table that is spread over the PEs, and "
                       "assembles contigs from them.");
  kmer::Options options;
  options.add_to(program);
  return program.main(argc, argv, [&](scree::Runtime& rt) { return kmer::Job(rt, program, options).run(); });
}
