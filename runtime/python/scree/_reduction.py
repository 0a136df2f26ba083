"""Prepares all_reduce() of a number or of an array."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _arrays, _core
from ._session import Session

_ON_NUMBERS: dict[str, Callable[[Any, Any], Any]] = {
    "sum": operator.add,
    "min": min,
    "max": max,
    "bit_and": operator.and_,
    "bit_or": operator.or_,
    "bit_xor": operator.xor,
}


def prepare(session: Session, x: Any, op: str) -> tuple[str, Callable[[], Any]]:
    if op not in _ON_NUMBERS:
        raise ValueError(f"the operation is {op!r}, not one of {', '.join(_ON_NUMBERS)}")
    number = x.item() if isinstance(x, np.generic) else x
    if isinstance(number, int | float):
        if isinstance(number, float) and op.startswith("bit"):
            raise TypeError(f"{op} takes integers, not float")
        # Python combines them, so its integers stay exact, and one PE's 0 goes with another's 0.5.
        return f"the {op} of a number", lambda: functools.reduce(_ON_NUMBERS[op], session.gather(number))

    given = x if hasattr(x, "__dlpack_device__") else np.asarray(x)
    source = _arrays.operand(session, given, np.dtype("int64"))
    widened = "float32" if "float" in source.dtype else "int64"
    dtype = np.dtype(source.dtype if source.dtype in _arrays.ELEMENT_TYPES else widened)
    if dtype.kind == "f" and op.startswith("bit"):
        raise TypeError(f"{op} takes integers, not {source.dtype}")
    shape = tuple(source.shape)
    written, result = _arrays.result_like(session, given, source.on_gpu, shape, dtype)
    target = _arrays.target(session, written)
    on_host = _arrays.target(session, np.empty(shape, dtype)) if source.on_gpu else target
    session.job.copy(source, on_host)

    def run() -> Any:
        session.job.all_reduce(on_host, _core.Op[op])
        if source.on_gpu:
            session.job.copy(on_host, target)
        return result()

    return f"the {op} of {dtype} in the shape {shape}", run
