"""Bounds from the profile likelihood, whose ridge is followed outwards from the maximum.

Any parameters that are likely enough prove that a value lies within the bounds. A search that finds
none proves little, since it may have lost the ridge. So each search starts from points that are
within the bounds, and a step that seems to have left them is only shortened. Callers silence
NumPy's warnings.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from pointproc._util.checks import Booleans, Floats
from pointproc.errors import NoFit
from pointproc.inference.likelihood.model import Model
from pointproc.inference.likelihood.search import Coordinates, Flat, Maximum, maximise
from pointproc.laws import Law

_MOST_STEPS, _MOST_FAILURES = 80, 4
_SHORTEST = 1e-4  # a step, in standard errors
_CLOSE, _CLOSE_AT_KINKS = 3e-4, 0.1  # of the log likelihood, to the cut-off
_LOST = 1e4  # a fall, from which no search is begun
_LEVEL = 0.005  # a level profile's recent change, over the fall that is left
_HUGE = 1e280


class _Point(NamedTuple):
    """Parameters ``t`` standard errors out, and how far the log likelihood has fallen there."""

    t: float
    theta: Floats
    fall: float
    has_failed: bool = False  # whether the search did not converge, so that it may fall less


class _Held(Model):
    """A model with one parameter held, which remembers the likeliest parameters that it has seen.

    They serve where a search does not end, because the others are likeliest at infinity.
    """

    def __init__(self, model: Model, axis: int, theta: Floats) -> None:
        ranges = dict(zip(model.names, zip(model.low, model.high, strict=True), strict=True))
        del ranges[model.names[axis]]
        super().__init__(model.name, ranges)
        self._model, self._axis = model, axis
        self.likeliest, self.highest = theta, -np.inf

    def _whole(self, theta: Floats) -> Floats:
        return np.insert(theta, self._axis, self.likeliest[self._axis])

    def terms(self, theta: Floats, data: Any) -> Floats:
        return self._model.terms(self._whole(theta), data)

    def total(self, theta: Floats, data: Any) -> float:
        value = super().total(theta, data)
        if value > self.highest and (self.room(theta) > 0).all():
            self.likeliest, self.highest = self._whole(theta), value
        return value

    def law(self, theta: Floats) -> Law:
        return self._model.law(self._whole(theta))


class Profile:
    """The highest likelihood at each value of one parameter, which moves by ``t`` standard errors.

    ``direction`` is how all the parameters follow one such error, on the scales that ``logged``
    names.
    """

    def __init__(
        self, model: Model, data: Any, best: Maximum, axis: int, direction: Floats, logged: Booleans
    ) -> None:
        self._model, self._data, self._best, self._axis = model, data, best, axis
        self._direction, self._logged, self._space = direction, logged, Coordinates(model)

    def bound(self, side: int, cut_off: float) -> float:
        """Return where it has fallen so far, on one side; or else the end of the range."""
        end = float((self._model.high if side > 0 else self._model.low)[self._axis])
        path, step, failures = [_Point(0.0, self._best.theta, 0.0)], 2.0 * side, 0
        for _ in range(_MOST_STEPS):
            last, point = path[-1], self._climbed(path, path[-1].t + step)
            if abs(point.fall - cut_off) < _CLOSE:
                point = self._searched_afresh(point)
            failures += point.has_failed
            if failures > _MOST_FAILURES or self._is_extreme(last.theta):
                break
            if point.has_failed or point.fall > cut_off + _CLOSE:
                if abs(step) < _SHORTEST:
                    break
                step *= 0.5 if point.has_failed else max(_share_to(cut_off, last, point), 0.4)
                continue
            path.append(point)
            if point.fall > cut_off - _CLOSE:
                break
            if _recent_change(path) < _LEVEL * (cut_off - point.fall):
                return end
            wanted = abs(step) * (_share_to(cut_off, last, point) - 1)
            step = side * min(wanted, 4 * abs(step), abs(point.t) / 2)
        return self._where_it_stopped(path[-1], step, cut_off, end)

    def _where_it_stopped(self, last: _Point, step: float, cut_off: float, end: float) -> float:
        """Return the bound, given the farthest point that was found within it."""
        is_at_cut_off = last.fall > cut_off - _CLOSE_AT_KINKS and not self._is_extreme(last.theta)
        is_at_wall = abs(step) < _SHORTEST and self._is_past_a_wall(last.t + 4 * step, last)
        if is_at_cut_off or is_at_wall:
            return float(last.theta[self._axis])
        # The ridge is too thin for floats. If by now it is far flatter than a parabola, it levels.
        if last.fall < last.t**2 / 8:
            return end
        raise NoFit(
            f"the profile likelihood of {self._model.names[self._axis]} cannot be followed beyond "
            f"{last.theta[self._axis]:.4g}. Give one of the parameters a number, or ranges="
        )

    def _along(self, t: float) -> Floats:
        """Return the parameters on the line, which bends so as never to leave their ranges."""
        model, theta = self._model, self._best.theta
        moved = self._space.moved(theta, t * self._direction, self._logged)
        end = np.where(moved > theta, model.high, model.low)
        share = np.where(self._logged, 0, (moved - theta) / (end - theta))
        return np.where(share > 0.8, end + (theta - end) * 0.2 * np.exp(4 - 5 * share), moved)

    def _climbed(self, path: list[_Point], t: float) -> _Point:
        """Return the likeliest parameters that are found at ``t``, from where the path points."""
        held = _Held(self._model, self._axis, self._along(t))
        for start in self._along(t), path[-1].theta, *self._ahead(path, held.likeliest[self._axis]):
            held.total(np.delete(start, self._axis), self._data)
        try:
            if held.highest > self._best.value - _LOST:
                with suppress(Flat):
                    maximise(held, self._data, np.delete(held.likeliest, self._axis))
        except NoFit:
            return _Point(t, held.likeliest, self._best.value - held.highest, has_failed=True)
        return _Point(t, held.likeliest, self._best.value - held.highest)

    def _searched_afresh(self, point: _Point) -> _Point:
        """Return a likelier peak at the same value, if a search from scattered starts finds one.

        A spike, where the likelihood has no bound, is no peak.
        """
        with suppress(NoFit):
            found = maximise(_Held(self._model, self._axis, point.theta), self._data)
            fall = self._best.value - found.value
            if 0 < fall < point.fall - _CLOSE and not found.at_edge.any():
                theta = np.insert(found.theta, self._axis, point.theta[self._axis])
                return _Point(point.t, theta, fall)
        return point

    def _is_extreme(self, theta: Floats) -> bool:
        """Return whether some parameter is about to leave the range of floats."""
        return bool((np.abs(theta) > _HUGE).any() or (self._model.room(theta) < 1 / _HUGE).any())

    def _ahead(self, path: list[_Point], value: float) -> list[Floats]:
        """Return the last step continued up to a value: as it is, and in `Coordinates`."""
        if len(path) < 2:
            return []
        axis, one, other = self._axis, path[-2].theta, path[-1].theta
        straight = other + (other - one) * (value - other[axis]) / (other - one)[axis]
        one, other, there = (self._space.of(x) for x in (one, other, np.full_like(one, value)))
        bent = other + (other - one) * (there - other)[axis] / (other - one)[axis]
        return [straight, self._space.theta(bent)]

    def _is_past_a_wall(self, t: float, last: _Point) -> bool:
        """Return whether the parameter has left a row outside the support."""
        theta = last.theta.copy()
        theta[self._axis] = self._along(t)[self._axis]
        return bool((self._model.terms(theta, self._data) == -np.inf).any())


def _share_to(cut_off: float, one: _Point, other: _Point) -> float:
    """Return the multiple of a step that reaches the cut-off; a parabola's root is a line."""
    wanted, before, after = np.sqrt(np.maximum([cut_off, one.fall, other.fall], 0))
    return float((wanted - before) / (after - before)) if after > before else np.inf


def _recent_change(path: list[_Point]) -> float:
    """Return the range of the falls, over the last third of the path."""
    first = max(k for k, x in enumerate(path) if abs(x.t) <= 0.7 * abs(path[-1].t))
    return float(np.ptp([x.fall for x in path[first:]]))
