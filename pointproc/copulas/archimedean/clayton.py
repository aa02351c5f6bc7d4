"""The Clayton copula."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc.copulas._backend.interface import Backend
from pointproc.copulas._backend.sides import log_depth, log_spans, offsets_below
from pointproc.copulas.archimedean.corners import Far, StrictFamily
from pointproc.copulas.archimedean.frailty import Frailty
from pointproc.copulas.copula import Ranges
from pointproc.copulas.family import DEPTH, as_parameter, at_centre, in_symbols, is_below
from pointproc.errors import NoMass
from pointproc.measures import DensityMeasure, Measure
from pointproc.numerics.evaluation.arithmetic import ARRAYS, Arithmetic, Values
from pointproc.numerics.evaluation.logspace import log_expm1, log_exponential_below, softplus
from pointproc.numerics.evaluation.precise import mp
from pointproc.numerics.rejection import by_rejection
from pointproc.numerics.symbolic.exact import Centre, evaluate, power
from pointproc.numerics.symbolic.locking import locked
from pointproc.rates import Rate


class Clayton(StrictFamily):
    """The copula ``C(u) = max(sum(u_i**-theta) - d + 1, 0)**(-1/theta)``.

    Parameters
    ----------
    theta : number
        At least -1/(d - 1). Zero is independence; above it the lower corner is tail dependent.
    dim : int
        The dimension d.

    References
    ----------
    Nelsen (2006), *An Introduction to Copulas*, second edition.

    Examples
    --------
    >>> round(Clayton(200).cdf((0.01, 0.01)), 14)
    0.00996540262828
    """

    # Below 0 the support moves with theta, and a likelihood is irregular.
    ranges: ClassVar[Ranges] = {"theta": (0, np.inf)}

    def __init__(self, theta: Any, dim: int = 2) -> None:
        super().__init__(dim)
        self.theta = as_parameter(theta, "theta", sp.Rational(-1, self._dim - 1))

    def generator(self, u: sp.Expr) -> sp.Expr:
        return (power(u, -self.theta) - 1) / self.theta

    def inverse(self, t: sp.Expr) -> sp.Expr:
        return power(1 + self.theta * t, -1 / self.theta)

    def formula(self, *u: sp.Symbol) -> sp.Expr:
        total = sum(power(x, -self.theta) for x in u) - len(u) + 1
        return power(total if self.theta.is_positive else sp.Max(total, 0), -1 / self.theta)

    @property
    def _is_product(self) -> bool:
        return bool(self.theta == 0)

    @property
    def has_density(self) -> bool:
        return bool(self.theta * (self.dim - 1) + 1 != 0)

    def _own_backend(self) -> Backend | None:
        return _Gamma(self.theta) if self.theta > 0 else None

    def _pair_cdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        theta, low = self._theta, xp.minimum(u, v)
        loss = _loss(xp.log(low), xp.log(xp.maximum(u, v)), theta, xp)
        values = low * xp.exp(_log_rest(loss, theta, xp) / -theta)
        return values if theta > 0 else _on_support(values, loss, theta, xp)

    def _plain_cdf(self, columns: Floats) -> Values:
        if self.dim == 2 or not self._has_plain_zeros:
            return super()._plain_cdf(columns)
        # Pair by pair, the digits that are lost next to the end of the mass would compound.
        theta = self._theta
        loss = -np.expm1(-theta * np.log(columns)).sum(axis=0)
        return _on_support(np.exp(_log_rest(loss, theta, ARRAYS) / -theta), loss, theta, ARRAYS)

    def _pair_pdf(self, u: Values, v: Values, xp: Arithmetic) -> Values:
        if (theta := self._theta) < -0.999:  # 1 + θ has lost digits, and at -1 there is no density
            return np.nan * u
        p, q = xp.log(u), xp.log(v)
        values = xp.exp(pair_log_pdf(p, q, theta, xp))
        if theta > 0:
            return values
        return _on_support(values, _loss(xp.minimum(p, q), xp.maximum(p, q), theta, xp), theta, xp)

    @cached_property
    def _has_plain_zeros(self) -> bool:
        return self._is_plain and self._theta < 0

    @cached_property
    @locked
    def _density(self) -> Measure:
        """For θ < 0. Quadrature cannot confirm that the formula's derivative has all the mass."""
        u, theta = self._formula.variables, self.theta
        total = sum(power(x, -theta) for x in u) - len(u) + 1
        density = self._growth(len(u)) * sp.prod(map(self._slope, u))
        density *= power(total, -1 / theta - len(u))
        return DensityMeasure(
            sp.Piecewise((density, total > 0), (0, True)), dict.fromkeys(u, (0, 1))
        )

    @cached_property
    def _powers(self) -> Floats:
        return np.array([1 + k * self.theta for k in range(self.dim)], dtype=float)

    def _draw_columns(self, size: int, rng: np.random.Generator) -> Iterator[Floats]:
        """Invert each coordinate's law given the earlier ones, of which only C(u) matters."""
        theta, first = self._theta, rng.random(size)
        yield first
        log_joint = np.log(first)
        for k in range(1, self.dim):
            step = np.log(rng.random(size)) / self._powers[k]
            if theta < 15:
                rise = np.exp(-theta * log_joint) * np.expm1(-theta * step)
                rise = np.log1p(rise if theta > 0 else np.maximum(rise, -1))
            else:
                rise = softplus(np.log(np.expm1(-theta * step)) - theta * log_joint)
            yield np.exp(rise / -theta)
            log_joint += step

    def _draw_rare(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        if self._backend or not self.has_density:
            return super()._draw_rare(at, low, high, size, rng)
        # With a = -θ and y = (high**a - u**a) / C(high)**a, the density is a power of 1 - Σ y.
        a, centre = float(-self.theta), np.asarray(at)
        units = np.exp(a * (np.log(centre + high) - self.log_box(at, -centre[None], high[None])))
        widths = -units * np.expm1(-a * log_spans(centre, low, high))
        y = _under_simplex(widths.clip(max=1), float(-1 / self.theta - self.dim + 1), size, rng)
        return offsets_below(centre, high, -np.log1p(-y / units) / a)

    @property
    def _condition(self) -> sp.Basic:
        return self.theta > 0

    def _declared_rate(self, at: Centre) -> Rate | None:
        if not (self.theta.is_negative and sp.Tuple(self.theta, *at.exact).free_symbols == set()):
            return super()._declared_rate(at)
        room = evaluate(
            sum(
                sp.Pow(x, -self.theta, evaluate=x in (0, 1) or self.theta.q < 100) for x in at.exact
            )
            - self.dim
            + 1
        )
        if room == 0:  # on the surface where the mass ends
            return None
        if room < 0 or not self.has_density:
            raise NoMass(f"{self} has no mass next to {at}")
        return at_centre(self._rate_at(point := in_symbols(at)), point, at, self.theta)

    def _slope(self, u: sp.Expr) -> sp.Expr:
        return power(u, -self.theta - 1)

    def _derivative(self, order: int, level: sp.Expr) -> sp.Expr:
        return self._growth(order) * power(1 + self.theta * level, -1 / self.theta - order)

    def _growth(self, order: int) -> sp.Expr:
        return sp.Mul(*(1 + k * self.theta for k in range(order)))

    def _far(self, order: int, level: sp.Expr, t: list[sp.Symbol]) -> Far:
        theta, index = self.theta, 1 + order * self.theta
        remote = is_below(theta, 20 / DEPTH)
        if len(t) == 1:
            return Far(index, self._growth(order), power(t[0], index), remote=remote)
        total = sum(power(x, -theta) for x in t)
        intensity = (
            self._growth(order + len(t)) / self._growth(order) * power(sp.prod(t), -theta - 1)
        )
        intensity *= power(total, -index / theta - len(t))
        shape = power(total, -index / theta)
        return Far(index, self._growth(order), shape, intensity=intensity, remote=remote)


def _loss(log_low: Values, log_high: Values, theta: float, xp: Arithmetic) -> Values:
    """Return ``1 - (low / C)**θ``, from the logs of the smaller and the larger coordinate."""
    return xp.exp(theta * (log_low - log_high)) * xp.expm1(theta * log_high)


def _log_rest(loss: Values, theta: float, xp: Arithmetic) -> Values:
    return xp.log1p(-loss if theta > 0 else -xp.minimum(loss, 1 - 1e-9))


def _on_support(values: Values, loss: Values, theta: float, xp: Arithmetic) -> Values:
    """For θ < 0 the mass ends where the loss is 1, and next to that 1 - loss has no digits."""
    inside = loss < 1 - min(5e-6 / -theta, 1e-3)
    return xp.where(inside | (loss > 1 + 1e-12), values * inside, np.nan)


def pair_log_pdf(log_u: Values, log_v: Values, theta: float, xp: Arithmetic) -> Values:
    """Return the log density in the plane, inside the support."""
    low, high = xp.minimum(log_u, log_v), xp.maximum(log_u, log_v)
    rise = _log_rest(_loss(low, high, theta, xp), theta, xp)
    return xp.log1p(theta) + theta * (low - high) - high - (2 + 1 / theta) * rise


def _under_simplex(widths: Floats, shape: float, size: int, rng: np.random.Generator) -> Floats:
    """Draw from ``(1 - Σ y)**(shape - 1)`` on a box: the widest axis given the others' draws."""
    last, others = widths.max(), np.delete(widths, widths.argmax())
    rate = max(shape - 1, 1e-30)

    def reached(room: Floats) -> Floats:
        return -np.expm1(shape * np.log1p(-np.minimum(last / room, 1)))

    peak = np.array(1.0 if shape >= 1 else max(last, 1 - others.sum()))

    def accepted(missing: int) -> Floats:
        limits = np.tile(np.log(rate) + np.log(others), (min(4 * missing + 32, 2**16), 1))
        y = np.exp(log_exponential_below(limits, rng) - np.log(rate))
        used = y.sum(axis=1)
        log_odds = shape * (np.log1p(-used) - np.log(peak)) + rate * used
        kept = rng.random(len(y)) < np.exp(log_odds) * reached(1 - used) / reached(peak)
        room = 1 - used[kept]
        final = -room * np.expm1(np.log1p(-rng.random(len(room)) * reached(room)) / shape)
        return np.insert(y[kept], widths.argmax(), final, axis=1)

    return by_rejection(accepted, size, len(widths))


class _Gamma(Frailty):
    def log_generator(self, logit: Floats) -> Floats:
        return log_expm1(np.log(self.theta) + log_depth(logit)) - np.log(self.theta)

    def log_derivative(self, order: int, log_t: Floats) -> Floats:
        level = np.log1p(self.theta * np.arange(order)).sum()
        return level - (1 / self.theta + order) * softplus(log_t + np.log(self.theta))

    def precisely(self, theta: Any, u: Sequence[Any]) -> tuple[list[Any], Any]:
        return [x**-theta - 1 if x else mp.inf for x in u], lambda t: (1 + t) ** (-1 / theta)
