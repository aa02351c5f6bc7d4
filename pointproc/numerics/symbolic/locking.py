"""Let one thread at a time do symbolic or high-precision work.

SymPy evaluates special functions by changing mpmath's precision, which all threads share, and it
does so even to find a sign. Two threads would then compute at each other's precision. Such work
is pure Python, so taking turns costs no speed.
"""

import os
import threading
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import mpmath

P = ParamSpec("P")
T = TypeVar("T")

_FLOAT_BITS = 53
LOCK = threading.RLock()

# A child that is forked during another thread's turn would wait for that thread for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=LOCK.acquire,
        after_in_parent=LOCK.release,
        after_in_child=LOCK._at_fork_reinit,  # type: ignore[attr-defined]
    )


def locked(function: Callable[P, T]) -> Callable[P, T]:
    """Make a function wait for its turn. Use it wherever SymPy may evaluate a number."""

    @wraps(function)
    def in_turn(*args: P.args, **kwargs: P.kwargs) -> T:
        with LOCK:
            if mpmath.mp.prec >= _FLOAT_BITS:
                return function(*args, **kwargs)
            with mpmath.workprec(_FLOAT_BITS):  # SymPy reads a float at the user's precision
                return function(*args, **kwargs)

    return in_turn
