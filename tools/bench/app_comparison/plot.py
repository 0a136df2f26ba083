"""Draws the ratios as an SVG bar chart, in the colours of scree-bench's plots."""

import math
from html import escape
from itertools import groupby

from .cases import CASES
from .results import Row

INK, FAINT_INK, GRID_INK = "#1f2933", "#7b8794", "#d9dee3"
MET, MISSED, TARGET = "#0072b2", "#d55e00", "#e69f00"
WIDTH, LEFT, RIGHT, TOP = 900, 330, 880, 56
NUMBERS_RIGHT, NAMES_RIGHT = LEFT - 8, LEFT - 52
ROW_HEIGHT, BAR_HEIGHT, CASE_GAP = 22, 14, 16
TITLE = "Scree's cost over the peer's; shorter is better"


def text(x: float, y: float, words: str, anchor: str = "start", ink: str = INK, bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" fill="{ink}"{weight}>{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, ink: str, width: float = 1) -> str:
    return f'<path d="M{x1:g} {y1:g}L{x2:g} {y2:g}" stroke="{ink}" stroke-width="{width:g}"/>'


def bar(x: float, middle: float, length: float, ink: str) -> str:
    y = middle - BAR_HEIGHT / 2
    return f'<rect x="{x:g}" y="{y:g}" width="{length:g}" height="{BAR_HEIGHT}" fill="{ink}"/>'


def whisker(left: float, right: float, middle: float) -> str:
    ends = (line(x, middle - 3, x, middle + 3, INK) for x in (left, right))
    return line(left, middle, right, middle, INK) + "".join(ends)


def target_mark(x: float, middle: float) -> str:
    return f'<path d="M{x:g} {middle - 6:g}l5 6l-5 6l-5 -6z" fill="{TARGET}" stroke="{INK}"/>'


class Axis:
    """Runs from 0 to a round number past `most`."""

    def __init__(self, most: float) -> None:
        decade = 10.0 ** math.floor(math.log10(most / 8))
        step = next(decade * factor for factor in (1, 2, 2.5, 5, 10) if 8 * decade * factor >= most)
        self.ticks = [step * k for k in range(math.floor(most / step) + 2)]

    def x(self, ratio: float) -> float:
        # A measure that is the difference of two times can come out below 0.
        return round(LEFT + (RIGHT - LEFT) * max(ratio, 0) / self.ticks[-1], 1)


def legend(any_missed: bool) -> list[str]:
    y = 16
    parts = [text(8, y + 4, TITLE, bold=True)]
    parts += [bar(420, y, 20, MET), text(446, y + 4, "median")]
    parts += [whisker(515, 535, y), text(541, y + 4, "range of the turns")]
    parts += [target_mark(680, y), text(691, y + 4, "target")]
    if any_missed:
        parts += [bar(755, y, 20, MISSED), text(781, y + 4, "target missed")]
    return parts


def draw_row(row: Row, axis: Axis, y: float) -> list[str]:
    return [
        text(NAMES_RIGHT, y + 4, row.measure.name, "end"),
        text(NUMBERS_RIGHT, y + 4, f"{row.ratio:.2f}", "end", bold=True),
        bar(LEFT, y, axis.x(row.ratio) - LEFT, MISSED if row.missed else MET),
        whisker(axis.x(min(row.ratios)), axis.x(max(row.ratios)), y),
        target_mark(axis.x(row.measure.target), y),
    ]


def svg(rows: list[Row]) -> str:
    axis = Axis(max(max(1, row.measure.target, *row.ratios) for row in rows))
    marks, y = [], TOP
    for name, group in groupby(rows, lambda row: row.case):
        case, own = CASES[name], list(group)
        marks.append(line(8, y, RIGHT, y, GRID_INK))
        y += CASE_GAP // 2
        marks += [text(8, y + 12, case.title, bold=True), text(8, y + 26, case.peer, ink=FAINT_INK)]
        for row in own:
            marks += draw_row(row, axis, y + ROW_HEIGHT / 2)
            y += ROW_HEIGHT
        # A case's name and its peer's take more room than one row.
        y += CASE_GAP // 2 if len(own) > 1 else CASE_GAP

    grid = []
    for tick in axis.ticks:
        x = axis.x(tick)
        grid += [line(x, TOP, x, y, GRID_INK), text(x, y + 16, f"{tick:g}", "middle")]
    even = axis.x(1)
    grid += [line(even, TOP - 6, even, y, INK, 1.5), text(even, TOP - 10, "the peer", "middle")]

    height = y + 26
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" font-family="sans-serif" font-size="12" '
        f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"><title>{TITLE}</title>',
        '<rect width="100%" height="100%" style="fill:#fff;stroke:none"/>',
        *legend(any(row.missed for row in rows)),
        *grid,
        *marks,
        "</svg>\n",
    ]
    return "\n".join(parts)
