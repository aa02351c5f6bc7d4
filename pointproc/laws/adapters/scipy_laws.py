"""SciPy's distributions on the line, classic and new, as laws."""

import hashlib
import pickle
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
import sympy as sp
from scipy import special, stats

from pointproc._util.checks import Booleans, Floats, as_rows
from pointproc._util.chunks import chunks
from pointproc._util.frozen import Frozen, cached_property
from pointproc.errors import AccuracyError
from pointproc.geometry import Orthant, Rectangles
from pointproc.laws.adapters.identity import description
from pointproc.laws.adapters.scipy_tails import ROUNDING, ScipyTail
from pointproc.laws.law import Law
from pointproc.measures import DensityMeasure, Support
from pointproc.measures.draws.fitted_grid import MANY_DRAWS
from pointproc.measures.integration.rays import Ray
from pointproc.numerics import interpolation
from pointproc.numerics.quadrature.breaks import NO_BREAKS, Breaks
from pointproc.numerics.quadrature.integrand import Integrand
from pointproc.numerics.symbolic.exact import Centre, exact

# Differences of SciPy's cdf keep ten digits above this mass. Smaller boxes integrate the density.
_PLAIN_MASS = 1e-4
_CENTRAL_LEVELS = np.array([0.03, 0.2, 0.4, 0.5, 0.7, 0.9, 0.97])
_TAIL_LEVELS = np.array([1e-9, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01])
_WORTH_A_TABLE = 10_000  # intervals
_TRIAL_DRAWS = 2000


class _Audit(NamedTuple):
    """SciPy's cdf at ordered places, and which of its methods agree with its density there."""

    places: Floats
    levels: Floats
    cdf_is_exact: bool
    cdf_is_close: bool
    quantiles_agree: bool


@np.errstate(all="ignore")
def _log_differences(
    cdf: Callable[[Floats], tuple[Floats, Floats]], low: Floats, high: Floats
) -> Floats:
    """Return the log masses of intervals from a cdf with errors; NaN where they lack the digits."""
    # Intervals often share an end, such as the centre or infinity.
    lows, highs = (x[:1] if len(x) > 1 and (x == x[0]).all() else x for x in (low, high))
    levels, errors = cdf(np.concatenate([lows, highs]))
    count = len(lows)
    masses, error = levels[count:] - levels[:count], errors[count:] + errors[:count]
    return np.where(masses > np.maximum(_PLAIN_MASS, 1e9 * error), np.log(masses), np.nan)


class ScipyLaw(Frozen, Law):
    """A SciPy distribution that is known only through its methods.

    The density defines the law. The cdf, quantiles and draws are used for their speed, once they
    have agreed with it. Unless it ``is_smooth``, the density is probed for jumps.
    """

    _levels = _CENTRAL_LEVELS  # SciPy's default cdf is a quadrature, which can miss a far mass

    def __init__(self, distribution: Any, name: str, *, is_smooth: bool) -> None:
        self._distribution, self._name, self._is_smooth = distribution, name, is_smooth
        self._is_classic = hasattr(distribution, "rvs")
        if not is_smooth:
            self._require_one_density()

    @np.errstate(all="ignore")
    def _require_one_density(self) -> None:
        """A subclass that replaces only one of the two inherits the other from another law."""
        places = self._quantiles[np.isfinite(self._quantiles)]
        plain, logs = self._distribution.pdf(places), self._distribution.logpdf(places)
        if not np.allclose(plain, np.exp(logs), rtol=1e-8, atol=0):
            raise ValueError(f"the pdf and the logpdf of {self} disagree; define both, or only one")

    @property
    def support(self) -> Support:
        return [self._distribution.support()]

    @property
    def frozen(self) -> Any:
        """The frozen distribution, if it belongs to one of SciPy's own classic families."""
        return self._distribution if self._is_classic and self._is_smooth else None

    @np.errstate(all="ignore")
    def logpdf(self, points: Any) -> Any:
        rows, _ = as_rows(points, 1, "points")
        logs = self._distribution.logpdf(rows[:, 0])
        return logs if np.ndim(points) else float(logs[0])

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        return [[*super().knots(at)[0], exact(self._median, "the median")]]

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        if not self._is_smooth:
            return super().breaks(at, boxes, effort)
        # In a box far wider than the law, SciPy's density may underflow at every node.
        first, last = self._quantiles[[0, -1]]
        if np.minimum(boxes.high - boxes.low, 1).max() > 1e3 * (last - first):
            return [Breaks(np.array([first, last]) - at[0])]
        return [NO_BREAKS]

    def draw_anywhere(self, size: int, rng: np.random.Generator) -> Floats:
        if self._draws_agree:
            return self._scipy_draws(size, rng)
        return super().draw_anywhere(size, rng)

    def _scipy_draws(self, size: int, rng: np.random.Generator) -> Floats:
        if self._is_classic:
            return self._distribution.rvs((size, 1), random_state=rng)
        return self._distribution.sample((size, 1), rng=rng)

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        logs = np.full(len(low), np.nan)
        if self._audit.cdf_is_exact:
            is_many = self._is_smooth and len(low) > _WORTH_A_TABLE
            cdf = self._looked_up_cdf if is_many else self._cdf
            for rows in chunks(len(low), 2**15):
                logs[rows] = _log_differences(partial(cdf, at), low[rows, 0], high[rows, 0])
        if (left := np.isnan(logs)).any():
            logs[left] = self._integrated(at, low[left], high[left])
        return logs

    def _cdf(self, at: Centre, offsets: Floats) -> tuple[Floats, Floats]:
        """Return the cdf, and how far the rounding of its argument can move it."""
        (start,), (stop,) = self.extent(at)
        levels, errors = (offsets >= stop).astype(float), np.zeros(len(offsets))
        if len(steps := offsets[inner := (start < offsets) & (offsets < stop)]):
            x = at[0] + steps
            slack = ROUNDING * (np.abs(x) + abs(at[0]))
            is_sound = self._trusts_cdf(x) & (np.minimum(steps - start, stop - steps) > 100 * slack)
            levels[inner], moves = self._cdf_within(x, slack)
            errors[inner] = np.where(is_sound, moves, np.inf)
        return levels, errors

    def _cdf_within(self, x: Floats, slack: Floats) -> tuple[Floats, Floats]:
        """Return SciPy's cdf, and how much it changes within some slack of each point."""
        return self._distribution.cdf(x), slack * np.exp(self._distribution.logpdf(x))

    def _looked_up_cdf(self, at: Centre, offsets: Floats) -> tuple[Floats, Floats]:
        """Return :meth:`_cdf` from a table, wherever that is nearly as accurate."""
        table, middle, reach = self._table
        levels = table(at[0] - middle + offsets)
        rounding = table.steepest * ROUNDING * (abs(at[0]) + abs(middle) + reach)
        errors = np.full(len(levels), error := 2 * interpolation.TOLERANCE + rounding)
        if len(left := np.flatnonzero(np.isnan(levels) | (error > 1e-12))):
            levels[left], errors[left] = self._cdf(at, offsets[left])
        return levels, errors

    @cached_property
    def _table(self) -> tuple[interpolation.Table, float, float]:
        """The cdf on the bulk of the law, with the middle of that and its half-width."""
        bulk = self._median + 2 * self._spread * np.array([-1, 1])
        low, high = bulk.clip(*self._quantiles[[0, -1]])
        middle, reach = (high + low) / 2, (high - low) / 2
        table = interpolation.Table(lambda x: self._distribution.cdf(middle + x), reach, floor=1)
        return table, middle, reach

    def _trusts_cdf(self, x: Floats) -> Booleans:
        return (self._quantiles[0] <= x) & (x <= self._quantiles[-1])

    def _integrated(self, at: Centre, low: Floats, high: Floats) -> Floats:
        logs = super().log_box(at, low, high)
        # SciPy often takes the logarithm of a density that has underflowed.
        log_densities = logs - np.log(np.minimum(high - low, 1)[:, 0])
        if ((log_densities == -np.inf) | (np.abs(log_densities + 740) < 60)).any():
            raise AccuracyError(
                f"SciPy's density of {self} is zero or next to underflow in this box. "
                "State the law as a DensityLaw"
            )
        return logs

    def quantile(self, levels: Floats) -> Floats:
        levels = np.asarray(levels, dtype=float)
        is_far = np.minimum(levels, 1 - levels) < _TAIL_LEVELS[0]
        is_own = (is_far | (not self._audit.quantiles_agree)) & (levels > 0) & (levels < 1)
        if not is_own.any():
            return self._scipy_quantiles(levels)
        points = self._scipy_quantiles(np.where(is_own, 0.5, levels))
        points[is_own] = super().quantile(levels[is_own])
        return points

    def _scipy_quantiles(self, levels: Floats) -> Floats:
        inverse = self._distribution.ppf if self._is_classic else self._distribution.icdf
        try:
            return np.array(inverse(levels), dtype=float)
        except (ArithmeticError, RuntimeError, RuntimeWarning):  # its root finders give up so
            return np.full(levels.shape, np.nan)

    @cached_property
    @np.errstate(all="ignore")
    def _quantiles(self) -> Floats:
        return self._scipy_quantiles(self._levels)

    @property
    def _median(self) -> float:
        return float(self._quantiles[self._levels == 0.5][0])

    @property
    def _spread(self) -> float:
        return float(np.ptp(self._quantiles[np.isin(self._levels, _CENTRAL_LEVELS)]))

    @cached_property
    @np.errstate(all="ignore")
    def _audit(self) -> _Audit:
        origin, places = Centre.origin(1), self._places_to_audit()
        levels, rounding = self._cdf(origin, places)
        try:
            boxes = Rectangles(places[:-1, None], places[1:, None])
            masses = np.exp(self.log_integrals(origin, boxes))
        except AccuracyError:  # a density too rough to integrate cannot speak against the rest
            return _Audit(places, levels, False, True, True)
        misfit = np.abs(np.diff(levels) - masses) - rounding[:-1] - rounding[1:]
        is_exact = len(masses) > 0 and bool((misfit < 5e-13 + 1e-10 * masses).all())
        is_close = len(masses) > 0 and bool((misfit < 1e-6).all())
        if not is_close:
            self._require_total_of_one()
        reached, rounding = self._cdf(origin, self._quantiles)
        allowed = 1e-8 * np.minimum(self._levels, 1 - self._levels) + 1e-14 + rounding
        agree = np.isfinite(self._quantiles) & (np.abs(reached - self._levels) <= allowed)
        return _Audit(places, levels, is_exact, is_close, is_close and bool(agree.all()))

    def _places_to_audit(self) -> Floats:
        """Return the quantiles, and places ever nearer the median, where a cdf may underflow."""
        spread = self._spread
        outside = self._distribution.cdf(self._median + spread * np.array([-8.0, 8.0]))
        if (np.abs(outside - 0.5) > 0.5 + 1e-6).any():
            raise ValueError(f"{self} is not a law on the line: its cdf leaves [0, 1]")
        steps = spread * np.outer([-1, 1], [0.03, 3e-3, 1e-4, 1e-6, 1e-9])
        places = np.union1d(self._quantiles, self._median + steps)
        (low,), (high,) = self.extent(Centre.origin(1))
        return places[(low < places) & (places < high) & self._trusts_cdf(places)]

    def _require_total_of_one(self) -> None:
        """The cdf disagrees with the density, so the density had better be one."""
        total = np.exp(self.log_integrals(Centre.origin(1), Rectangles.whole(1))[0])
        if abs(total - 1) > 1e-8:
            raise ValueError(
                f"the density of {self} disagrees with its cdf, and integrates to {total:.10g}. "
                "If it has a narrow peak, state it as a DensityLaw"
            )

    @cached_property
    @np.errstate(all="ignore")
    def _draws_agree(self) -> bool:
        """Whether a trial sample fits the cdf. A true sampler fails once in a million laws."""
        if self._is_classic and type(self._distribution.dist)._rvs is stats.rv_continuous._rvs:
            return self._audit.quantiles_agree  # it inverts them
        if not self._audit.cdf_is_close:
            return False
        draws = np.sort(self._scipy_draws(_TRIAL_DRAWS, np.random.default_rng(0))[:, 0])
        below, levels = np.searchsorted(draws, self._audit.places, "right"), self._audit.levels
        tails = (
            special.bdtr(below, len(draws), levels),
            special.bdtrc(below - 1, len(draws), levels),
        )
        return not np.isnan(draws).any() and bool(np.min(tails) > 1e-8)

    @cached_property
    @np.errstate(all="ignore")
    def _identity(self) -> str:
        """What it is built from; with some values, in case a part of it has since been changed."""
        steps = np.ptp(self._quantiles) * np.outer([-1, 1], [0.7, 3, 30, 1000])
        places = np.append(self._quantiles, self._median + steps)
        parts = description(self._distribution), description(self._distribution.logpdf(places))
        return hashlib.sha256("".join(parts).encode()).hexdigest()

    def _key(self) -> Hashable:
        return self._identity

    def __repr__(self) -> str:
        return f"as_law({self._name})"

    def __getstate__(self) -> bytes:
        self._key()  # which is then kept, since another process could not work it out again
        return cloudpickle.dumps(vars(self))  # plain pickle refuses SciPy's generated classes

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))


class ScipyFamily(ScipyLaw):
    """A SciPy distribution whose density is also known as a formula."""

    _levels = np.concatenate([_TAIL_LEVELS, _CENTRAL_LEVELS, 1 - _TAIL_LEVELS[::-1]])

    def __init__(self, distribution: Any, name: str, formula: DensityMeasure) -> None:
        super().__init__(distribution, name, is_smooth=True)
        self._formula = formula

    @property
    def support(self) -> Support:
        return self._formula.support

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        return self._formula.log_density(at, offset)

    def integrand(self, ray: Ray) -> Integrand:
        return self._formula.integrand(ray)

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        return self._formula.knots(at)

    def _trusts_cdf(self, x: Floats) -> Booleans:
        return np.isfinite(x)

    def _cdf_within(self, x: Floats, slack: Floats) -> tuple[Floats, Floats]:
        if len(x) > 100:
            return super()._cdf_within(x, slack)
        # These families have quick formulas, so a second call to SciPy costs more than its points.
        levels = self._distribution.cdf(np.concatenate([x, x + slack]))
        return levels[: len(x)], np.abs(levels[len(x) :] - levels[: len(x)])

    def _integrated(self, at: Centre, low: Floats, high: Floats) -> Floats:
        (start,), (stop,) = self.extent(at)
        logs = np.full(len(low), np.nan)
        for tail, is_tail, ends in zip(
            self._tails, (low <= start, stop <= high), (high, low), strict=True
        ):
            if is_tail.any():
                logs[is_tail[:, 0]] = tail.log_masses(at, ends[is_tail])
        if (left := np.isnan(logs)).any():
            logs[left] = self._formula.log_box(at, low[left], high[left])
        return logs

    @cached_property
    def _tails(self) -> tuple[ScipyTail, ScipyTail]:
        """The lower tail and the upper."""
        law, count = self._distribution, len(_TAIL_LEVELS)
        above = law.sf if self._is_classic else law.ccdf
        return (
            ScipyTail(law.cdf, self._formula, self._quantiles[:count], self._median),
            ScipyTail(above, self._formula, self._quantiles[: -count - 1 : -1], self._median),
        )

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        draw = self._formula.draw if size >= MANY_DRAWS else super().draw
        return draw(at, low, high, size, rng)

    def log_corner(self, at: Centre, orthant: Orthant, log_sides: Floats) -> Floats:
        return self._formula.log_corner(at, orthant, log_sides)

    @property
    def symbolic(self) -> DensityMeasure:
        return self._formula

    def _key(self) -> Hashable:
        return self._formula
