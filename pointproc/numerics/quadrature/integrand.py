"""What quadrature asks of a function, and what it can tell the function in return."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pointproc._util.checks import Floats, Integers

LOG_NEGLIGIBLE = np.log(1e-12)  # of an integral


@dataclass(frozen=True)
class Cut:
    """A place on one axis where an integrand changes branch.

    ``log_r`` locates it, from the earlier coordinates and the box's log start and log width on
    every axis. A seam is the integrand's own, and not a projection of the box's sides.
    With ``is_pole``, panels grade towards it from both sides. ``estimate`` takes the same
    arguments, and gives what floats alone can tell of log r, with a bound on its relative error.
    """

    log_r: Callable[[Sequence[Floats], Sequence[Floats], Sequence[Floats]], Floats]
    is_seam: bool = False
    is_pole: bool = False
    estimate: Callable[..., tuple[Floats, Floats]] | None = None


@dataclass(frozen=True)
class Hints:
    """Facts about the nodes that an integrand is free to ignore.

    With ``log_weight``, an error only matters beside the weighted sum within its row, or beside
    ``log_total``. With ``cut``, the nodes lie on that ``side`` of it, at ``log_distance``, which
    is known to more digits than the coordinate itself. ``box`` says which box each row is in.
    A search needs no digits, and may be given zero wherever floats cannot tell the value.
    """

    log_weight: Floats | None = None
    log_total: Floats | float = -np.inf
    cut: Cut | None = None
    side: int = 0
    log_distance: Floats | None = None
    box: Integers | None = None
    is_search: bool = False

    @property
    def log_negligible(self) -> Floats | float:
        """The error at each node that is lost beside the total; infinite at one of no weight."""
        if (weight := self.log_weight) is None:
            return -np.inf
        return np.where(weight > -np.inf, self.log_total + LOG_NEGLIGIBLE - weight, np.inf)


NO_HINTS = Hints()


class Integrand(ABC):
    """A non-negative function of coordinates r > 0, which may have poles where some r is 0.

    ``cuts[k]`` lists where it changes branch along axis k; it is empty if there are none at all.
    """

    cuts: Sequence[Sequence[Cut]] = ()

    @abstractmethod
    def __call__(self, log_r: Sequence[Floats], hints: Hints = NO_HINTS) -> Floats:
        """Return its logarithm, from one array of log r per axis. The arrays broadcast."""
