"""Check that a law's masses, density, draws and rates describe one and the same law."""

import itertools
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import stats

from pointproc.checks import Floats, Seed
from pointproc.errors import AccuracyError, NoMass, NotRegularlyVarying, RateUndecided
from pointproc.geometry import Rectangles
from pointproc.laws import Law, as_law
from pointproc.numerics.exact import Centre
from pointproc.rates import guard
from pointproc.testing.failures import PVALUE, fail

_DRAWS, _CELLS, _CORNERS = 4000, 4, 4
_SIDES = (0.3, 1e-6, 1e-40)


def check_law(law: Any, rng: Seed = 0) -> None:
    """Raise an ``AssertionError`` unless a law is consistent with itself.

    Its mass must total one and add up over the parts of a box, large or tiny; its density must
    integrate to its masses; its draws must follow them; and a rate that it declares must be theirs,
    unless it is marked ``remote``. Boxes are put at the corners of the support and inside it.
    Refusing a box with an ``AccuracyError`` is allowed, and a wrong number is not. The false-alarm
    rate is below 1 in 1,000.

    Examples
    --------
    >>> import pointproc as pp
    >>> check_law(pp.copulas.Clayton(3))
    >>> class Half(pp.Law):
    ...     support = [(0, 1)]
    ...     def logpdf(self, points):
    ...         return np.log(points[:, 0])
    >>> check_law(Half())
    Traceback (most recent call last):
    AssertionError: total mass fails: it is 0.5, and not 1
    """
    law, generator = as_law(law), np.random.default_rng(rng)
    origin, whole = Centre.origin(law.dim), Rectangles.whole(law.dim)
    with suppress(AccuracyError):
        if abs(log_total := law.log_masses(origin, whole)[0]) > 1e-7:
            raise fail("total mass", f"it is {np.exp(log_total):.8g}, and not 1")
    sample = law.sample(_DRAWS, rng=generator)
    _check_draws("sample", law, origin, whole.clip(*law.extent(origin)), sample)
    inner = Centre.of([float(f"{x:.6g}") for x in sample[0]])
    spread = np.subtract(*np.quantile(sample, [0.9, 0.1], axis=0))
    ends = [
        [x for x in pair if x.is_finite] or [y]
        for pair, y in zip(law.bounds, inner.exact, strict=True)
    ]
    corners = map(Centre, itertools.islice(itertools.product(*ends), _CORNERS))
    for at in dict.fromkeys([*corners, inner]):
        for orthant in law.orthants_at(at)[:1]:
            with suppress(AccuracyError):
                _check_depth(law, at, spread * orthant)
            for side in _SIDES:
                with suppress(AccuracyError):
                    _check_box(law, at, side * spread * orthant, generator)
            with suppress(AccuracyError, NoMass, NotRegularlyVarying):
                _check_rate(law, at, orthant)


def _check_depth(law: Law, at: Centre, offset: Floats) -> None:
    """A mass that falls like a power, and then drops to nothing, was lost by subtraction."""
    sides = np.array([[1e-3], [1e-4], [1e-5], [1e-40]]) * offset
    with np.errstate(divide="ignore", invalid="ignore"):
        *logs, deepest = law.log_masses(at, Rectangles.between(sides))
        is_steady = abs(np.diff(logs, 2)[0]) < 0.1
    if is_steady and deepest == -np.inf:
        finding = "small boxes have mass, but a tiny one has none; never add at to an offset"
        raise fail("relative accuracy", finding, at=at, offset=sides[-1])


def _check_box(law: Law, at: Centre, offset: Floats, rng: np.random.Generator) -> None:
    box = Rectangles.between(offset[None]).clip(*law.extent(at))
    middle = box.low[0] + 0.4 * (box.high - box.low)[0]
    with np.errstate(divide="ignore"):
        log_mass = law.log_masses(at, box)[0]
        log_parts = np.logaddexp.reduce(law.log_masses(at, _cells(box, middle[None])))
    if not np.isclose(log_mass, log_parts, 1e-12, 1e-7):
        finding = f"a box has log mass {log_mass:.10g}, and its parts together {log_parts:.10g}"
        raise fail("additivity", finding, at=at, offset=offset)
    if law.has_density and law.dim <= 3:
        core = Rectangles.between(middle[None], middle + 1e-3 * (box.high - box.low))
        with np.errstate(divide="ignore"):
            stated, integrated = law.log_masses(at, core)[0], law.log_integrals(at, core)[0]
        if not np.isclose(stated, integrated, 1e-12, 1e-6):
            finding = f"it integrates to log mass {integrated:.10g}, and not {stated:.10g}"
            raise fail("density", finding, at=at, low=core.low[0], high=core.high[0])
    if log_mass > -np.inf:
        draws = law.draw(at, box.low[0], box.high[0], _DRAWS // 4, rng)
        _check_draws("draws from a box", law, at, box, draws)


def _cells(box: Rectangles, cuts: Floats) -> Rectangles:
    edges = np.concatenate([box.low, cuts, box.high]).T
    lows, highs = (itertools.product(*part) for part in (edges[:, :-1], edges[:, 1:]))
    return Rectangles(np.array(list(lows)), np.array(list(highs)))


def _check_draws(name: str, law: Law, at: Centre, box: Rectangles, draws: Floats) -> None:
    slack = 1e-9 * np.abs(draws)
    inside = ((box.low - slack <= draws) & (draws <= box.high + slack)).all(axis=1)
    if not inside.all():
        raise fail(name, "a draw lies outside the box", at=at, offset=draws[~inside][0])
    # The cells come from other draws than the counts do.
    pilot, rest = np.split(draws.clip(box.low, box.high), [len(draws) // 10])
    levels = np.linspace(0, 1, (_CELLS if law.dim < 3 else 2) + 1)[1:-1]
    cuts = np.quantile(pilot, levels, axis=0)
    with suppress(AccuracyError), np.errstate(divide="ignore"):
        logs = law.log_masses(at, cells := _cells(box, cuts))
        chances = np.exp(logs - np.logaddexp.reduce(logs))
        places = [np.searchsorted(cut, x) for cut, x in zip(cuts.T, rest.T, strict=True)]
        index = np.ravel_multi_index(places, [len(cuts) + 1] * law.dim)
        counts = np.bincount(index, minlength=len(chances))
        tails = np.minimum(
            stats.binom.cdf(counts, len(rest), chances),
            stats.binom.sf(counts - 1, len(rest), chances),
        )
        if tails[k := tails.argmin()] < PVALUE:
            finding = f"{counts[k]} of {len(rest)} fall in a cell of probability {chances[k]:.4g}"
            raise fail(name, finding, at=at, low=cells.low[k], high=cells.high[k])


def _check_rate(law: Law, at: Centre, orthant: tuple[int, ...]) -> None:
    try:
        rate = law.rate(at, orthant)
    except RateUndecided:
        return
    if not (rate.numerical or rate.remote):
        try:
            guard.confirm(rate, guard.masses_of(law, at, orthant))
        except RateUndecided as error:
            raise fail("rate", str(error), at=at, orthant=orthant) from None
