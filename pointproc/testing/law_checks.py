"""Check that a law's masses, density, draws and rates describe one and the same law."""

import itertools
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import stats

from pointproc._util.checks import Floats, Seed
from pointproc._util.progress import progress
from pointproc.errors import AccuracyError, NoMass, NotRegularlyVarying, RateUndecided
from pointproc.geometry import Orthant, Rectangles
from pointproc.laws import Law, as_law
from pointproc.measures import Measure
from pointproc.numerics.symbolic.exact import Centre
from pointproc.rates import Rate, guard
from pointproc.testing.failures import PVALUE, fail

_DRAWS, _CELLS, _CORNERS = 4000, 4, 4
_DECLARED_PLACES = 27
_LEVELS = np.array([1e-9, 1e-6, 1e-3, 0.02, 0.1, 0.2, 0.3, 0.4, 0.5])
_SIDES = (0.3, 1e-6, 1e-40)


@progress("checking")
def check_law(law: Any, rng: Seed = 0) -> None:
    """Raise an ``AssertionError`` unless a law is consistent with itself.

    Its mass must total one and add up over the parts of a box, large or tiny; its density must
    integrate to its masses; its draws and quantiles must follow them, to the ends of
    the support; and a rate that it declares must be theirs, unless it is marked ``remote``.
    Boxes are put at the corners of the support and inside it.
    Refusing a box with an ``AccuracyError`` is allowed, and a wrong number is not. The false-alarm
    rate is below 1 in 1,000.

    Parameters
    ----------
    law : Law
        Or anything that :func:`as_law` takes.
    rng : int or numpy.random.Generator, optional
        The seed or generator of the random numbers.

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
    is_quick = law.dim == 1 and type(law).draw_anywhere is not Law.draw_anywhere
    sample = law.sample(10 * _DRAWS if is_quick else _DRAWS, rng=generator)
    if sample.shape[1:] != (law.dim,) or np.isnan(sample).any():
        raise fail(
            "sample", f"the draws must be numbers of shape (n, {law.dim})", shape=sample.shape
        )
    _check_draws("sample", law, origin, whole.clip(*law.extent(origin)), sample)
    if law.dim == 1 and type(law).quantile is not Law.quantile:
        with suppress(AccuracyError):
            _check_quantiles(law)
    spread = np.subtract(*np.quantile(sample, [0.9, 0.1], axis=0))
    _check_randomness(law, sample)
    if law.has_density and type(law).log_box is not Measure.log_box:
        with suppress(AccuracyError):
            _check_density_at(law, sample, spread)
    digits = 5 - np.floor(np.log10(np.maximum(spread, 1e-300))).astype(int)
    inner = Centre.of([round(float(x), int(k)) for x, k in zip(sample[0], digits, strict=True)])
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
            _check_rate(law, at, orthant, spread)
    if _declares_rates(law):
        knots = zip(law.knots(origin), ends, inner.exact, strict=True)
        places = itertools.product(*(dict.fromkeys([*ends, *own, x]) for own, ends, x in knots))
        for at in map(Centre, itertools.islice(places, _DECLARED_PLACES)):
            for orthant in law.orthants_at(at):
                _check_rate(law, at, orthant, spread)


def _declares_rates(law: Law) -> bool:
    """Return whether its rates are a user's own, which no guard has yet looked at."""
    return not type(law).derive_rate.__module__.startswith("pointproc.")


def _check_randomness(law: Law, sample: Floats) -> None:
    if not np.array_equal(law.sample(5, rng=1), law.sample(5, rng=1)):
        raise fail("sample", "one seed gives different draws; use the generator that is passed in")
    n, scores = len(sample), stats.zscore(stats.rankdata(sample[:, 0]))
    for lag in (1, n // 2) if np.isfinite(scores).all() else ():
        if abs(correlation := np.mean(scores[lag:] * scores[:-lag])) > 6 / np.sqrt(n - lag):
            raise fail("sample", f"draws {lag} apart have rank correlation {correlation:.3g}")


def _check_density_at(law: Law, sample: Floats, spread: Floats) -> None:
    """At draws from the bulk to the tails, a tiny box's mass over its volume is the density."""
    order = np.argsort(sample, axis=0)
    ranks = np.geomspace(1, len(sample) / 2, 12).astype(int)
    points = sample[
        np.unique(order[np.r_[ranks - 1, -ranks, np.arange(0, len(sample), len(sample) // 20)], :2])
    ]
    origin = Centre.origin(law.dim)
    low, high = law.extent(origin)
    room = np.minimum(np.minimum(points - low, high - points), spread)
    points, room = (x[(room > 1e-5 * np.abs(points)).all(axis=1)] for x in (points, room))
    if law.dim > 3 or not len(points):
        return
    with np.errstate(all="ignore"):
        boxes = [Rectangles(points, points + share * room) for share in (1e-5, 1e-7)]
        near, nearer = (
            law.log_masses(origin, box) - np.log(box.high - box.low).sum(axis=1) for box in boxes
        )
        stated = law.log_density(origin, points)
        is_wrong = (np.abs(near - nearer) < 1e-3) & ~(np.abs(stated - nearer) < 2e-3)
    for k in np.flatnonzero(is_wrong):
        finding = (
            f"it is {np.exp(stated[k]):.6g}, but the masses there give {np.exp(nearer[k]):.6g}"
        )
        raise fail("density", finding, point=points[k])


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
    with suppress(AccuracyError):
        _check_order_statistics(name, law, at, box, draws)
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


def _shares_beside(
    law: Law, at: Centre, box: Rectangles, axis: int, x: Floats
) -> tuple[Floats, Floats]:
    """Return the most that can lie below and above some places, allowing for their rounding."""
    slack = np.minimum(1e-11 * np.abs(x), 1e-9 * np.ptp(x)) + 4 * np.spacing(np.abs(x)) + 1e-300
    lows, highs = (np.repeat(end, 2 * len(x) + 1, axis=0) for end in (box.low, box.high))
    highs[: len(x), axis] = np.minimum(x + slack, box.high[0, axis])
    lows[len(x) : -1, axis] = np.maximum(x - slack, box.low[0, axis])
    with np.errstate(divide="ignore"):
        logs = law.log_masses(at, Rectangles(lows, highs))
    below, above = np.split(np.exp(logs[:-1] - logs[-1]).clip(max=1), 2)
    return below, above


def _check_order_statistics(
    name: str, law: Law, at: Centre, box: Rectangles, draws: Floats
) -> None:
    """The k-th smallest of n draws cuts off a Beta share. At the ends, that shows any clipping."""
    n = len(draws)
    ranks = np.geomspace(1, n / 2, 8 if law.dim == 1 else 3).astype(int)
    ranks = np.union1d(ranks, n + 1 - ranks)
    for axis in range(min(law.dim, 8)):
        x = np.sort(draws[:, axis])[ranks - 1].clip(-1e300, 1e300)
        below, above = _shares_beside(law, at, box, axis, x)
        for side, counts, shares in ("below", ranks, below), ("above", n + 1 - ranks, above):
            tails = stats.binom.sf(counts - 1, n, shares)
            if tails[k := tails.argmin()] < PVALUE / 20:
                finding = (
                    f"{counts[k]} of {n} lie at or {side} {x[k]:.6g} on axis {axis + 1}, "
                    f"which has probability {shares[k]:.6g}"
                )
                raise fail(name, finding, at=at, low=box.low[0], high=box.high[0])


def _check_quantiles(law: Law) -> None:
    origin, levels = Centre.origin(1), np.union1d(_LEVELS, 1 - _LEVELS)
    points = np.asarray(law.quantile(levels), dtype=float)
    if points.shape != levels.shape or np.isnan(points).any():
        raise fail("quantile", "it must give one number for each level", levels=levels)
    whole = Rectangles.whole(1).clip(*law.extent(origin))
    below, above = _shares_beside(law, origin, whole, 0, points.clip(-1e300, 1e300))
    slack = 1e-5 * np.minimum(levels, 1 - levels) + 1e-8
    for k in np.flatnonzero((below < levels - slack) | (above < 1 - levels - slack)):
        finding = (
            f"at level {levels[k]:.10g} it is {points[k]:.10g}, which has {below[k]:.10g} below it"
        )
        raise fail("quantile", finding)


def _check_rate(law: Law, at: Centre, orthant: Orthant, spread: Floats) -> None:
    log_mass = guard.masses_of(law, at, orthant)
    try:
        rate = law.rate(at, orthant)
    except (AccuracyError, NotRegularlyVarying, RateUndecided):
        return
    except NoMass:
        with suppress(AccuracyError):
            if log_mass(np.log(1e-40 * spread[None]))[0] > -np.inf:
                raise fail(
                    "rate",
                    "small boxes have mass, yet it is said to have none",
                    at=at,
                    orthant=orthant,
                ) from None
        return
    if rate.numerical or rate.remote:
        return
    try:
        guard.confirm(rate, log_mass, may_hide_mass=_declares_rates(law))
    except RateUndecided as error:
        raise fail("rate", str(error), at=at, orthant=orthant) from None
    except AccuracyError:
        with suppress(AccuracyError):
            _check_rate_at_floats(rate, log_mass, spread.min(), at=at, orthant=orthant)


def _check_rate_at_floats(rate: Rate, log_mass: guard.LogMass, unit: float, **where: Any) -> None:
    """Where tiny boxes are refused, a misfit that has stopped moving at small ones still tells."""
    sides = guard.shapes(rate.dim)
    log_sizes = np.log(min(unit, 1) * np.array([1e-3, 1e-4, 1e-5]))
    misfits = [
        log_mass(np.log(sides) + x) - rate.log_asymptote(x) - rate.log_W(sides) for x in log_sizes
    ]
    before, last = np.abs(np.diff(misfits, axis=0))
    is_off = (last < 0.5 * before + 1e-7) & (np.abs(misfits[-1]) > 0.005 + 10 * last)
    has_other_index = (np.abs(last - before) < 0.01 * last) & (last > 0.02)
    if is_off.any() or has_other_index.any():
        finding = f"small boxes have exp({misfits[-1][0]:.4g}) times the mass that {rate} gives"
        raise fail("rate", finding, **where)
