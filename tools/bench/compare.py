#!/usr/bin/env python3
"""Compares the rate of Scree's CPU backend with another, on this machine.

The two sides run in turn, and the ratio is the median over the turns.

cases:
  hpcc   scree-gups beside HPC Challenge's MPIRandomAccess, 2^22 words in all
  small  scree-histogram beside alltoallv_histogram.c, 10^5 words on each PE
  large  the same, with 2^25 words on each PE
  tcp    large, over TCP on loopback
  pes    scree-histogram on 3, 4 and 8 PEs beside 2, all on the same two cores,
         with the same table and the same number of updates in all
  gather, scatter
         get_n and add_n of 100,000 rows of 128 floats, beside embedding_mpi.cpp
  py-gather, py-scatter
         the same from Python, beside the way that --peer names; the Python that
         runs this script needs NumPy, and PyTorch or mpi4py for those peers
  cg     steps of conjugate gradients on a grid of 100 by 100, beside cg_mpi.cpp
  count  10^8 keys, of which 10^7 differ, in a Map beside std::unordered_map on one core

The other programs are in peers/. Scree has two PEs in all cases but pes, and
the peers that use MPI need Open MPI. The exit status is 1 if a ratio is
below LEAST_RATIO, and 2 if there is no result.
"""

import argparse
import json
import math
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

PEERS = Path(__file__).resolve().with_name("peers")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
TIME_LIMIT_SECONDS = 120

# These are the words and the updates of each PE.
SIZES = {
    "small": (100_000, 200_000_000),
    "large": (1 << 25, 60_000_000),
    "tcp": (1 << 25, 60_000_000),
}
# Every PE count divides both totals.
PE_COUNTS, TOTAL_WORDS, TOTAL_UPDATES = (2, 3, 4, 8), 240_000, 384_000_000

# These are the rows that the PEs move together, and the keys that they count.
ROWS, KEYS = 200_000, 100_000_000

# A side runs once and returns its updates, rows, steps or keys per second.
Side = Callable[[], float]


class NoResult(Exception):
    """The comparison cannot be made, for the reason in the message."""


def require_command(name: str, package: str) -> None:
    if shutil.which(name) is None:
        raise NoResult(f"{name} is not on the PATH; on Debian, install {package}")


def environment(over_tcp: bool) -> dict[str, str]:
    """Gives both sides the same kind of transport, and keeps them on loopback."""
    return {
        **os.environ,
        "SCREE_BACKEND": "cpu",
        "UCX_TLS": "tcp,self" if over_tcp else "sm,self",
        "UCX_NET_DEVICES": "lo",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "tcp,self" if over_tcp else "vader,self",
        "OMPI_MCA_btl_tcp_if_include": "lo",
        "OMPI_MCA_oob_tcp_if_include": "lo",
        "GLOO_SOCKET_IFNAME": "lo",
        "OMP_NUM_THREADS": "1",
        # In many containers root is the only user.
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    }


@dataclass(frozen=True)
class Runner:
    """Runs the programs of one case in a scratch directory."""

    bin_dir: Path
    work: Path
    env: dict[str, str]

    def run(self, *command: object) -> str:
        words = [str(word) for word in command]
        with subprocess.Popen(
            words, cwd=self.work, env=self.env, stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                output = process.communicate(timeout=TIME_LIMIT_SECONDS)[0]
            except subprocess.TimeoutExpired:
                # A launcher passes this signal on to its PEs, which a kill would leave.
                process.terminate()
                raise NoResult(f"{shlex.join(words)} took over {TIME_LIMIT_SECONDS} s") from None
        if process.returncode != 0:
            raise NoResult(f"{shlex.join(words)} ended with status {process.returncode}\n{output}")
        return output

    def program(self, name: str) -> Path:
        path = self.bin_dir / name
        if not (path.is_file() and os.access(path, os.X_OK)):
            raise NoResult(f"{path} is not a program; build Scree and name build/bin")
        return path

    def scree(self, pes: int, app: str, *arguments: object) -> Side:
        command = (self.program("scree-run"), "-n", pes, self.program(app), *arguments)

        def rate() -> float:
            result = json.loads(last_match(r"^\{.*", self.run(*command, "--json"), app))
            if result["errors"]:
                raise NoResult(f"{app} left {result['errors']} wrong words")
            return float(result["updates_per_second"])

        return rate

    def histogram(self, pes: int, words: int, updates: int) -> Side:
        return self.scree(pes, "scree-histogram", "--size", words, "--updates", updates)

    def compared(self, pes: int, name: str, figure: str, work: int) -> Side:
        command = (self.program("scree-run"), "-n", pes, self.program("scree-compared"), name)
        return lambda: work / float(last_match(rf"^{figure}_seconds (\S+)", self.run(*command), name))

    def peer(self, source: str, pattern: str, *arguments: object) -> Callable[[], float]:
        """Builds an MPI program. The result runs it on two ranks, and returns what `pattern` finds."""
        compiler = ("mpicc",) if source.endswith(".c") else ("mpicxx", "-std=c++20")
        require_command(compiler[0], "libopenmpi-dev")
        require_command("mpirun", "openmpi-bin")
        self.run(*compiler, "-O3", "-march=native", PEERS / source, "-o", "peer")
        run = partial(self.run, "mpirun", "-np", 2, "./peer", *arguments)
        return lambda: float(last_match(pattern, run(), source))

    def python(self, way: str, figure: str) -> Side:
        """Takes Scree's package from the build that has `bin_dir`, if that has one."""
        if way == "mpi4py":
            require_command("mpirun", "openmpi-bin")
        launcher = {
            "scree": (
                "env",
                f"PYTHONPATH={self.bin_dir.parent / 'python'}",
                self.program("scree-run"),
                "-n",
                2,
            ),
            "mpi4py": ("mpirun", "-np", 2),
            "torch": (sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--no-python"),
        }[way]
        command = (*launcher, sys.executable, PEERS / "embedding_rows.py", way)
        return lambda: ROWS / float(last_match(rf"^{figure}_seconds (\S+)", self.run(*command), way))

    def hpcc(self, example: Path) -> Side:
        require_command("hpcc", "hpcc")
        require_command("mpirun", "openmpi-bin")
        if not example.is_file():
            raise NoResult(f"there is no {example}; give hpcc's with --hpcc-input")
        # A matrix of order 2,048 makes the table 2^22 words, and the grid is 1 by 2.
        settings = example.read_text()
        for name, value in ("Ns", 2048), ("Ps", 1), ("Qs", 2):
            settings, found = re.subn(rf"(?m)^\d+(?=\s+{name}\b)", str(value), settings)
            if found != 1:
                raise NoResult(f"{example} does not have one line that sets {name}")
        (self.work / "hpccinf.txt").write_text(settings)

        def rate() -> float:
            self.run("mpirun", "-np", 2, "hpcc")
            report = (self.work / "hpccoutf.txt").read_text()
            return 1e9 * float(last_match(r"MPIRandomAccess_GUPs=(\S+)", report, "hpcc"))

        return rate


def last_match(pattern: str, output: str, program: str) -> str:
    """Finds a result among the warnings that UCX and MPI print beside it."""
    matches: list[str] = re.findall(pattern, output, re.MULTILINE)
    if not matches:
        raise NoResult(f"{program} printed no result")
    return matches[-1]


def sides_of(case: str, runner: Runner, hpcc_input: Path, python_peer: str) -> dict[str, Side]:
    """Returns the sides by name, in the order in which they run."""
    if case == "pes":
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        return {f"{n} PEs": runner.histogram(n, TOTAL_WORDS // n, TOTAL_UPDATES // n) for n in PE_COUNTS}
    if case == "hpcc":
        gups = runner.scree(2, "scree-gups", "--log2-size", 22)
        return {"scree": gups, "peer": runner.hpcc(hpcc_input)}
    if case in ("gather", "scatter"):
        milliseconds = runner.peer("embedding_mpi.cpp", rf"^MPI {case} (\S+) ms")
        ours = runner.compared(2, "embedding", case, ROWS)
        return {"scree": ours, "peer": lambda: 1e3 * ROWS / milliseconds()}
    if case in ("py-gather", "py-scatter"):
        figure = case.removeprefix("py-")
        in_cpp = python_peer == "cpp"
        theirs = (
            runner.compared(2, "embedding", figure, ROWS) if in_cpp else runner.python(python_peer, figure)
        )
        return {"scree": runner.python("scree", figure), "peer": theirs}
    if case == "cg":
        microseconds = runner.peer("cg_mpi.cpp", r"^MPI (\S+) us")
        return {"scree": runner.compared(2, "cg", "step", 1), "peer": lambda: 1e6 / microseconds()}
    if case == "count":
        serial = runner.compared(1, "unordered_map", "count", KEYS)
        return {"scree": runner.compared(2, "count", "count", KEYS), "peer": serial}
    size = SIZES[case]
    peer = runner.peer("alltoallv_histogram.c", r"^\d+$", *size)
    return {"scree": runner.histogram(2, *size), "peer": peer}


def compare(case: str, sides: dict[str, Side], turns: int) -> float:
    """Prints a line for each side but the baseline, and returns the lowest ratio."""
    rates: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(turns):
        for name, side in sides.items():
            rates[name].append(side())

    baseline = "2 PEs" if case == "pes" else "peer"
    theirs = rates.pop(baseline)
    lowest = math.inf
    for name, ours in rates.items():
        ratio = statistics.median(a / b for a, b in zip(ours, theirs, strict=True))
        lowest = min(lowest, ratio)
        print(
            f"{case}: {name} {statistics.median(ours) / 1e6:.3g} M/s, "
            f"{baseline} {statistics.median(theirs) / 1e6:.3g} M/s, ratio {ratio:.2f}"
        )
    return lowest


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("bin_dir", metavar="BIN_DIR", type=Path, help="where Scree's programs are")
    cases = ("hpcc", *SIZES, "pes", "gather", "scatter", "py-gather", "py-scatter", "cg", "count")
    add("case", metavar="CASE", choices=cases, help="as above")
    add("least", metavar="LEAST_RATIO", type=float, nargs="?", help="fail below this")
    add("--turns", metavar="N", type=int, default=5, help="runs of each (default 5)")
    peers = ("cpp", "torch", "mpi4py")
    add("--peer", choices=peers, default="cpp", help="for the py- cases (default cpp, which is Scree's C++)")
    add(
        "--hpcc-input",
        metavar="FILE",
        type=Path,
        default=HPCC_INPUT,
        help="hpcc's example input (default %(default)s)",
    )
    arguments = parser.parse_args()
    if arguments.turns < 1:
        parser.error("--turns must be at least 1")
    if arguments.least is not None and not 0 < arguments.least < math.inf:
        parser.error("LEAST_RATIO must be a positive number")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    case: str = arguments.case
    try:
        with tempfile.TemporaryDirectory() as work:
            env = environment(over_tcp=case == "tcp")
            runner = Runner(arguments.bin_dir.resolve(), Path(work), env)
            sides = sides_of(case, runner, arguments.hpcc_input, arguments.peer)
            lowest = compare(case, sides, arguments.turns)
    except (NoResult, OSError) as error:
        print(f"compare.py: {str(error).rstrip()}", file=sys.stderr)
        return 2
    return 1 if arguments.least is not None and lowest < arguments.least else 0


if __name__ == "__main__":
    sys.exit(main())
