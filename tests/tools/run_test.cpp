// scree-run.
#include <csignal>

#include "tests/support/command.hpp"

namespace scree::test {
namespace {

/// Whether every process whose id is in `ids` has ended.
bool all_ended(const std::string& ids) {
  std::istringstream in(ids);
  int found = 0;
  for (pid_t pid = 0; in >> pid; ++found) {
    std::string id, name, state;
    if (std::ifstream("/proc/" + std::to_string(pid) + "/stat") >> id >> name >> state && state != "Z")
      return false;
  }
  return found > 0;
}

/// Starts `job` in the background, and runs `then` once it has written `lines` lines to "$ids". Prints those.
Outcome once_started(const std::string& job, int lines, const std::string& then) {
  return shell("export ids=$(mktemp); trap 'cat $ids; rm $ids' EXIT; set -m; " + job +
               " & job=$!; until [ $(wc -l < $ids) -ge " + std::to_string(lines) +
               " ]; do sleep 0.01; done; " + then);
}

/// The PEs write their ids and become a GUPS run that would take hours; this waits until it is under way.
Outcome during_gups(const std::string& then) {
  return once_started(
      "scree-run -n 3 bash -c 'echo $$ >> $ids; exec scree-gups --log2-size 10 --updates 1e13'", 3,
      "for pe in $(cat $ids); do until grep -qs scree-progress /proc/$pe/task/*/comm; do sleep 0.01; done; "
      "done; " +
          then);
}

TEST(Run, NumbersThePesAndPassesArgumentsUntouched) {
  EXPECT_EQ(shell(R"(scree-run -n 3 -- bash -c 'echo $SCREE_PE/$SCREE_N_PES' | sort)").out,
            "0/3\n1/3\n2/3\n");
  EXPECT_EQ(shell(R"(scree-run -n1 printf '%s|' -n 'a b' '$HOME;' --help)").out, "-n|a b|$HOME;|--help|");
}

TEST(Run, GivesStandardInputToPe0Alone) {
  EXPECT_EQ(shell(R"(echo hello | scree-run -n 3 bash -c 'sed s/^/$SCREE_PE:/')").out, "0:hello\n");
}

TEST(Run, RefusesAWrongCallWithStatus2) {
  for (const char* words : {"", "true", "-n 2", "-n", "-n 0 true", "-n 2x true", "-n 1025 true",
                            "-x -n 1 true", "-n 2 /no/such/program"}) {
    const Outcome outcome = shell(std::string("scree-run ") + words);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_EQ(outcome.count("scree-run: "), 1U) << outcome;
  }
  EXPECT_EQ(shell("scree-run --version").out, "scree-run " SCREE_VERSION "\n");
}

TEST(Run, TakesTheNumberOfPesAsMpirunDoes) {
  for (const std::string option : {"-np 2", "--np 2", "--np=2"})
    EXPECT_EQ(shell("scree-run " + option + " echo -np").out, "-np\n-np\n") << option;
  EXPECT_EQ(shell("scree-run -np").status, 2);
  EXPECT_EQ(shell("scree-run -n p 2 true").status, 2);
}

TEST(Run, APeNeverGetsItsSocketAsAStandardStream) {
  const std::string pes =
      "scree-run -n 2 bash -c '[ $SCREE_RUN_FD -gt 2 ] && { echo noise >&2; exec scree-gups --log2-size 8 > "
      "/dev/null; }' ";
  for (const char* closed : {"<&- >&- 2>&-", ">&- 2>&-", "2>&-", "<&-"})
    EXPECT_EQ(shell(pes + closed).status, 0) << closed;
}

TEST(Run, EndsQuietlyWhenItsReaderDoes) {
  for (const std::string writer : {"exec yes", "{ yes; exit; }"}) {
    const Outcome outcome = shell("scree-run -n 3 bash -c '[ $SCREE_PE = 0 ] && " + writer +
                                  " || exec scree-gups' | head -1; exit ${PIPESTATUS[0]}");
    EXPECT_EQ(outcome.status, 128 + SIGPIPE);
    EXPECT_EQ(outcome.out, "y\n");
    EXPECT_EQ(outcome.err, "");
  }
}

TEST(Run, PesBehindAWrapperScriptDoNotOutliveAKilledLauncher) {
  const Outcome outcome = once_started(
      "scree-run -n 2 bash -c 'scree-gups --log2-size 10 --updates 1e13 & echo $! >> $ids; wait'", 2,
      "for pe in $(cat $ids); do until grep -qs scree-progress /proc/$pe/task/*/comm; do sleep 0.01; done; "
      "done; kill -KILL $job; "
      "for pe in $(cat $ids); do for _ in {1..100}; do grep -qs ') [^Z]' /proc/$pe/stat && sleep 0.1; done; "
      "done");
  EXPECT_TRUE(all_ended(outcome.out)) << outcome;
}

TEST(Run, PassesOnTheFirstFailureAndEndsTheRestEvenIfTheyIgnoreSigterm) {
  const Outcome outcome =
      shell(R"(scree-run -n 3 bash -c 'echo $$; [ $SCREE_PE = 1 ] && exit 7; trap "" TERM; exec sleep 100')");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_TRUE(all_ended(outcome.out));
}

TEST(Run, ReportsAPeThatASignalEnded) {
  const Outcome outcome = shell(R"(scree-run -n 2 bash -c '[ $SCREE_PE = 0 ] || kill -KILL $$')");
  EXPECT_EQ(outcome.status, 128 + SIGKILL);
  EXPECT_EQ(outcome.count("PE 1 was killed by signal 9"), 1U) << outcome;
}

TEST(Run, APeThatStaysStoppedAfterTheOthersHaveEndedIsLost) {
  const std::string job =
      "scree-run -n 2 bash -c 'scree-gups --log2-size 4; [ $SCREE_PE = 0 ] || { (sleep $nap; kill -CONT $$) "
      "& kill -STOP $$; }'";
  const Outcome outcome = shell("SCREE_TIMEOUT=2s nap=100 " + job);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.count("PE 1 has been stopped"), 1U) << outcome;
  EXPECT_EQ(shell("nap=0.3 " + job).status, 0);
}

TEST(Run, LeavesNoGrandchildBehind) {
  const Outcome outcome = shell(R"(scree-run -n 2 bash -c 'setsid sleep 100 & echo $!')");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(all_ended(outcome.out));
}

TEST(Run, PassesSignalsOn) {
  const Outcome outcome = once_started(
      R"(scree-run -n 2 bash -c 'trap "echo caught >&2; exit 0" USR1; echo $$ >> $ids; sleep 100 & wait')", 2,
      "kill -USR1 $job; wait $job");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.count("caught\n"), 2U) << outcome;
}

TEST(Run, AnInterruptedJobLeavesNoProcessAndNoSharedMemory) {
  // What a PE has mapped must already be unlinked, or marked for removal: then no way of ending can leave it.
  const std::string list_named_memory =
      "for pe in $(cat $ids); do grep -E '/dev/shm/|/SYSV' /proc/$pe/maps; done | grep -v deleted >&2; ";
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGKILL}) {
    const Outcome outcome = during_gups(list_named_memory + "kill -" + std::to_string(signal) +
                                        " $job; wait $job; s=$?; sleep 0.3; exit $s");
    EXPECT_EQ(outcome.status, 128 + signal) << outcome;
    EXPECT_TRUE(all_ended(outcome.out));
    EXPECT_EQ(outcome.count("/dev/shm") + outcome.count("SYSV"), 0U) << outcome;
  }
}

TEST(Run, EveryPeNamesTheCauseEvenIfNoneCatchesTheError) {
  const Outcome outcome = shell("ulimit -c 0; scree-run -n 3 '" UNCAUGHT_ERROR "'");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.count("PE 1: add() at index 10 of an array of 10 elements"), 3U) << outcome;
}

TEST(Run, APeThatEndsWithoutJoiningIsAnErrorForTheOthers) {
  const Outcome outcome = shell("scree-run -n 3 bash -c '[ $SCREE_PE = 2 ] || exec scree-gups'");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.count("PE 2 did not join"), 2U) << outcome;
}

}  // namespace
}  // namespace scree::test
