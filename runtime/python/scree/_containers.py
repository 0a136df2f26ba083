"""Defines tables and maps, which share their four updates."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _arrays, _core
from ._gpu_array import GpuArray
from ._session import Session

_INDEX = np.dtype("int64")


class _Container:
    dtype: np.dtype[Any]
    """The type of the values."""

    _session: Session
    _compiled: _core.Table | _core.Map
    _name: str

    def add(self, indices: Any, values: Any) -> None:
        """Collective. Adds the values at this PE's own indices or keys, repeated ones too, as np.add.at does.

        The values are broadcast to one for each index. Integers wrap, and floats add up in no fixed order.
        """
        self._update(_core.Update.add, indices, values)

    def put(self, indices: Any, values: Any) -> None:
        """Collective. Stores the values. Of several for one element, any one remains."""
        self._update(_core.Update.put, indices, values)

    def min(self, indices: Any, values: Any) -> None:
        """Collective. Lowers each element to the least value that is sent to it. A NaN is ignored."""
        self._update(_core.Update.min, indices, values)

    def max(self, indices: Any, values: Any) -> None:
        """Collective. Raises each element to the greatest value that is sent to it. A NaN is ignored."""
        self._update(_core.Update.max, indices, values)

    def _places(self, indices: Any) -> _core.Operand:
        raise NotImplementedError

    def _update(self, how: _core.Update, indices: Any, values: Any) -> None:
        def prepare() -> Callable[[], None]:
            return self._compiled.update(
                how, self._places(indices), _arrays.operand(self._session, values, self.dtype)
            )

        self._session.together(f"{how.name}() on {self._name}", prepare)

    def _get(
        self,
        indices: Any,
        row: tuple[int, ...],
        out: Any,
        plan: Callable[[_core.Operand, _core.Operand], _core.Call],
    ) -> Any:
        def prepare() -> Callable[[], Any]:
            places = self._places(indices)
            written, result = (
                _arrays.result_like(self._session, indices, places.on_gpu, (*places.shape, *row), self.dtype)
                if out is None
                else (out, lambda: out)
            )
            call = plan(places, _arrays.target(self._session, written))

            def run() -> Any:
                call()
                return result()

            return run

        return self._session.together(f"get() on {self._name}", prepare)


class Table(_Container):
    """An array whose rows are spread over the PEs. Runtime.array() makes one.

    Indices run from 0 to len(table) - 1, and may have any shape.
    """

    shape: tuple[int, ...]
    """The shape of the whole table."""

    _compiled: _core.Table

    def __init__(self, session: Session, name: str, shape: tuple[int, ...], dtype: np.dtype[Any], page: int):
        self._session, self._name, self._page = session, name, page
        self.shape, self.dtype = shape, dtype
        self._compiled = _core.Table(session.job, dtype.name, shape, page)

    def get(self, indices: Any, *, out: Any = None) -> Any:
        """Collective. Returns the rows at this PE's own indices, as the same kind of array as `indices`.

        `out` may be a contiguous array of the result's shape and dtype, which is filled and returned.
        """
        return self._get(indices, self.shape[1:], out, self._compiled.get)

    @property
    def local(self) -> Any:
        """This PE's rows, with no copy: a NumPy array on the CPU backend, and a GpuArray on CUDA."""
        rows = self._compiled.local()
        return GpuArray(self._session, rows) if self._session.on_gpu else np.asarray(rows)

    @local.setter
    def local(self, values: Any) -> None:
        self.fill(values)

    @property
    def local_indices(self) -> np.ndarray[Any, Any]:
        """The index of each row of `local`."""
        pages, within = np.divmod(np.arange(len(self.local), dtype=_INDEX), self._page)
        indices: np.ndarray[Any, Any] = (pages * self._session.n_pes + self._session.pe) * self._page + within
        return indices

    def fill(self, values: Any) -> None:
        """Sets this PE's rows on either backend, as `local[...] = values` does. It is not collective."""
        session = self._session
        with session.lock:
            session.job.copy(
                _arrays.operand(session, values, self.dtype), _arrays.target(session, self.local)
            )

    def _places(self, indices: Any) -> _core.Operand:
        try:
            return _arrays.operand(self._session, indices, _INDEX)
        except OverflowError as error:
            raise IndexError(f"an index is out of range: {error}") from None

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"scree.Table(shape={self.shape}, dtype={self.dtype})"


class Map(_Container):
    """A hash map from integers to numbers, whose keys are spread over the PEs. Runtime.map() makes one.

    It grows as needed. An update of an absent key inserts it with the value that was sent.
    """

    key_dtype: np.dtype[Any]
    """The type of the keys. Keys of another integer type are taken if they fit."""

    _compiled: _core.Map

    def __init__(self, session: Session, name: str, key_dtype: np.dtype[Any], dtype: np.dtype[Any]):
        self._session, self._name = session, name
        self.key_dtype, self.dtype = key_dtype, dtype
        self._compiled = _core.Map(session.job, key_dtype.name, dtype.name)

    def get(self, keys: Any, missing: float = 0, *, out: Any = None) -> Any:
        """Collective. Returns the values of this PE's own keys, as the same kind of array as `keys`.

        An absent key gives `missing`. `out` is as for Table.get().
        """

        def plan(places: _core.Operand, written: _core.Operand) -> _core.Call:
            return self._compiled.get(places, written, _arrays.operand(self._session, missing, self.dtype))

        return self._get(keys, (), out, plan)

    @property
    def local_size(self) -> int:
        """The number of entries that this PE holds."""
        with self._session.lock:
            return self._compiled.local_size()

    def local_items(self) -> tuple[np.ndarray[Any, Any], np.ndarray[Any, Any]]:
        """Returns copies of the keys that this PE holds and of their values, in no promised order."""
        with self._session.lock:
            keys, values = np.empty(self.local_size, np.uint64), np.empty(self.local_size, self.dtype)
            self._compiled.copy_entries(keys, values)
        return keys.astype(self.key_dtype, copy=False), values

    def clear(self) -> None:
        """Empties this PE's part, and keeps its memory. It is not collective."""
        with self._session.lock:
            self._compiled.clear()

    def reserve(self, entries: int) -> None:
        """Makes room for so many entries on this PE, which spares a GPU a detour. It is not collective."""
        if not 0 <= operator.index(entries) < 2**64:
            raise ValueError(f"there cannot be {entries} entries")
        with self._session.lock:
            self._compiled.reserve(operator.index(entries))

    def _places(self, indices: Any) -> _core.Operand:
        return _arrays.operand(self._session, indices, self.key_dtype)

    def __repr__(self) -> str:
        return f"scree.Map(key_dtype={self.key_dtype}, dtype={self.dtype})"
