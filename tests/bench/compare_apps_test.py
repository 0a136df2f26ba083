#!/usr/bin/env python3
"""Tests compare_apps.py without the peers, on saved results and on stand-ins for Scree's programs."""

import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

TOOLS = Path(__file__).resolve().parents[2] / "tools/bench"
sys.path.insert(0, str(TOOLS))
sys.dont_write_bytecode = True

import compare_apps  # noqa: E402
from app_comparison.bench import Bench  # noqa: E402
from app_comparison.cases import Case, Turn  # noqa: E402

SAVED = {
    "kmers": [{"time": [seconds, 4], "memory": [3e8, 2e8]} for seconds in (0.5, 9, 0.25)],
}


class CompareApps(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "saved.json").write_text(json.dumps(SAVED))
        self.program("scree-run", 'echo "{\\"ucx\\": \\"$UCX_NET_DEVICES\\", \\"pes\\": $2}"')
        self.program("scree-kmer", "")
        self.program("scree-kmeans", "")

    def program(self, name: str, script: str) -> None:
        (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o755)

    def compare(self, arguments: str) -> subprocess.CompletedProcess[str]:
        """Runs it with no installed packages, and with nothing on its PATH."""
        command = [sys.executable, "-B", "-S", str(TOOLS / "compare_apps.py"), *arguments.split()]
        return subprocess.run(
            command, cwd=self.folder, env={"PATH": "/nowhere"}, capture_output=True, text=True
        )

    def test_shows_medians_and_fails_on_a_missed_target(self) -> None:
        done = self.compare("--json saved.json")
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertEqual(
            done.stdout.splitlines()[2:],
            [
                "| `kmers`, beside KMC | time | 500 ms | 4.00 s | 0.12 | 0.80 |",
                "|  | memory | 300 MB | 200 MB | 1.50 | 1.00, missed |",
            ],
        )

    def test_plots_bars_as_long_as_the_ratios(self) -> None:
        self.compare("--json saved.json --svg plot.svg")
        bars = ElementTree.parse(self.folder / "plot.svg").findall("{*}rect")
        time, memory = bars[-2:]
        self.assertAlmostEqual(float(time.attrib["width"]) / float(memory.attrib["width"]), 0.125 / 1.5, 3)
        self.assertNotEqual(time.attrib["fill"], memory.attrib["fill"])

    def test_adds_a_case_to_saved_results_and_judges_it_alone(self) -> None:
        made = []

        def make(path: Path, seed: int) -> None:
            made.append(seed)
            path.touch()

        def turn(bench: Bench) -> Turn:
            bench.input("genome", make)
            report, cost = bench.scree("scree-kmer")
            self.assertEqual(report, {"ucx": "lo", "pes": 2})
            return {"time": (cost.peak_bytes, 4 * 2 * 1024 * 100)}

        self.program("time", 'echo 100 > "$2"; shift 4; exec "$@"')
        saved = self.folder / "saved.json"
        words = ["", str(self.folder), "contigs", "--seed", "7", "--turns", "2", "--json", str(saved)]
        with (
            mock.patch.multiple(Case, require_peer=lambda _: None, load=lambda _: turn),
            mock.patch.dict(os.environ, PATH=f"{self.folder}:{os.environ['PATH']}", UCX_NET_DEVICES="all"),
            mock.patch.object(sys, "argv", words),
            contextlib.redirect_stdout(io.StringIO()),
        ):
            self.assertEqual(compare_apps.main(), 0)
        self.assertEqual(made, [7])
        self.assertEqual(
            json.loads(saved.read_text()), {**SAVED, "contigs": [{"time": [204800, 819200]}] * 2}
        )

    def test_names_what_is_missing_or_wrong(self) -> None:
        (self.folder / "other.json").write_text('{"kmers": [{"time": [1, 0]}]}')
        for arguments, words in (
            (". grid", "scree-graph is not a program"),
            (". kmeans", "pip install numpy pyarrow scikit-learn"),
            (".", "give BIN_DIR and CASE"),
            (". kmeans --turns 0", "at least 1"),
            (". kmeans --svg absent/plot.svg", "existing folder"),
            ("--json absent.json", "No such file"),
            (". kmeans --json other.json", "does not hold results"),
            ("--json scree-run", "does not hold results"),
        ):
            with self.subTest(arguments):
                done = self.compare(arguments)
                self.assertEqual(done.returncode, 2, done.stderr)
                self.assertIn(words, done.stderr)

    def test_names_a_missing_peer(self) -> None:
        self.program("time", "")
        (self.folder / "numpy.py").touch()
        command = [sys.executable, "-B", str(TOOLS / "compare_apps.py"), ".", "contigs"]
        env = {"PATH": str(self.folder), "PYTHONPATH": str(self.folder)}
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertIn("bcalm is not on the PATH; on Debian, install bcalm", done.stderr)


if __name__ == "__main__":
    unittest.main()
