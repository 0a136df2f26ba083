"""Gathers and adds to the rows of an embedding table from Python: embedding_rows.py scree|torch|mpi4py

The work is that of `scree-compared embedding`, and no way merges repeated rows before it sends. The other two
ways keep their buffers between calls. compare.py starts it on two processes.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

ROWS, BATCH, WIDTH, REPEATS = 200_000, 100_000, 128, 3


def popular_rows(pe: int) -> Any:
    weights = np.arange(1, ROWS + 1) ** -1.05
    return np.random.default_rng(pe).choice(ROWS, BATCH, p=weights / weights.sum())


def first_values(rows: Any) -> Any:
    return ((rows[:, None] * WIDTH + np.arange(WIDTH)) % 1021).astype("float32")


@dataclass
class Way:
    """Row i is on PE i % n_pes."""

    pe: int
    n_pes: int
    barrier: Callable[[], object]
    gather: Callable[[Any], Any]
    scatter: Callable[[Any, Any], None]


def by_scree() -> Way:
    import scree

    rt = scree.Runtime()
    table = rt.array((ROWS, WIDTH), "float32", "cyclic")
    table.fill(first_values(table.local_indices))
    return Way(rt.pe, rt.n_pes, rt.barrier, table.get, table.add)


def by_torch() -> Way:
    import torch
    from torch.distributed import all_to_all_single

    torch.distributed.init_process_group("gloo")
    pe, n_pes = torch.distributed.get_rank(), torch.distributed.get_world_size()
    table = torch.from_numpy(first_values(np.arange(pe, ROWS, n_pes)))
    out, ours, theirs = (torch.zeros(rows, WIDTH) for rows in (BATCH, BATCH, n_pes * BATCH))

    def plan(indices: Any) -> tuple[Any, Any, list[int], list[int]]:
        owners = (indices % n_pes).astype("uint8")
        order = np.argsort(owners, kind="stable")
        sent, received = torch.from_numpy(np.bincount(owners, minlength=n_pes)), torch.empty(n_pes).long()
        all_to_all_single(received, sent)
        asked = torch.empty(int(received.sum()), dtype=torch.int64)
        all_to_all_single(asked, torch.from_numpy(indices[order] // n_pes), received.tolist(), sent.tolist())
        return torch.from_numpy(order), asked, sent.tolist(), received.tolist()

    def gather(indices: Any) -> Any:
        order, asked, sent, received = plan(indices)
        all_to_all_single(ours, torch.index_select(table, 0, asked, out=theirs[: len(asked)]), sent, received)
        places = torch.empty_like(order).index_copy_(0, order, torch.arange(BATCH))
        return torch.index_select(ours, 0, places, out=out).numpy()

    def scatter(indices: Any, values: Any) -> None:
        order, asked, sent, received = plan(indices)
        torch.index_select(torch.from_numpy(values), 0, order, out=ours)
        all_to_all_single(theirs[: len(asked)], ours, received, sent)
        table.index_add_(0, asked, theirs[: len(asked)])

    return Way(pe, n_pes, torch.distributed.barrier, gather, scatter)


def by_mpi4py() -> Way:
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    pe, n_pes = world.rank, world.size
    table = first_values(np.arange(pe, ROWS, n_pes))
    out, ours, theirs = (np.ones((rows, WIDTH), "float32") for rows in (BATCH, BATCH, n_pes * BATCH))

    def plan(indices: Any) -> tuple[Any, Any, Any, Any]:
        owners = (indices % n_pes).astype("uint8")
        order = np.argsort(owners, kind="stable")
        sent, received = np.bincount(owners, minlength=n_pes), np.empty(n_pes, "int64")
        world.Alltoall(sent, received)
        asked = np.empty(received.sum(), "int64")
        world.Alltoallv([indices[order] // n_pes, sent], [asked, received])
        return order, asked, sent * WIDTH, received * WIDTH

    # With its default mode, take() writes to a buffer first.
    def gather(indices: Any) -> Any:
        order, asked, sent, received = plan(indices)
        world.Alltoallv([table.take(asked, 0, theirs[: len(asked)], "clip"), received], [ours, sent])
        places = np.empty_like(order)
        places[order] = np.arange(BATCH)
        return ours.take(places, 0, out, "clip")

    def scatter(indices: Any, values: Any) -> None:
        order, asked, sent, received = plan(indices)
        world.Alltoallv([values.take(order, 0, ours, "clip"), sent], [theirs, received])
        # np.add.at is several times as fast in one dimension, given in parts that fit the cache.
        for at in range(0, len(asked), 512):
            rows = asked[at : at + 512]
            elements = rows[:, None] * WIDTH + np.arange(WIDTH)
            np.add.at(table.ravel(), elements.ravel(), theirs[at : at + len(rows)].ravel())

    return Way(pe, n_pes, world.Barrier, gather, scatter)


def measure(way: Way, name: str, call: Callable[[], object]) -> None:
    seconds = []
    for _ in range(REPEATS):
        way.barrier()
        start = time.perf_counter()
        call()
        way.barrier()
        seconds.append(time.perf_counter() - start)
    if way.pe == 0:
        print(f"{name}_seconds {min(seconds):.6f}")


def main() -> None:
    ways = {"scree": by_scree, "torch": by_torch, "mpi4py": by_mpi4py}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("way", choices=ways)
    way = ways[parser.parse_args().way]()
    indices, gradients = popular_rows(way.pe), np.ones((BATCH, WIDTH), "float32")
    measure(way, "gather", lambda: way.gather(indices))
    measure(way, "scatter", lambda: way.scatter(indices, gradients))
    times = sum(np.bincount(popular_rows(pe), minlength=ROWS) for pe in range(way.n_pes))
    expected = first_values(indices) + REPEATS * np.asarray(times)[indices, None]
    if not np.array_equal(way.gather(indices), expected):
        raise SystemExit("embedding_rows.py: the rows are wrong")


if __name__ == "__main__":
    main()
