"""The densities of SciPy's common families, as formulas: the source of their rates and tails.

Each takes the standardised variable and SciPy's shape parameters, and gives the density and the
ends of its support.
"""

from collections.abc import Callable
from typing import Any

import sympy as sp
from sympy import Abs, Piecewise, erf, exp, gamma, log, oo, pi, sqrt

from pointproc.numerics.symbolic.exact import power

_HALF = sp.S.Half


def beta(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return gamma(a) * gamma(b) / gamma(a + b)


def normal(x: sp.Expr) -> sp.Expr:
    return exp(-(x**2) / 2) / sqrt(2 * pi)


def _normal_mass(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    if a < 0 < b:
        return (erf(b / sqrt(2)) - erf(a / sqrt(2))) / 2
    return Abs(sp.erfc(abs(a) / sqrt(2)) - sp.erfc(abs(b) / sqrt(2))) / 2


def _gamma(x: sp.Expr, a: sp.Expr) -> sp.Expr:
    return power(x, a - 1) * exp(-x) / gamma(a)


def weibull(x: sp.Expr, c: sp.Expr) -> sp.Expr:
    return c * power(x, c - 1) * exp(-power(x, c))


def _trapezoid(x: sp.Expr, c: sp.Expr, d: sp.Expr) -> tuple[Any, ...]:
    rising = [(x / c, x < c)] if c > 0 else []
    falling = [((1 - x) / (1 - d), x > d)] if d < 1 else []
    return 2 * Piecewise(*rising, *falling, (1, True)) / (1 + d - c), 0, 1


def _generalised_pareto(x: sp.Expr, c: sp.Expr) -> tuple[Any, ...]:
    return power(1 + c * x, -1 - 1 / c) if c else exp(-x), 0, -1 / c if c < 0 else oo


def extreme_value(x: sp.Expr, c: sp.Expr) -> tuple[Any, ...]:
    if not c:
        return exp(-x - exp(-x)), -oo, oo
    ends = (-oo, 1 / c) if c > 0 else (1 / c, oo)
    return power(1 - c * x, 1 / c - 1) * exp(-power(1 - c * x, 1 / c)), *ends


def _pearson3(x: sp.Expr, skew: sp.Expr) -> tuple[Any, ...]:
    if not skew:
        return normal(x), -oo, oo
    rate = 2 / skew
    ends = (-rate, oo) if skew > 0 else (-oo, -rate)
    return abs(rate) * _gamma(rate * (x + rate), workable(rate**2)), *ends


def workable(shape: sp.Expr) -> sp.Expr:
    """Keep SymPy from writing out the factorial of a huge parameter."""
    return sp.Float(shape, 60) if shape.is_finite and abs(shape) > 1000 else shape


FAMILIES: dict[str, Callable[..., tuple[Any, ...]]] = {
    "anglit": lambda x: (sp.cos(2 * x), -pi / 4, pi / 4),
    "arcsine": lambda x: (1 / (pi * sqrt(x) * sqrt(1 - x)), 0, 1),
    "beta": lambda x, a, b: (power(x, a - 1) * power(1 - x, b - 1) / beta(a, b), 0, 1),
    "betaprime": lambda x, a, b: (power(x, a - 1) * power(1 + x, -a - b) / beta(a, b), 0, oo),
    "bradford": lambda x, c: (c / (log(1 + c) * (1 + c * x)), 0, 1),
    "burr": lambda x, c, d: (c * d * power(x, -c - 1) * power(1 + power(x, -c), -d - 1), 0, oo),
    "burr12": lambda x, c, d: (c * d * power(x, c - 1) * power(1 + power(x, c), -d - 1), 0, oo),
    "cauchy": lambda x: (1 / (pi * (1 + x**2)), -oo, oo),
    "chi": lambda x, df: (
        2 * power(x, df - 1) * exp(-(x**2) / 2) / power(sp.S(2), df / 2) / gamma(df / 2),
        0,
        oo,
    ),
    "chi2": lambda x, df: (_gamma(x / 2, df / 2) / 2, 0, oo),
    "cosine": lambda x: ((1 + sp.cos(x)) / (2 * pi), -pi, pi),
    "dgamma": lambda x, a: (_gamma(Abs(x), a) / 2, -oo, oo),
    "dweibull": lambda x, c: (weibull(Abs(x), c) / 2, -oo, oo),
    "erlang": lambda x, a: (_gamma(x, a), 0, oo),
    "expon": lambda x: (exp(-x), 0, oo),
    "exponpow": lambda x, b: (b * power(x, b - 1) * exp(1 + power(x, b) - exp(power(x, b))), 0, oo),
    "exponweib": lambda x, a, c: (a * power(1 - exp(-power(x, c)), a - 1) * weibull(x, c), 0, oo),
    "f": lambda x, m, n: (m / n * FAMILIES["betaprime"](m * x / n, m / 2, n / 2)[0], 0, oo),
    "fisk": lambda x, c: FAMILIES["burr12"](x, c, sp.S.One),
    "foldnorm": lambda x, c: (normal(x - c) + normal(x + c), 0, oo),
    "gamma": lambda x, a: (_gamma(x, a), 0, oo),
    "genextreme": extreme_value,
    "gengamma": lambda x, a, c: (
        Abs(c) * power(x, c * a - 1) * exp(-power(x, c)) / gamma(a),
        0,
        oo,
    ),
    "gennorm": lambda x, b: (b * exp(-power(Abs(x), b)) / (2 * gamma(1 / b)), -oo, oo),
    "genpareto": _generalised_pareto,
    "gompertz": lambda x, c: (c * exp(x - c * (exp(x) - 1)), 0, oo),
    "gumbel_l": lambda x: (exp(x - exp(x)), -oo, oo),
    "gumbel_r": lambda x: (exp(-x - exp(-x)), -oo, oo),
    "halfcauchy": lambda x: (2 / (pi * (1 + x**2)), 0, oo),
    "halfgennorm": lambda x, b: (b * exp(-power(x, b)) / gamma(1 / b), 0, oo),
    "halflogistic": lambda x: (2 * exp(-x) / (1 + exp(-x)) ** 2, 0, oo),
    "halfnorm": lambda x: (2 * normal(x), 0, oo),
    "invgamma": lambda x, a: (power(x, -a - 1) * exp(-1 / x) / gamma(a), 0, oo),
    "invgauss": lambda x, mu: (
        exp(-((x - mu) ** 2) / (2 * x * mu**2)) / sqrt(2 * pi * x**3),
        0,
        oo,
    ),
    "invweibull": lambda x, c: (c * power(x, -c - 1) * exp(-power(x, -c)), 0, oo),
    "laplace": lambda x: (exp(-Abs(x)) / 2, -oo, oo),
    "levy": lambda x: (exp(-1 / (2 * x)) / sqrt(2 * pi * x**3), 0, oo),
    "loggamma": lambda x, c: (exp(c * x - exp(x)) / gamma(c), -oo, oo),
    "logistic": lambda x: (exp(-Abs(x)) / (1 + exp(-Abs(x))) ** 2, -oo, oo),
    "loglaplace": lambda x, c: (
        c / 2 * Piecewise((power(x, c - 1), x < 1), (power(x, -c - 1), True)),
        0,
        oo,
    ),
    "lognorm": lambda x, s: (normal(log(x) / s) / (s * x), 0, oo),
    "loguniform": lambda x, a, b: (1 / (x * log(b / a)), a, b),
    "lomax": lambda x, c: (c * power(1 + x, -c - 1), 0, oo),
    "maxwell": lambda x: (2 * x**2 * normal(x), 0, oo),
    "nakagami": lambda x, nu: (2 * nu * x * _gamma(nu * x**2, nu), 0, oo),
    "norm": lambda x: (normal(x), -oo, oo),
    "pareto": lambda x, b: (b * power(x, -b - 1), 1, oo),
    "pearson3": _pearson3,
    "powerlaw": lambda x, a: (a * power(x, a - 1), 0, 1),
    "rayleigh": lambda x: (x * exp(-(x**2) / 2), 0, oo),
    "rdist": lambda x, c: (power(1 - x**2, c / 2 - 1) / beta(_HALF, c / 2), -1, 1),
    "reciprocal": lambda x, a, b: FAMILIES["loguniform"](x, a, b),
    "semicircular": lambda x: (2 * sqrt(1 - x**2) / pi, -1, 1),
    "t": lambda x, df: (
        power(1 + x**2 / df, -(df + 1) / 2) / (sqrt(df) * beta(_HALF, df / 2)),
        -oo,
        oo,
    ),
    "trapezoid": _trapezoid,
    "triang": lambda x, c: _trapezoid(x, c, c),
    "truncexpon": lambda x, b: (exp(-x) / (1 - exp(-b)), 0, b),
    "truncnorm": lambda x, a, b: (normal(x) / _normal_mass(a, b), a, b),
    "truncpareto": lambda x, b, c: (b * power(x, -b - 1) / (1 - power(c, -b)), 1, c),
    "uniform": lambda x: (sp.S.One, 0, 1),
    "wald": lambda x: FAMILIES["invgauss"](x, sp.S.One),
    "weibull_max": lambda x, c: (weibull(-x, c), -oo, 0),
    "weibull_min": lambda x, c: (weibull(x, c), 0, oo),
}
