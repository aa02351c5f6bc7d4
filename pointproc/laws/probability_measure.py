"""What users ask of a law in numbers: masses, densities, quantiles and exact draws."""

from abc import abstractmethod
from functools import lru_cache
from typing import Any, final

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from scipy import special

from pointproc._util.checks import (
    Floats,
    Seed,
    as_count,
    as_rows,
    one_or_many,
    require_memory,
)
from pointproc.errors import NoMass
from pointproc.geometry import Rectangles, Region, as_region
from pointproc.measures import Measure
from pointproc.measures.integration.curved_sets import log_mass_of
from pointproc.measures.inversion import points_at_shares
from pointproc.numerics.evaluation.logspace import from_log
from pointproc.numerics.evaluation.tolerance import tolerance
from pointproc.numerics.symbolic.exact import Centre


class ProbabilityMeasure(Measure):
    """The numerical half of :class:`Law`."""

    @abstractmethod
    def seen_from(self, at: Any) -> tuple[Measure, Centre]:
        """Return the measure and a finite centre that stand for this one at a user's centre."""

    @final
    def log_mass(
        self, at: Any, offset: ArrayLike | Region | None = None, *, rtol: float = 1e-8
    ) -> Any:
        """Return the log probability of the rectangle between ``at`` and ``at + offset``.

        ``log_mass(region)`` is that of a set, such as a :class:`Where`.

        Parameters
        ----------
        at : number or sequence of numbers
            One corner, in Python, NumPy or SymPy numbers. An infinite coordinate is first
            mapped by y → -1/y, so from +inf an offset of -h means y > 1/h, and -inf every y.
        offset : array_like of shape (d,) or (m, d), or Region
            The signed sides, which may be infinite, or any set of offsets. They are never added
            to ``at``.
        rtol : float
            The relative error allowed. Normal and Student boxes in many dimensions need more than
            the default, such as 1e-3. They are then simulated, and miss it once in 1,000 boxes.

        Returns
        -------
        float or ndarray of shape (m,)
            Accurate to ``rtol``, which is the probability's relative accuracy.

        Raises
        ------
        AccuracyError
            Where that accuracy is out of reach.

        Examples
        --------
        >>> import pointproc as pp
        >>> from scipy import stats
        >>> round(pp.as_law(stats.beta(1, 3)).log_mass(at=1, offset=-1e-200) / np.log(10).item())
        -600
        """
        if offset is None:
            at, offset = Centre.origin(self.dim), as_region(at, self.dim)
        law, centre = self.seen_from(at)
        with tolerance(rtol):
            if isinstance(offset, Region):
                return log_mass_of(law, centre, as_region(offset, self.dim))
            offsets, single = as_rows(offset, self.dim, "offset")
            boxes = Rectangles.between(_reaching_ends(offsets, law, centre))
            return one_or_many(law.log_masses(centre, boxes), single)

    @final
    def mass(self, at: Any, offset: ArrayLike | Region | None = None, *, rtol: float = 1e-8) -> Any:
        """Return the exponential of :meth:`log_mass`. Below 5e-324 it rounds to zero.

        Parameters
        ----------
        at : number or sequence of numbers
            The centre, as for :meth:`log_mass`; or a set, given alone.
        offset : array_like of shape (d,) or (m, d), or Region
            The signed sides, or a set of offsets.
        rtol : float
            The relative error allowed, as for :meth:`log_mass`.

        Returns
        -------
        float or ndarray of shape (m,)
            The probabilities.
        """
        logs = self.log_mass(at, offset, rtol=rtol)
        masses = from_log(logs)
        return masses if masses.ndim else masses.item()

    def cdf(self, points: ArrayLike, *, rtol: float = 1e-8) -> Any:
        """Return the distribution function, at one point or at the rows of an array.

        Parameters
        ----------
        points : array_like of shape (d,) or (m, d)
            One point, or m of them.
        rtol : float
            The relative error allowed, as for :meth:`log_mass`.

        Returns
        -------
        float or ndarray of shape (m,)
            The probability of lying below each point on every axis.
        """
        rows, single = as_rows(points, self.dim, "points")
        below = Rectangles(np.full_like(rows, -np.inf), rows)
        with tolerance(rtol):
            return one_or_many(from_log(self.log_masses(Centre.origin(self.dim), below)), single)

    def pdf(self, points: ArrayLike) -> Any:
        """Return the density, at one point or at the rows of an array.

        Parameters
        ----------
        points : array_like of shape (d,) or (m, d)
            One point, or m of them.

        Returns
        -------
        float or ndarray of shape (m,)
            Zero outside the support.
        """
        rows, single = as_rows(points, self.dim, "points", infinite=False)
        return one_or_many(np.exp(self.log_density_anywhere(Centre.origin(self.dim), rows)), single)

    def sample(self, n: int, *, rng: Seed = None) -> Floats:
        """Return n independent draws, as an array of shape ``(n, d)``.

        Parameters
        ----------
        n : int
            The sample size.
        rng : int or numpy.random.Generator, optional
            The seed or generator of the random numbers.

        Returns
        -------
        ndarray of shape (n, d)
            One draw in each row.
        """
        size = as_count(n, "n")
        require_memory(size * self.dim)
        return self.draw_anywhere(size, np.random.default_rng(rng))

    def draw_anywhere(self, size: int, rng: np.random.Generator) -> Floats:
        """Return draws from the whole law. Define this where there is a direct method.

        Parameters
        ----------
        size : int
            The number of draws.
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        ndarray of shape (size, d)
            The points themselves, and not offsets.
        """
        at = Centre(tuple(low if low.is_finite else sp.S.Zero for low, _ in self.bounds))
        offsets = self.draw_in(at, *self.extent(at), size, rng)
        return np.asarray(at) + offsets if any(at) else offsets

    def quantile(self, levels: Floats) -> Floats:
        """Return the quantiles of a law on the line. Define this where there is a direct method.

        Parameters
        ----------
        levels : ndarray of shape (m,)
            Probabilities.

        Returns
        -------
        ndarray of shape (m,)
            The quantiles.
        """
        at = Centre((low if (low := self.bounds[0][0]).is_finite else sp.S.Zero,))
        (start,), (stop,) = self.extent(at)
        offsets = self.at_shares(at, start, stop, special.logit(np.ravel(levels)))
        return at[0] + offsets.reshape(np.shape(levels))

    @final
    def at_shares(self, at: Centre, low: float, high: float, shares: Floats) -> Floats:
        """Return the offsets, on the line, that cut an interval's mass at given log odds."""
        return points_at_shares(
            lambda *ends: self.log_masses(at, Rectangles(*ends)), low, high, shares
        )

    @final
    def sample_box(self, at: Any, offset: ArrayLike, size: int, *, rng: Seed = None) -> Floats:
        """Return exact draws from the law, given the rectangle between ``at`` and ``at + offset``.

        Parameters
        ----------
        at : number or sequence of numbers
            The centre, as for :meth:`log_mass`.
        offset : array_like of shape (d,)
            The signed sides.
        size : int
            The number of draws.
        rng : int or numpy.random.Generator, optional
            The seed or generator of the random numbers.

        Returns
        -------
        ndarray of shape (size, d)
            Offsets from ``at``. The cost does not depend on how small the probability is.

        Examples
        --------
        >>> import pointproc as pp
        >>> from scipy import stats
        >>> offsets = pp.as_law(stats.norm()).sample_box(at=40, offset=1e-30, size=5, rng=0)
        >>> bool(((0 < offsets) & (offsets < 1e-30)).all())
        True
        """
        offsets, single = as_rows(offset, self.dim, "offset")
        if not single:
            raise ValueError(f"sample_box takes one offset, of shape ({self.dim},)")
        (law, centre), box = self.seen_from(at), Rectangles.between(offsets)
        size = as_count(size, "size")
        require_memory(size * self.dim)
        if not _has_mass(law, centre, tuple(offsets[0])):
            raise NoMass(f"{self} has no mass between {centre} and that plus {offsets[0]}")
        return law.draw_in(centre, box.low[0], box.high[0], size, np.random.default_rng(rng))


@lru_cache(maxsize=256)
def _has_mass(law: Measure, at: Centre, offset: tuple[float, ...]) -> bool:
    """Remembered, like the box's envelope: a few draws cost far less than its mass."""
    return bool(law.log_masses(at, Rectangles.between(np.array([offset])))[0] > -np.inf)


def _reaching_ends(offsets: Floats, law: Measure, at: Centre) -> Floats:
    """Return offsets in which ``end - at``, as floats round it, reaches that end of the support.

    The centre stands for a decimal, so it could otherwise stop just short of a tail that matters.
    """
    if all(x.is_Integer for x in at.exact):
        return offsets
    for end, distance in zip(law.extent(Centre.origin(law.dim)), law.extent(at), strict=True):
        offsets = np.where((offsets == end - at) & (offsets != 0), distance, offsets)
    return offsets
