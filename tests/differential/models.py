"""Laws on the line that Hypothesis composes, each with its distribution function in mpmath.

Every number is dyadic, so a float means the same to the library and to the oracle.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

import mpmath
import numpy as np
import sympy as sp
from hypothesis import strategies as st
from scipy import stats

import pointproc as pp

mp = mpmath.mp.clone()
mp.dps = 90
x = sp.Symbol("x")
R = sp.Rational


@dataclass
class Model:
    """A law, its exact cdf, and pairs of a place that matters and a length that suits it."""

    text: str
    build: Callable = field(repr=False)
    cdf: Callable = field(repr=False)
    places: list = field(repr=False)

    def mass(self, low, high):
        low, high = sorted((mp.mpf(low), mp.mpf(high)))
        ends = [self.cdf(end) if mp.isfinite(end) else int(end > 0) for end in (low, high)]
        return ends[1] - ends[0]


def within(low, high, cdf):
    return lambda z: mp.mpf(0) if z <= low else mp.mpf(1) if z >= high else cdf(z)


def student(z, df):
    tail = mp.betainc(df / 2, 0.5, 0, df / (df + z * z), regularized=True) / 2
    return tail if z < 0 else 1 - tail


def gumbel(z):
    return mp.exp(-mp.exp(-z)) if z > -20 else mp.mpf(0)


inf = np.inf
# SciPy's name, the number of shapes, the support, the cdf, and the density as a formula.
FAMILIES = [
    ("norm", 0, (-inf, inf), mp.ncdf, lambda z: sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi)),
    ("expon", 0, (0, inf), lambda z: -mp.expm1(-z), lambda z: sp.exp(-z)),
    ("uniform", 0, (0, 1), lambda z: z, lambda z: sp.S.One),
    ("gumbel_r", 0, (-inf, inf), gumbel, lambda z: sp.exp(-z - sp.exp(-z))),
    (
        "cauchy",
        0,
        (-inf, inf),
        lambda z: mp.atan2(1, -z) / mp.pi,
        lambda z: 1 / (sp.pi * (1 + z**2)),
    ),
    (
        "hypsecant",
        0,
        (-inf, inf),
        lambda z: 2 * mp.atan(mp.exp(z)) / mp.pi,
        lambda z: 1 / (sp.pi * sp.cosh(z)),
    ),
    (
        "laplace",
        0,
        (-inf, inf),
        lambda z: mp.exp(z) / 2 if z < 0 else 1 - mp.exp(-z) / 2,
        lambda z: sp.exp(-abs(z)) / 2,
    ),
    (
        "gamma",
        1,
        (0, inf),
        lambda z, a: (
            1 - mp.gammainc(a, z, regularized=True)
            if z > a
            else mp.gammainc(a, 0, z, regularized=True)
        ),
        lambda z, a: z ** (a - 1) * sp.exp(-z) / sp.gamma(a),
    ),
    (
        "weibull_min",
        1,
        (0, inf),
        lambda z, c: -mp.expm1(-(z**c)),
        lambda z, c: c * z ** (c - 1) * sp.exp(-(z**c)),
    ),
    ("lognorm", 1, (0, inf), lambda z, s: mp.ncdf(mp.log(z) / s), None),
    ("pareto", 1, (1, inf), lambda z, b: 1 - z**-b, lambda z, b: b * z ** (-b - 1)),
    ("t", 1, (-inf, inf), student, None),
    ("genlogistic", 1, (-inf, inf), lambda z, c: (1 + mp.exp(-z)) ** -c, None),
    (
        "beta",
        2,
        (0, 1),
        lambda z, a, b: mp.betainc(a, b, 0, z, regularized=True),
        lambda z, a, b: (
            z ** (a - 1) * (1 - z) ** (b - 1) * sp.gamma(a + b) / (sp.gamma(a) * sp.gamma(b))
        ),
    ),
]

shapes = st.sampled_from([2.0, 1.0, 0.5, 0.25, 1.5, 3.0, 7.5, 40.0])
shifts = st.sampled_from([0.0, 0.0, 1.0, -3.5, 100.0, -4096.0, 1e6, 1.7e9])
scales = st.sampled_from([1.0, 1.0, 0.125, 3.0, 60.0, 86400.0, 2.0**-9])


@st.composite
def placements(draw):
    """A shift and a scale; with no shift, the unit may be extreme."""
    loc = draw(shifts)
    return loc, draw(scales if loc else scales | st.sampled_from([2.0**-60, 2.0**70]))


def placed(text, build, cdf, standard_places, loc, scale):
    places = [(loc + scale * z, scale) for z in standard_places]
    return Model(f"{text} at {loc} by {scale}", build, lambda y: cdf((y - loc) / scale), places)


def stated(density, ends, loc, scale):
    """The law of loc + scale Z, from the formula for Z's density."""
    loc, scale = R(loc), R(scale)
    support = [loc + scale * R(end) if np.isfinite(end) else end for end in ends]
    return lambda: pp.DensityLaw(density((x - loc) / scale) / scale, {x: tuple(support)})


@st.composite
def families(draw):
    name, count, ends, cdf, density = draw(st.sampled_from(FAMILIES))
    values, (loc, scale) = [draw(shapes) for _ in range(count)], draw(placements())
    family = getattr(stats, name)
    way = draw(st.sampled_from(["classic", "formula", "new", "truncated"]))
    standard = within(*ends, lambda z: cdf(z, *map(mp.mpf, values)))
    places = [
        *(end for end in ends if np.isfinite(end)),
        *np.round(family.ppf([0.2, 0.7], *values) * 64) / 64,
    ]

    def new():
        keywords = dict(zip((family.shapes or "").replace(",", " ").split(), values, strict=True))
        return stats.make_distribution(family)(**keywords)

    def build():
        return pp.as_law(new() * scale + loc if way == "new" else family(*values, loc, scale))

    if way == "formula" and density is not None:
        build = stated(lambda z: density(z, *map(R, values)), ends, loc, scale)
    if way == "truncated" and ends[0] < (low := places[-2]) < (high := places[-1]) < ends[1]:
        whole, places = standard, [low, high]
        standard = within(
            low,
            high,
            lambda z: (whole(z) - whole(mp.mpf(low))) / (whole(mp.mpf(high)) - whole(mp.mpf(low))),
        )

        def build():
            return pp.as_law(stats.truncate(new(), low, high) * scale + loc)

    return placed(f"{way} {name}{values}", build, standard, places, loc, scale)


def step_cdf(edges, heights):
    masses = [
        mp.mpf(h) * (b - a) for h, (a, b) in zip(heights, itertools.pairwise(edges), strict=True)
    ]
    below = [0, *itertools.accumulate(masses)]

    def cdf(z):
        k = int(np.searchsorted(edges, float(z), "right")) - 1
        k = min(max(k - (z < edges[k]), 0), len(masses) - 1)
        return (below[k] + heights[k] * (z - edges[k])) / below[-1]

    return within(edges[0], edges[-1], cdf), below[-1]


@st.composite
def piecewise(draw):
    """Steps of very unequal widths, as a histogram, a formula or a user's own class."""
    way = draw(st.sampled_from(["histogram", "formula", "class"]))
    most = 300 if way == "histogram" else 6
    widths = draw(st.lists(st.sampled_from([1, 4, 0.25, 2.0**-5]), min_size=2, max_size=most))
    heights = [draw(st.sampled_from([1, 0, 3, 50])) for _ in widths[1:]] + [2]
    edges, (loc, scale) = np.cumsum([0, *widths]), draw(placements())
    cdf, total = step_cdf(edges, heights)

    def density(z):
        steps = [(h, z < R(edge)) for h, edge in zip(heights[:-1], edges[1:], strict=False)]
        return sp.Piecewise(*steps, (heights[-1], True)) / R(float(total))

    class Steps(pp.Law):
        support = ((loc, loc + scale * edges[-1]),)

        def logpdf(self, points):
            bins = np.searchsorted(edges[1:-1], (points[:, 0] - loc) / scale, "right")
            with np.errstate(divide="ignore"):
                return np.log(np.array(heights)[bins] / float(total) / scale)

    def histogram():
        return pp.as_law(stats.rv_histogram((heights, edges), density=True)(loc, scale))

    builds = {
        "histogram": histogram,
        "class": Steps,
        "formula": stated(density, edges[[0, -1]], loc, scale),
    }
    return placed(f"{way} {widths} {heights}", builds[way], cdf, list(edges), loc, scale)


@st.composite
def periodic(draw):
    """A pulse in each of many periods, written in one of five ways; or a smooth wave."""
    periods, (loc, scale) = draw(st.sampled_from([3, 30, 365])), draw(placements())
    start, width = draw(
        st.sampled_from([(0.25, 0.5), (0.375, 2.0**-5), (0.5, 2.0**-10), (0, 0.125)])
    )
    height = draw(st.sampled_from([9, 200]))
    a, b = R(start), R(start + width)
    pulses = {
        "Mod": lambda z: sp.Piecewise((1, (sp.Mod(z, 1) >= a) & (sp.Mod(z, 1) < b)), (0, True)),
        "frac": lambda z: sp.Piecewise((1, abs(sp.frac(z) - (a + b) / 2) < (b - a) / 2), (0, True)),
        "floor": lambda z: sp.floor(z - a) - sp.floor(z - b),
        "ceiling": lambda z: sp.Heaviside(b - a - (z - a - sp.ceiling(z - a) + 1)),
        "cosine": lambda z: sp.Piecewise(
            (1, sp.cos(sp.pi * (2 * z - a - b)) > sp.cos(sp.pi * (b - a))), (0, True)
        ),
        "wave": lambda z: (b - a) * (1 + sp.cos(2 * sp.pi * z)),
    }
    way = draw(st.sampled_from(list(pulses)))
    total = periods * (1 + height * width)

    def cdf(z):
        if way == "wave":
            return (z + height * width * (z + mp.sinpi(2 * z) / (2 * mp.pi))) / total
        return (z + height * (width * mp.floor(z) + min(max(mp.frac(z) - start, 0), width))) / total

    build = stated(lambda z: (1 + height * pulses[way](z)) / R(total), (0, periods), loc, scale)
    places = [0, start, periods // 2 + start + width, periods]
    text = f"{way} {periods} periods, {height} on {start} + {width}"
    return placed(text, build, within(0, periods, cdf), places, loc, scale)


@st.composite
def mixed(draw, parts):
    one, other, share = draw(parts), draw(parts), draw(st.sampled_from([0.5, 0.125, 2.0**-20]))
    return Model(
        f"{share} of ({one.text}) and the rest of ({other.text})",
        lambda: pp.MixtureLaw([one.build(), other.build()], [share, 1 - share]),
        lambda y: share * one.cdf(y) + (1 - share) * other.cdf(y),
        one.places + other.places,
    )


@st.composite
def mapped(draw, parts):
    model = draw(parts)
    loc, scale = draw(placements())
    maps = {
        "affine": (R(loc) + R(scale) * x, lambda y: (y - loc) / scale, lambda z: loc + scale * z),
        "reflection": (-x, lambda y: -y, lambda z: -z),
        "cube": (x**3, lambda y: mp.sign(y) * mp.cbrt(abs(y)), lambda z: z**3),
    }
    way = draw(st.sampled_from(list(maps)))
    formula, back, forth = maps[way]

    def cdf(y):
        return 1 - model.cdf(back(y)) if way == "reflection" else model.cdf(back(y))

    places = [(forth(z), abs(forth(z + unit) - forth(z))) for z, unit in model.places]
    places = [(z, unit) for z, unit in places if unit > 1e-12 * abs(z)] or [(0.0, 1.0)]
    text = f"{formula} of ({model.text})"
    return Model(text, lambda: model.build().mapped({x: formula}), cdf, places)


plain = st.one_of(families(), families(), piecewise(), periodic())
models = st.one_of(plain, plain, mixed(plain), mapped(plain), mapped(mixed(plain)))
