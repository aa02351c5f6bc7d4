"""Formulas whose rates are known without the engine: from a table, or by construction."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import sympy as sp
from sympy import Abs, Max, Min, Piecewise, beta, cos, exp, gamma, log, oo, pi, sin, sqrt

import pointproc as pp
from tests.helpers import reference, x, y, z

R = sp.Rational
SHAPE = (2.5, 0.4, 1.7)  # where W is compared


@dataclass
class Case:
    id: str
    kind: str
    expr: sp.Expr
    support: dict
    at: tuple
    orthant: tuple
    expected: object  # an error, or the index, log power, constant and W(shape)
    shape: tuple = SHAPE
    values: dict = field(default_factory=dict)

    def law(self):
        return (pp.DensityLaw if self.kind == "pdf" else pp.CdfLaw)(self.expr, self.support)

    def verdict(self, law):
        """Return "right", "wrong" or "refused"."""
        try:
            rate = law.rate(self.at, self.orthant).subs(self.values)
        except pp.RateUndecided:
            return "refused"
        except (pp.NoMass, pp.NotRegularlyVarying) as error:
            known = isinstance(self.expected, type) and isinstance(error, self.expected)
            return "right" if known else "wrong"
        found = rate.index, rate.log_power, rate.constant, rate(self.shape[: rate.dim])
        return "right" if self.agrees(found) else "wrong"

    def agrees(self, found):
        return not isinstance(self.expected, type) and all(
            math.isclose(a, sp.S(b).subs(self.values), rel_tol=1e-8, abs_tol=1e-300)
            for a, b in zip(found, self.expected, strict=False)
        )


def tabulated():
    """The reference file's densities and distribution functions."""
    errors = {"no_mass": pp.NoMass, "not_regular": pp.NotRegularlyVarying}
    for row in reference("rates"):
        if row["kind"] != "copula":
            check = row.get("W_check", {"point": (), "value": None})
            numbers = [row.get(name) for name in ("alpha", "log_power", "constant")]
            yield Case(
                row["id"],
                row["kind"],
                sp.S(row["expr"]),
                dict(zip(sp.symbols(row["variables"]), sp.S(row["support"]), strict=True)),
                tuple(sp.S(row["centre"])),
                tuple(row["orthant"]),
                errors.get(row["status"], (*numbers, check["value"])),
                tuple(check["point"]),
            )


class Piece(NamedTuple):
    """A function that rises on (0, 1) and starts as ``constant * u**index * (-log u)**logs``."""

    function: Callable
    index: sp.Expr
    logs: sp.Expr
    constant: sp.Expr

    def normalised(self):
        top = self.function(sp.S.One)
        return Piece(lambda u: self.function(u) / top, self.index, self.logs, self.constant / top)

    def size(self):
        return self.index, -self.logs


PIECES = [
    Piece(function, *sp.S([index, logs, constant])).normalised()
    for function, index, logs, constant in [
        (lambda u: u ** sqrt(2), sqrt(2), 0, 1),
        (lambda u: u ** R(2, 3), R(2, 3), 0, 1),
        (sin, 1, 0, 1),
        (lambda u: 1 - cos(u), 2, 0, R(1, 2)),
        (lambda u: u - sin(u), 3, 0, R(1, 6)),
        (lambda u: sp.tan(u) - u, 3, 0, R(1, 3)),
        (lambda u: exp(u) - 1 - u, 2, 0, R(1, 2)),
        (lambda u: u - log(1 + u), 2, 0, R(1, 2)),
        (lambda u: sqrt(1 + u) - 1, 1, 0, R(1, 2)),
        (lambda u: sp.erf(sqrt(u)), R(1, 2), 0, 2 / sqrt(pi)),
        (lambda u: sp.acos(1 - u), R(1, 2), 0, sqrt(2)),
        (lambda u: sp.sinh(u) - sp.atan(u), 3, 0, R(1, 2)),
        (lambda u: u * (1 - log(u)), 1, 1, 1),
        (lambda u: u / (1 - log(u)), 1, -1, 1),
        (lambda u: u * sqrt(2 - log(u)), 1, R(1, 2), 1),
        (lambda u: sp.lowergamma(R(1, 3), u), R(1, 3), 0, 3),
        (lambda u: 1 - sp.besselj(0, u), 2, 0, R(1, 4)),
        (lambda u: Min(2 * u, (1 + u) / 2), 1, 0, 2),
        (lambda u: Max(u**2, u / 3), 1, 0, R(1, 3)),
        (lambda u: Piecewise((u**2, u < R(1, 2)), (u / 2, True)), 2, 0, 1),
        (lambda u: 2 * u + 1 - Abs(u - 1), 1, 0, 3),
    ]
]


def _times(f, g):
    return Piece(
        lambda u: f.function(u) * g.function(u),
        f.index + g.index,
        f.logs + g.logs,
        f.constant * g.constant,
    )


def _mixed(f, g):
    size = min(f.size(), g.size())
    constant = sum(
        weight * h.constant for h, weight in [(f, R(1, 4)), (g, R(3, 4))] if h.size() == size
    )
    return Piece(lambda u: (f.function(u) + 3 * g.function(u)) / 4, size[0], -size[1], constant)


def _composed(f, g):
    constant = f.constant * g.constant**f.index * g.index**f.logs
    return Piece(
        lambda u: f.function(g.function(u)), f.index * g.index, g.logs * f.index + f.logs, constant
    )


def generated(count=120, seed=0):
    """Products, mixtures and compositions of the pieces, at shifted and reflected centres."""
    rng = np.random.default_rng(seed)

    def pick(options):
        return options[rng.integers(len(options))]

    def compound():
        return pick([_times, _mixed, _composed])(pick(PIECES), pick(PIECES))

    for number in range(count):
        dim = pick([1, 1, 1, 2, 2, 3])
        parts = [compound() if dim == 1 or rng.random() < 0.3 else pick(PIECES) for _ in range(dim)]
        at = tuple(pick([sp.S.Zero, R(-2, 3), sqrt(2), pi]) for _ in range(dim))
        orthant = tuple(pick([1, -1]) for _ in range(dim))
        axes = list(zip((x, y, z), at, orthant, strict=False))
        margins = [f.function(e * (v - c)) for f, (v, c, e) in zip(parts, axes, strict=True)]
        margins = [m if e > 0 else 1 - m for m, e in zip(margins, orthant, strict=True)]
        factor, cdf = 1, sp.prod(margins)
        if dim == 2 and rng.random() < 0.5:  # FGM(1/2) is 3/2 or 1/2 times independence at a corner
            factor, cdf = (
                1 + R(math.prod(orthant), 2),
                cdf * (1 + sp.prod(1 - m for m in margins) / 2),
            )
        expected = (
            sum(f.index for f in parts),
            sum(f.logs for f in parts),
            factor * sp.prod(f.constant for f in parts),
            sp.prod(t**f.index for t, f in zip(SHAPE, parts, strict=False)),
        )
        support = {v: (c, c + 1) if e > 0 else (c - 1, c) for v, c, e in axes}
        if rng.random() < 0.5 and not cdf.has(Min, Max, Abs) and dim < 3:
            yield Case(
                f"generated-{number}", "pdf", cdf.diff(*support), support, at, orthant, expected
            )
        else:
            yield Case(f"generated-{number}", "cdf", cdf, support, at, orthant, expected)


def parametric():
    """Textbook families, with their rates worked by hand. They are compared at ``values``."""
    a, b, c = sp.symbols("a b c", positive=True)
    m = sp.Symbol("m", real=True)
    s, t, _ = SHAPE
    unit, ray, line = {x: (0, 1)}, {x: (0, oo)}, {x: (-oo, oo)}
    square, quadrant = {x: (0, 1), y: (0, 1)}, {x: (0, oo), y: (0, oo)}
    beta_pdf = x ** (a - 1) * (1 - x) ** (b - 1) / beta(a, b)
    clayton = (x**-a + y**-a - 1) ** (-1 / a)
    gumbel = exp(-(((-log(x)) ** (1 + a) + (-log(y)) ** (1 + a)) ** (1 / (1 + a))))
    frank = -log(1 + (exp(-a * x) - 1) * (exp(-a * y) - 1) / (exp(-a) - 1)) / a
    dirichlet = x ** (a - 1) * y ** (b - 1) * (1 - x - y) ** c * gamma(a + b + c + 1)
    dirichlet = Piecewise((dirichlet / (gamma(a) * gamma(b) * gamma(c + 1)), x + y < 1), (0, True))
    normal = exp(-((x - m) ** 2) / (2 * a**2)) / (a * sqrt(2 * pi))
    student = (1 + x**2 / a) ** (-(a + 1) / 2) / (sqrt(a) * beta(R(1, 2), a / 2))
    on_a_line = {
        "beta at 1": ("pdf", beta_pdf, unit, 1, -1, b, 0, 1 / (b * beta(a, b))),
        "beta at 0": ("pdf", beta_pdf, unit, 0, 1, a, 0, 1 / (a * beta(a, b))),
        "beta inside": ("pdf", beta_pdf, unit, R(1, 2), 1, 1, 0, 2 ** (2 - a - b) / beta(a, b)),
        "gamma": (
            "pdf",
            b**a * x ** (a - 1) * exp(-b * x) / gamma(a),
            ray,
            0,
            1,
            a,
            0,
            b**a / gamma(a + 1),
        ),
        "gamma cdf": ("cdf", sp.lowergamma(a, x) / gamma(a), ray, 0, 1, a, 0, 1 / gamma(a + 1)),
        "weibull": ("cdf", 1 - exp(-((x / b) ** a)), ray, 0, 1, a, 0, b**-a),
        "exponentiated weibull": ("cdf", (1 - exp(-(x**a))) ** b, ray, 0, 1, a * b, 0, 1),
        "kumaraswamy at 0": ("cdf", 1 - (1 - x**a) ** b, unit, 0, 1, a, 0, b),
        "kumaraswamy at 1": ("cdf", 1 - (1 - x**a) ** b, unit, 1, -1, b, 0, a**b),
        "burr at 0": ("cdf", 1 - (1 + x**a) ** -b, ray, 0, 1, a, 0, b),
        "burr tail": ("cdf", 1 - (1 + x**a) ** -b, ray, oo, -1, a * b, 0, 1),
        "dagum at 0": ("cdf", (1 + x**-a) ** -b, ray, 0, 1, a * b, 0, 1),
        "frechet tail": ("cdf", exp(-(x**-a)), ray, oo, -1, a, 0, 1),
        "pareto tail": ("pdf", a * b**a / x ** (a + 1), {x: (b, oo)}, oo, -1, a, 0, b**a),
        "pareto start": ("pdf", a * b**a / x ** (a + 1), {x: (b, oo)}, b, 1, 1, 0, a / b),
        "student tail": (
            "pdf",
            student,
            line,
            -oo,
            1,
            a,
            0,
            a ** (a / 2 - 1) / beta(R(1, 2), a / 2),
        ),
        "log gamma": (
            "pdf",
            a**b * x ** (a - 1) * (-log(x)) ** (b - 1) / gamma(b),
            unit,
            0,
            1,
            a,
            b - 1,
            a ** (b - 1) / gamma(b),
        ),
        "log gamma at 1": (
            "pdf",
            a**b * x ** (a - 1) * (-log(x)) ** (b - 1) / gamma(b),
            unit,
            1,
            -1,
            b,
            0,
            a**b / gamma(b + 1),
        ),
        "normal at 0": ("pdf", normal, line, 0, -1, 1, 0, normal.subs(x, 0)),
        "normal at its mean": ("pdf", normal, line, m, 1, 1, 0, 1 / (a * sqrt(2 * pi))),
        "uniform": ("pdf", 1 / a, {x: (0, a)}, a, -1, 1, 0, 1 / a),
        "cusp": ("pdf", a * Abs(x - m) ** (a - 1) / 2, {x: (m - 1, m + 1)}, m, -1, a, 0, R(1, 2)),
        "ordered mixture": ("cdf", (x**a + 2 * x ** (a + b)) / 3, unit, 0, 1, a, 0, R(1, 3)),
        "generalised pareto end": (
            "cdf",
            1 - (1 - a * x) ** (1 / a),
            {x: (0, 1 / a)},
            1 / a,
            -1,
            1 / a,
            0,
            a ** (1 / a),
        ),
        "gompertz": ("cdf", 1 - exp(-a * (exp(b * x) - 1)), ray, 0, 1, 1, 0, a * b),
        "sine power": ("cdf", sin(x) ** a, {x: (0, pi / 2)}, pi / 2, -1, 2, 0, a / 2),
    }
    root = 1 / (1 + a)
    in_the_plane = {
        "clayton lower": (
            "cdf",
            clayton,
            square,
            (0, 0),
            (1, 1),
            1,
            0,
            2 ** (-1 / a),
            ((s**-a + t**-a) / 2) ** (-1 / a),
        ),
        "clayton upper": ("cdf", clayton, square, (1, 1), (-1, -1), 2, 0, 1 + a, s * t),
        "clayton mixed": ("cdf", clayton, square, (0, 1), (1, -1), 2 + a, 0, 1, s ** (1 + a) * t),
        "gumbel lower": (
            "cdf",
            gumbel,
            square,
            (0, 0),
            (1, 1),
            2**root,
            0,
            1,
            (s * t) ** (2**root / 2),
        ),
        "gumbel upper": (
            "cdf",
            gumbel,
            square,
            (1, 1),
            (-1, -1),
            1,
            0,
            2 - 2**root,
            (s + t - (s ** (1 + a) + t ** (1 + a)) ** root) / (2 - 2**root),
        ),
        "frank": ("cdf", frank, square, (0, 0), (1, 1), 2, 0, a / (1 - exp(-a)), s * t),
        "fgm": (
            "cdf",
            x * y * (1 + m * (1 - x) * (1 - y)),
            square,
            (0, 1),
            (1, -1),
            2,
            0,
            1 - m,
            s * t,
        ),
        "dirichlet": (
            "pdf",
            dirichlet,
            square,
            (0, 0),
            (1, 1),
            a + b,
            0,
            gamma(a + b + c + 1) / (gamma(a + 1) * gamma(b + 1) * gamma(c + 1)),
            s**a * t**b,
        ),
        "power sum": (
            "pdf",
            (a + 1) * (x**a + y**a) / 2,
            square,
            (0, 0),
            (1, 1),
            a + 2,
            0,
            1,
            s * t * (s**a + t**a) / 2,
        ),
        "bivariate lomax": (
            "pdf",
            a * (a + 1) * (1 + x + y) ** (-a - 2),
            quadrant,
            (0, 0),
            (1, 1),
            2,
            0,
            a * (a + 1),
            s * t,
        ),
        "ridge": (
            "pdf",
            Piecewise((a + 2, y < x ** (1 + a)), (0, True)),
            square,
            (0, 0),
            (1, 1),
            a + 2,
            0,
            1,
            s ** (a + 2),
        ),
    }
    values = {a: R(19, 11), b: R(7, 9), c: R(13, 6), m: R(2, 7)}
    for name, (kind, expr, support, at, side, *rate) in on_a_line.items():
        yield Case(name, kind, expr, support, (at,), (side,), (*rate, s ** rate[0]), values=values)
    for name, (kind, expr, support, at, orthant, *rate) in in_the_plane.items():
        yield Case(name, kind, expr, support, at, orthant, rate, values=values)
