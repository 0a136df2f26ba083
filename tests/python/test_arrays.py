"""How arrays come in and go out."""

import gc
import threading

import numpy as np
import pytest
from kinds import DeviceArray, to_numpy


def numbered(rt, rows, width=None, dtype="float32", layout="cyclic"):
    """Makes a table in which each row holds its index."""
    table = rt.array(rows if width is None else (rows, width), dtype, layout)
    table.fill(table.local_indices if width is None else table.local_indices[:, None])
    return table


@pytest.mark.parametrize(
    "layout, owner",
    [
        ("block", lambda row, n_pes: row // -(-10 // n_pes)),
        ("cyclic", lambda row, n_pes: row % n_pes),
        ("interleaved:4", lambda row, n_pes: row // 4 % n_pes),
    ],
)
def test_rows_are_dealt_out_whole(rt, layout, owner):
    table = rt.array((10, 7), layout=layout)
    assert table.local_indices.tolist() == [row for row in range(10) if owner(row, rt.n_pes) == rt.pe]
    assert table.local.shape == (len(table.local_indices), 7)


def test_local_is_the_table_itself_and_outlives_it(rt):
    table = rt.array((50, 4), "int32")
    mine = table.local
    table.add(np.arange(50), 1)
    del table
    gc.collect()
    rt.array((50, 4), "int32").fill(-1)
    assert (to_numpy(mine) == rt.n_pes).all()


def test_local_can_be_assigned(rt):
    table = rt.array(np.array([5, 2]), "int32")
    table.local = [3, 4]
    if rt.backend == "cpu":
        table.local += 1
        table.local[:, 0] = 0
    assert table.get(4).tolist() == ([0, 5] if rt.backend == "cpu" else [3, 4])


def test_a_result_can_be_passed_on(rt, kind):
    successors, counts = rt.array(20, "int64"), rt.array(20, "int32")
    successors.fill((successors.local_indices + 1) % 20)
    counts.add(successors.get(successors.get(kind([0, 18]))), 1)
    assert counts.get([0, 1, 2]).tolist() == [rt.n_pes, 0, rt.n_pes]


def test_out_is_filled_and_returned(rt, kind):
    out = kind(np.zeros((3, 2), "float32"))
    assert numbered(rt, 9, 2).get([8, 0, 4], out=out) is out
    assert to_numpy(out).tolist() == [[8, 8], [0, 0], [4, 4]]


def test_indices_may_be_their_own_out(rt, kind):
    table = rt.array(3000, "int64", "cyclic")
    table.fill(2999 - table.local_indices)
    indices = kind(np.arange(3000))
    table.get(indices, out=indices)
    assert to_numpy(indices).tolist() == list(range(2999, -1, -1))


def test_values_from_the_table_itself_are_read_first(rt):
    table = numbered(rt, 3000, 2)
    table.add((table.local_indices + 1) % 3000, table.local)
    assert table.get(np.arange(1, 3000))[:, 1].tolist() == [2 * row - 1 for row in range(1, 3000)]


def test_lists_ranges_and_numbers_work(rt):
    table = rt.array(4, "int64")
    table.add([], [])
    table.add(range(2), [True, 5])
    table.add(3, 2**40)
    assert table.get((0, 1, 2, 3)).tolist() == [rt.n_pes, 5 * rt.n_pes, 0, 2**40 * rt.n_pes]
    assert table.get([]).shape == (0,)


def test_large_python_integers_stay_exact(rt):
    counts = rt.map("uint64", "uint64")
    counts.put([1, 2**64 - 1], [2**63 + 1, 3])
    assert counts.get([1, 2**64 - 1, 2**64 - 2], missing=2**64 - 1).tolist() == [2**63 + 1, 3, 2**64 - 1]
    assert rt.all_reduce(2**70 + 1) == (2**70 + 1) * rt.n_pes


def test_read_only_swapped_and_unaligned_arrays_work(rt):
    table = numbered(rt, 5)
    frozen = np.frombuffer(np.array([4, 2]).tobytes(), "int64")
    unaligned = np.frombuffer(b"x" + frozen.tobytes(), "int64", offset=1)
    records = np.array([(0, 4), (0, 2)], [("flag", "u1"), ("id", "i8")])
    padded = np.array([(4, 0), (2, 0)], [("id", "i8"), ("flag", "u1")])
    for indices in frozen, frozen.astype(">i4"), unaligned, records["id"], padded["id"]:
        assert table.get(indices).tolist() == [4, 2]


def test_halves_convert_exactly(rt, kind):
    halves = np.array([0, -0.0, 6e-8, 6e-5, 0.333, -65504, np.inf, np.nan], "float16")
    table = rt.array(len(halves), "float32")
    table.put(np.arange(len(halves)), kind(halves))
    np.testing.assert_array_equal(table.get(np.arange(len(halves))), halves.astype("float32"))


def test_min_and_max_ignore_nan(rt):
    table = rt.array(2)
    table.min([0, 0], [np.nan, -1])
    table.max([1, 1], [2, np.nan])
    assert table.get([0, 1]).tolist() == [-1, 2]


def test_a_table_may_have_no_rows(rt):
    table = rt.array((0, 3))
    table.add([], 1)
    assert table.get([]).shape == table.local.shape == (0, 3)
    with pytest.raises(IndexError):
        table.get([0])


def test_a_large_result_is_not_reused_while_a_view_of_it_lives(rt):
    table = numbered(rt, 10, 2048)
    kept = [table.get(np.full(130, row))[-1] for row in range(4)]
    assert [view[-1] for view in kept] == [0, 1, 2, 3]


def test_a_map_can_be_emptied(rt):
    counts = rt.map()
    counts.reserve(100)
    counts.add([-1, 7], 1)
    counts.clear()
    assert counts.local_size == 0
    assert counts.get([-1], missing=-5).tolist() == [-5]


def test_every_update_is_counted(rt):
    table, before = rt.array(60, "int32", "cyclic"), rt.stats()
    table.add(np.arange(60), 1)
    assert rt.stats()["messages"] - before["messages"] == 60


def test_threads_take_turns(rt):
    table = rt.array(8, "int64")
    threads = [threading.Thread(target=lambda: [table.add([3], 1) for _ in range(10)]) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert table.get(3) == 30 * rt.n_pes


def test_a_call_waits_for_the_callers_stream(rt):
    if rt.backend != "cuda":
        pytest.skip("the backend is not CUDA")
    table = rt.array((4, 2), "float32")
    late = [DeviceArray(numbers, rt.device, 200_000) for numbers in (np.array([3, 1]), np.full((2, 2), 7.0))]
    table.put(*late)
    assert to_numpy(table.get(DeviceArray(np.arange(4), rt.device, 200_000)))[:, 0].tolist() == [0, 7, 0, 7]
