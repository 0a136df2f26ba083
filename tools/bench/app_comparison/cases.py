"""Lists the cases: what each measures, what it needs, and the targets for Scree's cost over the peer's."""

import importlib
import importlib.util
from collections.abc import Callable
from dataclasses import dataclass

from compare import NoResult, require_command

# One turn gives Scree's figure and the peer's for each measure.
Turn = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Measure:
    name: str
    target: float
    unit: str = "s"


@dataclass(frozen=True)
class Case:
    title: str
    peer: str
    app: str
    function: str  # This runs one turn. It is named as MODULE.FUNCTION, and imported only when needed.
    measures: tuple[Measure, ...]
    packages: tuple[str, ...] = ("numpy",)
    commands: tuple[str, ...] = ()  # Each has the name of its Debian package.

    def require_peer(self) -> None:
        missing = [name for name in self.packages if importlib.util.find_spec(name) is None]
        if missing:
            names = " ".join(missing).replace("sklearn", "scikit-learn")
            raise NoResult(f"this Python lacks packages; run pip install {names}")
        for name in ("time", *self.commands):
            require_command(name, name)

    def load(self) -> Callable[..., Turn]:
        module, name = self.function.split(".")
        function: Callable[..., Turn] = getattr(importlib.import_module(f"{__package__}.{module}"), name)
        return function


def graph_case(title: str, function: str, *measures: Measure) -> Case:
    return Case(title, "SciPy", "scree-graph", function, measures, ("numpy", "scipy", "pyarrow"))


CASES = {
    "kron": graph_case(
        "Kronecker graph",
        "graphs.kronecker",
        Measure("BFS", 0.35),
        Measure("shortest paths", 0.6),
        Measure("PageRank", 0.65),
        Measure("components", 0.3),
        Measure("loading", 0.9),
        Measure("bytes an arc, over 16", 1.0, "B"),
    ),
    "grid": graph_case(
        "Grid",
        "graphs.grid",
        Measure("BFS", 1.5),
        Measure("shortest paths", 0.6),
        Measure("PageRank", 0.8),
        Measure("components", 1.0),
        Measure("loading", 1.0),
    ),
    "kmers": Case(
        "K-mer counts",
        "KMC",
        "scree-kmer",
        "genomes.kmers",
        (Measure("time", 0.8), Measure("memory", 1.0, "B")),
        commands=("kmc",),
    ),
    "contigs": Case(
        "Contigs", "BCALM", "scree-kmer", "genomes.contigs", (Measure("time", 0.5),), commands=("bcalm",)
    ),
    "kmeans": Case(
        "K-means",
        "scikit-learn",
        "scree-kmeans",
        "clusters.kmeans",
        (Measure("an iteration", 1.0), Measure("the whole", 1.0), Measure("inertia", 1.02, "")),
        ("numpy", "pyarrow", "sklearn"),
    ),
}
