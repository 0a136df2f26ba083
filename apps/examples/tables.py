"""Updates a table and a map from every PE: scree-run -n 2 python tables.py"""

import numpy as np

import scree

with scree.Runtime() as rt:  # one PE per process
    indices = np.random.default_rng(rt.pe).integers(100_000, size=1_000)  # this PE's own
    table = rt.array((100_000, 128), dtype="float32", layout="cyclic")  # spread over all PEs, zeroed
    table.add(indices, np.ones((1_000, 128), "float32"))  # as np.add.at, with every PE's updates
    rows = table.get(indices)  # as table[indices]

    counts = rt.map("uint64", "int64")
    counts.add(np.arange(1_000) % 10, 1)
    keys, values = counts.local_items()  # the entries that this PE holds

    updates, ids = rt.all_reduce(np.asarray(table.local)[:, 0].sum()), rt.all_reduce(len(keys))
    times = counts.get(7, missing=0)
    if rt.pe == 0:
        print(f"{updates:.0f} updates, and {ids} ids seen {times} times each")
