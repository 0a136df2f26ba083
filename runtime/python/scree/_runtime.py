"""Joins and leaves a job."""

import atexit
import math
import operator
import os
import re
import sys
from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Any, Literal

import numpy as np

from . import _arrays, _core, _reduction
from ._containers import Map, Table
from ._session import Session

_MOST_DIMENSIONS, _MOST_ELEMENTS = 7, 2**60

# Leaving a job is collective, so the garbage collector must not choose the moment.
_open_sessions: list[Session] = []
os.register_at_fork(after_in_child=_open_sessions.clear)


@atexit.register
def _close_what_is_open() -> None:
    uncaught = None if hasattr(sys, "ps1") else getattr(sys, "last_value", None)
    while _open_sessions:
        session = _open_sessions.pop()
        # A daemon thread may be in a call that never ends.
        if not session.lock.acquire(timeout=5):
            continue
        try:
            session.close(uncaught)
        except _core.Error as error:
            print(error, file=sys.stderr)
        finally:
            session.lock.release()


def _bootstrap(comm: Any, group: Any) -> tuple[int, int, Callable[[bytes], bytes] | None]:
    if comm is not None and group is not None:
        raise TypeError("a Runtime takes comm or group, not both")
    if comm is not None:
        if not hasattr(comm, "allgather"):
            raise TypeError(f"comm must be a communicator of mpi4py, not {type(comm).__name__}")
        return comm.Get_rank(), comm.Get_size(), lambda mine: b"".join(comm.allgather(mine))
    if group is None:
        return 0, 1, None
    distributed = sys.modules.get("torch.distributed")
    if distributed is None or not isinstance(group, distributed.ProcessGroup):
        raise TypeError(f"group must be a process group of PyTorch that this process is in, not {group!r}")
    size = distributed.get_world_size(group)

    def all_gather(mine: bytes) -> bytes:
        parts = [b""] * size
        distributed.all_gather_object(parts, mine, group=group)
        return b"".join(parts)

    return distributed.get_rank(group), size, all_gather


def _table_shape(shape: Any) -> tuple[int, ...]:
    sizes = tuple(operator.index(size) for size in (shape if np.iterable(shape) else [shape]))
    if not 1 <= len(sizes) <= _MOST_DIMENSIONS:
        raise ValueError(f"a table has 1 to {_MOST_DIMENSIONS} dimensions, not {len(sizes)}")
    if sizes[0] < 0 or any(size < 1 for size in sizes[1:]):
        raise ValueError(f"the shape {sizes} has a negative size, or empty rows")
    if math.prod(max(size, 1) for size in sizes) > _MOST_ELEMENTS:
        raise ValueError(f"a table of the shape {sizes} is too large")
    return sizes


def _rows_in_a_page(layout: str, rows: int, n_pes: int) -> int:
    if layout == "block":
        return max(1, -(-rows // n_pes))
    if layout == "cyclic":
        return 1
    if page := re.fullmatch(r"interleaved:([1-9][0-9]*)", str(layout)):
        return min(int(page[1]), max(1, rows))
    raise ValueError(f"the layout is {layout!r}, not 'block', 'cyclic' or 'interleaved:ROWS'")


class Runtime:
    """This process's place in a job: one PE. Making it and closing it are collective.

    With no arguments it joins the job of scree-run, mpirun or srun, or else is a job of one PE. `comm` is a
    communicator of mpi4py, and `group` a process group of PyTorch, whose ranks then become the PEs. `backend`
    overrides SCREE_BACKEND, and `device` is the number of the GPU. The SCREE_* variables set the rest.

    A bad argument of a collective call on any PE raises the same exception on all, and the job goes on.
    """

    pe: int
    """This PE's number, from 0."""
    n_pes: int
    """The number of PEs in the job."""
    backend: str
    """It is "cpu" or "cuda"."""
    device: int | None
    """The number of this PE's GPU, or None on the CPU backend."""
    device_name: str
    """The name of the GPU, or of the CPU."""

    def __init__(
        self,
        *,
        comm: Any = None,
        group: Any = None,
        backend: Literal["cpu", "cuda"] | None = None,
        device: int | None = None,
    ) -> None:
        if backend not in (None, "cpu", "cuda"):
            raise ValueError(f"the backend is {backend!r}, not 'cpu' or 'cuda'")
        if device is not None and not 0 <= operator.index(device) < 2**31:
            raise ValueError(f"there is no GPU {device}")
        try:
            job = _core.Job(backend, device and operator.index(device), *_bootstrap(comm, group))
        except _core.Error as error:
            error.args = (str(error).replace("Config::bootstrap", "Runtime(comm=...) or Runtime(group=...)"),)
            raise
        self._session = Session(job)
        _open_sessions.append(self._session)
        self._containers = 0
        self.pe, self.n_pes, self.backend, self.device_name = job.pe, job.n_pes, job.backend, job.device_name
        self.device = job.device if job.backend == "cuda" else None

    def array(self, shape: int | Sequence[int], dtype: Any = "float64", layout: str = "block") -> Table:
        """Collective. Makes a table of zeros, whose rows are dealt out whole.

        `dtype` is float32, float64, int32, int64, uint32 or uint64. With the layout "block" each PE has one
        stretch of rows, with "cyclic" row i is on PE i % n_pes, and "interleaved:N" deals N rows at a time.
        """

        def prepare() -> tuple[str, Callable[[], Table]]:
            sizes, element = _table_shape(shape), _arrays.element_type(dtype)
            page = _rows_in_a_page(layout, sizes[0], self.n_pes)
            terms = f"the shape {sizes}, {element} and the layout {layout}"
            return terms, lambda: Table(self._session, self._next_name("table"), sizes, element, page)

        return self._session.agreeing("array()", prepare)

    def map(self, key_dtype: Any = "int64", dtype: Any = "int64") -> Map:
        """Collective. Makes an empty map. Its keys are integers, and both types are those of array()."""

        def prepare() -> tuple[str, Callable[[], Map]]:
            key, value = _arrays.element_type(key_dtype), _arrays.element_type(dtype)
            if key.kind == "f":
                raise TypeError(f"a map's keys are integers, not {key}")
            return f"{key} to {value}", lambda: Map(self._session, self._next_name("map"), key, value)

        return self._session.agreeing("map()", prepare)

    def barrier(self) -> None:
        """Collective. Returns once every PE has called it."""
        self._session.together("barrier()", lambda: lambda: None)

    def all_reduce(self, x: Any, op: str = "sum") -> Any:
        """Collective. Returns the "sum", "min", "max", "bit_and", "bit_or" or "bit_xor" of all PEs' `x`.

        A number gives a number, and an array a new one of the same kind. Every PE gets the same bits.
        """
        return self._session.agreeing("all_reduce()", lambda: _reduction.prepare(self._session, x, op))

    def stats(self) -> dict[str, Any]:
        """Returns this PE's running totals, such as "messages", "remote_messages" and "wire_bytes"."""
        with self._session.lock:
            return self._session.job.stats()

    def close(self) -> None:
        """Collective. Leaves the job, as the end of a `with` block or of the program does."""
        self.__exit__(None, None, None)

    def __enter__(self) -> "Runtime":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            self._session.close(error)
        finally:
            if self._session.is_closed and self._session in _open_sessions:
                _open_sessions.remove(self._session)
            _arrays.drop_spare_memory()

    def _next_name(self, kind: str) -> str:
        self._containers += 1
        return f"{kind} {self._containers}"

    def __repr__(self) -> str:
        return f"scree.Runtime(pe={self.pe}, n_pes={self.n_pes}, backend={self.backend!r})"
