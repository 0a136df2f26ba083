"""Takes the arrays of any library in through DLPack, and makes results of the same kind."""

import math
import sys
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._gpu_array import GpuArray
from ._session import Session

ELEMENT_TYPES = ("int32", "int64", "uint32", "uint64", "float32", "float64")

# These are DLPack's codes for ordinary and pinned memory, and for a GPU's own and managed memory.
_HOST_DEVICES, _GPU_DEVICES = (1, 3), (2, 13)


def _is_of(library: str, kind: str, array: Any) -> bool:
    """Whether it is of that library's class, which is never imported just to find out."""
    return isinstance(array, getattr(sys.modules.get(library), kind, ()))


def element_type(dtype: Any) -> np.dtype[Any]:
    """Takes a name, or a type of Python, NumPy or PyTorch."""
    chosen = np.dtype(str(dtype).removeprefix("torch.") if _is_of("torch", "dtype", dtype) else dtype)
    if chosen.name not in ELEMENT_TYPES:
        raise TypeError(f"the dtype is {chosen}, not one of {', '.join(ELEMENT_TYPES)}")
    return np.dtype(chosen.name)


def _as_numpy(array: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        raise TypeError("a masked array would lose its mask; use its filled() or compressed()")
    numbers = np.asarray(array)
    if numbers.dtype.kind in "fO" and not isinstance(array, np.ndarray | np.generic) and numbers.size:
        # NumPy makes floats or objects of Python's integers if they do not all fit int64.
        items = np.array(array, object)
        if all(isinstance(item, int | np.integer) for item in items.flat):
            if dtype.kind == "f":
                return items.astype(dtype)
            for extreme in int(items.min()), int(items.max()):
                if not np.iinfo(dtype).min <= extreme <= np.iinfo(dtype).max:
                    raise OverflowError(f"{extreme} does not fit {dtype}")
            return items.astype(dtype)
    if numbers.dtype.kind not in "biuf":
        raise TypeError(f"expected integers or real numbers, not {type(array).__name__} of {numbers.dtype}")
    # NumPy converts to floating point faster than a kernel for any type and strides can.
    wanted = dtype if dtype.kind == "f" else numbers.dtype.newbyteorder("=")
    return numbers if numbers.dtype == wanted and numbers.flags.aligned else numbers.astype(wanted)


def _shared(session: Session, array: Any) -> Any:
    """Returns a DLPack capsule. A GPU's library makes Scree's stream wait for the caller's current one."""
    if _is_of("torch", "Tensor", array):
        array = array.detach()
    device = array.__dlpack_device__()[0]
    if device in _HOST_DEVICES:
        return array.cpu().__dlpack__() if _is_of("torch", "Tensor", array) else array
    if device not in _GPU_DEVICES:
        raise ValueError(f"the array is on a device that is not CUDA's (DLPack's type {int(device)})")
    if not session.on_gpu:
        raise ValueError("the array is on a GPU, and this PE runs on the CPU backend")
    return array.__dlpack__(stream=session.stream)


def _speaks_dlpack(array: Any) -> bool:
    return not isinstance(array, np.ndarray) and hasattr(array, "__dlpack_device__")


def operand(session: Session, array: Any, dtype: np.dtype[Any]) -> _core.Operand:
    """Takes an array, a sequence or a number, which the call is going to read as `dtype`."""
    source = _shared(session, array) if _speaks_dlpack(array) else _as_numpy(array, dtype)
    return _core.Operand(session.job, source, False)


def target(session: Session, array: Any) -> _core.Operand:
    """Takes an array that the call is going to write."""
    if not hasattr(array, "__dlpack_device__"):
        raise TypeError(f"out must be an array, not {type(array).__name__}")
    return _core.Operand(session.job, _shared(session, array) if _speaks_dlpack(array) else array, True)


class _Lease:
    """Lends a block of memory to an array, and takes it back once that and all its views are gone.

    The system takes about as long to supply fresh pages as a gather takes to fill them. A loop holds its last
    result while it makes the next, so two spare blocks are enough.
    """

    LEAST_BYTES = 1 << 20
    CACHE_LINE = 64  # Rows arrive out of order, so two that shared a line would fetch it twice.
    spare: deque[Any] = deque(maxlen=2)

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any], size: int) -> None:
        self.block = self._take(size + self.CACHE_LINE)
        start = self.block.ctypes.data
        self.__array_interface__ = {
            "version": 3,
            "shape": shape,
            "typestr": dtype.str,
            "data": (start + -start % self.CACHE_LINE, False),
        }

    def _take(self, size: int) -> Any:
        for _ in range(len(self.spare)):
            try:
                block = self.spare.pop()
            except IndexError:  # Another thread has taken it.
                break
            if size <= block.nbytes <= 2 * size:
                return block
            self.spare.appendleft(block)
        return np.empty(size, np.uint8)

    def __del__(self) -> None:
        if hasattr(self, "block"):
            self.spare.append(self.block)


def drop_spare_memory() -> None:
    _Lease.spare.clear()


def result_like(
    session: Session, model: Any, on_gpu: bool, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> tuple[Any, Callable[[], Any]]:
    """Returns an array to write, and a function that then gives it as the same kind of array as `model`."""
    array: Any
    is_tensor = _is_of("torch", "Tensor", model)
    if not on_gpu:
        size = math.prod(shape) * dtype.itemsize
        array = (
            np.asarray(_Lease(shape, dtype, size)) if size >= _Lease.LEAST_BYTES else np.empty(shape, dtype)
        )
        if is_tensor:
            tensor = sys.modules["torch"].from_numpy(array)
            return array, lambda: tensor
    elif is_tensor:
        # A library's own allocator keeps freed memory, and knows when its streams are done with it.
        array = model.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype.name))
    elif _is_of("cupy", "ndarray", model):
        with model.device:
            array = sys.modules["cupy"].empty(shape, dtype)
        return array, lambda: array
    else:
        array = GpuArray(session, _core.gpu_array(session.job, dtype.name, shape))
    if _speaks_dlpack(model) and hasattr(model, "__array_namespace__") and not is_tensor:
        return array, lambda: model.__array_namespace__().from_dlpack(array)
    return array, lambda: array
