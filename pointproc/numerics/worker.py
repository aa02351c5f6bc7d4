"""Run symbolic work in another process, so that it can be stopped when it takes too long.

The pool is loky's: it never re-imports ``__main__``, so it works in a notebook, in a script with
no guard, and inside another pool's worker.
"""

import atexit
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from pointproc.checks import as_positive
from pointproc.errors import OutOfTime

T = TypeVar("T")

_IDLE_SECONDS = 600
_seconds: ContextVar[float] = ContextVar("time_limit", default=20.0)
_is_worker: ContextVar[bool] = ContextVar("is_worker", default=False)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Allow each symbolic derivation in the block this long, in place of 20 seconds.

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


def run(function: Callable[..., T], *arguments: Any) -> T:
    """Return ``function(*arguments)``, or raise :class:`OutOfTime`."""
    if _is_worker.get():
        return function(*arguments)
    with _lock(os.getpid()):
        try:
            pool = _pool(os.getpid())
            _submit(pool, _call, int).result()  # starting up does not count against the limit
            result, error = _submit(pool, _call, function, *arguments).result(_seconds.get())
        except BaseException as cause:  # an interrupt, too, must not leave the worker busy
            _pool.cache_clear()
            pool.shutdown(kill_workers=True)
            if isinstance(cause, TimeoutError):
                raise OutOfTime(
                    f"the derivation took more than {_seconds.get():g} s; "
                    "allow it longer with `with pointproc.time_limit(seconds):`"
                ) from None
            raise
    if error is not None:
        raise error
    return result


def _call(function: Callable[..., T], *arguments: Any) -> tuple[T | None, Exception | None]:
    _is_worker.set(True)
    try:
        return function(*arguments), None
    except ValueError as refusal:  # an answer of sorts, which needs no remote traceback
        return None, refusal


def _submit(pool: Any, *task: Any) -> Any:
    """Workers of Dask and of multiprocessing are daemons, which Python forbids to have children."""
    process = multiprocessing.current_process()
    was_daemon, process.daemon = process.daemon, False
    try:
        return pool.submit(*task)
    finally:
        process.daemon = was_daemon


@cache
def _pool(pid: int) -> Any:
    """Return this process's own pool; a forked child cannot use its parent's."""
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        max_workers=1, timeout=_IDLE_SECONDS, initializer=_follow, initargs=(pid,)
    )


atexit.register(_pool.cache_clear)  # loky's finaliser fails once modules are torn down


def _follow(parent: int) -> None:
    """End this worker when its parent is killed; left alone, it would hold the parent's pipes."""
    # A terminal or a notebook interrupts the whole group, and the parent knows what to do.
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(0)

    if os.getppid() == parent:  # a launcher may stand between them, as on Windows
        threading.Thread(target=watch, daemon=True).start()


@cache
def _lock(pid: int) -> threading.Lock:
    return threading.Lock()
