"""Values for a formula's free symbols, at which a symbolic rate can be checked numerically."""

from collections.abc import Sequence

import numpy as np
import sympy as sp

from pointproc.errors import RateUndecided
from pointproc.geometry import Orthant
from pointproc.measures import CdfMeasure, DensityMeasure
from pointproc.numerics.exact import Centre
from pointproc.rates.rate import undecided

_WANTED, _TRIES = 3, 60
_VALUES = [sp.Rational(k, 20) for k in (28, 8, 53, -12, 15, 90, 5, -35, 40, 60, 100, -40)]


def inside_support(
    measure: DensityMeasure | CdfMeasure, at: Centre, orthant: Orthant
) -> tuple[sp.Rel, ...]:
    """Return what must hold for the orthant to enter a support, where symbols leave that open."""
    return undecided(
        condition
        for x, sign, (low, high) in zip(at.exact, orthant, measure.bounds, strict=True)
        for end, side in ((low, 1), (high, -1))
        if x != end and not end.is_infinite
        for condition in [side * (x - end) > 0]
    )


def admissible_values(
    measure: DensityMeasure | CdfMeasure,
    at: Centre,
    orthant: Orthant,
    conditions: Sequence[sp.Rel],
) -> list[dict[sp.Symbol, sp.Expr]]:
    """Return a few assignments that meet the assumptions, and give no set negative mass."""
    symbols = sorted(measure.parameters | sp.Tuple(*at.exact).free_symbols, key=str)
    if not symbols:
        return [{}]
    options = [[x for x in _VALUES if sp.check_assumptions(x, symbol)] for symbol in symbols]
    rng, found, tried = np.random.default_rng(0), [], []
    for _ in range(_TRIES if all(options) else 0):
        values = {
            x: pool[rng.integers(len(pool))] for x, pool in zip(symbols, options, strict=True)
        }
        is_generic = len(set(values.values())) == len(symbols) or len(symbols) > 4
        if is_generic and values not in tried:
            tried.append(values)
            if _is_admissible(measure, at, orthant, conditions, values):
                found.append(values)
        if len(found) == _WANTED:
            break
    if not found:
        raise RateUndecided(
            f"no values of {symbols} were found at which the formula is a law, so its rate "
            "cannot be checked; give the symbols assumptions, or substitute numbers"
        )
    return found


def _is_admissible(
    measure: DensityMeasure | CdfMeasure,
    at: Centre,
    orthant: Orthant,
    conditions: Sequence[sp.Rel],
    values: dict[sp.Symbol, sp.Expr],
) -> bool:
    try:
        if not all(condition.xreplace(values) for condition in conditions):
            return False
        numeric = measure.subs(values)
        numeric.require_non_negative()
        return numeric.enters(at.subs(values), orthant)
    except (ValueError, TypeError):  # SymPy's word for comparing what is not real
        return False
