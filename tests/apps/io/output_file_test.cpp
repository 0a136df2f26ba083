#include "io/output_file.hpp"

#include "io/text_stream.hpp"
#include "tests/apps/io/reader.hpp"

namespace scree::test {
namespace {

class IoOutput : public ReaderTest {
 protected:
  void write(const std::string& path, const std::string& text, bool commits) {
    io::OutputFile output(rt, path, {});
    if (rt.pe() == 0) output.write(text);
    if (commits) output.commit();
  }
};

TEST_F(IoOutput, OnlyACompleteResultReplacesTheFile) {
  const std::filesystem::path path = save("out", "old");
  write(path, std::string(3 << 20, 'x'), false);
  rt.barrier();
  EXPECT_EQ(contents_of(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path.parent_path()), {}), 1)
      << "no draft is left";
  write(path, "new", true);
  EXPECT_EQ(contents_of(path), "new");
}

TEST_F(IoOutput, ALinkAndThePermissionsStay) {
  namespace fs = std::filesystem;
  const std::string path = save("out", "old"), link = path + "-link";
  if (rt.pe() == 0) {
    fs::permissions(path, fs::perms::owner_all);
    fs::create_symlink("out", link);
  }
  write(link, "new", true);
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(contents_of(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
}

TEST_F(IoOutput, AHopelessPathIsRefusedAtTheStart) {
  const std::string input = save("in", "1 2\n"), alias = input + "-alias";
  if (rt.pe() == 0) std::filesystem::create_hard_link(input, alias);
  const auto open = [&](const std::string& path) {
    return outcome_of([&] { return io::OutputFile(rt, path, {input}).wanted() ? "opened" : ""; });
  };
  EXPECT_EQ(open(alias), "in-alias: this is an input file");
  EXPECT_EQ(open(input + "-absent/out"), "out: No such file or directory");
  EXPECT_EQ(open("/dev"), "dev: this is a directory");
  EXPECT_EQ(open(input + "-new"), "opened");
  EXPECT_EQ(
      outcome_of([&] { return io::OutputFile(rt, input, {input + "/member"}).wanted() ? "opened" : ""; }),
      "in: this is an input file");
}

TEST_F(IoOutput, ANameThatEndsInGzIsCompressed) {
  const std::string path = save("out.gz", "old");
  std::string lines;
  for (int k = 0; k < 100'000; ++k) lines += std::to_string(k * 7919) + '\n';
  write(path, lines, false);
  rt.barrier();
  EXPECT_EQ(contents_of(path), "old");
  for (const std::string& text : {lines, std::string()}) {
    rt.barrier();
    write(path, text, true);
    io::TextStream stream(path);
    std::string read;
    while (stream.read(read)) continue;
    EXPECT_FALSE(stream.is_plain());
    EXPECT_TRUE(read == text);
  }
}

TEST_F(IoOutput, AnotherCompressionsNameGetsPlainTextAndOneWarning) {
  const std::string path = save("out.xz", "old");
  int warnings = 0;
  io::OutputFile output(rt, path, {}, "", [&](const std::string& /*finding*/) { ++warnings; });
  if (rt.pe() == 0) output.write("new");
  output.commit();
  EXPECT_EQ(contents_of(path), "new");
  EXPECT_EQ(rt.all_reduce(warnings, Op::sum), 1);
}

}  // namespace
}  // namespace scree::test
