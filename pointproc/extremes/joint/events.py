"""Events under a fitted joint tail: the model's part, and the rows that are counted elsewhere.

Callers silence NumPy's warnings.
"""

from typing import Any

import numpy as np
from scipy import special

from pointproc._util.checks import Floats, as_number
from pointproc._util.frozen import cached_property
from pointproc.errors import AccuracyError, NoMass
from pointproc.extremes.joint.censored import column
from pointproc.extremes.joint.posterior_tail import SCENARIOS, JointTail
from pointproc.extremes.joint.strips import LEAST_CHANCE, Scenario, Strips, cut, section
from pointproc.geometry import Region
from pointproc.numerics.rejection import by_rejection


class RegionEvent:
    """The event that a row lies in a region. ``stream`` keeps two events' counts independent."""

    def __init__(self, tail: JointTail, region: Region, stream: int = 0) -> None:
        self._tail, self._region, self._stream = tail, region, stream
        self._strips, self._meets_body = cut(region, tail.margins, tail.best)
        # Past the data's other end the model puts nothing, but a count of none is uncertain.
        boxes, signs = region.hull.rectangles, [margin.sign for margin in tail.margins]
        reach = np.maximum(boxes.low * signs, boxes.high * signs)
        self._meets_body |= bool((reach < tail.points.min(axis=0)).any(axis=1).all() and len(boxes))
        self._observed = tail.points * [margin.sign for margin in tail.margins]
        self._is_hit = tail.in_body & region.holds(self._observed)
        self._masses = self._strips.masses(tail.margins, tail.best)
        self.estimate = float(self._masses.sum() + self._is_hit.mean())

    def require_resolved(self) -> None:
        """Raise if the event is so remote that the strips are too coarse for it."""
        if 0 < self.estimate < LEAST_CHANCE:
            raise AccuracyError(
                f"the fitted probability of {self._region} is below {LEAST_CHANCE:g}, which no "
                "sample can support; the fit's law has the model's own masses"
            )

    @cached_property
    def plausible(self) -> Floats:
        """The probability in each scenario."""
        tail, n = self._tail, len(self._is_hit)
        modelled = np.array([self._strips.masses(tail.margins, x).sum() for x in tail.scenarios])
        if not (self._meets_body or self._is_hit.any()):
            return modelled
        inflation = tail.ranks.order.inflation(self._is_hit.astype(float))
        hits, misses = self._is_hit.sum(), (tail.in_body & ~self._is_hit).sum()
        shares = special.betaincinv(
            hits / inflation + 0.5, misses / inflation + 0.5, tail.uniforms[7 + self._stream]
        )
        rates = np.array([first.rate + second.rate for (first, second), _ in tail.scenarios])
        return modelled + shares * (1 - (1 - (hits + misses) / n) * rates / rates.mean())

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return draws: from the model, and from the counted rows in their proportion."""
        self.require_resolved()
        if not self.estimate:
            raise NoMass(f"the fitted probability of {self._region} is zero")
        (first, second), tail = self._tail.margins, self._tail

        def accepted(missing: int) -> Floats:
            strips = self._strips.take(
                rng.choice(len(self._masses), missing + 20, p=self._masses / self._masses.sum())
            )
            least, most = (first.survival(x, first.fitted) for x in (strips.right, strips.left))
            s = rng.uniform(least, most)
            x, y = first.level(s, first.fitted), tail.draw_across(s, strips, 0, rng)
            points = np.c_[first.observed(x), second.observed(y)]
            return points[self._region.holds(points)]

        points = np.empty((size, 2))
        is_counted = rng.random(size) < self._is_hit.mean() / self.estimate
        if is_counted.any():
            points[is_counted] = rng.choice(self._observed[self._is_hit], is_counted.sum())
        if not is_counted.all():
            points[~is_counted] = by_rejection(accepted, int((~is_counted).sum()), 2)
        return points


class ValueEvent:
    """The event that one column has a value beyond its threshold, as in ``(6.5, None)``."""

    def __init__(self, tail: JointTail, given: Any) -> None:
        if not isinstance(given, tuple | list) or [x is None for x in given] not in (
            [True, False],
            [False, True],
        ):
            raise TypeError(f"given is a set, or one value as in (6.5, None), not {given!r}")
        self._tail, self._axis = tail, int(given[0] is None)
        self._along, self._across = tail.margins[self._axis], tail.margins[1 - self._axis]
        self._value = as_number(given[self._axis], "the given value")
        self._x = np.array([self._along.sign * self._value])
        if self._x[0] <= self._along.threshold:
            raise ValueError(
                f"the model holds beyond {self._along.sign * self._along.threshold:.6g} in that "
                f"column, and {self._value:g} is not. Give a narrow set around it instead"
            )
        self._s = self._along.survival(self._x, self._along.fitted)
        if not self._s[0]:
            raise NoMass(f"{self._value:g} is past the fitted end of its column")

    def chances(self, region: Region) -> tuple[float, Floats]:
        """Return a region's conditional probability, and the same in each scenario."""
        tail = self._tail
        strips = section(region, tail.margins, self._axis, self._x[0])

        def chance(scenario: Scenario) -> float:
            s = self._along.survival(self._x, scenario.tails[self._axis])
            t = self._across.survival(
                np.r_[strips.bottom, strips.top], scenario.tails[1 - self._axis]
            )
            family, strength = scenario.member.seen_from(self._axis)
            inner = family.given(column(np.repeat(s, len(t))), column(t), strength)
            beyond_bottom, beyond_top = np.split(np.where((t > 0) & (t < 1), inner, t), 2)
            return float((beyond_bottom - beyond_top).sum()) if s[0] else np.nan

        plausible = np.fromiter(map(chance, tail.scenarios), float, SCENARIOS)
        return chance(tail.best), plausible

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Return draws of both columns."""
        endless = np.full(size, np.inf)
        whole = Strips(-endless, endless, -endless, endless)
        other = self._tail.draw_across(np.repeat(self._s, size), whole, self._axis, rng)
        return np.insert(self._across.observed(other)[:, None], self._axis, self._value, axis=1)
