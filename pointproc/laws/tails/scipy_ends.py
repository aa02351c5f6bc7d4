"""What is known of the ends of the SciPy families that are otherwise read through their methods.

SciPy's floats give out long before a tail has shown its kind. Most of these densities are
elementary, and the engine derives their tails. The others have their tails declared.
"""

from collections.abc import Callable
from typing import Any

import sympy as sp
from sympy import Abs, Piecewise, exp, log, oo, pi, sqrt

from pointproc.laws.adapters.recognition import as_formula
from pointproc.laws.adapters.scipy_laws import ScipyLaw
from pointproc.laws.families import FAMILIES, beta, extreme_value, normal, weibull
from pointproc.laws.law import Law, MappedLaw
from pointproc.numerics.symbolic.exact import exact, power
from pointproc.numerics.symbolic.locking import locked
from pointproc.rates.attraction import UNKNOWN, Attraction

_HALF = sp.S.Half


def _normal_cdf(x: sp.Expr) -> sp.Expr:
    return sp.erfc(-x / sqrt(2)) / 2


def _argus(x: sp.Expr, chi: sp.Expr) -> tuple[Any, ...]:
    total = sqrt(2 * pi) * (_normal_cdf(chi) - chi * normal(chi) - _HALF) / chi**3
    return x * sqrt(1 - x**2) * exp(-(chi**2) * (1 - x**2) / 2) / total, 0, 1


def _crystal_ball(x: sp.Expr, b: sp.Expr, m: sp.Expr) -> tuple[Any, ...]:
    total = m / b / (m - 1) * normal(b) + _normal_cdf(b)
    heavy = normal(b) * power(1 - b * (x + b) / m, -m)
    return Piecewise((normal(x), x > -b), (heavy, True)) / total, -oo, oo


def _generalised_half_logistic(x: sp.Expr, c: sp.Expr) -> tuple[Any, ...]:
    return 2 * power(1 - c * x, 1 / c - 1) / (1 + power(1 - c * x, 1 / c)) ** 2, 0, 1 / c


def _jones_faddy(x: sp.Expr, a: sp.Expr, b: sp.Expr) -> tuple[Any, ...]:
    ratio, total = x / sqrt(a + b + x**2), power(sp.S(2), a + b - 1) * beta(a, b) * sqrt(a + b)
    return power(1 + ratio, a + _HALF) * power(1 - ratio, b + _HALF) / total, -oo, oo


def _kappa4(x: sp.Expr, h: sp.Expr, k: sp.Expr) -> tuple[Any, ...]:
    if not h:
        return extreme_value(x, k)
    tail = power(1 - k * x, 1 / k) if k else exp(-x)
    low = 1 / k if k < 0 else -oo
    if h > 0:
        low = (1 - power(h, -k)) / k if k else log(h)
    return tail / (1 - k * x) * power(1 - h * tail, 1 / h - 1), low, 1 / k if k > 0 else oo


def _breit_wigner(x: sp.Expr, rho: sp.Expr) -> tuple[Any, ...]:
    width = sqrt(rho**2 + 1)
    constant = 2 * sqrt(2) * rho**2 * width / (pi * sqrt(rho**2 + rho * width))
    return constant / ((x**2 - rho**2) ** 2 + rho**2), 0, oo


DENSITIES: dict[str, Callable[..., tuple[Any, ...]]] = {
    "alpha": lambda x, a: (normal(a - 1 / x) / (x**2 * _normal_cdf(a)), 0, oo),
    "argus": _argus,
    "crystalball": _crystal_ball,
    "fatiguelife": lambda x, c: (
        (x + 1) * exp(-((x - 1) ** 2) / (2 * x * c**2)) / (2 * c * sqrt(2 * pi * x**3)),
        0,
        oo,
    ),
    "foldcauchy": lambda x, c: ((1 / (1 + (x - c) ** 2) + 1 / (1 + (x + c) ** 2)) / pi, 0, oo),
    "genexpon": lambda x, a, b, c: (
        (a + b * (1 - exp(-c * x))) * exp(-(a + b) * x + b / c * (1 - exp(-c * x))),
        0,
        oo,
    ),
    "genhalflogistic": _generalised_half_logistic,
    "genlogistic": lambda x, c: (c * exp(-x) * power(1 + exp(-x), -c - 1), -oo, oo),
    "gibrat": lambda x: FAMILIES["lognorm"](x, sp.S.One),
    "hypsecant": lambda x: (2 * exp(-Abs(x)) / (pi * (1 + exp(-2 * Abs(x)))), -oo, oo),
    "jf_skew_t": _jones_faddy,
    "johnsonsb": lambda x, a, b: (b * normal(a + b * (log(x) - log(1 - x))) / (x * (1 - x)), 0, 1),
    "johnsonsu": lambda x, a, b: (b * normal(a + b * sp.asinh(x)) / sqrt(1 + x**2), -oo, oo),
    "kappa3": lambda x, a: (a * power(a + power(x, a), -1 / a - 1), 0, oo),
    "kappa4": _kappa4,
    "laplace_asymmetric": lambda x, k: (
        Piecewise((exp(-x * k), x > 0), (exp(x / k), True)) / (k + 1 / k),
        -oo,
        oo,
    ),
    "levy_l": lambda x: (FAMILIES["levy"](-x)[0], -oo, 0),
    "mielke": lambda x, k, s: (k * power(x, k - 1) * power(1 + power(x, s), -1 - k / s), 0, oo),
    "moyal": lambda x: (exp(-(x + exp(-x)) / 2) / sqrt(2 * pi), -oo, oo),
    "recipinvgauss": lambda x, mu: (
        exp(-((1 - mu * x) ** 2) / (2 * x * mu**2)) / sqrt(2 * pi * x),
        0,
        oo,
    ),
    "rel_breitwigner": _breit_wigner,
    "skewcauchy": lambda x, a: (1 / (pi * (1 + x**2 / (1 + a * sp.sign(x)) ** 2)), -oo, oo),
    "truncweibull_min": lambda x, c, a, b: (
        weibull(x, c) / (exp(-power(a, c)) - exp(-power(b, c))),
        a,
        b,
    ),
    "wrapcauchy": lambda x, c: ((1 - c**2) / (2 * pi * (1 + c**2 - 2 * c * sp.cos(x))), 0, 2 * pi),
}

_LIGHT = Attraction(sp.S.Zero, sp.S.Zero)


def _heavy(index: sp.Expr, rho: Any = UNKNOWN) -> Attraction:
    return Attraction(1 / sp.S(index), sp.S(rho)) if index != oo else _LIGHT


def _bounded(index: Any, rho: Any = UNKNOWN) -> Attraction:
    return Attraction(-1 / sp.S(index), sp.S(rho))


def _hyperbolic(p: sp.Expr, a: sp.Expr, b: sp.Expr) -> list[Attraction]:
    return [_heavy(-p) if side * b == a else _LIGHT for side in (-1, 1)]


def _stable(alpha: sp.Expr, skew: sp.Expr) -> list[Attraction]:
    return [_LIGHT if alpha == 2 or side * skew == -1 else _heavy(alpha) for side in (-1, 1)]


def _tukey(lam: sp.Expr) -> list[Attraction]:
    if lam in (1, 2):  # both are uniform
        return [_bounded(1, None)] * 2
    return [Attraction(-lam, lam - 1) if lam < 1 else _bounded(1, max(1 - lam, -1))] * 2


# The lower end and the upper one.
DECLARED: dict[str, Callable[..., list[Attraction]]] = {
    "dpareto_lognorm": lambda u, s, a, b: [_bounded(b, -oo), _heavy(a, -oo)],
    "exponnorm": lambda k: [_LIGHT, Attraction(sp.S.Zero, -oo)],
    "gausshyper": lambda a, b, c, z: [_bounded(a), _bounded(b)],
    "genhyperbolic": _hyperbolic,
    "geninvgauss": lambda p, b: [_LIGHT, _LIGHT],
    "irwinhall": lambda n: [_bounded(n, None)] * 2,
    "ksone": lambda n: [_bounded(1, -1 if n > 1 else None), _bounded(n, None)],
    "kstwo": lambda n: [_bounded(n, None)] * 2,
    "kstwobign": lambda: [_LIGHT, _LIGHT],
    "landau": lambda: [_LIGHT, _heavy(1, -1)],
    "levy_stable": _stable,
    "ncf": lambda m, n, shift: [_bounded(m / 2), _heavy(n / 2)],
    "nct": lambda df, shift: [_heavy(df)] * 2,
    "ncx2": lambda df, shift: [_bounded(df / 2), _LIGHT if shift else Attraction(shift, UNKNOWN)],
    "norminvgauss": lambda a, b: _hyperbolic(-_HALF, a, b),
    "powerlognorm": lambda c, s: [_LIGHT, _LIGHT],
    "powernorm": lambda c: [_LIGHT, _LIGHT],
    "rice": lambda b: [_bounded(2, -1), _LIGHT],
    "skewnorm": lambda a: [_LIGHT, _LIGHT],
    "studentized_range": lambda k, df: [_bounded(k - 1), _heavy(df)],
    "tukeylambda": _tukey,
    "vonmises_line": lambda kappa: [_bounded(1, -2 if kappa else None)] * 2,
}


def _family_and_values(law: Law) -> tuple[Any, dict[str, sp.Expr]]:
    if type(law) is not ScipyLaw or law.frozen is None:
        return None, {}
    return law.frozen.dist, {name: exact(x, name) for name, x in law.frozen.kwds.items()}


@locked
def with_formula(law: Law) -> Law:
    """Return the same law, with its density as a formula if there is one here."""
    if isinstance(law, MappedLaw) and (inner := with_formula(law.original)) is not law.original:
        return inner.image(law.maps)
    family, values = _family_and_values(law)
    if family is None or family.name not in DENSITIES:
        return law
    label = repr(law).removeprefix("as_law(")[:-1]
    return as_formula(DENSITIES[family.name], family, label, values)


@locked
def declared_attraction(law: Law, side: int) -> Attraction | None:
    """Return what is declared of a law's upper (+1) or lower (-1) end."""
    family, values = _family_and_values(law)
    if family is None or family.name not in DECLARED:
        return None
    shapes = [values[name] for name in (family.shapes or "").replace(",", " ").split()]
    return DECLARED[family.name](*shapes)[side > 0]
