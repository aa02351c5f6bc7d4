"""The rates of products and mixtures, from the rates of their parts."""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from pointproc.errors import RateUndecided
from pointproc.rates.rate import ParameterCheck, Rate, undecided
from pointproc.rates.symbolic.cones import directions
from pointproc.rates.symbolic.leading import dominant


def volume_rate(density: sp.Expr, dim: int) -> Rate:
    """Return the rate at a point where the density is continuous, and has this positive value."""
    return Rate(sp.S(dim), sp.S.Zero, density, sp.prod(directions(dim)), dim, sp.S.One)


def rate_of(
    index: Any,
    factor: Any,
    shape: sp.Expr,
    dim: int,
    *,
    log_power: Any = 0,
    intensity: sp.Expr | None = None,
    remote: bool = False,
) -> Rate:
    """Return the rate in which ``constant * W`` is ``factor * shape``.

    ``intensity`` is the mixed derivative of the shape, if that carries all its mass.
    """
    at_one = shape.xreplace(dict.fromkeys(directions(dim), sp.S.One))
    density = None if intensity is None else intensity / at_one
    return Rate(
        sp.S(index), sp.S(log_power), factor * at_one, shape / at_one, dim, density, remote=remote
    )


def product_rate(rates: Sequence[Rate]) -> Rate:
    """Return the rate of independent groups of coordinates: all parts multiply."""
    dim = sum(rate.dim for rate in rates)
    t = iter(directions(dim))
    renamed = [(rate, {old: next(t) for old in rate.variables}) for rate in rates]
    smooth = not any(rate.singular for rate in rates)
    return Rate(
        sum(rate.index for rate in rates),
        sum(rate.log_power for rate in rates),
        sp.prod(rate.constant for rate in rates),
        sp.prod(rate.W.xreplace(names) for rate, names in renamed),
        dim,
        sp.prod(rate.intensity.xreplace(names) for rate, names in renamed) if smooth else None,
        undecided(condition for rate in rates for condition in rate.conditions),
        any(rate.remote for rate in rates),
        _all_checks(rates),
    )


def mixture_rate(rates: Sequence[Rate], weights: Sequence[sp.Expr]) -> Rate:
    """Return the rate of a mixture: the parts that vanish most slowly add up."""
    size = dominant([(rate.index, rate.log_power) for rate in rates])
    rivals = [rate for rate in rates if rate.index == size[0]]
    if len(rivals) > 1 and any(rate.drifts for rate in rivals):
        raise RateUndecided("components of one index differ by slowly varying factors")
    leaders = [
        (rate, weight * rate.constant)
        for rate, weight in zip(rates, weights, strict=True)
        if (rate.index, rate.log_power) == size
    ]
    constant = sum(mass for _, mass in leaders)

    def blend(parts: Sequence[sp.Expr]) -> sp.Expr:
        if len(set(parts)) == 1:
            return parts[0]
        return sum(part * mass for part, (_, mass) in zip(parts, leaders, strict=True)) / constant

    smooth = not any(rate.singular for rate, _ in leaders)
    density = blend([rate.intensity for rate, _ in leaders]) if smooth else None
    conditions = undecided(condition for rate in rates for condition in rate.conditions)
    W = blend([rate.W for rate, _ in leaders])
    remote = any(rate.remote for rate in rates)
    return Rate(*size, constant, W, rates[0].dim, density, conditions, remote, _all_checks(rates))


def _all_checks(rates: Sequence[Rate]) -> tuple[ParameterCheck, ...]:
    return tuple(check for rate in rates for check in rate.checks)
