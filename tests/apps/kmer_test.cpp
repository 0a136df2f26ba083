// scree-kmer as a program. The Results tests run on whichever backend SCREE_BACKEND names.
#include <sys/resource.h>

#include <map>
#include <random>
#include <set>

#include "common/failure.hpp"
#include "kmer/counts.hpp"
#include "kmer/sorting.hpp"
#include "tests/apps/program.hpp"

namespace scree::test {
namespace {

std::string random_bases(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::string bases(count, ' ');
  for (char& base : bases) base = "ACGT"[random() % 4];
  return bases;
}

std::string other_strand(std::string bases) {
  std::reverse(bases.begin(), bases.end());
  for (char& base : bases) base = base == 'A' ? 'T' : base == 'C' ? 'G' : base == 'G' ? 'C' : 'A';
  return bases;
}

class KmerResults : public ProgramTest {
 protected:
  /// Each on the strand that comes first in the alphabet.
  std::set<std::string> contigs() const {
    std::set<std::string> found;
    std::istringstream lines(output());
    for (std::string name, bases; std::getline(lines, name) && std::getline(lines, bases);)
      found.insert(either(bases));
    return found;
  }

  static std::string either(const std::string& bases) { return std::min(bases, other_strand(bases)); }
};

TEST_F(KmerResults, CountsBothStrandsAsOne) {
  folder.save("a.fa", ">1\nAAcg\ntNTTT\n");
  folder.save("b.fq.gz", gzipped("@1\nGTTT\n+\nIIII\n"));
  const auto result = verified(2, "scree-kmer count a.fa b.fq.gz -k 3");
  EXPECT_EQ(output(), "AAA 2\nAAC 2\nACG 2\n");
  EXPECT_EQ(result.at("kmers"), 6);
  verified(1, "scree-kmer count a.fa -k 3 --min-count 2");
  EXPECT_EQ(output(), "ACG 2\n");
}

TEST_F(KmerResults, ContigsEndAtBranches) {
  const std::string stem = random_bases(300, 1), left = "A" + random_bases(80, 2),
                    right = "C" + random_bases(90, 3);
  folder.save("s", ">1\n" + stem + left + "\n>2\n" + other_strand(stem + right) + "\n");
  const std::string fork = stem.substr(stem.size() - 62);
  EXPECT_EQ(verified(3, "scree-kmer contigs s -k 63").at("n50"), 300);
  EXPECT_EQ(contigs(), std::set({either(stem), either(fork + left), either(fork + right)}));
}

TEST_F(KmerResults, ACycleIsOneContig) {
  for (const std::size_t length : {64, 101}) {
    const std::string ring = random_bases(length, 4), thrice = app::text(ring, ring, ring);
    folder.save("s", ">1\n" + thrice + "\n");
    verified(2, "scree-kmer contigs s -k 21");
    EXPECT_TRUE(output().starts_with(">contig_1 length=" + std::to_string(length + 20) + " circular=true\n"));
    ASSERT_EQ(contigs().size(), 1U);
    EXPECT_NE((thrice + other_strand(thrice)).find(*contigs().begin()), std::string::npos);
  }
}

/// Counts turns of bases with limits so small that every turn is counted at once, in a table that is too
/// small.
template <class Kmer>
std::map<std::string, std::uint64_t> counted_in_little_room(const std::vector<std::string>& turns,
                                                            unsigned k) {
  Runtime rt;
  kmer::Counter<Kmer> counter(rt, k, {.run_bytes = 1, .waiting_bytes = 1, .table_slots = 1});
  for (const std::string& turn : turns) {
    std::vector<io::Base> bases;
    for (const char letter : turn) bases.push_back(std::string_view("ACGTN").find(letter));
    counter.add(bases);
  }
  std::map<std::string, std::uint64_t> counts;
  for (const auto& entry : kmer::sorted_entries(counter.finish(1, true), k))
    counts[kmer::letters_of(entry.kmer, k)] = entry.count;
  return counts;
}

TEST_F(KmerResults, CountsSurviveEarlyCountingAndAFullTable) {
  // The k-mers around a motif mostly have their minimizer in it, so hundreds fall into one bin.
  std::string crowd;
  for (unsigned seed = 0; seed < 120; ++seed)
    crowd += random_bases(12, 100 + seed) + random_bases(25, 9) + random_bases(12, 1000 + seed) + "N";
  const std::vector<std::string> turns = {crowd, std::string(300, 'T'), "",
                                          other_strand(crowd.substr(0, 49))};
  for (const unsigned k : {32, 33}) {
    std::map<std::string, std::uint64_t> expected;
    for (const std::string& turn : turns) {
      for (std::size_t at = 0; at + k <= turn.size(); ++at) {
        if (turn.find('N', at) >= at + k) ++expected[either(turn.substr(at, k))];
      }
    }
    EXPECT_EQ(k <= 32 ? counted_in_little_room<std::uint64_t>(turns, k)
                      : counted_in_little_room<kmer::Wide>(turns, k),
              expected);
  }
}

using KmerProgram = KmerResults;

TEST_F(KmerProgram, ALongPathIsOneContigOnAnyNumberOfPes) {
  const std::string path = random_bases(20'000, 10);
  folder.save("s", ">1\n" + path + "\n");
  for (const auto& [n_pes, k] : {std::pair{1, 32}, {2, 63}, {3, 31}, {5, 33}}) {
    verified(n_pes, "scree-kmer contigs s -k " + std::to_string(k));
    EXPECT_EQ(contigs(), std::set({either(path)})) << k;
  }
}

TEST_F(KmerProgram, CyclesOfAnyLengthStartAtTheirLeastKmerAndComeInItsOrder) {
  // Most of the short ones have no node in the first sample, and the longest has several levels of segments.
  std::vector<std::string> rings = {"AC", "AAG", random_bases(5000, 11)};
  for (unsigned length = 10; length < 70; ++length) rings.push_back(random_bases(length, 300 + length));
  for (const auto& [n_pes, k] : {std::pair{1, 40U}, {2, 25U}, {5, 32U}}) {
    std::string text;
    std::set<std::string> spelt;
    for (const std::string& ring : rings) {
      std::string coil = ring, least = "Z";
      while (coil.size() < 2 * ring.size() + k) coil += ring;
      text += ">\n" + coil + "\n";
      for (const std::string& strand : {coil, other_strand(coil)}) {
        for (std::size_t at = 0; at < ring.size(); ++at) {
          if (strand.compare(at, k, least) < 0) least = strand.substr(at, ring.size() + k - 1);
        }
      }
      spelt.insert(least);
    }
    std::string expected;
    for (int number = 0; const std::string& letters : spelt)
      expected +=
          app::text(">contig_", ++number, " length=", letters.size(), " circular=true\n", letters, '\n');
    folder.save("s", text);
    verified(n_pes, "scree-kmer contigs s -k " + std::to_string(k));
    EXPECT_EQ(output(), expected) << k;
  }
}

TEST_F(KmerProgram, APathIsSpeltFromItsLesserEndAndStopsAtAPalindrome) {
  folder.save("s", ">1\nTTGACGTCAA\n>2\nTAGGGC\n");
  verified(2, "scree-kmer contigs s -k 4");
  EXPECT_EQ(output(), ">contig_1 length=7\nACGTCAA\n>contig_2 length=6\nTAGGGC\n");
}

TEST_F(KmerProgram, TangledGraphsAgreeWithASerialRunOnAnyNumberOfPes) {
  // Short k-mers make branches, palindromes and hairpins by chance. The rest of the file has them by design.
  const std::string arm = random_bases(70, 5);
  folder.save("s", ">1\n" + random_bases(400, 6) + "\n>2\n" + arm + other_strand(arm) + "\n>3\n" +
                       std::string(70, 'A') + "\n>4\nATATATATATATATATATATATATATATATATATATATAT\n");
  for (const int k : {1, 2, 5, 6, 31, 32, 33}) {
    const std::string command = "scree-kmer contigs s -k " + std::to_string(k);
    verified(1, command);
    const std::string alone = output();
    verified(2, command);
    EXPECT_EQ(output(), alone) << k;
  }
}

TEST_F(KmerProgram, CountsAddUpAcrossTurns) {
  // More bases than one turn takes, with a stretch that comes in both the first turn and the last.
  const std::string marker = random_bases(40, 7);
  folder.save("s", ">1\n" + marker + "N" + random_bases(1'700'000, 8) + "N" + marker + "\n");
  const Outcome outcome = run("scree-kmer count s -k 40 --min-count 2 --output - --json");
  EXPECT_EQ(outcome.out, either(marker) + " 2\n");
  EXPECT_EQ(nlohmann::json::parse(outcome.err).at("distinct_kmers"), 1'700'000 - 39 + 1);
}

TEST_F(KmerProgram, SequencesShorterThanKGiveAnEmptyResult) {
  folder.save("s", ">1\nACGT\n");
  folder.save("out", "old");
  EXPECT_EQ(verified(2, "scree-kmer contigs s -k 9").at("contigs"), 0);
  EXPECT_EQ(output(), "");
}

TEST_F(KmerProgram, TheResultGoesToStandardOutputUnlessJsonDoes) {
  folder.save("s", ">1\nAACC\n");
  EXPECT_EQ(run("scree-run -n 2 scree-kmer contigs - -k 3 < s").out, ">contig_1 length=4\nAACC\n");
  EXPECT_EQ(nlohmann::json::parse(run("scree-kmer count s -k 3 --json").out).at("kmers"), 2);
}

TEST_F(KmerProgram, ReadsBesideAnEmptyFileWarnsOnceAndCompressesItsOutput) {
  folder.save("a.fa.gz", gzipped(">1\nAAAC\n") + "more");
  folder.save("empty.fq", "");
  const Outcome outcome =
      run("scree-run -n 2 scree-kmer count empty.fq a.fa.gz -k 3 --output k.gz && zcat k.gz");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_TRUE(outcome.out.ends_with("AAA 1\nAAC 1\n")) << outcome;
  EXPECT_EQ(outcome.count("warning: a.fa.gz: the bytes after"), 1U) << outcome;
}

TEST_F(KmerProgram, RefusesOnce) {
  folder.save("good", ">1\nACGT\n");
  folder.save("bad", ">1\nACGT\nAC7T\n");
  expect_refusal("scree-kmer count good -k 64", "from 1 to 63");
  expect_refusal("scree-kmer count good absent", "scree-kmer: absent: No such file");
  expect_refusal("scree-kmer count good bad", "scree-kmer: bad:3: ");
}

TEST_F(KmerProgram, BasesThatDoNotFitAreAFailureThatAllPesShare) {
  Runtime rt;
  kmer::Counter<std::uint64_t> counter(rt, 3);
  const std::vector<kmer::Base> bases(2 << 20, io::kNoBase);
  // The bag that takes these bases fits in no memory that is free.
  rlimit before{};
  getrlimit(RLIMIT_DATA, &before);
  const rlimit none{1, before.rlim_max};
  setrlimit(RLIMIT_DATA, &none);
  EXPECT_THROW(counter.add(bases), SharedInputError);
  setrlimit(RLIMIT_DATA, &before);
}

}  // namespace
}  // namespace scree::test
