"""Compares scree-kmeans with scikit-learn, without the time that either takes to read the points."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv
from sklearn.cluster import KMeans

from .bench import Bench, timed
from .cases import Turn

POINTS, DIMENSIONS, CLUSTERS = 500_000, 16, 32


def make_points(path: Path, seed: int) -> None:
    """The clouds overlap, so that Lloyd's algorithm does not end at once."""
    random = np.random.default_rng(seed)
    centers = random.uniform(-2, 2, (CLUSTERS, DIMENSIONS))
    points = centers[random.integers(0, CLUSTERS, POINTS)] + random.normal(size=(POINTS, DIMENSIONS))
    csv.write_csv(pa.table({f"x{d}": points[:, d].round(4) for d in range(DIMENSIONS)}), path)


def kmeans(bench: Bench) -> Turn:
    path = bench.input("points.csv", make_points)
    points = np.column_stack([column.to_numpy() for column in csv.read_csv(path).columns])

    def scree(iterations: int, restarts: int = 1) -> dict[str, Any]:
        options = ("--clusters", CLUSTERS, "--restarts", restarts, "--iterations", iterations)
        return bench.scree("scree-kmeans", path, *options)[0]

    def peer(iterations: int, restarts: int = 1) -> dict[str, Any]:
        model = KMeans(CLUSTERS, n_init=restarts, max_iter=iterations, tol=0, random_state=1)
        _, seconds = timed(lambda: model.fit(points))
        return {"seconds": seconds, "iterations": model.n_iter_, "inertia": model.inertia_}

    def iteration(one: dict[str, Any], many: dict[str, Any]) -> float:
        """The difference of two runs leaves out the seeding."""
        return float((many["seconds"] - one["seconds"]) / max(many["iterations"] - 1, 1))

    iterations = iteration(scree(1), scree(31)), iteration(peer(1), peer(31))
    ours, theirs = scree(30, 3), peer(30, 3)
    return {
        "an iteration": iterations,
        "the whole": (ours["seconds"], theirs["seconds"]),
        "inertia": (ours["inertia"], theirs["inertia"]),
    }
