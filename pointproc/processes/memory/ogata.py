"""Simulate from a conditional intensity, by thinning Poisson points of a higher rate."""

import math
from collections.abc import Callable

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import TooLarge
from pointproc.processes.memory.batches import require_few_points

_MOST_PROPOSALS = 8  # expected, in the stretch that one bound covers
_MOST_REJECTIONS = 10**6  # in a row
_FORECAST_EVERY = 2**14
_INSET = 1e-9


def draw_by_thinning(
    intensity: Callable[[float, Floats], float],
    bound: Callable[[float, float, Floats], float],
    end: float,
    rng: np.random.Generator,
) -> Floats:
    """Return the event times up to ``end``, by the algorithm of Ogata (1981).

    How far each bound looks ahead depends on the past alone, so it changes only the cost.
    """
    times, count, rejections = np.empty(64), 0, 0
    past = _read_only(times[:0])
    now, step = 0.0, min(end, 1.0)
    while now < end:
        stop = min(now + step, end)
        if stop == now:
            raise TooLarge(
                f"the bound is infinite or vast just after time {now:g}, with {count} events "
                "so far. The process may explode there. If its intensity only has a pole, and "
                "ignores the past, use PoissonProcess.from_intensity"
            )
        ceiling = bound(now, stop, past)
        if ceiling * (stop - now) > _MOST_PROPOSALS:
            step /= 2
            continue
        if ceiling * step < _MOST_PROPOSALS / 4:
            step *= 2
        # A bound that is too low proposes too seldom to be caught by the proposals alone.
        for share in (_INSET, 1 - _INSET):
            if now < (t := now + share * (stop - now)) < stop:
                _require_below(intensity(t, past), ceiling, t, now, stop)
        start = now
        while ceiling and (now := now + rng.standard_exponential() / ceiling) < stop:
            rate = _require_below(intensity(now, past), ceiling, now, start, stop)
            if rng.random() * ceiling < rate:
                if count == len(times):
                    times = np.r_[times, np.empty(count)]
                times[count], count, rejections = now, count + 1, 0
                past = _read_only(times[:count])
                if count % _FORECAST_EVERY == 0:
                    recent = max(now - times[count // 2], math.ulp(now))
                    require_few_points(count + count / 2 * (end - now) / recent)
                break
            if (rejections := rejections + 1) > _MOST_REJECTIONS:
                raise TooLarge(
                    f"a million proposals in a row were rejected, up to time {now:g}; "
                    "give a bound that is closer to the intensity"
                )
        else:
            now = stop
    return times[:count]


def _read_only(view: Floats) -> Floats:
    view.flags.writeable = False
    return view


def _require_below(rate: float, ceiling: float, t: float, start: float, stop: float) -> float:
    if rate > ceiling * (1 + 1e-9):
        raise ValueError(
            f"the intensity is {rate:.6g} at time {t:.6g}, above the bound of {ceiling:.6g} "
            f"that was given from {start:.6g} to {stop:.6g}"
        )
    return rate
