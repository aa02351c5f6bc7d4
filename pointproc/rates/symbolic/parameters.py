"""Values for a formula's free symbols, at which a symbolic rate can be checked numerically."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import sympy as sp

from pointproc.errors import RateUndecided
from pointproc.geometry import Orthant
from pointproc.measures import CdfMeasure, DensityMeasure
from pointproc.numerics.symbolic.exact import Centre
from pointproc.rates.rate import undecided

Values: TypeAlias = dict[sp.Symbol, sp.Expr]

_WANTED, _TRIES = 3, 60
_SMALL = [sp.Rational(1, k) for k in (50, 37, 61, -50, 43, -41)]
_LARGE = [sp.Rational(k) for k in (40, 23, 31, -40, 19, -29)]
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
    *,
    with_extremes: bool,
) -> list[Values]:
    """Return a few assignments that meet the assumptions, and give no set negative mass.

    ``with_extremes`` adds some in which one symbol at a time is small, or large.
    """
    symbols = sorted(measure.parameters | sp.Tuple(*at.exact).free_symbols, key=str)
    if not symbols:
        return [{}]
    admits = partial(_is_admissible, measure, at, orthant, conditions)
    found = list(itertools.islice(filter(admits, _assignments(symbols)), _WANTED))
    if not found:
        raise RateUndecided(
            f"no values of {symbols} were found at which the formula is a law, so its rate "
            "cannot be checked; give the symbols assumptions, or substitute numbers"
        )
    for symbol, pool in itertools.product(symbols if with_extremes else [], (_SMALL, _LARGE)):
        extremes = (found[0] | {symbol: x} for x in pool if sp.check_assumptions(x, symbol))
        found += itertools.islice(filter(admits, extremes), 1)
    return found


def trial_values(measure: DensityMeasure, most: int) -> list[Values]:
    """Return a few assignments to a formula's parameters, at which it is a measure."""

    def gives_a_measure(values: Values) -> bool:
        try:
            measure.bare(values)
        except (ValueError, TypeError):
            return False
        return True

    assignments = _assignments(sorted(measure.parameters, key=str))
    return list(itertools.islice(filter(gives_a_measure, assignments), most))


def _assignments(symbols: Sequence[sp.Symbol]) -> Iterator[Values]:
    """Yield distinct assignments of ordinary values, which tie only if they must."""
    options = [[x for x in _VALUES if sp.check_assumptions(x, symbol)] for symbol in symbols]
    rng, tried = np.random.default_rng(0), []
    for _ in range(_TRIES if all(options) else 0):
        values = {
            x: pool[rng.integers(len(pool))] for x, pool in zip(symbols, options, strict=True)
        }
        is_generic = len(set(values.values())) == len(symbols) or len(symbols) > 4
        if is_generic and values not in tried:
            tried.append(values)
            yield values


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
        numeric = measure.bare(values)
        numeric.require_non_negative()
        return numeric.enters(at.subs(values), orthant)
    except (ValueError, TypeError):  # SymPy's word for comparing what is not real
        return False
