// scree-kmer as a program. The Results tests run on whichever backend SCREE_BACKEND names.
#include <sys/resource.h>

#include <random>

#include "common/failure.hpp"
#include "kmer/counts.hpp"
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

using KmerProgram = KmerResults;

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

TEST_F(KmerProgram, TheTableGrowsAndKeepsItsCounts) {
  // More bases than one turn takes, with a stretch that comes both before and after the table has grown.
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

TEST_F(KmerProgram, RefusesOnce) {
  folder.save("good", ">1\nACGT\n");
  folder.save("bad", ">1\nACGT\nAC7T\n");
  expect_refusal("scree-kmer count good -k 64", "from 1 to 63");
  expect_refusal("scree-kmer count good absent", "scree-kmer: absent: No such file");
  expect_refusal("scree-kmer count good bad", "scree-kmer: bad:3: ");
}

TEST_F(KmerProgram, BasesThatDoNotFitAreAFailureThatAllPesShare) {
  Runtime rt;
  auto counts = rt.map<kmer::Kmer, std::uint64_t>();
  const std::vector<kmer::Base> bases(2 << 20, io::kNoBase);
  // The map grows now, so that the next call allocates only for its bases. Those fit in no memory that is
  // free.
  counts.reserve(bases.size());
  rlimit before{};
  getrlimit(RLIMIT_DATA, &before);
  const rlimit none{1, before.rlim_max};
  setrlimit(RLIMIT_DATA, &none);
  EXPECT_THROW(kmer::count_kmers(rt, counts, bases, 3), SharedInputError);
  setrlimit(RLIMIT_DATA, &before);
}

}  // namespace
}  // namespace scree::test
