"""Runs and times the two sides of a case, and keeps their inputs."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from compare import TIME_LIMIT_SECONDS, NoResult, Runner, last_match

PES = 2
T = TypeVar("T")


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Bench:
    runner: Runner
    inputs: Path
    seed: int

    def input(self, name: str, make: Callable[[Path, int], None]) -> Path:
        """Returns an input file. If it is not there, `make` gets a path and the seed to write it."""
        path = self.inputs / name
        if not path.exists():
            # A later run must not take up a file whose making was interrupted.
            unfinished = path.with_name(f"{name}.unfinished")
            make(unfinished, self.seed)
            unfinished.replace(path)
        return path

    def file(self, name: str) -> Path:
        """Returns the path of a file that a program has written."""
        return self.runner.work / name

    def run(self, *command: object) -> tuple[str, Cost]:
        """Returns a command's output, its wall time, and the peak memory of its largest process."""
        # Our own child's peak would include Python's memory, so GNU time measures it. That passes on no
        # signal, so the time limit is also set beneath it.
        wrappers = ("time", "-o", "peak", "-f", "%M", "timeout", "--foreground", TIME_LIMIT_SECONDS)
        output, seconds = timed(lambda: self.runner.run(*wrappers, *command))
        return output, Cost(seconds, 1024 * int(self.file("peak").read_text()))

    def scree(self, app: str, *arguments: object) -> tuple[dict[str, Any], Cost]:
        """Returns an app's report and its cost, in which every PE counts as the largest."""
        program = self.runner.program
        output, cost = self.run(program("scree-run"), "-n", PES, program(app), *arguments, "--json")
        return json.loads(last_match(r"^\{.*", output, app)), Cost(cost.seconds, PES * cost.peak_bytes)


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def require_agreement(what: str, same: object) -> None:
    if not same:
        raise NoResult(f"the answers differ: {what}")
