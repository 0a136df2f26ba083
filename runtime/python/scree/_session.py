"""Keeps the PEs in step. Each prepares a call alone, and none sends before all have said that they can."""

import builtins
import hashlib
import json
import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from . import _core

T = TypeVar("T")

CLOSING = "close()"


def _type_named(name: str) -> Any:
    return _core.InputError if name == "InputError" else getattr(builtins, name, None)


def _nearest_common_type(error: Exception) -> str:
    """Names the most specific of its types that every PE has, and can make from a text alone."""
    kinds = (kind for kind in type(error).__mro__ if not issubclass(kind, UnicodeError))
    return str(next(kind for kind in kinds if _type_named(kind.__name__) is kind).__name__)


class Session:
    """This is what a Runtime shares with its tables and maps."""

    def __init__(self, job: _core.Job) -> None:
        self.job = job
        self.pe, self.n_pes, self.stream = job.pe, job.n_pes, job.stream
        self.on_gpu = job.backend == "cuda"
        self.lock = threading.RLock()
        self.is_closed = False
        self._has_failed = False
        self._process = os.getpid()

    def together(self, call: str, prepare: Callable[[], Callable[[], T]]) -> T:
        """Makes a collective call. `prepare` checks the arguments, and returns the collective part."""
        return self.agreeing(call, lambda: ("", prepare()))

    def agreeing(self, call: str, prepare: Callable[[], tuple[str, Callable[[], T]]]) -> T:
        """Does the same, where `prepare` also returns a text that must be the same on all PEs."""
        with self.lock:
            try:
                try:
                    terms, run = prepare()
                except Exception as error:
                    if self.n_pes > 1:
                        self._agree(call, "", error)
                    raise
                self._agree(call, terms, None)
                return run()
            except _core.Error as error:
                self._has_failed |= not isinstance(error, _core.InputError)
                raise

    def gather(self, value: Any) -> list[Any]:
        """Collective. Returns every PE's value, which must be of the types that JSON has."""
        return [
            json.loads(line) for line in self.job.all_gather(f"{json.dumps(value)}\n".encode()).splitlines()
        ]

    def _agree(self, call: str, terms: str, error: Exception | None) -> None:
        # The usual case takes one small reduction. A PE with an error gives a word that no other does.
        word = int.from_bytes(hashlib.blake2b(f"{call} {terms}".encode(), digest_size=8).digest(), "little")
        if self.job.are_alike(word if error is None else self.pe):
            return
        refusal = None if error is None else [_nearest_common_type(error), str(error)]
        calls, all_terms, refusals = zip(*self.gather([call, terms, refusal]), strict=True)

        def contrast(texts: tuple[str, ...]) -> str:
            other = next(pe for pe, text in enumerate(texts) if text != texts[0])
            return f"PE 0 has {texts[0]}, and PE {other} has {texts[other]}"

        if CLOSING in calls:
            gone, staying = calls.index(CLOSING), next(pe for pe, text in enumerate(calls) if text != CLOSING)
            raise _core.Error(f"scree: PE {gone} has left the job, while PE {staying} calls {calls[staying]}")
        shared: Any
        if any(refusals):
            pe, (kind, text) = next((pe, said) for pe, said in enumerate(refusals) if said)
            shared = _type_named(kind)(f"PE {pe}: {text}")
        elif len(set(calls)) > 1:
            shared = ValueError(f"the PEs make different calls: {contrast(calls)}")
        else:
            shared = ValueError(f"the PEs disagree on {call}: {contrast(all_terms)}")
        shared._is_on_every_pe = True
        raise shared from error

    def close(self, error: BaseException | None) -> None:
        """Leaves the job. If `error` is this PE's alone, the others are not waited for, and get an Error."""
        if os.getpid() != self._process:
            return
        with self.lock:
            if self.is_closed:
                return
            is_orderly = (
                error is None
                or hasattr(error, "_is_on_every_pe")
                or isinstance(error, _core.InputError)
                or (isinstance(error, SystemExit) and not error.code)
            )
            abruptly = self.n_pes > 1 or self._has_failed
            try:
                if is_orderly and not self._has_failed:
                    self._agree(CLOSING, "", None)
                    abruptly = False
            finally:
                self.job.close(abruptly)
                self.is_closed = True
