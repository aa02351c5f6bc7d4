"""Which points enter the likelihood, and how."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.frozen import cached_property
from pointproc.frontier import calibration
from pointproc.frontier.posterior.basis import Basis
from pointproc.frontier.posterior.prior import Likelihood, Posterior
from pointproc.inference.thresholds import growing_count
from pointproc.numerics.grids import evenly

RESOLUTION = 1e-5  # of heights whose spread is 1
_CENSORED = 4000  # sites that stand for all the rest


@dataclass(frozen=True, eq=False)
class Design:
    """The basis at some points, each of which stands for ``weights`` like it."""

    matrix: Any
    weights: Floats

    @cached_property
    def _dense(self) -> Floats:
        return self.matrix.toarray() if sparse.issparse(self.matrix) else self.matrix

    @cached_property
    def _fast(self) -> Any:
        return self.matrix if self._dense.size > 10**5 else self._dense

    def values(self, coefficients: Floats) -> Floats:
        """Return the curve at each point."""
        return self._fast @ coefficients

    def variances(self, root: Floats) -> Floats:
        """Return the curve's variance at each point, given a root of the covariance."""
        spread = self._fast @ root
        return np.einsum("ij,ij->i", spread, spread)

    def gather(self, values: Floats) -> Floats:
        """Return the weighted sum of each basis function times values at the points."""
        return (values * self.weights) @ self._fast

    def likelihood(self, precisions: Floats, shifts: Floats) -> Likelihood:
        """Return the product of one normal factor for each point."""
        weighted = self._dense * (precisions * self.weights)[:, None]
        return Likelihood(self._fast.T @ weighted, self.gather(shifts))


class Points(NamedTuple):
    """Rows of a sample, in the units of the fit.

    Attributes
    ----------
    known : ndarray
        The variance of the noise whose size is known.
    blur : ndarray
        The variance that rounding of the inputs would add, if they are rounded.
    """

    places: Floats
    heights: Floats
    covariates: Floats
    known: Floats
    blur: Floats

    def take(self, rows: Integers | slice) -> "Points":
        """Return some of the rows."""
        return Points(*(column[rows] for column in self))


@dataclass(frozen=True, eq=False)
class Sites:
    """Points that are ``seen`` at their ``heights``, or else only known to lie below them.

    Attributes
    ----------
    rows : ndarray of int
        Which of the sample they are.
    scale, reference : float
        The spread of all the depths, and the median of those that are seen.
    """

    rows: Integers
    design: Design
    heights: Floats
    seen: Booleans
    points: Points
    scale: float
    reference: float

    @classmethod
    def under(
        cls, curve: Posterior, basis: Basis, points: Points, stretches: Floats, noise: float
    ) -> "Sites":
        """Censor the points that lie deep under a curve, and let a few of those stand for all.

        The cut follows the ``stretches`` of the depths. It is lower where the curve is in doubt,
        so that a lone point is never censored, and it is well below the reach of the ``noise``.
        """
        places, heights = points.places, points.heights
        fitted = basis.apply(lambda rows: rows @ curve.mean, places)
        depths = fitted - heights
        errors = basis.apply(lambda rows: np.linalg.norm(rows @ curve.root, axis=1), places)
        n = len(depths)
        wanted = growing_count(n, calibration.SEEN, 1 / 3, least=1, most=calibration.MOST_SEEN * n)
        if noise:
            in_reach = int(np.sum(depths < 6 * noise))
            wanted = max(wanted, min(in_reach, int(calibration.MOST_SEEN * n)))
        share = wanted / n
        low, high, cut, reference = np.quantile(depths / stretches, [0.25, 0.75, share, share / 2])
        cuts = max(cut, 10 * RESOLUTION) * stretches + 2 * errors
        seen = depths < cuts
        if seen.sum() > 3 * wanted:  # the depths are below the resolution
            seen[np.argsort(depths - cuts)[int(3 * wanted) :]] = False
        chances = np.ones(len(seen))
        chances[~seen] = np.minimum(_CENSORED * errors[~seen] / errors[~seen].sum(), 1)
        rows = np.r_[np.flatnonzero(seen), np.flatnonzero(~seen)[spread_out(chances[~seen])]]
        return cls(
            rows,
            Design(basis(places[rows]), 1 / chances[rows]),
            np.maximum(heights[rows], (fitted - cuts)[rows]),
            seen[rows],
            points.take(rows),
            *np.maximum([0.8 * (high - low), max(reference, noise)], 10 * RESOLUTION),
        )


def spread_out(chances: Floats) -> Integers:
    """Return rows that are each taken with its chance, evenly along the rows."""
    return np.flatnonzero(evenly(len(chances)) < chances)
