"""Holds the figures of every turn, keeps them as JSON, and prints them as a table."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from compare import NoResult

from .cases import CASES, Measure, Turn

# Each case that has run has its turns here.
Results = dict[str, list[Turn]]


@dataclass(frozen=True)
class Row:
    """Has one measure of a case, with Scree's figure and the peer's from each turn."""

    case: str
    measure: Measure
    pairs: list[tuple[float, float]]

    @property
    def ratios(self) -> list[float]:
        return [ours / theirs for ours, theirs in self.pairs]

    @property
    def ratio(self) -> float:
        return median(self.ratios)

    @property
    def missed(self) -> bool:
        return self.ratio > self.measure.target


def rows_of(results: Results) -> list[Row]:
    return [
        Row(name, measure, [turn[measure.name] for turn in results[name]])
        for name, case in CASES.items()
        if name in results
        for measure in case.measures
    ]


def load(path: Path) -> Results:
    try:
        results: Results = json.loads(path.read_text())
        rows = rows_of(results)
        if rows and results.keys() <= CASES.keys() and all(math.isfinite(row.ratio) for row in rows):
            return results
    except (ArithmeticError, LookupError, TypeError, ValueError):
        pass
    raise NoResult(f"{path} does not hold results of compare_apps.py")


def save(results: Results, path: Path) -> None:
    path.write_text(json.dumps(results, indent=1) + "\n")


def figure_text(figure: float, unit: str) -> str:
    """Gives three digits, or all of the whole part if it is longer."""
    if unit == "s" and figure < 1:
        figure, unit = figure * 1e3, "ms"
    elif unit == "B" and figure >= 1e6:
        figure, unit = figure / 1e6, "MB"
    return f"{figure:{',.0f' if abs(figure) >= 99.95 else '#.3g'}} {unit}".rstrip()


def table(rows: list[Row]) -> str:
    lines = ["| case | measure | Scree | peer | ratio | target |", "|---|---|---|---|---|---|"]
    last_case = None
    for row in rows:
        cells = [
            f"`{row.case}`, beside {CASES[row.case].peer}" if row.case != last_case else "",
            row.measure.name,
            *(figure_text(median(side), row.measure.unit) for side in zip(*row.pairs, strict=True)),
            f"{row.ratio:.2f}",
            f"{row.measure.target:.2f}" + (", missed" if row.missed else ""),
        ]
        lines.append(f"| {' | '.join(cells)} |")
        last_case = row.case
    return "\n".join(lines)
