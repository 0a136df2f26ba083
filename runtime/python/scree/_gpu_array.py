"""Offers memory on a GPU to whichever library the user has."""

from typing import Any

import numpy as np

from . import _core
from ._session import Session


class GpuArray:
    """A contiguous array in a GPU's memory.

    `torch.from_dlpack(a)` and `cupy.from_dlpack(a)` take it with no copy, and so do Scree's own calls.
    `numpy.asarray(a)` makes a copy on the host, which is read-only because a change would not reach the GPU.
    """

    def __init__(self, session: Session, exported: Any) -> None:
        self._session, self._exported = session, exported
        self._operand = _core.Operand(session.job, exported, False)
        self.shape: tuple[int, ...] = tuple(self._operand.shape)
        self.dtype: np.dtype[Any] = np.dtype(self._operand.dtype)

    def __dlpack__(self, *, stream: Any = None, **options: Any) -> Any:
        # Scree's calls are complete on return, so no stream has to wait.
        return self._exported.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        device: tuple[int, int] = self._exported.__dlpack_device__()
        return device

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False:
            raise ValueError("an array on a GPU cannot become NumPy's without a copy")
        on_host = np.empty(self.shape, self.dtype)
        with self._session.lock:
            _core.copy_to_host(self._operand, _core.Operand(self._session.job, on_host, True))
        on_host.flags.writeable = copy is True
        return on_host if dtype is None else on_host.astype(dtype, copy=False)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"scree.GpuArray(shape={self.shape}, dtype={self.dtype})"
