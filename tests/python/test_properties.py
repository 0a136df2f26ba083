"""Random calls give what NumPy gives on one whole table."""

import numpy as np
from kinds import library_of, to_numpy

DTYPES = ["int32", "int64", "uint32", "uint64", "float32", "float64"]
UFUNCS = {"add": np.add, "min": np.minimum, "max": np.maximum}


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def strided(rng, numbers):
    """Returns the same numbers, laid out in one of the ways in which slices and transposes are."""
    way = rng.integers(4) if numbers.ndim else 0
    if way == 1:
        return np.repeat(numbers, 2, axis=-1)[..., ::2]
    if way == 2:
        return numbers[::-1].copy()[::-1]
    return np.array(numbers, order="F" if way == 3 else "C")


def index_shape(rng):
    return pick(
        rng, [(), (0,), (1,), (int(rng.integers(300)),), (int(rng.integers(300)),), (7, 5), (2, 0, 3)]
    )


def values_for(rng, shape, dtype):
    """They are whole, so that sums of floats are exact in any order. Some are broadcast or converted."""
    shape = pick(rng, [shape, shape, shape[1:], (), (*shape[:-1], 1)[: len(shape)]])
    numbers = rng.integers(0 if dtype.startswith("u") else -100, 100, shape)
    narrow = "float16" if dtype.startswith("f") else "int8"
    return strided(rng, np.asarray(numbers, pick(rng, [dtype, dtype, "int64", narrow])))


def test_a_table_agrees_with_numpy(rt, rng, kind):
    rows, row = pick(rng, [1, 2, 5, 100, 1000]), pick(rng, [(), (), (1,), (3,), (33,), (128,), (2, 5)])
    dtype, layout = pick(rng, DTYPES), pick(rng, ["block", "cyclic", "interleaved:3"])
    table, model = rt.array((rows, *row), dtype, layout), np.zeros((rows, *row), dtype)

    def some_indices():
        index_type = pick(rng, ["int64", "int32", "uint32", "uint64", "int16"])
        return strided(rng, np.asarray(rng.integers(rows, size=index_shape(rng)), index_type))

    for how in rng.permutation(["add", "add", "put", "min", "max"]):
        calls = [
            (indices := some_indices(), values_for(rng, indices.shape + row, dtype)) for _ in range(rt.n_pes)
        ]
        if how == "put":  # Any of several puts may remain, so all store the same.
            source = rng.integers(100, size=model.shape).astype(dtype)
            calls = [(indices, strided(rng, np.asarray(source[indices]))) for indices, _ in calls]
        getattr(table, how)(*map(kind, calls[rt.pe]))
        for indices, values in calls:
            if how == "put":
                model[indices] = values
            else:
                UFUNCS[how].at(model, indices, np.broadcast_to(values.astype(dtype), indices.shape + row))

        wanted = [some_indices() for _ in range(rt.n_pes)][rt.pe]
        got = table.get(kind(wanted))
        assert library_of(got) == kind.library
        np.testing.assert_array_equal(to_numpy(got), model[wanted], strict=True)
        np.testing.assert_array_equal(to_numpy(table.local), model[table.local_indices], strict=True)
    assert rt.all_reduce(len(table.local)) == rows


def test_a_map_agrees_with_a_dict(rt, rng, kind):
    key_type, dtype = pick(rng, DTYPES[:4]), pick(rng, DTYPES)
    limits = np.iinfo(key_type)
    pool = rng.integers(limits.min, limits.max, pick(rng, [3, 500]), key_type)
    pool = np.concatenate([pool, np.array([limits.min, limits.max, 0, 1], key_type)])
    counts, model = rt.map(key_type, dtype), {}

    def some_keys():
        return strided(rng, np.asarray(rng.choice(pool, index_shape(rng))))

    for how in rng.permutation(["add", "add", "put", "min", "max"]):
        calls = [(keys := some_keys(), values_for(rng, keys.shape, dtype)) for _ in range(rt.n_pes)]
        if how == "put":
            calls = [(keys, np.asarray(keys % 97, dtype)) for keys, _ in calls]
        getattr(counts, how)(*map(kind, calls[rt.pe]))
        for keys, values in calls:
            for key, value in np.broadcast(keys, values.astype(dtype)):
                model[key] = UFUNCS[how](model[key], value) if key in model and how != "put" else value

        wanted = [some_keys() for _ in range(rt.n_pes)][rt.pe]
        expected = np.array([model.get(key, 111) for key in wanted.flat], dtype).reshape(wanted.shape)
        np.testing.assert_array_equal(to_numpy(counts.get(kind(wanted), missing=111)), expected, strict=True)

    keys, values = counts.local_items()
    assert (keys.dtype, values.dtype) == (key_type, dtype)
    assert values.tolist() == [model[key] for key in keys]
    assert rt.all_reduce(len(set(keys))) == rt.all_reduce(counts.local_size) == len(model)


def test_all_reduce_agrees_with_numpy(rt, rng, kind):
    dtype, shape = pick(rng, DTYPES), index_shape(rng)
    ufuncs = {"sum": np.add, "min": np.minimum, "max": np.maximum}
    if "int" in dtype:
        ufuncs |= {"bit_and": np.bitwise_and, "bit_or": np.bitwise_or, "bit_xor": np.bitwise_xor}
    op = pick(rng, list(ufuncs))
    parts = [strided(rng, np.asarray(rng.integers(1000, size=shape), dtype)) for _ in range(rt.n_pes)]
    got = rt.all_reduce(kind(parts[rt.pe]), op)
    assert library_of(got) == kind.library
    np.testing.assert_array_equal(to_numpy(got), ufuncs[op].reduce(parts, dtype=dtype), strict=True)
