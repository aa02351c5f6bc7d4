"""Integrate one variable out of a density of two, in closed form. The result is a candidate."""

import itertools
from collections.abc import Iterable

import sympy as sp

from pointproc.errors import RateUndecided
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import evaluate
from pointproc.numerics.symbolic.one_sided import limit, substituted

_UNFINISHED = (sp.Integral, sp.I, sp.nan, sp.zoo, sp.oo, sp.hyper, sp.meijerg, sp.exp_polar)
_MOST_PIECES = 24


def integrated_out(density: sp.Expr, x: sp.Symbol, z: sp.Symbol) -> list[tuple[sp.Expr, sp.Expr]]:
    """Return the integral over all x, as formulas in z, each with the end of its interval.

    The density is zero off its support.
    """
    seams = branches.seams(density)
    cuts = {root for seam in seams if seam.has(x) for root in branches.roots(seam, x)}
    crossings = [a - b for a, b in itertools.combinations(cuts, 2)]
    crossings += [1 / cut for cut in cuts if cut.has(z)] + [z]
    crossings += [seam for seam in seams if not seam.has(x)]
    knots = {root for gap in crossings if gap.has(z) for root in branches.roots(gap, z)}
    ends = _in_order(knots, {})
    if len(ends) > _MOST_PIECES:
        raise RateUndecided("the density has too many pieces for a closed form")
    pieces = []
    for low, high in itertools.pairwise(ends):
        place = _between(low, high, {})
        size = sp.Dummy(positive=True)  # SymPy needs the sign to finish most integrals
        signed = {z: sp.sign(place) * size}
        moved = [cut.xreplace(signed) for cut in cuts]
        value = _section(density.xreplace(signed), x, moved, {size: abs(place)})
        pieces.append((value.xreplace({size: sp.sign(place) * z}), high))
    return pieces


def _in_order(places: Iterable[sp.Expr], at: dict[sp.Symbol, sp.Expr]) -> list[sp.Expr]:
    """Return the real places, each once, between the two infinities."""
    values = ((substituted(place, at), place) for place in sorted(places, key=sp.default_sort_key))
    real = {float(x): place for x, place in values if x.is_finite and x.evalf().is_real}
    return [-sp.oo, *(real[x] for x in sorted(real)), sp.oo]


def _between(low: sp.Expr, high: sp.Expr, at: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    """Return a rational place in an interval, with no reason to be special."""
    start, stop = (evaluate(end.xreplace(at)) for end in (low, high))
    if start == -sp.oo:
        start = sp.S.Zero if stop == sp.oo else stop - 1 - abs(stop)
    if stop == sp.oo:
        stop = start + 1 + abs(start)
    return sp.Rational(float(start + (stop - start) * 0.4142))


def _section(
    density: sp.Expr, x: sp.Symbol, cuts: list[sp.Expr], at: dict[sp.Symbol, sp.Expr]
) -> sp.Expr:
    total = sp.S.Zero
    for low, high in itertools.pairwise(_in_order(cuts, at)):
        point = at | {x: _between(low, high, at)}
        piece = branches.choose(density, lambda y, point=point: sign_at(y, point))  # type: ignore[misc]
        if piece != 0:
            total += _integral(piece, x, low, high, point)
    return sp.factor_terms(total)


def sign_at(expr: sp.Expr, point: dict[sp.Symbol, sp.Expr]) -> int:
    """Return a formula's sign at a point; zero if it is not real there."""
    value = substituted(expr, point).evalf(30)
    return int(sp.sign(value)) if value.is_extended_real else 0


def _integral(
    piece: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, point: dict[sp.Symbol, sp.Expr]
) -> sp.Expr:
    piece = sp.powsimp(piece).replace(sp.exp, lambda y: sp.exp(sp.expand(y)))
    level, shape = sp.expand_power_exp(piece).as_independent(x, as_Add=False)
    if (value := _beta_integral(shape, x, low, high)) is None:
        if shape.is_rational_function(x):
            shape = sp.apart(shape, x)
        primitive = sp.integrate(sp.powsimp(shape), x, conds="none")
        primitive = branches.choose(primitive, lambda y: sign_at(y, point))
        primitive = primitive.replace(sp.log, lambda y: sp.log(sign_at(y, point) * y))
        if primitive.has(sp.Integral):
            raise RateUndecided("the density has no closed-form integral")
        value = limit(primitive, x, high, -1) - limit(primitive, x, low, 1)
    if value.has(*_UNFINISHED):
        raise RateUndecided("the density has no closed-form integral")
    return level * value


def _beta_integral(shape: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr | None:
    """Integrate powers of the distances to the two ends, which SymPy leaves as series."""
    if low.is_infinite or high.is_infinite:
        return None
    level, powers = sp.S.One, [sp.S.One, sp.S.One]
    for factor in sp.Mul.make_args(shape) if shape != 1 else ():
        base, exponent = factor.as_base_exp()
        ratios = [sp.cancel(base / gap) for gap in (x - low, high - x)]
        ends = [k for k, ratio in enumerate(ratios) if not ratio.has(x)]
        if exponent.has(x) or not ends:
            return None
        level *= ratios[ends[0]] ** exponent
        powers[ends[0]] += exponent
    a, b = powers
    return level * (high - low) ** (a + b - 1) * sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b)
