"""The limit's mean on unbounded sets, which holds mass that W does not see.

A point may come near the centre in some coordinates and stay away in the others. In the limit it
lies at the far end of those axes, where no bounded box meets it. So a set with an infinite side
takes its mean from the law itself, at a scale so small that the mean has stopped changing.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError, InfiniteMass
from pointproc.geometry import Orthant, Rectangles
from pointproc.measures import Measure, Support
from pointproc.measures.integration.boxes_on_rays import draw_from_parts
from pointproc.measures.integration.rays import Ray
from pointproc.numerics.grids import probes
from pointproc.numerics.quadrature.breaks import Breaks
from pointproc.numerics.quadrature.integrand import Integrand
from pointproc.numerics.symbolic.exact import Centre
from pointproc.rates import Rate

_SCALES = np.array([1e-70, 1e-140, 1e-280])
_SETTLED = 2e-9
_MANY_AXES = 4  # from which inverting W is far slower than the law's own draws
_HORIZONS = (1e140, 1e70, 1e35, 1e17, 1e8, 1e4, 1e2)  # beyond which a point may be at the far end


class OrthantLimit(Measure):
    """The limit in one orthant, reflected to the positive one: W, and the mass at the far ends."""

    def __init__(self, law: Measure, at: Centre, orthant: Orthant, rate: Rate) -> None:
        self._law, self._at, self._orthant, self._rate = law, at, np.array(orthant), rate
        self._weights = np.array(rate.weights, dtype=float)
        self._scales = _SCALES ** (1 / self._weights.max())  # so that no side leaves the floats

    @property
    def support(self) -> Support:
        return self._rate.measure.support

    @property
    def has_density(self) -> bool:
        return self._rate.measure.has_density

    def __repr__(self) -> str:
        return "the limit"

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        return self._rate.measure.log_density(at, offset)

    def integrand(self, ray: Ray) -> Integrand:
        return self._rate.measure.integrand(ray)

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        return self._rate.measure.breaks(at, boxes, effort)

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        is_bounded = np.asarray(np.isfinite(high).all(axis=1))
        logs = np.empty(len(low))
        logs[is_bounded] = self._rate.measure.log_masses(at, Rectangles(low, high)[is_bounded])
        for row in np.flatnonzero(~is_bounded):
            logs[row] = self._log_unbounded(np.add(at, low[row]), np.add(at, high[row]))
        return logs

    def _log_unbounded(self, low: Floats, high: Floats) -> float:
        if np.isinf(high).all():
            return np.inf
        log = self._log_settled(low, high)
        if np.isnan(log) and low[np.isinf(high)].any():
            log = self._log_by_margins(low, high)
        if np.isnan(log):
            raise AccuracyError(
                "the limit does not determine the mean of this unbounded set: it may hold mass at "
                "the far end of an axis, and the law's own masses have not settled by a scale of "
                "1e-280. Use a bounded set, or limit.empirical(n)"
            )
        return log

    def _log_law(self, low: Floats, high: Floats, scales: Floats) -> Floats:
        """Return the law's log masses of one box at several scales."""
        ends = (scales[:, None] ** self._weights * end * self._orthant for end in (low, high))
        return self._law.log_masses(self._at, Rectangles.between(*ends))

    @np.errstate(all="ignore")
    def _log_settled(self, low: Floats, high: Floats) -> float:
        """Return the limit of a box's log mean; NaN, if it neither settles nor runs off."""
        size = self._size(low, high)  # the limit is homogeneous, so any box can be near 1
        logs = self._log_law(low / size**self._weights, high / size**self._weights, self._scales)
        if logs[-1] == -np.inf:
            return -np.inf
        asymptotes = np.array([self._rate.log_asymptote(x) for x in np.log(self._scales)])
        if self._rate.numerical or np.isnan(log := settled_log(logs - asymptotes)):
            # A slow factor that the box shares with the unit cube cancels in their ratio.
            log = settled_log(logs - self._log_law(0 * low, np.ones(len(low)), self._scales))
        return log + float(self._rate.index) * np.log(size)

    def _log_by_margins(self, low: Floats, high: Floats) -> float:
        """Write each side (s, ∞] as [0, ∞] less [0, s]. Margins often settle long before W does."""
        origin, terms = Centre.origin(self.dim), []
        cut = np.flatnonzero(np.isinf(high) & (low > 0))
        for is_short in itertools.product((False, True), repeat=len(cut)):
            start, stop = low.copy(), high.copy()
            start[cut], stop[cut] = 0, np.where(is_short, low[cut], np.inf)
            if np.isinf(stop).any():
                log = self._log_settled(start, stop)
            else:
                log = self._rate.measure.log_masses(origin, Rectangles(start[None], stop[None]))[0]
            terms.append(((-1) ** sum(is_short), log))
        signs, logs = np.array(terms).T
        if not np.isfinite(logs[0]):  # the first term is the largest
            return float(logs[0])
        share = signs @ np.exp(logs - logs[0])
        return float(logs[0] + np.log(share)) if share > 1e-3 else np.nan

    def has_mass_at_infinity(self, at: Centre, boxes: Rectangles) -> bool:
        try:
            inner = self._rate.measure.log_masses(at, boxes)
            return not np.allclose(self.log_masses(at, boxes), inner, rtol=0, atol=1e-8)
        except (AccuracyError, InfiniteMass):
            return True

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        box, W = Rectangles(low[None], high[None]), self._rate.measure
        start, stop = np.add(at, low), np.add(at, high)
        if self.dim >= _MANY_AXES and np.isfinite(high).all() and self._is_reached(start, stop):
            scale = self._scales[0] ** self._weights * self._orthant
            lower, upper = np.sort([start * scale, stop * scale], axis=0)
            return self._law.draw_in(self._at, lower, upper, size, rng) / scale - np.asarray(at)
        if np.isfinite(high).all() or not self.has_mass_at_infinity(at, box):
            return W.draw_in(at, low, high, size, rng)
        log_inner, log_total = W.log_masses(at, box)[0], self.log_masses(at, box)[0]
        share = -np.expm1(log_inner - log_total)
        unit = self._size(start, stop) ** self._weights
        far, logs, horizon = self._far_parts(start / unit, stop / unit, share)

        def from_part(index: int, count: int) -> Floats:
            if index == len(far):
                return W.draw_in(at, low, high, count, rng)
            offsets = self._law.draw_in(self._at, far.low[index], far.high[index], count, rng)
            local = np.abs(offsets).clip(max=1) / self._scales[-1] ** self._weights
            return np.where(
                local >= horizon, np.inf, unit * local.clip(max=horizon) - np.asarray(at)
            )

        return draw_from_parts(
            np.append(logs, log_inner - log_total), from_part, size, self.dim, rng
        )

    @np.errstate(all="ignore")
    def _is_reached(self, low: Floats, high: Floats) -> bool:
        """Return whether the law at a tiny scale shares out a box as W does, to all its digits."""
        shares = np.r_[np.ones((1, self.dim)), probes(self.dim)[1:17].clip(0.01)]
        stops = low + (high - low) * shares
        parts = Rectangles(np.broadcast_to(low, stops.shape), stops)
        try:
            of_limit = self._rate.measure.log_masses(Centre.origin(self.dim), parts)
            of_law = np.concatenate([self._log_law(low, x, self._scales[:1]) for x in stops])
        except AccuracyError:
            return False
        return bool(np.ptp(of_law - of_limit) < _SETTLED)

    def _far_parts(
        self, low: Floats, high: Floats, share: float
    ) -> tuple[Rectangles, Floats, float]:
        """Return the law's boxes beyond a horizon that has this share of a box's mass behind it."""
        box, scale = (
            Rectangles(low[None], high[None]),
            self._scales[-1] ** self._weights * self._orthant,
        )
        log_total = self._log_law(low, high, self._scales[-1:])[0]
        for horizon in _HORIZONS:
            beyond = box.minus(box.clip(np.zeros(self.dim), np.full(self.dim, horizon)))
            far = Rectangles.between(beyond.low * scale, beyond.high * scale)
            logs = self._law.log_masses(self._at, far) - log_total
            if abs(np.exp(logs).sum() - share) < 1e-6:
                return far, logs, horizon
        raise AccuracyError(
            "points cannot be placed in this unbounded set, since the mass at the far end of an "
            "axis parts from the rest too slowly. Their counts can be simulated"
        )

    def _size(self, low: Floats, high: Floats) -> float:
        """Return the scale of the least box that reaches all the finite ends."""
        return float((np.where(np.isinf(high), low, high) ** (1 / self._weights)).max())


def settled_log(logs: Floats) -> float:
    """Return the limit of three log means, at depths that double; NaN, if it is in doubt."""
    first, second = np.diff(logs)
    pace = second / first
    if abs(second) < _SETTLED:  # unless a faint part is gaining, and will take over
        return np.nan if second > 1e-11 and pace > 0.97 else float(logs[-1])
    if pace > 0.97 and abs(second) > 1e-3:  # a power of the scale doubles; a logarithm keeps step
        return float(np.copysign(np.inf, second))
    return float(logs[-1]) if abs(second * pace) < _SETTLED and abs(pace) < 0.01 else np.nan


def settled_logs(
    logs_at: Callable[[float], Floats], depths: Iterable[float], subject: str
) -> tuple[Floats, float]:
    """Return the limits of some log means, and the first of the depths that floats can reach."""
    reason = "the law's own masses have not settled within the range of floats"
    for depth in depths:
        try:
            ladder = np.array([logs_at(depth / k) for k in (4, 2, 1)])
        except AccuracyError as error:
            reason = str(error)
            continue
        logs = np.array([x[-1] if x[-1] == -np.inf else settled_log(x) for x in ladder.T])
        if (logs < np.inf).all():
            return logs, depth
        break
    raise AccuracyError(f"{subject} is out of reach on this set: {reason}")
