#include "io/shared_text.hpp"

#include <sys/stat.h>

#include <thread>

#include "common/ordering.hpp"
#include "tests/apps/io/reader.hpp"

namespace scree::test {
namespace {

class IoText : public ReaderTest {
 protected:
  /// "NUMBER:TEXT|" for each line that any PE was given, in order.
  std::string lines_in(const std::string& path, std::size_t piece_bytes = 1 << 20,
                       char separator = io::kBlanks) {
    return outcome_of([&] {
      io::SharedText text(rt, path, {.piece_bytes = piece_bytes});
      std::string all;
      while (const auto lines = text.next_turn(separator)) {
        std::string own;
        for (const io::Line& line : *lines) own += app::text(line.number, ':', line.text, '|');
        const std::vector<char> turn = rt.all_gather(own);
        all.append(turn.begin(), turn.end());
      }
      return all;
    });
  }
};

TEST_F(IoText, EveryLineComesOnceWhereverThePiecesEnd) {
  for (const std::string& saved : as_saved("one\n\ntwo words\n3\n\n\na much longer line\nz\n")) {
    const std::string path = save("t", saved);
    for (const std::size_t piece_bytes : {1, 2, 3, 7, 100})
      EXPECT_EQ(lines_in(path, piece_bytes), "1:one|2:|3:two words|4:3|5:|6:|7:a much longer line|8:z|");
  }
}

TEST_F(IoText, ALineBreakInQuotesStaysInItsLine) {
  for (const std::string& saved : as_saved("a,5\" nail\n# ,\"\nb, \"x\n\"\"\n1,2\"\nc\n")) {
    const std::string path = save("t", saved);
    for (const std::size_t piece_bytes : {1, 4, 9, 100})
      EXPECT_EQ(lines_in(path, piece_bytes, ','), "1:a,5\" nail|2:# ,\"|3:b, \"x\n\"\"\n1,2\"|6:c|");
  }
}

TEST_F(IoText, PesShareALongFileEvenly) {
  // Lines of 7 bytes put a CR at the end of some block, and its LF at the start of the next.
  std::string lines;
  for (int k = 0; k < 200'000; ++k) lines += "12345\r\n";
  for (const std::string& saved : {lines, gzipped(lines)}) {
    io::SharedText text(rt, save("t", saved), {.piece_bytes = 50'000});
    EXPECT_FALSE(text.head_is_whole_file());
    std::uint64_t own = 0, sum = 0;
    text.for_each_line(1, io::kBlanks, [&](const io::Line& line) {
      ++own;
      sum += line.number;
    });
    EXPECT_NEAR(own, 200'000.0 / rt.n_pes(), 100);
    EXPECT_EQ(rt.all_reduce(sum, Op::sum), 20'000'100'000U);
  }
}

TEST_F(IoText, APipeIsReadByTheFirstPeAlone) {
  const std::string path = folder.path() + "/pipe";
  std::jthread writer;
  if (rt.pe() == 0) {
    mkfifo(path.c_str(), 0600);
    writer = std::jthread([&] {
      std::ofstream pipe(path);
      for (const char byte : gzipped("a\nb\nc\n")) pipe << byte << std::flush;
    });
  }
  EXPECT_EQ(lines_in(path), "1:a|2:b|3:c|");
}

TEST_F(IoText, APathThatMeansAnotherFileOnEachPeMeansThatOfTheFirst) {
  EXPECT_EQ(lines_in(folder.save("t", rt.pe() == 0 ? "a\nb\nc\n" : "x\ny\nz\nz\n")), "1:a|2:b|3:c|");
}

TEST_F(IoText, TheFirstRefusedLineIsNamedOnEveryPe) {
  io::SharedText text(rt, save("t", "ok\nok\nok\nbad\nok\nbad\nbad\n"), {});
  const auto check = [](const io::Line& line) {
    if (line.text == "bad") line.refuse("it is bad");
  };
  EXPECT_EQ(outcome_of([&] { return text.for_each_line(1, io::kBlanks, check), ""; }), "t:4: it is bad");
}

TEST_F(IoText, WhatIsNotTextIsRefused) {
  using namespace std::string_literals;
  const std::string packed = gzipped("1 2\n3 4\n");
  for (const auto& [bytes, refusal] : std::vector<std::pair<std::string, std::string>>{
           {packed.substr(0, packed.size() - 1), "t: the gzip data is truncated"},
           {packed.substr(0, packed.size() - 8) + "12345678", "t: the gzip data is truncated or damaged"},
           {gzipped(packed), "t: this is compressed twice"},
           {"1\0 \0"s, "t:1: a NUL byte"},
           {"\xff\xfe\0\xdcx\0y\0"s, "t: the UTF-16 text is damaged"},
           {"\xff\xfe\x31", "t: the UTF-16 text ends in the middle"}}) {
    EXPECT_TRUE(begins(lines_in(save("t", bytes)), refusal));
  }
  EXPECT_EQ(lines_in(folder.path() + "/absent"), "absent: No such file or directory");
  EXPECT_EQ(lines_in("/dev"), "dev: Is a directory");
}

TEST_F(IoText, AWideCharacterMayStraddleTwoBlocks) {
  using namespace std::string_literals;
  std::string utf16 = "\xff\xfe", utf32 = "\0\0\xfe\xff"s, expected = "1:";
  for (int k = 0; k < 40'000; ++k) {
    utf16 += "\x3d\xd8\0\xde"s;
    utf32 += "\0\x01\xf6\0"s;
    expected += "\U0001f600";
  }
  for (const std::string& saved : {utf16, utf32}) EXPECT_TRUE(lines_in(save("t", saved)) == expected + '|');
}

TEST_F(IoText, ALineBeyondTheLimitIsRefused) {
  const std::string path = save("t", "a\n");
  if (rt.pe() == 0)
    std::filesystem::resize_file(path, std::uint64_t{1} << 34);  // a hole, which takes no room
  EXPECT_EQ(lines_in(path), "t:2: the line, or a quoted field, is longer than 64 MiB");
}

using IoOrdering = ReaderTest;

TEST_F(IoOrdering, KeysAreRankedAmongAllPes) {
  std::vector<std::uint64_t> keys, ranks;
  for (std::uint64_t k = 0; k < 1000; k += rt.pe() + 1) {
    keys.push_back(k * k);
    ranks.push_back(k);
  }
  const app::Ranking ranking = app::rank_keys(rt, keys);
  EXPECT_EQ(ranking.ranks, ranks);
  EXPECT_EQ(ranking.distinct, 1000U);
}

TEST_F(IoOrdering, RecordsReachTheFirstPeInOrder) {
  std::vector<int> own, all, merged;
  for (int k = 0; k < 200; ++k) {
    if ((k < 100 ? k : k / 70) % rt.n_pes() == rt.pe()) own.push_back(k);
    if (rt.pe() == 0) all.push_back(k);
  }
  app::merge_on_first(
      rt, own, [&](int k) { merged.push_back(k); }, 10);
  EXPECT_EQ(merged, all);
}

}  // namespace
}  // namespace scree::test
