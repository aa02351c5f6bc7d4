"""Estimate a rate from masses alone, for a law that has no formula."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc.errors import AccuracyError, NoMass, RateUndecided
from pointproc.geometry import Orthant
from pointproc.measures import Measure
from pointproc.measures.magnified import Magnified
from pointproc.numerics.extrapolation import extrapolate
from pointproc.numerics.symbolic.exact import Centre, printed
from pointproc.rates import guard
from pointproc.rates.rate import Rate
from pointproc.rates.symbolic.cones import directions

_DECADES = np.array(
    [*np.arange(1, 8, 0.5), 8, 10, 12, 15, 20, 26, 34, 45, 60, 80, 105, 140, 185, 245]
)
_PAST_ROUNDING = 20  # decades: a law that is still evaluated here does not round its offsets
_LEAST_GAP = 1e-3  # between indices: a wider one bends the masses enough to be seen
_MASS_ERROR = 1e-9
_WORST_INDEX_ERROR, _WORST_LOG_ERROR = 2e-3, 0.05


@dataclass(frozen=True, kw_only=True, repr=False)
class NumericalRate(Rate):
    """A rate that was fitted to the masses of shrinking boxes, and not derived.

    ``W`` is a product of powers where one fits. Otherwise it is an undefined function, whose
    values, from ``rate(t)``, are ratios of masses at a tiny scale. One that has not settled there
    to about a part in a thousand raises :class:`AccuracyError`.

    Attributes
    ----------
    error, log_power_error : float
        Estimates of the absolute errors of ``index`` and ``log_power``.
    constant_error : float
        An estimate of the relative error of ``constant``.
    exponent_error : float
        An estimate of the absolute error of the exponents in ``W``; NaN if it has none.
    """

    error: float
    log_power_error: float
    constant_error: float
    exponent_error: float = field(compare=False)
    magnified: Measure = field(compare=False)
    numerical = True

    @cached_property
    def measure(self) -> Measure:
        return self.magnified if self.W.is_Function else super().measure

    @cached_property
    def singular(self) -> bool:
        if self.W.is_Function:
            raise RateUndecided("masses alone cannot tell whether W is singular")
        return False

    def __repr__(self) -> str:
        return (
            f"NumericalRate(index={float(self.index):.10g} ± {self.error:.1g}, "
            f"log_power={float(self.log_power):.4g} ± {self.log_power_error:.1g}, "
            f"constant={sp.Float(self.constant, 7)} (1 ± {self.constant_error:.1g}), W={self.W}"
            + (f", weights={self.weights})" if self.is_weighted else ")")
        )


class _Fit(NamedTuple):
    """The log constant, the index and the log power; their errors; and a side where they hold."""

    values: Floats
    errors: Floats
    h: float


def estimate(measure: Measure, at: Centre, orthant: Orthant) -> NumericalRate:
    """Return the rate that the masses of ever smaller cubes show, if they settle on one."""
    log_mass, dim = guard.masses_of(measure, at, orthant), measure.dim
    room = np.abs(np.where(np.array(orthant) > 0, *measure.extent(at)[::-1])).min()
    sides, logs = _ladder(log_mass, dim, min(room, max(1.0, np.abs(at).max())))
    is_deep = len(sides) > np.searchsorted(_DECADES, _PAST_ROUNDING)
    fit = _power_law(sides[-4:], logs[-4:]) if is_deep else _best_power_law(sides, logs)
    if (
        is_deep
        and fit.errors[1] > 1e-6
        and (slow := _with_logarithm(log_mass, dim, sides[-1])) is not None
    ):
        fit = slow
    elif not fit.errors[1] < (1e-5 if is_deep else _WORST_INDEX_ERROR) or fit.values[1] < 1e-3:
        raise _unsettled(sides, logs)
    if is_deep and fit.values[2] == 0:  # far down, an error in the index swamps the constant
        fit = _best_power_law(sides, logs, near=fit)
    index, log_power = map(_rounded, fit.values[1:], fit.errors[1:])
    W, exponent_error = _shape(log_mass, dim, fit, index, sides[-1] if is_deep else None)
    coarser = Magnified(measure, at, orthant, sides[sides > fit.h][-1])
    return NumericalRate(
        index,
        log_power,
        sp.exp(sp.Float(fit.values[0])),
        W,
        dim,
        error=float(fit.errors[1]),
        log_power_error=float(fit.errors[2]),
        constant_error=float(np.expm1(fit.errors[0])),
        exponent_error=exponent_error,
        magnified=Magnified(measure, at, orthant, fit.h, coarser),
    )


def _ladder(log_mass: guard.LogMass, dim: int, unit: float) -> tuple[Floats, Floats]:
    """Shrink a cube for as long as its mass can be had."""
    sides = unit * 10.0**-_DECADES
    logs: list[float] = []
    for h in sides:
        try:
            with np.errstate(all="ignore"):
                log = float(log_mass(np.full((1, dim), np.log(h)))[0])
        except AccuracyError:
            break
        if log == -np.inf and len(logs) < 6:
            raise NoMass("the law has no mass next to the centre")
        if log == -np.inf or -750 < log < -690:  # the user's arithmetic may be underflowing
            break
        logs.append(log)
    if len(logs) < 4:
        raise RateUndecided("the law has no formula, and its small boxes have no accurate mass")
    return sides[: len(logs)], np.array(logs)


def _power_law(sides: Floats, logs: Floats) -> _Fit:
    """Take the last slope. Its error is what the slopes would still move at their present pace."""
    x = np.log(sides)
    slopes = np.diff(logs) / np.diff(x)
    before, last = np.abs(np.diff(slopes)[-2:])
    noise = 2 * (_MASS_ERROR + 1e-15 * abs(logs[-1])) / (x[-2] - x[-1])
    pace = min(last / max(before, noise), 0.9)
    error = 3 * max(last, 0.1 * before) / (1 - pace) + noise
    if sides[-1] < 1e-100 and max(0.9 * before, noise / 2) < last < 5 * before:
        error = np.inf  # two powers nearly tie, and the slope has all its way still to go
    values = np.array([logs[-1] - slopes[-1] * x[-1], slopes[-1], 0])
    return _Fit(values, np.array([error * (2 + abs(x[-1])), error, 0]), float(sides[-1]))


def _best_power_law(sides: Floats, logs: Floats, near: _Fit | None = None) -> _Fit:
    """Return the four scales that fit best, before rounding sets in."""
    fits = [_power_law(sides[k - 4 : k], logs[k - 4 : k]) for k in range(4, len(sides) + 1)]
    if near is None:
        return min(fits, key=lambda fit: fit.errors[1])
    agreeing = [x for x in fits if (np.abs(x.values - near.values) <= x.errors + near.errors).all()]
    best = min(agreeing, key=lambda fit: fit.errors[0])
    return _Fit(
        np.r_[best.values[0], near.values[1:]], np.r_[best.errors[0], near.errors[1:]], best.h
    )


def _with_logarithm(log_mass: guard.LogMass, dim: int, smallest: float) -> _Fit | None:
    """Fit a power of the depth L = -log h as well, allowing for corrections that fade slowly."""
    depths = -np.log(smallest) * np.geomspace(1 / 8, 1, 20)
    logs = log_mass(np.outer(-depths, np.ones(dim)))
    if not (np.abs(logs) < 1e12).all():  # it vanishes faster than every power
        return None
    noise, lasting = 1e-14 * abs(logs[-1]), [-depths, np.log(depths)]
    fit = extrapolate(depths, logs, noise, lasting)
    # A term in the root of L is a factor that no logarithm matches, or a change still under way.
    wider = extrapolate(depths, logs, noise, [*lasting, np.sqrt(depths)])
    if abs(wider.values[3]) > wider.errors[3] + 1e-6:
        return None
    errors = fit.errors + np.array([1e-4, 1e-7, 1e-5])
    is_clear = errors[2] < min(_WORST_LOG_ERROR, abs(fit.values[2]) / 12) and fit.values[1] > 1e-3
    return _Fit(fit.values, errors, float(smallest)) if is_clear else None


def require_no_near_tie(rates: Sequence[Rate]) -> None:
    """Refuse parts whose paces differ, but by too little to part within the range of floats."""
    for one, other in itertools.combinations(rates, 2):
        gap = abs(float(one.index - other.index))
        doubt = sum(getattr(rate, "error", 0) for rate in (one, other))
        if doubt < gap < _LEAST_GAP:
            raise RateUndecided(
                f"two parts of the law have the indices {printed(one.index)} and "
                f"{printed(other.index)}, which are too close for numerical masses to tell apart"
            )


def _unsettled(sides: Floats, logs: Floats) -> RateUndecided:
    slopes = np.diff(logs[-4:]) / np.diff(np.log(sides[-4:]))
    return RateUndecided(
        f"the law has no formula, and its local index does not settle: down to h = {sides[-1]:.0e} "
        f"it runs {', '.join(f'{slope:.8g}' for slope in slopes)}"
    )


def _rounded(value: float, error: float) -> sp.Expr:
    """Drop the digits that lie well inside the error."""
    return sp.Float(round(value, 1 - int(np.floor(np.log10(error))))) if error else sp.S.Zero


def _shape(
    log_mass: guard.LogMass, dim: int, fit: _Fit, index: sp.Expr, deepest: float | None
) -> tuple[sp.Expr, float]:
    """Return W, as a product of powers if that fits lopsided boxes too, and its error."""
    t = directions(dim)
    if dim == 1:
        return t[0] ** index, float(fit.errors[1])
    log_sides = np.log(np.r_[guard.shapes(dim), 1 - np.eye(dim) / 2])

    def log_ratios(depth: float) -> Floats:
        logs = log_mass(log_sides - depth)
        return logs - logs[0]

    def as_product(logs: Floats) -> tuple[Floats, float]:
        powers = -logs[-dim:] / np.log(2)
        misfit = np.abs(logs - log_sides @ powers).max() + abs(powers.sum() - fit.values[1])
        return powers, float(misfit)

    powers, misfit = as_product(log_ratios(-np.log(fit.h)))
    doubt = fit.errors[0]
    if deepest is not None and misfit > 1e-8:
        limits, doubt = _settled(log_ratios, -np.log(deepest))
        powers, misfit = as_product(limits)
        doubt = (dim + 1) * doubt + fit.errors[1]
    error = 1e-8 + misfit + doubt
    if not (misfit <= 1e-8 + doubt and error < _WORST_INDEX_ERROR and powers.min() > 1e-3):
        return sp.Function("W")(*t), np.nan
    factors = (x ** _rounded(power, 1e-8 + misfit) for x, power in zip(t, powers, strict=True))
    return sp.prod(factors), float(error)


def _settled(values_at: Callable[[float], Floats], deepest: float) -> tuple[Floats, float]:
    """Return the limits of some values as the depth grows, and the largest of their errors."""
    last, noise = values_at(deepest), 1e-14 * deepest
    if not (step := np.abs(last - values_at(0.75 * deepest)).max()) > _MASS_ERROR:
        return last, float(3 * step)
    depths = deepest * np.geomspace(1 / 8, 1, 20)
    table = np.array([values_at(depth) for depth in depths])
    if not np.isfinite(table).all():
        return last, np.inf
    limits, errors = np.array([extrapolate(depths, column, noise) for column in table.T]).T[0]
    return limits, float(errors.max())
