"""The mean measure of a limit in which some axes have no centre, and keep their own values."""

from collections.abc import Callable, Sequence

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc._util.frozen import Frozen, cached_property
from pointproc.errors import AccuracyError
from pointproc.geometry import Rectangles, by_orthant
from pointproc.laws import Law
from pointproc.limits.far_ends import settled_logs
from pointproc.limits.mean_measure import LimitMeasure
from pointproc.measures import Measure, Support
from pointproc.measures.integration.boxes_on_rays import draw_from_parts
from pointproc.numerics.quadrature.breaks import NO_BREAKS, Breaks
from pointproc.numerics.symbolic.exact import Centre

_DEPTHS = (550.0, 160.0, 60.0)  # of the smallest side; not every law has masses at the first


class MarkedMeasure(Frozen, Measure):
    """The limit of the centred axes, times the limit of the marks' law given a set of those.

    A slowly varying factor cancels in that conditional law, which is read from the law itself at
    scales so small that it has stopped changing.
    """

    def __init__(self, law: Law, at: Centre, centred: tuple[int, ...], base: LimitMeasure) -> None:
        self.law, self.at, self.centred, self.base = law, at, centred, base
        self._seen, self._centre = law.seen_from(at)
        self._is_mark = ~np.isin(range(law.dim), centred)

    @property
    def coordinates(self) -> tuple[sp.Symbol, ...]:
        return self.law.coordinates

    @property
    def support(self) -> Support:
        own = dict(zip(self.centred, self.base.support, strict=True))
        return [own.get(k, ends) for k, ends in enumerate(self.law.bounds)]

    def _source(self, at: Centre) -> Centre:
        """Marks are measured from the caller's centre, and the other axes from the limit's."""
        places = zip(self._is_mark, at.exact, self._centre.exact, strict=True)
        return Centre(tuple(x if is_mark else centre for is_mark, x, centre in places))

    def _local(self, at: Centre, offsets: Floats) -> Floats:
        return np.where(self._is_mark, offsets, np.add(at, offsets))

    def _steps(self, inside: Floats, depth: float) -> Floats:
        """Return each axis's scale at a depth, for points with the signs of these rows."""
        steps = np.ones(inside.shape)
        for orthant, rows in by_orthant(inside[:, self.centred]):
            rate = self.base.rates.get(orthant)
            weights = np.array(rate.weights if rate else [1], dtype=float)
            steps[np.ix_(rows, np.array(self.centred))] = np.exp(-depth * weights / weights.max())
        return steps

    def _log_shares(self, at: Centre, boxes: Rectangles, depth: float) -> Floats:
        """Return the log chance of each box's marks, given its other sides at a depth."""
        steps = self._steps(boxes.far, depth)
        small = Rectangles(boxes.low * steps, boxes.high * steps)
        any_mark = Rectangles(
            np.where(self._is_mark, -np.inf, small.low), np.where(self._is_mark, np.inf, small.high)
        )
        joint, alone = (self._seen.log_masses(self._source(at), x) for x in (small, any_mark))
        return joint - alone

    @np.errstate(all="ignore")
    def _settled(self, logs_at: Callable[[float], Floats]) -> tuple[Floats, float]:
        return settled_logs(logs_at, _DEPTHS, "the marks' law in the limit")

    def _by_orthant(self, at: Centre, low: Floats, high: Floats) -> list[Rectangles]:
        boxes, parts = Rectangles(self._local(at, low), self._local(at, high)), []
        for orthant in self.base.rates:
            first, last = np.full((2, self.dim), [[-np.inf], [np.inf]])
            first[list(self.centred)] = np.where(np.array(orthant) > 0, 0, -np.inf)
            last[list(self.centred)] = np.where(np.array(orthant) > 0, np.inf, 0)
            parts.append(boxes.clip(first, last))
        return parts

    def _log_part(self, at: Centre, boxes: Rectangles) -> Floats:
        origin = Centre.origin(len(self.centred))
        logs = self.base.log_masses(origin, boxes.on_axes(list(self.centred)))
        if (rows := logs > -np.inf).any():
            logs[rows] += self._settled(lambda x: self._log_shares(at, boxes[rows], x))[0]
        return logs

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        return np.logaddexp.reduce([self._log_part(at, x) for x in self._by_orthant(at, low, high)])

    @cached_property
    def has_density(self) -> bool:
        """Whether the marks' law has one. It has none where the marks gather at a point."""
        if not (self.law.has_density and self.base.has_density):
            return False
        if self._is_independent:
            return True
        # Marks that gather at a point, or run off, come from places that move with the scale.
        origin, rng = Centre.origin(self.dim), np.random.default_rng(0)
        try:
            for box in self._by_orthant(
                origin, *np.where(self._is_mark, np.inf, 1) * [[[-1]], [[1]]]
            ):
                steps = self._steps(box.far, _DEPTHS[-1])[0]
                ends = box.low[0] * steps, box.high[0] * steps
                points = self._seen.draw_in(self._source(origin), *ends, 20, rng) / steps
                if (self.log_density(origin, points) == -np.inf).any():
                    return False
        except ValueError:
            return False
        return True

    @property
    def _is_independent(self) -> bool:
        sizes = np.cumsum([factor.dim for factor in self.law.factors])[:-1]
        return all(len(set(part)) == 1 for part in np.split(self._is_mark, sizes))

    def log_density(self, at: Centre, offset: Floats) -> Floats:
        local = self._local(at, offset)
        origin = Centre.origin(len(self.centred))
        logs = self.base.log_density_anywhere(origin, local[:, self.centred])
        # Quadrature's nodes come nearer to the centre than a magnified law can follow.
        sizes = np.abs(local).clip(1e-12, 1e12)
        local = np.where(self._is_mark, local, np.where(local < 0, -sizes, sizes))[logs > -np.inf]
        centre = Centre(tuple(self._centre.exact[k] for k in self.centred))
        margin = self.base.law.seen_from(self.base.at)[0]

        def conditional(depth: float) -> Floats:
            small = local * self._steps(local, depth)
            joint = self._seen.log_density_anywhere(self._source(at), small)
            return joint - margin.log_density_anywhere(centre, small[:, self.centred])

        if len(local):
            logs[logs > -np.inf] += self._settled(conditional)[0]
        return logs

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        axes = zip(self._is_mark, self._seen.knots(self._source(at)), strict=True)
        return [knots if is_mark else [sp.S.Zero] for is_mark, knots in axes]

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]:
        if not self._is_independent:
            return super().breaks(at, boxes, effort)
        found = self._seen.breaks(self._source(at), boxes, effort)
        return [
            x if is_mark else NO_BREAKS for is_mark, x in zip(self._is_mark, found, strict=True)
        ]

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        parts = self._by_orthant(at, low[None], high[None])

        def from_part(index: int, count: int) -> Floats:
            return (
                self._draw_part(at, parts[index], count, rng) if count else np.empty((0, self.dim))
            )

        logs = np.concatenate([self._log_part(at, x) for x in parts])
        return draw_from_parts(logs, from_part, size, self.dim, rng)

    def _draw_part(
        self, at: Centre, box: Rectangles, size: int, rng: np.random.Generator
    ) -> Floats:
        _, depth = self._settled(lambda x: self._log_shares(at, box, x))
        steps, axes = self._steps(box.far, depth)[0], list(self.centred)
        ends = box.low[0] * steps, box.high[0] * steps
        points = self._seen.draw_in(self._source(at), *ends, size, rng) / steps
        if any(rate.log_power != 0 or rate.drifts for rate in self.base.rates.values()):
            # A logarithm still bends the law at any scale that floats hold.
            if not self._is_independent:
                raise AccuracyError(
                    "the rate has a slowly varying factor, so marked points cannot be placed "
                    "exactly in the limit. Their counts can be simulated, as can limit.empirical(n)"
                )
            origin = Centre.origin(len(axes))
            points[:, axes] = self.base.draw_in(
                origin, box.low[0, axes], box.high[0, axes], size, rng
            )
        return np.where(self._is_mark, points, points - np.asarray(at))

    def __repr__(self) -> str:
        return "the limit's mean measure"
