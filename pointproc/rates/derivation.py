"""From a formula to a rate that the numerical masses confirm."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import TypeAlias

import sympy as sp

from pointproc.errors import NoMass, NotRegularlyVarying, RateUndecided, VanishesRapidly
from pointproc.geometry import Orthant
from pointproc.measures import CdfMeasure, DensityMeasure
from pointproc.numerics import worker
from pointproc.numerics.exact import Centre
from pointproc.rates import candidates, guard, ridges
from pointproc.rates.cones import directions
from pointproc.rates.expansion import Oscillates
from pointproc.rates.parameters import admissible_values, inside_support
from pointproc.rates.rate import Rate

Symbolic: TypeAlias = DensityMeasure | CdfMeasure
# A rate, or the error that says there is none: either is a claim for the guard to check.
Claim: TypeAlias = Rate | NoMass | NotRegularlyVarying | Oscillates

# Our refusals, and the many ways in which SymPy gives up on a formula.
_FAILURES = (
    ValueError,
    TypeError,
    ArithmeticError,
    RuntimeError,
    sp.PoleError,
    sp.BasePolynomialError,
)


@lru_cache(maxsize=4096)
def derive(measure: Symbolic, at: Centre, orthant: Orthant) -> Rate:
    """Return the rate of a formula in an orthant that enters its support, within the time limit."""
    if clash := measure.parameters & set(directions(measure.dim)):
        raise ValueError(f"W is written in the symbols {set(clash)}, so rename those parameters")
    return worker.run(_derive, measure.subs({}), at, orthant)


def _derive(measure: Symbolic, at: Centre, orthant: Orthant) -> Rate:
    reasons = []
    for method in _methods(measure, at, orthant):
        claim: Claim
        try:
            try:
                claim = method()
            except (NoMass, NotRegularlyVarying, Oscillates) as error:
                claim = error
            claim = _confirmed(claim, measure, at, orthant)
        except _FAILURES as error:
            reasons.append(error)
            continue
        if isinstance(claim, Rate):
            return claim
        raise claim
    raise RateUndecided("; and ".join(dict.fromkeys(map(str, reasons))))


def _methods(measure: Symbolic, at: Centre, orthant: Orthant) -> Iterator[Callable[[], Rate]]:
    if isinstance(measure, CdfMeasure):
        yield partial(candidates.from_cdf, measure, at, orthant)
        return
    density, dim = candidates.local_density(measure, at, orthant), measure.dim
    # The guard tries only some values of the parameters, and a ridge may lead at others.
    if not (measure.parameters and ridges.has_curved_seam(density, dim)):
        yield partial(candidates.along_rays, density, dim)
    for axis in reversed(range(dim if dim > 1 else 0)):
        yield partial(candidates.across_ridge, density, dim, axis)


def _confirmed(claim: Claim, measure: Symbolic, at: Centre, orthant: Orthant) -> Claim:
    if isinstance(claim, Rate):
        claim = replace(
            claim, conditions=(*inside_support(measure, at, orthant), *claim.conditions)
        )
    conditions = claim.conditions if isinstance(claim, Rate) else ()
    for values in admissible_values(measure, at, orthant, conditions):
        _check(claim, measure, at, orthant, values)
    if isinstance(claim, Oscillates):
        return NotRegularlyVarying("the mass oscillates at every scale")
    return claim


def _check(
    claim: Claim,
    measure: Symbolic,
    at: Centre,
    orthant: Orthant,
    values: Mapping[sp.Symbol, sp.Expr],
) -> None:
    log_mass = guard.masses_of(measure.subs(values), at.subs(values), orthant)
    match claim:
        case Rate():
            guard.confirm(claim.subs(values), log_mass)
        case NoMass():
            guard.confirm_no_mass(measure.dim, log_mass)
        case Oscillates() if not guard.keeps_oscillating(measure.dim, log_mass):
            raise claim
        case VanishesRapidly():
            guard.confirm_rapid_decay(measure.dim, log_mass)
        case NotRegularlyVarying():
            guard.confirm_index_zero(measure.dim, log_mass)
