#include <random>

#include "tests/topology/machines.hpp"

namespace scree::detail::topo {
namespace {

const std::string kTable =
    "\t\x1b[4mGPU0\tGPU1\tGPU2\tNIC0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\x1b[0m\n"
    "GPU0\t X \tNV12\tSYS\tPXB\t0-3,8-11\t0\t\tN/A\n"
    "GPU1\tNV12\t X \tSYS\tPXB\t0-3,8-11\t0\t\tN/A\n"
    "GPU2\tSYS\tSYS\t X \tSYS\t4-7\t1\t\tN/A\n"
    "NIC0\tPXB\tPXB\tSYS\t X \t\t\t\n"
    "\nLegend:\n\n  X    = Self\n  NV#  = a bonded set\n\nNIC Legend:\n\n  NIC0: mlx5_7\n";

const std::string kRead =
    "0: X NV12 SYS mlx5_7=PXB [0] [0-3,8-11]\n"
    "1: NV12 X SYS mlx5_7=PXB [0] [0-3,8-11]\n"
    "2: SYS SYS X mlx5_7=SYS [1] [4-7]\n";

TEST(SmiTable, ReadsTheSameHoweverItWasPastedOrSaved) {
  std::string utf16 = "\xff\xfe";
  for (const char c : replaced(kTable, "\n", "\r\n")) utf16 += {c, '\0'};
  const std::string plain = replaced(replaced(kTable, "\x1b[4m", ""), "\x1b[0m", "");
  for (const std::string& form : {
           kTable,
           utf16,
           "\xef\xbb\xbf" + plain.substr(1),
           replaced(kTable, "\n", "\r"),
           replaced(kTable, "\n", "  \n\n"),
           replaced(kTable, "\t", " "),
           replaced(kTable, "\t", "\u00a0 "),
           replaced(kTable, "\tSYS", "  \t SYS "),
           replaced(kTable, "\x1b", ""),
           replaced(kTable, "\x1b", "^["),
           replaced(kTable, "\x1b", "\ufffd"),
           replaced(kTable, "SYS", "SOC"),
           "> " + replaced(kTable, "\n", "\n> "),
           replaced(replaced(plain, "\t", " | "), "ID\n", "ID |\n|---|---|\n"),
           "GPU0 is slow, and here is why:\n```\n$ nvidia-smi topo -m\n" + kTable + "```\nGPU1 is fine.\n",
           replaced(kTable, "NIC0\tPXB\tPXB\tSYS\t X \t\t\t\n", ""),
           kTable + cube_mesh(),
       }) {
    EXPECT_EQ(outline(machine_in(form)), kRead) << form;
  }
}

TEST(SmiTable, LeavesUnknownWhatIsMissingOrNotAvailable) {
  const auto of = [](const char* titles, const char* tail) {
    return outline(machine_in(text("\tGPU0", titles, "\nGPU0\t X ", tail)));
  };
  const char* all = "\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID";
  EXPECT_EQ(of("", ""), "0: X [] []\n");
  EXPECT_EQ(of(all, ""), "0: X [] []\n");
  EXPECT_EQ(of(all, "\tN/A\tN/A\t\tN/A"), "0: X [] []\n");
  EXPECT_EQ(of(all, "\t\t\t\tN/A"), "0: X [] []\n");
  EXPECT_EQ(of(all, "\t0-5\t\tN/A"), "0: X [] [0-5]\n");
  EXPECT_EQ(of(all, "\t\t3\t\tN/A"), "0: X [3] []\n");
  EXPECT_EQ(of(all, "\t\t2\t3\t\tN/A"), "0: X [3] [2]\n");
  EXPECT_EQ(of("\tCPU Affinity", "\t0-5"), "0: X [] [0-5]\n");
  EXPECT_EQ(of("\tNUMA Affinity", "\t1"), "0: X [1] []\n");
  EXPECT_EQ(of("\tCPU Affinity\tGPU NUMA ID", "\t0-5\t9"), "0: X [] [0-5]\n");
  EXPECT_EQ(outline(machine_in("GPU0 GPU1\nGPU0 X N/A\nGPU1 N/A X")), "0: X N/A [] []\n1: N/A X [] []\n");
}

TEST(SmiTable, TellsWhichCellIsBlankInTabsSpacesOrMarkdown) {
  const auto expanded = [](const std::string& tabbed) {
    std::string spaced;
    for (const char c : tabbed)
      spaced +=
          c == '\t' ? std::string(8 - (spaced.size() - spaced.rfind('\n') - 1) % 8, ' ') : std::string{c};
    return spaced;
  };
  for (const auto& [cells, read] : {std::pair{"\t3\t\tN/A", "[3] []"},
                                    {"\t0-1\t\tN/A", "[0-1] []"},
                                    {"\t3\t\t", "[3] []"},
                                    {"0-5\t\t\t9", "[] [0-5]"},
                                    {"0-5\t1\t\t", "[1] [0-5]"},
                                    {"\t\t\t9", "[] []"},
                                    {"7\t1\t\t9", "[1] [7]"}}) {
    const std::string table = text("\tGPU0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\nGPU0\t X \t", cells);
    for (const std::string& form : {table, expanded(table), replaced(table, "\t", " | ")})
      EXPECT_EQ(outline(machine_in(form)), text("0: X ", read, '\n')) << form;
  }
}

TEST(SmiTable, IsFoundBehindAPrefixOnEachLine) {
  // The line's number takes the place of %.
  for (const char* prefix : {"0: ", "[1,0]<stdout>:", "gpu01: ", "gpu01  | ", "2025-01-02T10:00:%.5Z ", "%:",
                             "Jan 2 10:00:% GPU1-host job[7]: ", "[ 12.%] ", "> > 3: ", "(Worker pid=12) "}) {
    std::string log;
    for (int number = 10; const std::string& line : split_at('\n', "using GPU0\n" + kTable))
      log += replaced(prefix, "%", std::to_string(number++)) + line + '\n';
    EXPECT_EQ(outline(machine_in(log)), kRead) << log;
    EXPECT_TRUE(machine_in(log).notes.empty()) << log;
  }
}

TEST(SmiTable, ReadsOneOfTheInterleavedTablesOfSeveralNodes) {
  std::string log;
  for (int second = 10; const std::string& line : split_at('\n', kTable)) {
    const std::string own = text("10:00:", second++, " 0: ", line, '\n');
    const std::string other = replaced(replaced(replaced(own, " 0: ", " 1: "), "NV12", "NV4"), "_7", "_1");
    log += second == 12 ? own + other : other + own;
  }
  EXPECT_EQ(outline(machine_in(log)), kRead);
  EXPECT_HAS(joined(machine_in(log).notes), "more than one table");
}

TEST(SmiTable, ReadsPastAByteThatIsNotUtf8) { EXPECT_EQ(outline(machine_in("# caf\xe9\n" + kTable)), kRead); }

TEST(SmiTable, KeepsTheIdsOfGpusInAnyOrder) {
  EXPECT_EQ(outline(machine_in("GPU5 GPU2 GPU3\nGPU3 PIX NV1 X\nGPU5 X SYS PIX\nGPU2 SYS X NV1")),
            "2: X NV1 SYS [] []\n3: NV1 X PIX [] []\n5: SYS PIX X [] []\n");
}

TEST(SmiTable, InfersThePathThatAnNvLinkHides) {
  EXPECT_EQ(machine_in(kTable).between(0, 1).path, Path::pxb);
  EXPECT_EQ(machine_in(cube_mesh()).between(0, 1).path, Path::node);
  EXPECT_EQ(machine_in(cube_mesh()).between(0, 4).path, Path::sys);
}

TEST(SmiTable, RefusesWithTheLineAndTheCause) {
  const auto with = [](const char* from, const char* to) { return refusal_of(replaced(kTable, from, to)); };
  EXPECT_HAS(with("GPU1\tNV12", "GPU1\tNV4"),
             "file:3: row GPU1, column GPU0: NV4, but the row of GPU0 has NV12");
  EXPECT_HAS(with("GPU2\tSYS", "GPU2\tOK"), "file:4: row GPU2, column GPU0: expected NV1");
  EXPECT_HAS(with("NV12", "NV0"), "file:2: row GPU0, column GPU1: expected NV1");
  EXPECT_HAS(with("GPU0\t X ", "GPU0\tPIX"), "file:2: row GPU0, column GPU0: expected X");
  EXPECT_HAS(with("SYS\t4-7\t1\t\tN/A", ""), "file:4: row GPU2, column NIC0: the row ends");
  EXPECT_HAS(with("SYS\t4-7", "SYS\tSYS\t4-7"), "file:4: the row of GPU2 has more connections");
  EXPECT_HAS(with("4-7", "7-4"), "file:4: expected a list of CPUs");
  EXPECT_HAS(with("4-7", "0-4000000000"), "file:4: expected a list of CPUs");
  EXPECT_HAS(with("\nGPU2", "\nGPU1"), "file:4: a second row for GPU1");
  EXPECT_HAS(with("\nGPU2", "\nGPU3"), "file:4: GPU3 has a row but no column");
  EXPECT_HAS(with("GPU1\tGPU2", "GPU1\tGPU1"), "file:1: the header has GPU1 twice");
  EXPECT_HAS(refusal_of(kTable.substr(0, kTable.find("\nGPU2"))), "file:1: GPU2 has a column but no row");
  EXPECT_HAS(refusal_of(kTable.substr(kTable.find('\n'))), "file:2: a row, but no header");
  EXPECT_HAS(refusal_of("\nNo devices were found\n"), "file:2: expected hwloc's XML or the output of");
  EXPECT_HAS(refusal_of(" \n"), "file:1: the file is empty");
  EXPECT_HAS(refusal_of(std::string_view("\n\x7f\0", 3)), "file:2: a NUL byte");
  EXPECT_HAS(refusal_of(smi_table(65, [](int, int) { return 1; })), "file:1: the limit is 64 GPUs");
}

TEST(SmiTable, DamageGivesARefusalOrASymmetricMachine) {
  std::mt19937 random(1);
  int read = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string table = kTable;
    for (int cuts = 0; cuts < 2; ++cuts) {
      const auto at = random() % table.size(), lost = random() % 6, from = random() % kTable.size();
      table.replace(at, lost, kTable, from, random() % 6);
    }
    try {
      const Topology machine = machine_in(table);
      for (int a = 0; a < machine.size(); ++a) {
        for (int b = 0; b < a; ++b)
          ASSERT_EQ(machine.between(a, b).name(), machine.between(b, a).name()) << table;
      }
      ++read;
    } catch (const InputError& error) {
      EXPECT_HAS(error.what(), "file:");
    }
  }
  EXPECT_GT(read, 100);
}

}  // namespace
}  // namespace scree::detail::topo
