"""Tail masses and their inverse, at any depth, for one end of a law on the line."""

from functools import lru_cache

import numpy as np
import sympy as sp
from numpy.polynomial import Chebyshev

from pointproc._util.checks import Floats
from pointproc._util.frozen import Frozen, cached_property
from pointproc.errors import AccuracyError
from pointproc.geometry import Rectangles
from pointproc.laws.law import Law
from pointproc.numerics.symbolic.exact import Centre, binary, difference, exact
from pointproc.numerics.symbolic.locking import locked

_MOST_STEPS = 120
_LOG_RANGE = 705.0
_DEGREE = 32


class Tail(Frozen):
    """The upper (``side`` +1) or lower (-1) end of a law.

    A place is held as its outward offset from ``anchor``: the end if that is finite, and otherwise
    the median. So a place 1e-100 from an end keeps its digits.
    """

    def __init__(self, law: Law, side: int) -> None:
        self.law, self.side = law, side

    @cached_property
    @locked
    def end(self) -> sp.Expr:
        """The last point with mass next to it. A stated support may reach further."""
        stated = self.law.bounds[0][self.side > 0]
        if self.law.parameters:
            return stated
        knots = [x for x in self.law.knots(Centre.origin(1))[0] if x not in self.law.bounds[0]]
        beyond = Rectangles.between(np.array([[self.side * np.inf]]))
        for knot in sorted(knots, key=lambda x: -self.side * float(x)):
            try:
                if self.law.log_masses(Centre((knot,)), beyond)[0] > -np.inf:
                    break
            except AccuracyError:
                break
            stated = knot
        return stated

    @property
    def is_bounded(self) -> bool:
        """Whether the end is finite."""
        return not self.end.is_infinite

    @cached_property
    def _quartiles(self) -> Floats:
        self.law.extent(Centre.origin(1))  # refuses free symbols
        return self.law.quantile(np.array([0.25, 0.5, 0.75]))

    @cached_property
    def anchor(self) -> Centre:
        """The point from which offsets are measured."""
        return Centre((self.end if self.is_bounded else exact(self._quartiles[1], "the median"),))

    def log_beyond(self, offsets: Floats) -> Floats:
        """Return the log probability of lying further out than each offset."""
        boxes = Rectangles.between(self.side * offsets[:, None], self.side * np.inf)
        return np.minimum(self.law.log_masses(self.anchor, boxes), 0)

    @locked
    def point(self, offset: float) -> Centre:
        """Return the place at an offset, in the law's own units and exactly."""
        return Centre((self.anchor.exact[0] + binary(self.side * offset),))

    def offsets_at(self, log_levels: Floats) -> Floats:
        """Return the offsets beyond which lie given probabilities: :meth:`log_beyond` undone."""
        return self._offsets(self._interpolated(np.log(-np.minimum(log_levels, -1e-300))))

    def _offsets(self, v: Floats) -> Floats:
        """In the variable v, the logarithm of -log(1 - F) is smooth and slow for every tail."""
        if self.is_bounded:
            to_median = abs(self._quartiles[1] - self.anchor[0]) or np.spacing(self.anchor[0])
            return -abs(to_median) * np.exp(-v)
        return np.ptp(self._quartiles) * np.sinh(v)

    def _interpolated(self, targets: Floats) -> Floats:
        """Solve for a few targets, and interpolate between them where that is exact to rounding."""
        if len(targets) <= 2 * _DEGREE:
            return self._solve(targets)
        low, high = targets.min(), targets.max()
        if low == high:
            return self._solve(targets[:1]).repeat(len(targets))
        fit = Chebyshev.interpolate(self._solve, _DEGREE, domain=(low, high))
        if np.abs(fit.coef[-4:]).max() * np.exp(high) < 1e-9 * np.ptp(fit(fit.domain)) / (
            high - low
        ):
            return fit(targets)
        found = np.empty(len(targets))
        for rows in (is_low := targets <= (low + high) / 2), ~is_low:
            found[rows] = self._interpolated(targets[rows])
        return found

    @np.errstate(all="ignore")
    def _solve(self, targets: Floats) -> Floats:
        """Newton's method within a bracket. A mass that is out of reach counts as too far out."""
        v, misfits = np.zeros(len(targets)), np.full(len(targets), np.inf)
        low, high = np.full(len(v), -_LOG_RANGE), np.full(len(v), _LOG_RANGE)
        rows, reason = np.arange(len(v)), "it lies beyond the range of floats"
        for _ in range(_MOST_STEPS):
            if not len(rows):
                break
            here = v[rows]
            try:
                logs = self.log_beyond(self._offsets(np.r_[here, here - 1e-6]))
                level, before = np.split(np.log(-logs), 2)
            except AccuracyError as error:
                level = before = np.where(here == here.max(), np.inf, np.nan)
                reason = str(error)
            misfit = misfits[rows] = level - targets[rows]
            low[rows] = np.where(misfit < 0, here, low[rows])
            high[rows] = np.where(misfit > 0, here, high[rows])
            most = np.maximum(1, np.abs(here))
            step = np.abs(misfit * 1e-6 / (level - before))
            ahead = here - np.sign(misfit) * np.fmin(step, most)
            is_inside = (low[rows] < ahead) & (ahead < high[rows])
            is_met = (np.abs(misfit) < 1e-15) | ((step < 1e-10) & np.isfinite(before))
            misfits[rows[is_met]] = 0  # the last step leaves only rounding
            is_done = is_met | ((high - low)[rows] < 2e-14 * most)
            middle = np.where(is_done | np.isnan(misfit), here, (low + high)[rows] / 2)
            v[rows] = np.where(is_inside, ahead, middle.clip(here - most, here + most))
            rows = rows[~is_done]
        if not (is_met := np.abs(misfits) * np.exp(targets) < 1e-8).all():
            level = -np.exp(targets[~is_met][0]) / np.log(10)
            raise AccuracyError(f"{self.law} has no accurate quantile at 1e{level:.0f}: {reason}")
        return v

    def log_density(self, offset: float, width: float) -> float:
        """Return the log density at a place, where it changes over about this width."""
        if self.law.symbolic is not None and self.law.has_density:
            return float(self.law.log_density(self.point(offset), np.zeros((1, 1)))[0])
        # The mass of a thin box is refused where a density in floats would be silently rounded.
        half = np.array([[2e-5 * width]])
        log_mass = self.law.log_masses(self.point(offset), Rectangles(-half, half))[0]
        return float(log_mass - np.log(4e-5 * width))

    def norming(self, log_n: float) -> tuple[float, float]:
        """Return a_n = 1 / (n f(b_n)), and the offset of b_n, beyond which lies 1 / n."""
        return _norming(self, log_n)

    def penultimate(self, log_n: float) -> float:
        """Return the slope of (1 - F) / f at b_n, which is ``-1 - a_n f'(b_n) / f(b_n)``."""
        scale, offset = self.norming(log_n)
        width = min(scale, self._room(offset))
        places = offset + 3e-3 * width * np.array([-2, -1, 1, 2])
        logs = np.array([self.log_density(x, width) for x in places])
        wide, narrow = ((logs[-1 - k] - logs[k]) / (places[-1 - k] - places[k]) for k in (0, 1))
        if not abs(wide - narrow) * scale < 1e-4 * (1 + abs(narrow) * scale):
            raise AccuracyError(f"the density of {self.law} has no steady slope at b_n")
        return float(-1 - scale * (4 * narrow - wide) / 3)

    def _room(self, offset: float) -> float:
        """Return a length over which the tail is smooth: up to an end, or back to the bulk."""
        (place,) = self.point(offset).exact
        gaps = [abs(difference(x, place)) for x in (self.end, *self.law.bounds[0])]
        return float(min(*gaps, abs(offset) + np.ptp(self._quartiles)))


@lru_cache(maxsize=1024)
def _norming(tail: Tail, log_n: float) -> tuple[float, float]:
    offset, nearer = tail.offsets_at(np.array([-log_n, 0.3 - log_n])).tolist()
    log_density = tail.log_density(offset, min(offset - nearer, tail._room(offset)))
    if not abs(log_density + log_n) < _LOG_RANGE:
        raise AccuracyError(f"the density of {tail.law} at b_n gives no scale that floats can hold")
    return float(np.exp(-log_n - log_density)), offset
