#!/usr/bin/env python3
"""Compares Scree's apps, on two PEs of the CPU backend, with what a user would install instead.

The two sides run in turn on the same two cores, and their answers are compared.
A ratio is the median over the turns of Scree's cost over the peer's.

cases:
  kron     scree-graph beside SciPy, on a Kronecker graph of scale 20
  grid     the same, on a weighted grid of 1000 by 1000
  kmers    scree-kmer count beside KMC, on reads of 10^8 bases
  contigs  scree-kmer contigs beside BCALM, on a genome of 4 * 10^6 bases
  kmeans   scree-kmeans beside scikit-learn, on 500,000 points
  all      each of these

They need numpy, scipy, pyarrow and scikit-learn from PyPI, and Debian's time,
kmc and bcalm. Without BIN_DIR and CASE, it shows the results in the --json file.
The exit status is 1 if a ratio is above its target, and 2 if there is no result.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from app_comparison import plot
from app_comparison.bench import PES, Bench
from app_comparison.cases import CASES, Turn
from app_comparison.results import Results, load, rows_of, save, table
from compare import NoResult, Runner, environment


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("bin_dir", metavar="BIN_DIR", type=Path, nargs="?", help="where Scree's programs are")
    add("case", metavar="CASE", choices=(*CASES, "all"), nargs="?", help="as above")
    add("--seed", metavar="N", type=int, default=1, help="of the inputs (default 1)")
    add("--turns", metavar="N", type=int, default=3, help="runs of each (default 3)")
    add("--json", metavar="FILE", type=Path, help="save the results here, beside those of other cases")
    add("--svg", metavar="FILE", type=Path, help="plot the ratios")
    add("--inputs", metavar="DIR", type=Path, help="keep the inputs here for later runs")
    arguments = parser.parse_intermixed_args()
    if arguments.case is None and (arguments.bin_dir or not arguments.json):
        parser.error("give BIN_DIR and CASE, or only --json FILE to show saved results")
    if arguments.turns < 1:
        parser.error("--turns must be at least 1")
    if arguments.seed < 0:
        parser.error("--seed must be at least 0")
    for path in arguments.json, arguments.svg:
        if path and (path.is_dir() or not path.parent.is_dir()):
            parser.error(f"{path} is not a file in an existing folder")
    return arguments


def measure(names: list[str], arguments: argparse.Namespace) -> Iterator[tuple[str, list[Turn]]]:
    """Yields each case's turns, once it has made sure that all cases can run."""
    # The peers' libraries count the cores when they are imported, which is after this.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:PES])
    with tempfile.TemporaryDirectory() as work:
        runner = Runner(arguments.bin_dir.resolve(), Path(work), environment(over_tcp=False))
        for program in "scree-run", *(CASES[name].app for name in names):
            runner.program(program)
        for name in names:
            CASES[name].require_peer()

        inputs = (arguments.inputs or runner.work).resolve() / f"scree-peers-{arguments.seed}"
        inputs.mkdir(parents=True, exist_ok=True)
        bench = Bench(runner, inputs, arguments.seed)
        for name in names:
            take_turn, turns = CASES[name].load(), []
            for number in range(1, arguments.turns + 1):
                if sys.stderr.isatty():
                    print(f"{name}: turn {number} of {arguments.turns}", file=sys.stderr)
                turns.append(take_turn(bench))
            yield name, turns


def compare(arguments: argparse.Namespace) -> bool:
    """Says whether the chosen cases, or without a choice all saved ones, meet their targets."""
    results: Results = {}
    if arguments.json and (arguments.json.exists() or not arguments.case):
        results = load(arguments.json)
    names = [arguments.case] if arguments.case in CASES else list(CASES)
    if arguments.case:
        for name, turns in measure(names, arguments):
            results[name] = turns
            if arguments.json:
                save(results, arguments.json)

    rows = rows_of(results)
    print(table(rows))
    if arguments.svg:
        arguments.svg.write_text(plot.svg(rows))
    return not any(row.missed for row in rows if row.case in names)


def main() -> int:
    try:
        return 0 if compare(parse_arguments()) else 1
    except (NoResult, ImportError, OSError) as error:
        print(f"compare_apps.py: {str(error).rstrip()}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
