"""A law's rate with a scale per axis. ``Law`` calls these, so they cannot name its type."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import sympy as sp

from pointproc.errors import NoMass, RateUndecided
from pointproc.geometry import Orthant
from pointproc.numerics.symbolic.exact import Centre
from pointproc.rates import Rate
from pointproc.rates.axis_weights import (
    Weights,
    balancing_weights,
    in_own_sides,
    is_corner,
    root_map,
    whole_multiple,
)


@lru_cache(maxsize=256)
def weighted_rate(law: Any, at: Centre, orthant: Orthant, weights: Weights) -> Rate:
    """Return a law's rate with axis j scaled by ``h**weights[j]``."""
    if set(weights) == {1}:
        return law.derive_rate(at, orthant)
    multiple = whole_multiple(weights)
    axes = zip(at.exact, law.bounds, weights, strict=True)
    roots = law.image([root_map(x, ends, multiple * weight) for x, ends, weight in axes])
    return in_own_sides(roots.derive_rate(Centre.origin(law.dim), orthant), weights, multiple)


@lru_cache(maxsize=256)
def rate_at_corner(law: Any, at: Centre, orthant: Orthant) -> Rate:
    """Return a law's rate at the weights where its index has a corner."""
    equal = (sp.S.One,) * law.dim
    if law.dim == 1 or len(law.factors) > 1:  # independent parts leave their weights free
        return law.derive_rate(at, orthant)
    if law.parameters:
        raise ValueError("weights='auto' needs values for the law's free symbols")
    candidates = balancing_weights(law.rival_powers(at, orthant), law.dim)
    corners = []
    for weights in sorted(candidates, key=lambda x: (x != equal, x)):
        with suppress(NoMass):
            if is_corner(rate := weighted_rate(law, at, orthant, weights)):
                if weights == equal:
                    return rate
                corners.append(rate)
    if len(corners) > 1:
        listed = ", ".join(str(rate.weights) for rate in corners)
        raise RateUndecided(f"the index has corners at the weights {listed}; choose one of them")
    return corners[0] if corners else law.derive_rate(at, orthant)
