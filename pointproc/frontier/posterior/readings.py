"""The fits with and without the rows that carry the curve on their own.

No data can tell such a row from a typo. The estimate follows it unless the other rows make it
very unlikely, and the intervals span both readings either way.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pointproc._util.checks import Integers
from pointproc.frontier import calibration
from pointproc.frontier.posterior.fitting import Fit

_MOST_REFITS = 3  # one typo can hide the next


class Readings(NamedTuple):
    """The fit that gives the estimate, and its ``rivals``; usually there are none.

    Attributes
    ----------
    doubted : ndarray of int
        The rows that carry a curve.
    set_aside : ndarray of int
        Those of them that the ``chosen`` fit leaves out.
    """

    chosen: Fit
    rivals: list[Fit]
    doubted: Integers
    set_aside: Integers

    @classmethod
    def of(cls, fit: Callable[[Integers], Fit], folds: Integers) -> "Readings":
        """Return the readings of a sample, given how to fit it with the folds of its rows."""

        def without(rows: Integers) -> Fit:
            return fit(np.where(np.isin(np.arange(len(folds)), rows), -1, folds))

        whole = rest = fit(folds)
        doubted = nobody = np.arange(0)
        for _ in range(_MOST_REFITS):
            if not len(rest.carriers):
                break
            doubted = np.union1d(doubted, rest.carriers)
            rest = without(doubted)
        if not len(doubted):
            return cls(whole, [], nobody, nobody)

        deeper = rest.posterior.chances_deeper(rest.points.take(doubted))
        unlikely = doubted[np.minimum(deeper, 1 - deeper) < calibration.LONE_LEVEL]
        if not len(unlikely):
            return cls(whole, [rest], doubted, nobody)
        if len(unlikely) == len(doubted):
            return cls(rest, [whole], doubted, unlikely)
        return cls(without(unlikely), [whole, rest], doubted, unlikely)
