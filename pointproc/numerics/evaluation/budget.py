"""Bound the high-precision work within a calculation, so that one that cannot succeed does end.

Work is counted in operations and not in seconds, so a result never depends on the machine.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from pointproc.errors import AccuracyError


@dataclass
class _Budget:
    left: float


_open: ContextVar[tuple[_Budget, ...]] = ContextVar("budgets", default=())


@contextmanager
def budget(operations: float) -> Iterator[None]:
    """Allow the block this many operations of 256 bits; a million take about ten seconds."""
    token = _open.set((*_open.get(), _Budget(operations)))
    try:
        yield
    finally:
        _open.reset(token)


def spend(operations: int, bits: int) -> None:
    """Charge every open budget, and raise if one is used up."""
    for account in _open.get():
        account.left -= operations * max(1, bits / 256) ** 1.3
        if account.left < 0:
            raise AccuracyError(
                "this needs too many evaluations in high precision. The formula may oscillate "
                "without end, or cancel to thousands of digits"
            )
