"""A bad argument on one PE raises the same exception on all, sends nothing, and leaves the runtime usable."""

import numpy as np
import pytest
from kinds import DeviceArray, HostArray, to_numpy

import scree

GOOD = {"indices": [0, 9], "values": 1}


def on_last_pe(rt, bad, good):
    return bad if rt.pe == rt.n_pes - 1 else good


def refusal(rt, kind, words):
    return pytest.raises(kind, match=(f"^PE {rt.n_pes - 1}: .*" if rt.n_pes > 1 else "") + words)


@pytest.mark.parametrize(
    "bad, error, words",
    [
        ({"indices": [0, 10]}, IndexError, "index 10 is out of range for a table of 10 rows"),
        ({"indices": [-1]}, IndexError, "do not count from the end"),
        ({"indices": np.array([2**63], "uint64")}, IndexError, str(2**63)),
        ({"indices": np.array([1, -(2**31)], "int32")}, IndexError, str(-(2**31))),
        ({"indices": np.r_[np.zeros(2999, "uint32"), np.uint32(10)]}, IndexError, "index 10"),
        ({"indices": [0.0]}, TypeError, "indices must be integers"),
        ({"indices": [True]}, TypeError, "indices must be integers, not bool"),
        (
            {"values": np.ones((2, 4), "int32")},
            ValueError,
            r"\(2, 4\), which cannot be broadcast to \(2, 3\)",
        ),
        ({"values": [1, 2]}, ValueError, "cannot be broadcast"),
        ({"values": [0.5]}, TypeError, "do not convert to int32"),
        ({"values": [2**31]}, OverflowError, "2147483648 does not fit int32"),
        ({"values": [1j]}, TypeError, "real numbers"),
    ],
)
def test_a_bad_update_sends_nothing(rt, kind, bad, error, words):
    table, before = rt.array((10, 3), "int32"), rt.stats()["messages"]
    with refusal(rt, error, words):
        table.add(**{name: kind(given) for name, given in on_last_pe(rt, GOOD | bad, GOOD).items()})
    assert rt.stats()["messages"] == before
    assert not to_numpy(table.local).any()
    table.add(**GOOD)
    assert table.get(9).tolist() == [rt.n_pes] * 3


@pytest.mark.parametrize(
    "bad, error, words",
    [
        ({"indices": [2**64]}, IndexError, "out of range"),
        ({"indices": None}, TypeError, "not NoneType"),
        ({"indices": "ab"}, TypeError, "not str"),
        ({"indices": slice(2)}, TypeError, "not slice"),
        ({"indices": [[0], [1, 2]]}, ValueError, "inhomogeneous"),
        ({"indices": np.ma.array([1, 2], mask=[True, False])}, TypeError, "mask"),
        ({"indices": np.zeros((1,) * 9, int)}, ValueError, "dimensions"),
        ({"out": np.zeros((2, 3), "float32")}, TypeError, "out has the dtype float32, not float64"),
        ({"out": np.zeros((3, 3))}, ValueError, "out has the shape"),
        ({"out": np.zeros((3, 2)).T}, ValueError, "not contiguous"),
        ({"out": np.broadcast_to(np.zeros((2, 3)), (2, 3))}, ValueError, "cannot be written"),
        ({"out": [0, 0]}, TypeError, "out must be an array"),
    ],
)
def test_a_bad_get_is_refused(rt, bad, error, words):
    table, good = rt.array((10, 3)), {"indices": [0, 9]}
    with refusal(rt, error, words):
        table.get(**on_last_pe(rt, good | bad, good))
    assert table.get(**good).shape == (2, 3)


@pytest.mark.parametrize(
    "bad, error, words",
    [
        ({"shape": -1}, ValueError, "negative"),
        ({"shape": (4, 0)}, ValueError, "empty rows"),
        ({"shape": ()}, ValueError, "dimensions"),
        ({"shape": 1e6}, TypeError, "float"),
        ({"shape": (2**40, 2**40)}, ValueError, "too large"),
        ({"dtype": "float16"}, TypeError, "not one of"),
        ({"dtype": "nonsense"}, TypeError, "nonsense"),
        ({"layout": "round"}, ValueError, "'round'"),
        ({"layout": "interleaved:0"}, ValueError, "layout"),
    ],
)
def test_a_bad_table_is_refused(rt, bad, error, words):
    with refusal(rt, error, words):
        rt.array(**{"shape": 4} | on_last_pe(rt, bad, {}))


def test_a_table_beyond_the_memory_is_refused(rt):
    with pytest.raises(scree.InputError, match="memory"):
        rt.array(2**50)
    assert rt.array(3).get(2) == 0


def test_a_map_refuses_what_does_not_fit(rt):
    with refusal(rt, TypeError, "keys are integers"):
        rt.map(on_last_pe(rt, "float32", "int32"))
    counts = rt.map("uint32", "uint32")
    for keys in [-1], [2**32]:
        with refusal(rt, OverflowError, "does not fit uint32"):
            counts.add(on_last_pe(rt, keys, [1]), 1)
    with refusal(rt, OverflowError, "-1 does not fit"):
        counts.get([1], missing=on_last_pe(rt, -1, 0))
    assert counts.local_size == 0


def test_a_bad_reduction_is_refused(rt):
    with refusal(rt, ValueError, "'mean'"):
        rt.all_reduce(1, on_last_pe(rt, "mean", "sum"))
    with refusal(rt, TypeError, "takes integers"):
        rt.all_reduce(on_last_pe(rt, np.ones(2), np.ones(2, int)), "bit_or")


def test_an_array_on_another_device_is_refused(rt):
    class Elsewhere(HostArray):
        def __dlpack_device__(self):
            return 2, 0

    good = np.array([1])
    on_gpu = rt.backend == "cuda"
    bad = DeviceArray(good, rt.device, claimed_device=rt.device + 1) if on_gpu else Elsewhere(good)
    with refusal(rt, ValueError, "this PE uses GPU" if on_gpu else "CPU backend"):
        rt.array(4).get(on_last_pe(rt, bad, good))


def test_calls_that_differ_are_named(rt):
    if rt.n_pes == 1:
        pytest.skip("one PE is too few")
    first, second = rt.array(4), rt.array(4)
    with pytest.raises(
        ValueError, match=r"different calls: PE 0 has add\(\) on table \d+, and PE . has barrier"
    ):
        on_last_pe(rt, rt.barrier, lambda: first.add([0], 1))()
    with pytest.raises(ValueError, match="different calls"):
        on_last_pe(rt, second, first).add([0], 1)
    with pytest.raises(ValueError, match=r"disagree on array\(\).*\(4,\).*\(5,\)"):
        rt.array(on_last_pe(rt, 5, 4))
    with pytest.raises(ValueError, match=r"disagree on all_reduce\(\)"):
        rt.all_reduce(np.ones(on_last_pe(rt, 5, 4)))
    assert first.get(0) == second.get(0) == 0
