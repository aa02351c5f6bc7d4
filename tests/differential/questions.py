"""Questions to ask of composed laws, each with an answer that the library had no part in."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import sympy as sp
from hypothesis import strategies as st

import pointproc as pp
from tests.differential.models import R, models, mp, x

y = sp.Symbol("y")


@dataclass
class Question:
    """``ask`` gives the library's answer and the right one. ``slack`` is what rounding may add."""

    text: str
    ask: Callable = field(repr=False)
    slack: float = 0.0

    def verdict(self):
        try:
            got, want = self.ask()
        except (pp.AccuracyError, pp.TooLarge, pp.NoDensity) as error:
            return f"refused: {error}"
        is_right = abs(got - want) <= 1e-8 * abs(want) + self.slack + 1e-70
        return "right" if is_right else f"wrong: got {got!r}, not {float(want)!r}"


steps = st.sampled_from([0, 0.5, -0.25, 1, -1.5, 2.0**-7, -(2.0**-12), 3, -5, 11])
lengths = st.sampled_from([1, -1, 0.25, -3, 2.0**-20, -(2.0**-45), 50, np.inf, -np.inf])


@st.composite
def points(draw, model):
    """A point that the library reads as the float that it is, and a length that suits it."""
    place, unit = draw(st.sampled_from(model.places))
    return float(place + unit * draw(steps)), float(unit)


@st.composite
def intervals(draw, model):
    (low, unit), (high, _) = sorted([draw(points(model)), draw(points(model))])
    return low, high if high > low else low + unit


def between(low, high):
    """The set (low, high], wherever it lies."""
    if low < 0 < high:
        return pp.Box(low) | pp.Box(high)
    return pp.Box(high) - pp.Box(low) if low >= 0 else pp.Box(low) - pp.Box(high)


def rounding(model, *ends):
    """The mass within a rounding of some ends that the library must itself compute."""
    finite = (end for end in ends if np.isfinite(end))
    return float(
        sum(model.mass(z - 2 * np.spacing(abs(z)), z + 2 * np.spacing(abs(z))) for z in finite)
    )


def at_an_end(model, z):
    """The mass between a float and an end of the support or of a gap, if it stands for that end."""
    half = mp.mpf(np.spacing(abs(z))) / 2
    for side in 1, -1:
        if model.mass(z + side * half, z + 1000 * side * half) == 0:
            return float(model.mass(z, z + side * half))
    return 0.0


@st.composite
def masses(draw):
    model = draw(models)
    at, unit = draw(points(model))
    offset = unit * draw(lengths)
    return Question(
        f"the mass from {at!r} by {offset!r} of {model.text}",
        lambda: (model.build().mass(R(at), offset), model.mass(at, mp.mpf(at) + offset)),
    )


@st.composite
def levels(draw):
    model = draw(models)
    z, _ = draw(points(model))
    return Question(
        f"the cdf at {z!r} of {model.text}",
        lambda: (model.build().cdf(z), model.mass(-np.inf, z)),
        at_an_end(model, z),
    )


@st.composite
def tails(draw):
    """At +inf, the set beyond -1/z holds every point below z, whatever its sign."""
    model = draw(models)
    z, _ = draw(points(model))
    corner = -1 / z if z > 0 else -1.0

    def ask():
        N = pp.EmpiricalPointProcess(model.build(), 1, at=np.inf)
        return N.mean(pp.Box(-np.inf) - pp.Box(corner)), model.mass(-np.inf, -1 / mp.mpf(corner))

    return Question(
        f"the far end from {corner!r} of {model.text}", ask, rounding(model, -1 / corner)
    )


@st.composite
def integrals(draw):
    """A window as a set, a formula or a plain function, in an integral or a thinning."""
    model = draw(models)
    low, high = draw(intervals(model))
    share = draw(st.sampled_from([0.5, 2.0**-4, 2.0**-9]))
    a = low + (high - low) * draw(st.sampled_from([0.25, 0, 0.40625]))
    b = a + (high - low) * share
    forms = {
        "set": lambda: between(a, b),
        "formula": lambda: sp.Piecewise((1, (x > R(a)) & (x <= R(b))), (0, True)),
        "condition": lambda: abs(2 * x - R(a) - R(b)) < R(b) - R(a),
        "function": lambda: lambda z: 1.0 * ((z[:, 0] > a) & (z[:, 0] <= b)),
    }
    form, is_thinned = draw(st.sampled_from(list(forms))), draw(st.booleans())

    def ask():
        N, f = pp.PoissonProcess(model.build()), forms[form]()
        process = pp.thin(N, f) if is_thinned else pp.integral(f, N)
        return process.mean(between(low, high)), model.mass(a, b)

    text = f"the {form} on ({a!r}, {b!r}] within ({low!r}, {high!r}] of {model.text}"
    return Question(text, ask, rounding(model, a, b) if form == "function" else 0)


@st.composite
def products(draw):
    """A union of overlapping rectangles in the plane, which tests additivity too."""
    one, other = draw(models), draw(models)
    (a, u), (b, v) = draw(points(one)), draw(points(other))
    wide, tall = (u * draw(st.sampled_from([1, 4, np.inf])), v / 2), (u / 2, v * 3)

    def ask():
        N = pp.EmpiricalPointProcess(pp.ProductLaw([one.build(), other.build()]), 7, (R(a), R(b)))

        def box(s, t):
            return one.mass(a, mp.mpf(a) + s) * other.mass(b, mp.mpf(b) + t)

        return N.mean(pp.Box(wide) | pp.Box(tall)), 7 * (
            box(*wide) + box(*tall) - box(u / 2, v / 2)
        )

    return Question(f"{wide} | {tall} at {(a, b)} of ({one.text}) by ({other.text})", ask)


@st.composite
def compensators(draw):
    """One point beyond an interval gives it the log ratio of two tails."""
    model = draw(models)
    low, high = draw(intervals(model).filter(lambda ends: not at_an_end(model, ends[1])))

    def ask():
        law = model.build()
        if not model.mass(high, np.inf) > 1e-30:
            return law.mass(R(high), np.inf), model.mass(high, np.inf)
        N = pp.SingleJumpProcess(law, at=R(low))
        point = high + law.sample_box(R(high), np.inf, 1, rng=0)[0, 0]
        side = (
            float(np.nextafter(high - low, 0)) if mp.mpf(low) + (high - low) > high else high - low
        )
        stop = mp.mpf(low) + side
        want = mp.log1p(model.mass(low, stop) / model.mass(stop, np.inf))
        return pp.StarCompensator(N).observe([min(point, 1e300)])(pp.Box(side)), want

    return Question(f"the compensator on ({low!r}, {high!r}] of {model.text}", ask)


@st.composite
def simulations(draw):
    """The share of draws in part of a box. By Hoeffding, a false alarm has a chance below 1e-8."""
    model = draw(models)
    at, unit = draw(points(model))
    offset = unit * draw(st.sampled_from([1, -1, 8, -(2.0**-30), 400]))
    part, size = offset * draw(st.sampled_from([0.5, 0.125, 2.0**-6])), 4000

    def ask():
        law, whole = model.build(), model.mass(at, mp.mpf(at) + offset)
        if whole < 1e-50:
            return law.mass(R(at), offset), whole
        draws = law.sample_box(R(at), offset, size, rng=0)
        return np.mean(np.abs(draws) <= abs(part)), model.mass(at, mp.mpf(at) + part) / whole

    text = f"draws within {part!r} of {offset!r} from {at!r} of {model.text}"
    return Question(text, ask, np.sqrt(np.log(2e8) / (2 * size)))


questions = st.one_of(
    masses(), levels(), tails(), integrals(), products(), compensators(), simulations()
)
