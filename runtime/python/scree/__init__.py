"""Tables and maps that are sharded over GPUs or CPU processes, for NumPy, CuPy and PyTorch.

    with scree.Runtime() as rt:
        table = rt.array((1_000_000, 128), dtype="float32", layout="cyclic")
        table.add(indices, gradients)
        rows = table.get(indices)

Each process is one PE. Every PE makes the collective calls in the same order, with its own indices.
"""

import importlib
from pathlib import Path
from types import ModuleType

from ._containers import Map, Table
from ._core import Error, InputError
from ._core import version as __version__
from ._gpu_array import GpuArray
from ._runtime import Runtime

__all__ = [
    "Error",
    "GpuArray",
    "InputError",
    "Map",
    "Runtime",
    "Table",
    "__version__",
    "get_cmake_dir",
    "get_include",
]


def __getattr__(name: str) -> ModuleType:
    # PyTorch takes seconds to import, so scree.torch is imported when it is first used.
    if name == "torch":
        return importlib.import_module("scree.torch")
    raise AttributeError(f"module 'scree' has no attribute {name!r}")


def get_include() -> str:
    """Returns the folder in which pip has put the C++ headers."""
    return str(Path(__file__).with_name("include"))


def get_cmake_dir() -> str:
    """Returns the folder in which pip has put the CMake package, which CMake takes as scree_DIR."""
    return str(Path(__file__).with_name("lib") / "cmake" / "scree")
