"""Stop symbolic work that takes too long.

SymPy has no budget of its own, but it is pure Python, so a watching thread can interrupt it.
That needs no second process and no signal, and so works in any thread of any process.
"""

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import mpmath

from pointproc._util.checks import as_positive
from pointproc._util.progress import progress
from pointproc.errors import OutOfTime
from pointproc.numerics.symbolic.locking import locked

T = TypeVar("T")

_seconds: ContextVar[float] = ContextVar("time_limit", default=20.0)
_is_timed: ContextVar[bool] = ContextVar("is_timed", default=False)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Allow each symbolic derivation in the block this long, in place of 20 seconds.

    Parameters
    ----------
    seconds : float
        The limit. It holds in the thread that enters the block.

    Returns
    -------
    context manager
        For a ``with`` block.

    Examples
    --------
    >>> import pointproc as pp
    >>> with time_limit(120):
    ...     pp.copulas.AMH(0.5).rate(at=(1, 1), orthant=(-1, -1)).constant
    3/2
    """
    token = _seconds.set(as_positive(seconds, "the time limit"))
    try:
        yield
    finally:
        _seconds.reset(token)


class _Interrupt(BaseException):
    """Not an ``Exception``, because SymPy catches many of those."""


class _Watch(threading.Thread):
    """Interrupts the thread that made it, from a deadline on, until that thread has stopped it."""

    def __init__(self, seconds: float) -> None:
        super().__init__(daemon=True)
        self.is_needed = True
        self._seconds = min(seconds, threading.TIMEOUT_MAX)
        self._watched = ctypes.c_ulong(threading.get_ident())
        self._finished, self._firing = threading.Event(), threading.Lock()
        self._has_fired = False

    def run(self) -> None:
        wait = self._seconds
        while not self._finished.wait(wait):
            with self._firing:
                if self.is_needed:
                    self._has_fired = True
                    self._raise(ctypes.py_object(_Interrupt))
            wait = 0.5  # a finaliser may have swallowed the interrupt

    def stop(self) -> None:
        """Wait for the watch to end, and withdraw an interrupt that is still on its way."""
        with self._firing:
            if self._has_fired:
                self._raise(None)
        self._finished.set()
        if self.is_alive():
            self.join()

    def _raise(self, exception: Any) -> None:
        ctypes.pythonapi.PyThreadState_SetAsyncExc(self._watched, exception)


@progress("deriving")
@locked
def in_time(function: Callable[..., T], *arguments: Any) -> T:
    """Return ``function(*arguments)``, or raise :class:`OutOfTime` at the time limit."""
    if _is_timed.get():
        return function(*arguments)
    watch, precision, token = _Watch(_seconds.get()), mpmath.mp.prec, _is_timed.set(True)
    try:
        try:
            watch.start()
            return function(*arguments)
        finally:
            watch.is_needed = False
            watch.stop()
    except _Interrupt:
        watch.stop()  # the interrupt may have landed in the first attempt
        mpmath.mp.prec = precision  # or kept SymPy from restoring this
        raise OutOfTime(
            f"the derivation took more than {_seconds.get():g} s; "
            "allow it longer with `with pointproc.time_limit(seconds):`"
        ) from None
    finally:
        _is_timed.reset(token)
