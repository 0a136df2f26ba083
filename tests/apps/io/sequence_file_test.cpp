#include <map>

#include "io/shared_sequences.hpp"
#include "tests/apps/io/reader.hpp"

namespace scree::test {
namespace {

std::string spelt(const std::vector<io::Base>& bases) {
  std::string letters;
  for (const io::Base base : bases) letters += "ACGT."[base];
  return letters;
}

class IoSequences : public ReaderTest {
 protected:
  std::string read(const std::string& text) {
    return outcome_of([&] {
      io::SequenceFile file(folder.save("s", text));
      std::vector<io::Base> bases;
      for (bool more = true; more;) more = file.read(bases);
      return spelt(bases);
    });
  }

  /// Collective. Returns how often each window of three bases is in a piece.
  std::map<std::string, int> windows_of(io::SharedSequences& input) {
    std::map<std::string, int> windows;
    while (const auto piece = input.next_turn()) count_windows(spelt(rt.all_gather(*piece)), windows);
    return windows;
  }

  static void count_windows(const std::string& letters, std::map<std::string, int>& windows) {
    for (std::size_t at = 0; at + 3 <= letters.size(); ++at) {
      if (letters.substr(at, 3).find('.') == std::string::npos) ++windows[letters.substr(at, 3)];
    }
  }

  /// Collective. Checks that the PEs together find what one parser does, and returns whether one had to deal.
  bool is_dealt(const std::string& text, std::size_t piece_bytes) {
    io::SequenceFile file(folder.save("own", text));
    std::vector<io::Base> bases;
    for (bool more = true; more;) more = file.read(bases);
    std::map<std::string, int> expected;
    count_windows(spelt(bases), expected);

    io::SharedSequences input(rt, {save("shared", text)}, 3, {.piece_bytes = piece_bytes});
    EXPECT_EQ(windows_of(input), expected) << text;
    EXPECT_EQ(input.sequences(), file.sequences()) << text;
    EXPECT_EQ(input.letters(), file.letters()) << text;
    return input.dealt_windows() != 0;
  }
};

TEST_F(IoSequences, BothFormatsReadAlikeHoweverTheyAreSaved) {
  for (const std::string text :
       {">one\nACGTN\n>two\nGGA\n", "; note\n\n>one > @\nac \n\nguR\n>two\nG GA\n\n",
        "@one\nACGTN\n+\n@>+II\n\n@two\nGGA\n+two\n+@I\n", "@one\nACG\nTN\n+\nIII\n@I\n>two\nGGA\n"}) {
    for (const std::string& saved : as_saved(text)) EXPECT_EQ(read(saved), ".ACGT..GGA") << text;
  }
  EXPECT_EQ(read("@empty\n\n+\n\n@two\nA\n+\nI\n"), "..A");
}

TEST_F(IoSequences, ALineMayHaveAnyLength) {
  const std::string bases(200'000, 'G'), qualities(bases.size(), '@');
  EXPECT_EQ(read("@" + bases + "\n" + bases + "\n+\n" + qualities + "\n"), "." + bases);
}

TEST_F(IoSequences, DamageIsRefusedAtItsLine) {
  for (const auto& [text, refusal] : std::vector<std::pair<std::string, std::string>>{
           {"ACGT\n", "s:1: expected a name"},
           {">a\nACGT\nMKVLE\n", "s:3: the first character of \"LE\" is not a base"},
           {">a\nACGT>b\nACGT\n", "s:2: the first character of \">b\""},
           {"@a\nACGT\n@b\nACGT\n", "s:3: the read at line 1 has no \"+\" line"},
           {"@a\nAC\n+\nIII\n", "s:1: the read has 2 bases, but not as many qualities"},
           {"@a\nACG\n+\nII\n@bb\nA\n+\nI\n", "s:1: the read has 3 bases"},
           {"@a\nA\n+\nI\n@b\nACGT\n+\nII", "s:5: the file ends in the middle"},
           {"@a\nA\n+\nI\n@b\nAC", "s:5: the file ends in the middle"}}) {
    EXPECT_TRUE(begins(read(text), refusal)) << text;
    for (const std::size_t piece_bytes : {3, 100}) {
      const std::string shared = outcome_of([&, path = save("s", text)] {
        io::SharedSequences input(rt, {path}, 3, {.piece_bytes = piece_bytes});
        return std::to_string(windows_of(input).size());
      });
      EXPECT_TRUE(begins(shared, refusal)) << text;
    }
  }
}

TEST_F(IoSequences, SomeFilesMayBeEmptyButNotAll) {
  const auto count = [&](const std::vector<std::string>& paths) {
    return outcome_of([&] {
      io::SharedSequences input(rt, paths, 3, {});
      return std::to_string(windows_of(input).size());
    });
  };
  const std::string empty = save("empty", ""), blank = save("blank", "\n"), packed = save("gz", gzipped(""));
  EXPECT_EQ(count({empty, blank, save("s", ">a\nACGT\n"), packed}), "2");
  EXPECT_EQ(count({empty, blank, packed}), "none of the files has a sequence");
  EXPECT_EQ(count({empty}), "empty: the file has no sequences");
}

TEST_F(IoSequences, EveryWindowIsInOnePiece) {
  const std::vector paths = {save("a", ">1\nACGTTGCA\n>2\nAC\n"), save("b", gzipped("@1\nTTTTT\n+\nIIIII\n")),
                             save("c", ">1\nACGNACG\n")};
  const std::map<std::string, int> expected = {{"ACG", 3}, {"CGT", 1}, {"GTT", 1}, {"TTG", 1},
                                               {"TGC", 1}, {"GCA", 1}, {"TTT", 3}};
  for (const std::size_t piece_bytes : {1, 2, 5, 100}) {
    io::SharedSequences input(rt, paths, 3, {.piece_bytes = piece_bytes});
    EXPECT_EQ(windows_of(input), expected);
    EXPECT_EQ(input.sequences(), 4U);
    EXPECT_EQ(input.letters(), 22U);
  }
}

TEST_F(IoSequences, EachPeParsesItsOwnPartsOfAPlainFile) {
  for (const std::string text : {">1\nACGT\nT\nG\n\nCA\n; note\nGG\n>2 @\nAC\nGT\n",
                                 "@1\nACGT\n+\n@III\n@2\nGGAT\n+2\n+@II\n@3\nTTC\n+\n@@@\n"}) {
    for (const std::size_t piece_bytes : {4, 7, 100}) {
      EXPECT_FALSE(is_dealt(text, piece_bytes)) << text;
      EXPECT_FALSE(is_dealt("\xef\xbb\xbf" + replaced(text, "\n", "\r\n"), piece_bytes)) << text;
    }
  }
  EXPECT_FALSE(is_dealt(">1\n" + replaced(std::string(4000, 'x'), "x", "ACGGT") + "\n", 3001));
}

TEST_F(IoSequences, OnePeTakesOverAfterAWrongGuess) {
  // These have qualities that look like a read, FASTQ within FASTA, and a name that looks like bases.
  for (const std::string& text :
       {std::string("@0\nGGC\n+\nIII\n@1\nACGTTGCA\n+\nII\n@I\nAC\n+I\n@2\nGGAT\n+\nIIII\n"),
        std::string(">1\nACG\nTT\n@2\nGGAT\n+\nACGT\n>3\nCCA\n"),
        ">1\nACG\n>" + std::string(5000, 'A') + "\nCCA\n"}) {
    EXPECT_TRUE(is_dealt(text, 3)) << text;
  }
}

}  // namespace
}  // namespace scree::test
