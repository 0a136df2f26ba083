#include "io/unpacking.hpp"

#include <sys/stat.h>

#include <csignal>
#include <random>
#include <thread>

#include "io/input_path.hpp"
#include "io/shared_text.hpp"
#include "tests/apps/io/reader.hpp"

#ifdef SCREE_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>
#endif

namespace scree::test {
namespace {

using namespace std::string_literals;

class IoUnpacking : public ReaderTest {
 protected:
  /// Returns the text and a line for each warning, or else the refusal. Neither has the folder's name.
  std::string text_at(const std::string& name) {
    std::string text;
    try {
      io::TextStream stream(folder.path() + '/' + name, [&](const std::string& finding) { text += finding; });
      while (stream.read(text)) continue;
    } catch (const app::BadInput& failure) {
      text = failure.what();
    }
    return replaced(text, folder.path() + '/', "");
  }

  std::string text_of(const std::string& bytes, const std::string& member = "") {
    folder.save("t", bytes);
    return text_at("t" + member);
  }

  std::string piped_text_of(const std::string& bytes, const std::string& member = "") {
    const std::string path = folder.path() + "/t";
    std::filesystem::remove(path);
    mkfifo(path.c_str(), 0600);
    const std::jthread writer([&] {
      sigset_t all;  // The reader may refuse before the end.
      sigfillset(&all);
      pthread_sigmask(SIG_BLOCK, &all, nullptr);
      std::ofstream(path) << bytes;
    });
    return text_at("t" + member);
  }

  static std::string random_edges(int count) {
    std::mt19937 random(count);
    std::string edges;
    for (int k = 0; k < count; ++k) edges += app::text(random() % 100'000, ' ', random() % 100'000, '\n');
    return edges;
  }
};

TEST_F(IoUnpacking, GzipOfAnyLengthComesOutWhole) {
  for (std::size_t size = 2 * io::ByteSource::kBlockBytes - 12; size % io::ByteSource::kBlockBytes != 2;
       ++size)
    EXPECT_TRUE(text_of(gzipped(std::string(size, 'x'))) == std::string(size, 'x')) << size;
  EXPECT_EQ(text_of(gzipped("")), "");
}

TEST_F(IoUnpacking, BytesAfterGzipAreReadPastWithAWarning) {
  const std::string warned = "1 2\nt: the bytes after the end of the gzip data were not read";
  for (const std::string& more : {"3 4\n"s, "\n"s, "\x1f"s, random_edges(50'000), "?" + gzipped("3 4\n")}) {
    EXPECT_EQ(text_of(gzipped("1 2\n") + more), warned);
    EXPECT_EQ(piped_text_of(gzipped("1 2\n") + more), warned);
  }
  EXPECT_EQ(text_of(gzipped("1 2\n") + std::string(500, '\0')), "1 2\n") << "padding is no loss";
}

TEST_F(IoUnpacking, BgzfWithoutItsEndBlockWarns) {
  const std::string header = "\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0"s;
  const std::string block = header + gzipped(">a\nACGT\n").substr(10), end = header + gzipped("").substr(10);
  EXPECT_EQ(text_of(block + end), ">a\nACGT\n");
  EXPECT_EQ(text_of(block), ">a\nACGT\nt: this BGZF file lacks its end block, so it may be truncated");
}

TEST_F(IoUnpacking, AFormatThatIsNotReadIsNamed) {
  for (const auto& [start, name] : std::vector<std::pair<std::string, std::string>>{
           {"<?xml version='1.0'?>\n<!-- by hand -->\n<graphml xmlns='x'>", "GraphML"},
           {"\xff\xfe<\0g\0e\0x\0f\0>\0"s, "GEXF"},
           {"\n<!DOCTYPE html>\n<title>404</title>", "a web page"},
           {"<?xml version='1.0'?><rows>", "XML"},
           {"Creator \"me\"\r\ngraph\r\n[\r\n  node", "GML"},
           {"// a tree\nstrict digraph \"a b\" {\n a -> b }", "Graphviz's DOT"},
           {"% a club\n*Vertices 3\n", "Pajek"},
           {"DL n=3\n", "UCINET's DL"},
           {"{\"x\": 1}\n{\"x\": 2}\n", "JSON Lines"},
           {"[\n {\"x\": 1}]", "JSON;"},
           {"version https://git-lfs.github.com/spec/v1\n", "a pointer of Git LFS"},
           {gzipped("BAM\x01"), "BAM"},
           {"@HD\tVN:1.6\n", "SAM"},
           {"PAR1\x15\x04", "Parquet"},
           {"ARROW1\0\0"s, "Arrow"},
           {"\x93NUMPY\x01", "a NumPy array"},
           {"PK\x03\x04-\0arr_0.npy\x01"s, "a set of NumPy arrays"},
           {"\x89HDF\r\n\x1a\n", "HDF5"},
           {"PK\x03\x04\x14\0[Content_Types].xml"s, "a workbook"},
           {"\xd0\xcf\x11\xe0\xa1\xb1", "a workbook"}}) {
    EXPECT_TRUE(begins(text_of(start), "t: this is " + name));
  }
  for (const char* sequences : {">a b\nACGTN\n", "@a b\nACGT\n+\nIIII\n"}) {
    EXPECT_TRUE(begins(outcome_of([&] { return io::SharedText(rt, save("t", sequences), {}).path(); }),
                       "t: this is FASTA or FASTQ"));
  }
}

TEST_F(IoUnpacking, ATableOfNamesIsNotTakenForAnotherFormat) {
  for (const char* table :
       {"graph,node\n", "graph node {'weight': 1}\n", "graph [x]\n", "<a> <b>\n", "PAR1 F2\n", "BAM CRAM\n",
        "dl n\n", "Creator \"x y\"\n", "*network a\n", "{a} {b}\n", "version 2\n", "M\xfcller Andr\xe9\n"}) {
    EXPECT_EQ(text_of(table), table);
  }
}

TEST_F(IoUnpacking, TheExtensionIsThatBeforeACompression) {
  for (const char* path : {"g.mtx", "G.MTX.GZ", "a.zip/b.c/g.mtx.zst", "g.mtx.xz", "g.mtx.bz2"})
    EXPECT_EQ(io::format_extension(path), "mtx");
  EXPECT_EQ(io::format_extension("a.b/g.gz"), "");
}

#ifndef SCREE_LIBARCHIVE

TEST_F(IoUnpacking, WithoutLibarchiveAnArchiveIsNamed) {
  EXPECT_TRUE(begins(text_of("BZh91AY&SY"), "t: this is packed with bzip2, and Scree was built without"));
  EXPECT_NE(text_of(gzipped(std::string(257, 'x') + "ustar  \0"s)).find("`tar -xf FILE`"), std::string::npos);
}

TEST(IoArchives, AreRead) { GTEST_SKIP() << "Scree was built without libarchive"; }

#else

using Members = std::vector<std::pair<std::string, std::string>>;

/// `format` and `filter` have libarchive's names. A member whose name ends in / is a folder.
std::string packed_as(const char* format, const char* filter, const Members& members,
                      const char* options = "") {
  std::string bytes;
  const detail::Handle<archive, archive_write_free> writer(archive_write_new());
  archive_write_set_format_by_name(writer.get(), format);
  if (filter != nullptr) archive_write_add_filter_by_name(writer.get(), filter);
  archive_write_set_options(writer.get(), options);
  archive_write_set_passphrase(writer.get(), "secret");
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  const auto append = [](archive* /*writer*/, void* all, const void* part, std::size_t size) {
    static_cast<std::string*>(all)->append(static_cast<const char*>(part), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(writer.get(), &bytes, nullptr, append, nullptr);
  for (const auto& [name, text] : members) {
    const detail::Handle<archive_entry, archive_entry_free> entry(archive_entry_new());
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), name.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(text.size()));
    archive_write_header(writer.get(), entry.get());
    archive_write_data(writer.get(), text.data(), text.size());
  }
  archive_write_close(writer.get());
  return bytes;
}

std::string compressed(const char* filter, const std::string& text) {
  return packed_as("raw", filter, {{"t", text}});
}
std::string tar_of(const Members& members) { return packed_as("gnutar", nullptr, members); }
std::string zip_of(const Members& members) { return packed_as("zip", nullptr, members); }

/// Each of these has a checksum of the text. libarchive writes none for zstd, and tar has none.
std::vector<std::string> checked_packings(const std::string& text) {
  const Members members = {{"d/", ""}, {"d/README", "words"}, {"d/g.el", text}, {"d/g.png", "dots"}};
  return {gzipped(text),
          compressed("bzip2", text),
          compressed("xz", text),
          zip_of(members),
          gzipped(tar_of(members)),
          compressed("bzip2", tar_of(members)),
          compressed("xz", tar_of(members)),
          tar_of({{"g.el.gz", gzipped(text)}}),
          zip_of({{"g.el.gz", gzipped(text)}}),
          gzipped(tar_of({{"g.el.gz", gzipped(text)}}))};
}

std::string repeated(const std::string& part, int copies) {
  std::string all;
  for (int k = 0; k < copies; ++k) all += part;
  return all;
}

using IoArchives = IoUnpacking;

TEST_F(IoArchives, EveryPackingReadsAlikeFromAFileAndAPipe) {
  const std::string text = random_edges(15'000);
  std::vector<std::string> all = checked_packings(text);
  all.insert(all.end(),
             {compressed("zstd", text), compressed("zstd", tar_of({{"./g", text}})), tar_of({{"g", text}})});
  for (const char* filter : {"bzip2", "xz", "zstd"}) {
    all.push_back(compressed(filter, text.substr(0, 9)) + compressed(filter, text.substr(9)));
    EXPECT_EQ(text_of(compressed(filter, "")), "") << filter;
    EXPECT_TRUE(
        begins(text_of(compressed(filter, "1 2\n") + "3 4\n5 6\n"), "t: the "s + filter + " data is"));
  }
  for (const std::string& bytes : all) {
    EXPECT_TRUE(text_of(bytes) == text) << text_of(bytes).substr(0, 200);
    EXPECT_TRUE(piped_text_of(bytes) == text) << piped_text_of(bytes).substr(0, 200);
  }
}

TEST_F(IoArchives, TheUsualDownloadsOpenAtTheirGraph) {
  for (const Members& members : std::vector<Members>{
           {{"m/m_b.mtx", "b"}, {"m/m_nodename.txt", "names"}, {"m/m.mtx", "graph"}, {"m/m_coord.mtx", "xy"}},
           {{"k/README.k", "words"}, {"k/meta.k", "words"}, {"k/out.k", "graph"}, {"k/ent.k.name", "names"}},
           {{"readme.html", "words"}, {"__MACOSX/._n.edges", "x"}, {".DS_Store", "x"}, {"n.edges", "graph"}},
           {{"g-BFS", "depths"}, {"g.properties", "words"}, {"g.v", "vertices"}, {"g.e", "graph"}}}) {
    EXPECT_EQ(text_of(zip_of(members)), "graph");
    EXPECT_EQ(text_of(gzipped(tar_of(members))), "graph");
    EXPECT_TRUE(begins(piped_text_of(tar_of(members)), "graph"));
  }
  EXPECT_TRUE(begins(piped_text_of(tar_of({{"g.e", "1 2\n"}, {"g.v", "3\n"}})), "1 2\nt/g.e: the .v file"));
}

TEST_F(IoArchives, SeveralCandidatesAreListedAndAPathChoosesOne) {
  const Members members = {{"d/d.txt", "one"}, {"LICENSE", "words"}, {"d/d_2.txt", "two"}};
  const std::string list =
      "t: 2 files in the archive may be the data; choose by a path such as t/d/d.txt among: d/d.txt, "
      "d/d_2.txt";
  for (const std::string& bytes : {zip_of(members), tar_of(members), gzipped(tar_of(members)),
                                   tar_of({members[0]}) + tar_of({members[2]})}) {
    EXPECT_EQ(text_of(bytes), list);
    EXPECT_EQ(piped_text_of(bytes), list);
    EXPECT_EQ(text_of(bytes, "/d/d_2.txt"), "two");
    EXPECT_EQ(piped_text_of(bytes, "/d/d_2.txt"), "two");
    EXPECT_TRUE(begins(text_of(bytes, "/d.txt"), "t: the archive has no file d.txt"));
  }
  const Members large = {{"a", std::string(17 << 20, 'x')}, {"b", "two"}};
  EXPECT_TRUE(begins(text_of(gzipped(tar_of(large))).substr(0, 99), "t: 2 files in the archive"));
}

TEST_F(IoArchives, EveryPeLearnsTheMembersPath) {
  const std::string path = save("g.zip", zip_of({{"d/g.v", "1\n"}, {"d/g.e", "1 1\n"}}));
  EXPECT_EQ(io::SharedText(rt, path, {}).path(), path + "/d/g.e");
  EXPECT_TRUE(io::input_exists(path));
  EXPECT_TRUE(io::input_exists(path + "/d/g.v"));
  EXPECT_FALSE(io::input_exists(path + "/d/h.v"));
  EXPECT_FALSE(io::input_exists(path + "s"));
}

TEST_F(IoArchives, WhatCannotBeReadSafelyIsRefused) {
  const std::string secret = packed_as("zip", nullptr, {{"g", "1 2\n"}}, "encryption=zipcrypt");
  for (const auto& [bytes, refusal] :
       Members{{secret, "t/g: this is encrypted"},
               {zip_of({}), "t: this is an empty zip archive"},
               {zip_of({{"README", "words"}}), "t: no file in the archive is named like data"},
               {zip_of({{"z", zip_of({{"g", "1 2\n"}})}}), "t/z: this is a zip archive within an archive"},
               {compressed("xz", compressed("xz", "1 2\n")), "t: this is compressed twice"},
               {tar_of({{"g", "old"}, {"g", "new"}}), "t: 2 files in the archive"},
               {tar_of({{"a", "1"}, {"b", "2"}}).substr(0, 1024), "t: the tar data is truncated"},
               {tar_of({{std::string(2000, 'n'), "1"}}),
                "t: the archive has more than 100000 members, or a name"}}) {
    EXPECT_TRUE(begins(text_of(bytes), refusal));
  }
  EXPECT_TRUE(
      begins(text_of(tar_of({{"g", "old"}, {"g", "new"}}), "/g"), "t/g: the archive has several files"));
  EXPECT_EQ(text_of("1 2\n", "/g"), "t/g: Not a directory, nor an archive");
}

TEST_F(IoArchives, ExpansionIsLimitedButASparseTableInGzipIsRead) {
  const auto mebibytes_in = [&](int copies, const std::string& part) {
    return outcome_of([&] {
      const auto source = io::open_unpacked(folder.save("t", repeated(part, copies)));
      std::size_t size = 0;
      while (!source->peek().empty()) size += source->read().size();
      return std::to_string(size >> 20);
    });
  };
  const std::string edges = gzipped(repeated("1 2\n", 1 << 18));
  EXPECT_EQ(mebibytes_in(64, edges), "64");
  EXPECT_TRUE(begins(mebibytes_in(66, edges), "t: this unpacks to more than 64 MiB of one repeated text"));

  const std::string row = repeated("0,", (1 << 19) - 1) + "1\n";
  EXPECT_EQ(mebibytes_in(257, gzipped(row)), "257");
  EXPECT_EQ(mebibytes_in(256, compressed("zstd", row)), "256");
  EXPECT_TRUE(
      begins(mebibytes_in(257, compressed("zstd", row)), "t: this unpacks to more than 256 MiB and 1100"));
}

TEST_F(IoArchives, DamageGivesTheWholeTextOrAMessage) {
  std::mt19937 random(17);
  const std::string text = random_edges(300);
  int refused = 0;
  for (const std::string& whole : checked_packings(text)) {
    for (int round = 0; round < 60; ++round) {
      // Damage to a signature makes a file of another kind, so those are spared.
      const std::size_t spared = whole.find("ustar") == 257 ? 522 : 10;
      const std::size_t at = spared + random() % (whole.size() - spared);
      std::string bytes = whole.substr(0, round % 3 == 0 ? at : whole.size());
      if (round % 3 != 0) bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8);
      const std::string read = round % 2 == 0 ? text_of(bytes) : piped_text_of(bytes);
      refused += read.starts_with('t') ? 1 : 0;
      EXPECT_TRUE(read.starts_with('t') || read.starts_with(text))
          << whole.substr(0, 4) << ", round " << round << ", byte " << at << ": " << read.substr(0, 99);
    }
  }
  EXPECT_GT(refused, 300);
}

#endif

}  // namespace
}  // namespace scree::test
