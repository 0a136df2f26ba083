// Every program writes its files in the same way.
#include "tests/support/command.hpp"

namespace scree::test {
namespace {

/// Each command writes the file "$out".
class OutputFiles : public testing::TestWithParam<const char*> {
 protected:
  /// Runs `before`, the command and `after` in an empty folder, and returns what `after` prints.
  static std::string around(const std::string& before, const std::string& after) {
    const Outcome outcome = shell("set -e; cd $(mktemp -d); trap 'rm -r $PWD' EXIT; " + before + "; " +
                                  GetParam() + " > /dev/null; " + after);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out;
  }
};

TEST_P(OutputFiles, ALinkAndThePermissionsStayAndNoDraftIsLeft) {
  EXPECT_EQ(around("out=link; touch real; chmod 640 real; ln -s real link",
                   "test -s real; ls -A; stat -c %a real; readlink link"),
            "link\nreal\n640\nreal\n");
}

TEST_P(OutputFiles, AnOpenDescriptorIsWrittenThrough) {
  EXPECT_EQ(around("out=/dev/fd/9; exec 9> real; rm real", "test -s $out; ls -A"), "");
}

INSTANTIATE_TEST_SUITE_P(Programs, OutputFiles,
                         testing::Values("SCREE_STATS=$out scree-gups --log2-size 4",
                                         "scree-graph bfs --generate kronecker:2 --output $out",
                                         "printf 'GPU0\\nGPU0 X' | scree-topo show --topology - --svg $out",
                                         "scree-bench collectives --quick --repeats 1 --html $out"));

}  // namespace
}  // namespace scree::test
