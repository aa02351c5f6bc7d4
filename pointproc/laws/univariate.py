"""SciPy's distributions on the line, classic and new, as laws."""

import pickle
from collections.abc import Hashable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import cloudpickle
import numpy as np
import sympy as sp
from scipy import stats

from pointproc.checks import Booleans, Floats, as_rows
from pointproc.errors import AccuracyError
from pointproc.frozen import Frozen
from pointproc.geometry import Rectangles
from pointproc.laws.families import FAMILIES
from pointproc.laws.law import Law
from pointproc.measures import DensityMeasure, Support
from pointproc.measures.rays import Ray
from pointproc.numerics.exact import Centre, exact
from pointproc.numerics.integrand import Integrand
from pointproc.numerics.logspace import EPSILON

# Differences of SciPy's cdf keep ten digits above this mass. Smaller boxes integrate the density.
_PLAIN_MASS = 1e-4
_LEVELS = np.array([0.03, 0.2, 0.4, 0.5, 0.7, 0.9, 0.97])


class ScipyLaw(Frozen, Law):
    """A SciPy distribution that is known only through its methods."""

    def __init__(self, distribution: Any, name: str) -> None:
        self._distribution, self._name = distribution, name
        self._is_classic = hasattr(distribution, "rvs")

    @property
    def support(self) -> Support:
        return [self._distribution.support()]

    @np.errstate(all="ignore")
    def logpdf(self, points: Any) -> Any:
        rows, _ = as_rows(points, 1, "points")
        logs = self._distribution.logpdf(rows[:, 0])
        return logs if np.ndim(points) else float(logs[0])

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]:
        return [[*super().knots(at)[0], exact(self._quantiles[3], "the median")]]

    def draw_anywhere(self, size: int, rng: np.random.Generator) -> Floats:
        if self._is_classic:
            return self._distribution.rvs((size, 1), random_state=rng)
        return self._distribution.sample((size, 1), rng=rng)

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        with np.errstate(all="ignore"):
            levels, errors = self._cdf(at, np.array([low[:, 0], high[:, 0]]))
            masses = levels[1] - levels[0]
            plain = (masses > _PLAIN_MASS) & (errors[0] + errors[1] < 1e-9 * masses)
            logs = np.log(masses)
        if not (plain := plain & self._cdf_is_sound).all():
            logs[~plain] = self._integrated(at, low[~plain], high[~plain])
        return logs

    def _cdf(self, at: Centre, offsets: Floats) -> tuple[Floats, Floats]:
        """Return the cdf, and how far the rounding of its argument can move it."""
        (start,), (stop,) = self.extent(at)
        levels, errors = (offsets >= stop).astype(float), np.zeros(offsets.shape)
        inner, shared = (start < offsets) & (offsets < stop), offsets == 0
        own = inner & ~shared
        steps = np.append(0, offsets[own])
        x = at[0] + steps
        # Forming the sum, and then standardising it, may each round.
        slack = 8 * EPSILON * (np.abs(x) + abs(at[0]))
        is_sound = self._trusts_cdf(x) & (np.minimum(steps - start, stop - steps) > 100 * slack)
        moves = np.where(is_sound, slack * self._distribution.pdf(x), np.inf)
        for table, values in (levels, self._distribution.cdf(x)), (errors, moves):
            table[inner & shared], table[own] = values[0], values[1:]
        return levels, errors

    def _trusts_cdf(self, x: Floats) -> Booleans:
        """SciPy's default cdf is a quadrature, which can miss the mass from far away."""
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

    @cached_property
    @np.errstate(all="ignore")
    def _quantiles(self) -> Floats:
        return self.quantile(_LEVELS)

    def quantile(self, levels: Floats) -> Floats:
        return (self._distribution.ppf if self._is_classic else self._distribution.icdf)(levels)

    @cached_property
    @np.errstate(all="ignore")
    def _cdf_is_sound(self) -> bool:
        """Whether the cdf agrees with the density. Some are approximate, or not laws at all."""
        spread = self._quantiles[-1] - self._quantiles[0]
        outside = self._distribution.cdf(self._quantiles[3] + spread * np.array([-8.0, 8.0]))
        if (np.abs(outside - 0.5) > 0.5 + 1e-6).any():
            raise ValueError(f"{self} is not a law on the line: its cdf leaves [0, 1]")
        ends = self._quantiles[:, None]
        integrated = np.exp(self.log_integrals(Centre.origin(1), Rectangles(ends[:-1], ends[1:])))
        return bool(np.abs(integrated - np.diff(self._distribution.cdf(ends[:, 0]))).max() < 1e-12)

    def _key(self) -> Hashable:
        return self._name, tuple(self._quantiles)

    def __repr__(self) -> str:
        return f"as_law({self._name})"

    def __getstate__(self) -> bytes:
        return cloudpickle.dumps(vars(self))  # plain pickle refuses SciPy's generated classes

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))


class ScipyFamily(ScipyLaw):
    """A SciPy distribution whose density is also known as a formula."""

    _cdf_is_sound = True

    def __init__(self, distribution: Any, name: str, formula: DensityMeasure) -> None:
        super().__init__(distribution, name)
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
        return np.ones(x.shape, dtype=bool)

    def _integrated(self, at: Centre, low: Floats, high: Floats) -> Floats:
        return self._formula.log_box(at, low, high)

    @property
    def symbolic(self) -> DensityMeasure:
        return self._formula

    def _key(self) -> Hashable:
        return self._formula


def from_classic(frozen: Any) -> Law:
    """Adapt a frozen ``rv_continuous``, whose parameters may be SymPy numbers."""
    family = frozen.dist
    names = [*_shapes(family), "loc", "scale"]
    given = dict(zip(names, frozen.args, strict=False)) | frozen.kwds
    if any(np.ndim(value) for value in given.values()):
        raise ValueError(f"{family.name} has array parameters; use ProductLaw for a vector")
    values = {name: exact(value, name) for name, value in given.items()}
    if not all(value.is_number for value in values.values()):
        raise ValueError("SciPy takes no free symbols; use sympy.stats or DensityLaw")
    label = f"{family.name}({', '.join(f'{name}={value}' for name, value in given.items())})"
    if family.name in FAMILIES and type(family) is type(getattr(stats, family.name)):
        return _with_formula(family.name, label, **values)
    return ScipyLaw(_frozen(family, label, values), label)


def _frozen(family: Any, label: str, values: dict[str, sp.Expr]) -> Any:
    frozen = family(**{name: float(value) for name, value in values.items()})
    if np.isnan(frozen.support()).any():
        raise ValueError(f"SciPy does not accept the parameters of {label}")
    return frozen


def _shapes(family: Any) -> list[str]:
    return (family.shapes or "").replace(",", " ").split()


@lru_cache(maxsize=256)
def _with_formula(title: str, label: str, /, **values: sp.Expr) -> Law:
    frozen = _frozen(family := getattr(stats, title), label, values)
    loc, scale, x = values.get("loc", sp.S.Zero), values.get("scale", sp.S.One), sp.Dummy(real=True)
    shapes = [_workable(values[name]) for name in _shapes(family)]
    density, *ends = FAMILIES[family.name]((x - loc) / scale, *shapes)
    support = {x: (loc + scale * ends[0], loc + scale * ends[1])}
    return ScipyFamily(frozen, label, DensityMeasure(density / scale, support))


def _workable(shape: sp.Expr) -> sp.Expr:
    """Keep SymPy from writing out the factorial of a huge parameter."""
    return sp.Float(shape, 60) if shape.is_finite and abs(shape) > 1000 else shape


def from_new(distribution: Any) -> Law:
    """Adapt a ``ContinuousDistribution``, through its classic twin if it has one."""
    if np.ndim(distribution.support()[0]):
        raise ValueError(f"{distribution} has array parameters; use ProductLaw for a vector")
    if np.isnan(distribution.support()).any():
        raise ValueError(f"SciPy does not accept the parameters of {distribution}")
    law = ScipyLaw(distribution, str(distribution))
    twin = _classic_twin(distribution)
    if twin is not None and np.allclose(twin.cdf(law._quantiles), _LEVELS, rtol=0, atol=1e-12):
        return from_classic(twin)
    return law


def _classic_twin(distribution: Any) -> Any:
    """Guess the classic distribution from the printed name; the caller checks the guess."""
    loc, scale = 0.0, 1.0
    if type(distribution).__name__ == "ShiftedScaledDistribution":
        loc, scale, distribution = distribution.loc, distribution.scale, distribution._dist
    if isinstance(distribution, stats.Normal):
        return stats.norm(loc + scale * distribution.mu, abs(scale) * distribution.sigma)
    if isinstance(distribution, stats.Uniform):
        low, high = sorted(exact(loc + scale * end, "a bound") for end in distribution.support())
        return stats.uniform(float(low), float(high - low))
    printed = repr(distribution).partition("(")[0].lower()
    family = getattr(stats, _CLASSIC_NAMES.get(printed, printed), None)
    if not isinstance(family, stats.rv_continuous):
        return None
    shapes = [getattr(distribution, x, np.nan) for x in _shapes(family)]
    return family(*shapes, loc=loc, scale=scale)


_CLASSIC_NAMES = {
    "chisquared": "chi2",
    "exponential": "expon",
    "lognormal": "lognorm",
    "normal": "norm",
    "studentt": "t",
    "triangular": "triang",
    "weibull": "weibull_min",
}
