"""The law of a waiting time, evaluated on long arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats, require_dimension
from pointproc._util.frozen import cached_property
from pointproc.geometry import Rectangles
from pointproc.laws import Law, as_law
from pointproc.measures import DensityMeasure
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked

_ORIGIN = Centre.origin(1)
_LOG_NEGLIGIBLE = np.log(1e-20)


@dataclass(frozen=True)
class Delay:
    """A law on the positive half-line."""

    law: Law

    @classmethod
    def of(cls, law: Any, name: str) -> "Delay":
        found = as_law(law)
        require_dimension(found.dim, 1, name)
        if (first := found.extent(_ORIGIN)[0][0]) < 0:
            raise ValueError(f"{name} must be positive, but {found} has support from {first:g}")
        return cls(found)

    @cached_property
    @locked
    def rate(self) -> float | None:
        """The rate of an exponential law, and None for any other."""
        formula = self.law.symbolic
        if not isinstance(formula, DensityMeasure) or self.law.bounds[0] != (0, sp.oo):
            return None
        slope = formula.expr.diff(formula.variables[0]) / formula.expr
        return -float(slope) if slope.is_number else None

    @cached_property
    @locked
    def kinks(self) -> Floats:
        """The times at which the density is known to jump, or may."""
        places = np.array([*self.law.knots(_ORIGIN)[0], *self.law.bounds[0]], dtype=float)
        return np.unique(places[np.isfinite(places)])

    @cached_property
    def pilot(self) -> Floats:
        """A fixed sample, which only sizes the work."""
        return self.draw(1000, np.random.default_rng(0))

    @cached_property
    def landmarks(self) -> Floats:
        """The positive times at which quadrature must split: jumps, peaks and the median."""
        places = np.sort(self.pilot)
        rises = np.diff(self.log_density(places)) > 1e-9
        peaks = places[1:-1][rises[:-1] & ~rises[1:]]
        found = np.unique(np.r_[self.kinks, peaks, np.median(places)])
        return found[found > 0]

    @cached_property
    def has_pole(self) -> bool:
        """Whether the density grows without bound towards 0."""
        nearer, near = self.log_density(np.median(self.pilot) * np.array([1e-60, 1e-30]))
        return bool(nearer > near + 0.1)

    @cached_property
    def reach(self) -> float:
        """A time that a delay passes with a chance below 1e-20; infinite for a heavy tail."""
        if (last := float(self.law.extent(_ORIGIN)[1][0])) < np.inf:
            return last
        for t in self.pilot.max() * 1.3 ** np.arange(1, 40):
            try:
                if -self.cumulative_hazard(np.array([t]))[0] < _LOG_NEGLIGIBLE:
                    return float(t)
            except ValueError:  # a tail that is out of reach cannot be cut
                break
        return np.inf

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        if self.rate is not None:
            return rng.exponential(1 / self.rate, size)
        return self.law.sample(size, rng=rng)[:, 0]

    def log_density(self, t: Floats) -> Floats:
        if self.rate is not None:
            return np.log(self.rate) - self.rate * t
        return self.law.log_density_anywhere(_ORIGIN, t[:, None])

    def cdf(self, t: Floats) -> Floats:
        if self.rate is not None:
            return -np.expm1(-self.rate * t)
        return np.exp(self.law.log_masses(_ORIGIN, Rectangles.between(t[:, None])))

    def cumulative_hazard(self, t: Floats) -> Floats:
        """Return minus the log of the survival function, from whichever tail is smaller."""
        if self.rate is not None:
            return self.rate * t
        t, places = np.unique(t, return_inverse=True)
        is_late = t > np.median(self.pilot)
        hazards, late = np.empty(len(t)), t[is_late, None]
        hazards[~is_late] = -np.log1p(-self.cdf(t[~is_late]))
        hazards[is_late] = -self.law.log_masses(_ORIGIN, Rectangles(late, late + np.inf))
        return hazards[places]
