"""Compares scree-graph with SciPy's sparse graphs, which PyArrow reads for it."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv
from scipy import sparse
from scipy.sparse import csgraph

from .bench import Bench, require_agreement, timed
from .cases import Turn

GRID_SIDE, SCALE, EDGE_FACTOR = 1000, 20, 16
# SciPy's memory is not measured. This fixed budget stands in its place.
BYTES_AN_ARC = 16


def write_edges(path: Path, u: Any, v: Any, random: Any) -> None:
    """Each undirected edge is given once, and gets a weight from 1 to 255."""
    table = pa.table({"u": u, "v": v, "w": random.integers(1, 256, len(u))})
    csv.write_csv(table, path, csv.WriteOptions(include_header=False, delimiter=" "))


def make_grid(path: Path, seed: int) -> None:
    ids = np.arange(GRID_SIDE**2).reshape(GRID_SIDE, GRID_SIDE)
    u = np.r_[ids[:, :-1].ravel(), ids[:-1].ravel()]
    v = np.r_[ids[:, 1:].ravel(), ids[1:].ravel()]
    order = np.argsort(u, kind="stable")
    write_edges(path, u[order], v[order], np.random.default_rng(seed))


def make_kronecker(path: Path, seed: int) -> None:
    """The graph has no loops or repeats, and its ids are dense and shuffled."""
    random = np.random.default_rng(seed)
    u, v = np.zeros((2, EDGE_FACTOR << SCALE), np.int64)
    for bit in range(SCALE):
        # Graph500's quadrants have the odds 0.57, 0.19, 0.19 and 0.05.
        r = random.random(len(u), np.float32)
        u |= (r >= 0.76).astype(np.int64) << bit
        v |= ((r >= 0.57) & (r < 0.76) | (r >= 0.95)).astype(np.int64) << bit
    keys = np.sort((np.minimum(u, v) << SCALE | np.maximum(u, v))[u != v])
    keys = random.permutation(keys[np.r_[True, keys[1:] != keys[:-1]]])
    u, v = keys >> SCALE, keys & (1 << SCALE) - 1
    used, ids = np.zeros(1 << SCALE, bool), np.zeros(1 << SCALE, np.int64)
    used[u] = used[v] = True
    ids[used] = random.permutation(used.sum())
    write_edges(path, ids[u], ids[v], random)


def load(path: Path) -> Any:
    table = csv.read_csv(
        path,
        csv.ReadOptions(column_names=list("uvw")),
        csv.ParseOptions(delimiter=" "),
        csv.ConvertOptions(column_types=dict.fromkeys("uvw", pa.int32())),
    )
    u, v, w = (table[name].to_numpy() for name in "uvw")
    n = int(max(u.max(), v.max())) + 1
    half = sparse.csr_array((w.astype(float), (u, v)), shape=(n, n))
    return (half + half.T).tocsr()


def pagerank(arcs: Any, degrees: Any) -> Any:
    n = len(degrees)
    ranks = np.full(n, 1 / n)
    for _ in range(20):
        ranks = 0.15 / n + 0.85 * (arcs @ (ranks / degrees))
    return ranks


def compare_on(bench: Bench, path: Path) -> Turn:
    matrix, load_seconds = timed(lambda: load(path))
    degrees = np.diff(matrix.indptr)
    source = int(np.argmax(degrees > 2))
    unweighted = sparse.csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr))

    def scree(algorithm: str, *options: object) -> tuple[dict[str, Any], Any]:
        report, cost = bench.scree(
            "scree-graph", algorithm, path, "--undirected", "--output", "values", *options
        )
        return {**report, "peak_bytes": cost.peak_bytes}, np.loadtxt(bench.file("values"), usecols=1)

    ours, depths = scree("bfs", "--source", source)
    (order, parents), seconds = timed(lambda: csgraph.breadth_first_order(matrix, source))
    follow_parents = (depths[order[1:]] == depths[parents[order[1:]]] + 1).all()
    require_agreement("BFS", ours["reached"] == len(order) and follow_parents)
    turn = {
        "BFS": (ours["seconds"], seconds),
        "loading": (ours["load_seconds"], load_seconds),
        "bytes an arc, over 16": (ours["peak_bytes"] / ours["arcs"], BYTES_AN_ARC),
    }

    ours, values = scree("sssp", "--source", source)
    theirs, seconds = timed(lambda: csgraph.dijkstra(matrix, indices=source))
    require_agreement("shortest paths", np.allclose(values, theirs, rtol=1e-4, atol=0))
    turn["shortest paths"] = ours["seconds"], seconds

    ours, values = scree("pagerank")
    theirs, seconds = timed(lambda: pagerank(unweighted, degrees))
    require_agreement("PageRank", np.allclose(values, theirs, rtol=1e-4, atol=0))
    turn["PageRank"] = ours["seconds"], seconds

    # A symmetric matrix's strong components are its weak ones, and SciPy finds them without transposing it.
    ours, values = scree("cc")
    (count, labels), seconds = timed(lambda: csgraph.connected_components(matrix, connection="strong"))
    require_agreement("components", len(set(values)) == count == len(set(zip(values, labels, strict=True))))
    turn["components"] = ours["seconds"], seconds
    return turn


def kronecker(bench: Bench) -> Turn:
    return compare_on(bench, bench.input("kron.wel", make_kronecker))


def grid(bench: Bench) -> Turn:
    return compare_on(bench, bench.input("grid.wel", make_grid))
