"""The relative error that a user allows a mass, for whichever law in the end computes it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pointproc._util.checks import as_number

FULL_ACCURACY = 1e-8

_allowed: ContextVar[float] = ContextVar("rtol", default=FULL_ACCURACY)


@contextmanager
def tolerance(rtol: float) -> Iterator[None]:
    """Allow the masses within the block this relative error."""
    if rtol is None or not FULL_ACCURACY <= (value := as_number(rtol, "rtol")) <= 0.1:
        raise ValueError(f"rtol must be between {FULL_ACCURACY:g} and 0.1, not {rtol!r}")
    token = _allowed.set(value)
    try:
        yield
    finally:
        _allowed.reset(token)


def allowed_error() -> float:
    """Return the relative error that is allowed here."""
    return _allowed.get()
