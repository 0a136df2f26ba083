// scree-kmer counts the k-mers of sequence files, and writes them or the contigs that they make.
#include <algorithm>
#include <charconv>
#include <optional>

#include "common/app.hpp"
#include "common/ordering.hpp"
#include "io/output_file.hpp"
#include "io/shared_sequences.hpp"
#include "kmer/serial.hpp"
#include "kmer/sorting.hpp"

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
    program.words("FILE", files, "FASTA or FASTQ, packed or not; - is standard input");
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

template <class Kmer>
class Job {
 public:
  Job(scree::Runtime& rt, const app::Program& program, const Options& options)
      : rt_(rt), program_(program), options_(options) {}

  app::Result run() {
    Counts<Kmer> counts = count();
    if (program_.verify()) result_.errors = serial_.count_wrong(sorted(counts));
    if (options_.command == "count") {
      write_counts(counts);
    } else {
      assemble(std::move(counts));
    }
    if (result_.errors == 0) output_.commit();
    result_.stdout_taken = output_.is_stdout();
    return result_;
  }

 private:
  bool writes() const { return output_.wanted() && result_.errors == 0; }

  Counts<Kmer> count() {
    // A GPU needs more bases in a turn to have work for its threads.
    const size_t piece_bytes = rt_.backend() == scree::Backend::cuda ? 16 << 20 : 1 << 20;
    io::SharedSequences input(rt_, options_.files, k_, {progress_, piece_bytes});
    Counter<Kmer> counter(rt_, k_);
    double load_seconds = 0;
    for (std::optional<std::vector<Base>> bases;;) {
      load_seconds += app::timed(rt_, [&] { bases = input.next_turn(); });
      if (!bases) break;
      result_.seconds += app::timed(rt_, [&] { counter.add(*bases); });
      if (program_.verify()) serial_.count(*bases);
    }

    program_.progress("counting k-mers");
    const bool lists = output_.wanted() || program_.verify() || options_.command == "contigs";
    Counts<Kmer> counts;
    result_.seconds += app::timed(rt_, [&] { counts = counter.finish(options_.least_count, lists); });
    result_.figures = {{"k", options_.k},
                       {"sequences", input.sequences()},
                       {"bases", input.letters()},
                       {"kmers", rt_.all_reduce(counts.occurrences, scree::Op::sum)},
                       {"distinct_kmers", rt_.all_reduce(counts.distinct, scree::Op::sum)},
                       {"kept_kmers", rt_.all_reduce(counts.kept, scree::Op::sum)},
                       {"load_seconds", load_seconds}};
    return counts;
  }

  std::vector<Entry<Kmer>> sorted(const Counts<Kmer>& counts) const {
    program_.progress("sorting k-mers");
    return rt_.collectively([&] { return sorted_entries(counts, k_); });
  }

  void write_counts(const Counts<Kmer>& counts) {
    if (!writes()) return;
    const std::vector<Entry<Kmer>> entries = sorted(counts);
    program_.progress("writing");
    app::merge_on_first(rt_, entries, [&](const Entry<Kmer>& entry) {
      char line[kMaxK + sizeof " 18446744073709551615"];
      spell(entry.kmer, k_, line);
      line[k_] = ' ';
      char* end = std::to_chars(line + k_ + 1, std::end(line) - 1, entry.count).ptr;
      *end++ = '\n';
      output_.write({line, end});
    });
  }

  void assemble(Counts<Kmer> counts) {
    std::optional<Contigs> contigs;
    result_.seconds += app::timed(rt_, [&] { contigs.emplace(rt_, std::move(counts), k_, progress_); });
    if (program_.verify()) result_.errors += serial_.count_wrong(*contigs);

    program_.progress("spelling contigs");
    std::vector<uint64_t> lengths;
    uint64_t total = 0, longest = 0;
    contigs->for_each_on_first([&](const Contig& contig) {
      lengths.push_back(contig.letters.size());
      total += lengths.back();
      longest = std::max(longest, lengths.back());
      if (!writes()) return;
      output_.write(">contig_" + std::to_string(lengths.size()) + " length=" +
                    std::to_string(lengths.back()) + (contig.circular ? " circular=true\n" : "\n"));
      output_.write(contig.letters);
      output_.write("\n");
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
                       "Counts the k-mers of DNA sequences in hash tables that are spread over the PEs, and "
                       "assembles contigs from them.");
  kmer::Options options;
  options.add_to(program);
  return program.main(argc, argv, [&](scree::Runtime& rt) {
    return options.k <= kmer::kBasesIn<std::uint64_t> ? kmer::Job<std::uint64_t>(rt, program, options).run()
                                                      : kmer::Job<kmer::Wide>(rt, program, options).run();
  });
}
