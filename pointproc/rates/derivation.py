"""From a formula to a rate that the numerical masses confirm."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import TypeAlias

import sympy as sp

from pointproc.errors import NoMass, NotRegularlyVarying, OutOfTime, RateUndecided, VanishesRapidly
from pointproc.geometry import Orthant
from pointproc.measures import CdfMeasure, DensityMeasure
from pointproc.numerics.evaluation.offsets import shift_to
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import Centre, evaluate
from pointproc.numerics.symbolic.one_sided import substituted
from pointproc.numerics.symbolic.timeouts import in_time
from pointproc.numerics.symbolic.variables import symbols
from pointproc.rates import guard
from pointproc.rates.rate import ParameterCheck, Rate
from pointproc.rates.symbolic import candidates, ridges
from pointproc.rates.symbolic.cones import directions
from pointproc.rates.symbolic.expansion import Oscillates
from pointproc.rates.symbolic.parameters import admissible_values, inside_support

Symbolic: TypeAlias = DensityMeasure | CdfMeasure
# A rate, or the error that says there is none: either is a claim for the guard to check.
Claim: TypeAlias = Rate | NoMass | NotRegularlyVarying | Oscillates

# Our refusals, and the many ways in which SymPy gives up on a formula.
FAILURES = (
    ValueError,
    TypeError,
    ArithmeticError,
    RuntimeError,
    AttributeError,
    AssertionError,
    sp.PoleError,
    sp.BasePolynomialError,
)


@lru_cache(maxsize=4096)
def derive(measure: Symbolic, at: Centre, orthant: Orthant) -> Rate:
    """Return the rate of a formula in an orthant that enters its support, within the time limit."""
    if clash := measure.parameters & set(directions(measure.dim)):
        raise ValueError(f"W is written in the symbols {set(clash)}, so rename those parameters")
    measure, reasons = measure.bare({}), []
    for method in in_time(_methods, measure, at, orthant):
        claim: Claim
        try:
            try:
                claim = in_time(method)
            except (NoMass, NotRegularlyVarying, Oscillates) as error:
                claim = error
            claim = _confirmed(claim, measure, at, orthant)
        except OutOfTime:
            raise
        except FAILURES as error:
            reasons.append(error)
            continue
        if isinstance(claim, Rate):
            return claim
        raise claim
    raise RateUndecided("; and ".join(dict.fromkeys(map(str, reasons))))


def _methods(measure: Symbolic, at: Centre, orthant: Orthant) -> list[Callable[[], Rate]]:
    if isinstance(measure, CdfMeasure):
        return [partial(candidates.from_cdf, measure, at, orthant)]
    density, dim = candidates.local_density(measure, at, orthant), measure.dim
    methods: list[Callable[[], Rate]] = []
    # The guard tries only some values of the parameters, and a ridge may lead at others.
    if not (measure.parameters and ridges.has_curved_seam(density, dim)):
        methods.append(partial(candidates.along_rays, density, dim))
    if dim > 1:
        methods += [partial(candidates.across_ridge, density, dim, k) for k in reversed(range(dim))]
    return methods


def _confirmed(claim: Claim, measure: Symbolic, at: Centre, orthant: Orthant) -> Claim:
    if isinstance(claim, Rate):
        claim = replace(
            claim, conditions=(*inside_support(measure, at, orthant), *claim.conditions)
        )
    conditions = claim.conditions if isinstance(claim, Rate) else ()
    has_ridge = _may_have_ridge(measure, at)
    for values in admissible_values(measure, at, orthant, conditions, with_extremes=has_ridge):
        _check(claim, measure.bare(values), at.subs(values), orthant, values, has_ridge)
    if isinstance(claim, Oscillates):
        return NotRegularlyVarying("the mass oscillates at every scale")
    if isinstance(claim, Rate):
        free = measure.parameters | sp.Tuple(*at.exact).free_symbols
        recheck = partial(_check_at, claim, measure, at, orthant)
        return replace(claim, checks=ParameterCheck.of(free, recheck))
    return claim


def _may_have_ridge(measure: Symbolic, at: Centre) -> bool:
    """Return whether a density has a curve along which mass could hide from every ray."""
    if isinstance(measure, CdfMeasure) or measure.dim == 1:
        return False
    x = symbols("x", measure.dim)
    around = measure.expr.xreplace(shift_to(at))
    # The guard's own values take the parameters' place; any will do to show the formula's shape.
    shape = around.xreplace(
        {
            p: sp.prime(k + 4) / sp.S(5)
            for k, p in enumerate(sorted(around.free_symbols - set(x), key=str))
        }
    )
    return any(_is_curved_at_zero(curve, x) for curve in branches.curves(shape))


def _is_curved_at_zero(curve: sp.Expr, x: Sequence[sp.Symbol]) -> bool:
    """A curve that misses the centre hides nothing there, and rays follow a straight one."""
    if not curve.is_polynomial(*x):
        level = substituted(curve, dict.fromkeys(x, sp.S.Zero))
        return not (level.is_finite and level.is_zero is False)
    polynomial = sp.Poly(curve, *x, domain=sp.EXRAW)
    degrees = {sum(powers) for powers, level in polynomial.terms() if evaluate(level)}
    return 0 not in degrees and len(degrees) > 1


def _check_at(
    rate: Rate, measure: Symbolic, at: Centre, orthant: Orthant, values: Mapping[sp.Symbol, sp.Expr]
) -> None:
    """Check the values that a user substitutes. A ridge may lead at some and not at others."""
    numeric, centre = measure.bare(values), at.subs(values)
    numeric.require_non_negative()
    if _may_have_ridge(numeric, centre):
        _check(rate, numeric, centre, orthant, values, has_ridge=True)


def _check(
    claim: Claim,
    measure: Symbolic,
    at: Centre,
    orthant: Orthant,
    values: Mapping[sp.Symbol, sp.Expr],
    has_ridge: bool,
) -> None:
    log_mass = guard.masses_of(measure, at, orthant)
    match claim:
        case Rate():
            guard.confirm(rate := claim.subs(values), log_mass, may_hide_mass=has_ridge)
            centre = dict(zip(measure.variables, at.exact, strict=True))
            for term in ridges.curved_terms(measure.expr, centre) if has_ridge else []:
                _check_term(rate, term, measure, at, orthant)
        case NoMass():
            guard.confirm_no_mass(measure.dim, log_mass)
        case Oscillates() if not guard.keeps_oscillating(measure.dim, log_mass):
            raise claim
        case VanishesRapidly():
            guard.confirm_rapid_decay(measure.dim, log_mass)
        case NotRegularlyVarying():
            guard.confirm_index_zero(measure.dim, log_mass)


def _check_term(rate: Rate, term: sp.Expr, measure: Symbolic, at: Centre, orthant: Orthant) -> None:
    """Follow one term on its own, where no weight can hide it. One of both signs has no mass."""
    for sign in (1, -1):
        alone = DensityMeasure(
            sign * term, dict(zip(measure.variables, measure.bounds, strict=True))
        )
        try:
            return guard.confirm_part(rate, guard.masses_of(alone, at, orthant))
        except RateUndecided:
            raise
        except ValueError:
            continue
