"""The maximum of a likelihood, by Newton's method. Callers silence NumPy's warnings."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc.errors import NoFit
from pointproc.inference.likelihood.model import Model

_MOST_STEPS = 60
_GAIN = 1e-4  # of log likelihood; one more of Newton's steps then leaves about its square
_STEP = 0.02  # of differences, in standard errors
_PLAIN = np.array([0.1, 0.4, 1, 2.5, 8])  # the sizes that are tried for a pure number
_FAR = 25.0  # the coordinate that stands for an end of a range


class Flat(NoFit):
    """The likelihood has reached its highest value, but at no single point."""


class Maximum(NamedTuple):
    """Where a likelihood is highest. ``spreads`` are rough standard errors, given the others."""

    theta: Floats
    value: float
    at_edge: Booleans
    spreads: Floats


class Coordinates:
    """Coordinates on the whole line: a logit within two ends, and a logarithm beyond one."""

    def __init__(self, model: Model) -> None:
        self.low, self.high = model.low, model.high
        self.has_low, self.has_high = np.isfinite(self.low), np.isfinite(self.high)
        self.has_end = self.has_low | self.has_high

    def of(self, theta: Floats) -> Floats:
        above = np.where(self.has_low, np.log(theta - self.low), 0)
        below = np.where(self.has_high, np.log(self.high - theta), 0)
        return np.where(self.has_end, above - below, theta)

    def theta(self, w: Floats) -> Floats:
        between = self.low + (self.high - self.low) * special.expit(w)
        above = np.where(self.has_high, between, self.low + np.exp(w))
        return np.where(self.has_low, above, np.where(self.has_high, self.high - np.exp(-w), w))

    def slopes(self, theta: Floats) -> tuple[Floats, Floats]:
        """Return dθ/dw, and the second derivative over the first."""
        up, down = 1 / (theta - self.low), 1 / (self.high - theta)
        slope = np.where(self.has_end, 1 / (up + down), 1)
        return slope, (up - down) * slope

    def moved(self, theta: Floats, step: Floats, chosen: Booleans) -> Floats:
        """Return ``theta + step``, but with some parameters going straight in these coordinates."""
        bent = self.theta(self.of(theta) + step / self.slopes(theta)[0])
        return np.where(chosen, bent, theta + step)


def maximise(model: Model, data: Any, start: Floats | None = None) -> Maximum:
    """Return the maximum, or raise :class:`NoFit`."""
    space, nothing = Coordinates(model), np.empty(0)
    if not model.names:
        return Maximum(nothing, model.total(nothing, data), nothing.astype(bool), nothing)
    if (theta := model.start(data)) is None and start is not None:
        with suppress(NoFit):  # from a neighbouring sample's maximum, which a kink may defeat
            return _climb(model, data, space, start)
    best = _climb(model, data, space, theta)
    # Coordinates flatten the likelihood towards an end, so a search may stall on a slope there.
    for _ in range(3):
        if (inside := _higher_inside(model, data, best)) is None:
            return best
        best = _climb(model, data, space, inside)
    raise NoFit(f"the search for the parameters of {model.name} stalls at the end of a range")


def _higher_inside(model: Model, data: Any, best: Maximum) -> Floats | None:
    """Return likelier parameters, a little inside a range at whose end the maximum seems to lie."""
    theta = best.theta
    inwards = np.where(theta - model.low < model.high - theta, 1, -1)
    lengths = np.minimum(model.high - model.low, np.maximum(np.abs(theta), 1))
    for axis in [] if model.is_ranked else np.flatnonzero(model.room(theta) < 1e-3 * lengths):
        step = np.diag(inwards * lengths)[axis]
        trial = max(
            (theta + k * step for k in np.geomspace(1e-5, 0.1, 9)),
            key=lambda x: model.total(x, data),
        )
        if model.total(trial, data) > best.value + _GAIN:
            return trial
    return None


def _climb(model: Model, data: Any, space: Coordinates, theta: Floats | None) -> Maximum:
    by_simplex = -np.inf
    if theta is None or (value := model.total(theta, data)) == -np.inf:
        theta = _explore(model, data, space)
        value = by_simplex = model.total(theta, data)
    count, at_edge = len(theta), np.zeros(len(theta), dtype=bool)
    spreads = 0.05 * np.where(space.has_end, model.room(theta), np.maximum(np.abs(theta), 1e-3))
    for _ in range(_MOST_STEPS):
        if not len(free := np.flatnonzero(~at_edge)):
            return Maximum(theta, value, at_edge, spreads)
        steps = np.minimum(_STEP * spreads, 0.05 * model.room(theta))
        gradient, hessian = model.derivatives(theta, data, steps, free, value)
        if not np.isfinite(hessian).all():
            spreads[free] /= 30
            at_edge |= _at_walls(model, data, theta, steps, value)
            continue
        found = np.minimum(np.abs(np.diag(hessian)) ** -0.5, 100 * spreads[free])
        were_too_long, spreads[free] = (found < steps[free]).any(), found
        if were_too_long:
            continue
        slope, bend = (x[free] for x in space.slopes(theta))
        gradient = gradient * slope
        move, flatness = _newton(
            gradient, hessian * np.outer(slope, slope) + np.diag(gradient * bend)
        )
        gain, w, step = gradient @ move / 2, space.of(theta), np.zeros(count)
        step[free] = move
        if gain < _GAIN:
            # Towards an end, the likelihood levels off, and the steps do not shrink.
            is_near = space.has_end & ((np.abs(step) > 0.3) | (model.room(theta) < spreads))
            if ending := _ending(model, data, space, theta, value, is_near & ~at_edge):
                axis, theta, value = ending
                at_edge[axis] = True
                continue
        step /= max(1.0, np.abs(step[space.has_end]).max(initial=0) / 2)
        for share in 0.5 ** np.arange(4 if gain < _GAIN else 25):
            trial = np.where(at_edge, theta, space.theta(w + share * step))
            if rose := (there := model.total(trial, data)) > value:
                theta, value, risen = trial, there, there - value
                break
        # At a kink, such as the median of Laplace's law, a promised gain never comes. A large one
        # is disbelieved only where the simplex method, which needs no slopes, stopped too.
        is_stuck = not rose or risen < 1e-7
        if gain < _GAIN or (is_stuck and (gain < 0.05 or value < by_simplex + _GAIN)):
            # Where a formula tends to a sharp edge, its curvature is rounding and can seem high.
            may_be_flat = flatness < 1e-3 or not model.is_ranked
            if may_be_flat and _are_alike(model, data, theta, steps, free):
                raise Flat(
                    f"the likelihood of {model.name} is flat in some direction near "
                    f"{_shown(model, theta)}, so the sample cannot tell its parameters apart, or "
                    "the maximum lies at infinity; fix one of them"
                )
            return Maximum(theta, value, at_edge, spreads)
        if not rose:
            break
    raise NoFit(
        f"the search for the parameters of {model.name} did not converge; it stopped at "
        f"{_shown(model, theta)}. The likelihood may have no maximum. Try other ranges="
    )


def _ending(
    model: Model, data: Any, space: Coordinates, theta: Floats, value: float, is_near: Booleans
) -> tuple[int, Floats, float] | None:
    """Return an axis whose nearer end is as likely, with the parameters and likelihood there."""
    w, sides = space.of(theta), np.where(theta - model.low < model.high - theta, -1, 1)
    ends = space.theta(sides * np.maximum(_FAR, np.abs(w) + 2))
    for axis in np.flatnonzero(is_near):
        edge = np.where(np.arange(len(theta)) == axis, ends, theta)
        if (there := model.total(edge, data)) > value - _GAIN / 10:
            return int(axis), edge, there
    return None


def _are_alike(model: Model, data: Any, theta: Floats, steps: Floats, free: Integers) -> bool:
    """Return whether some combination of the parameters changes no row's density."""
    scores = model.scores(theta, data, np.minimum(10 * steps, 0.05 * model.room(theta)), free)
    if not np.isfinite(scores).all():  # the longer steps have left a row outside the support
        scores = model.scores(theta, data, steps, free)
    scores = scores[np.isfinite(scores).all(axis=1)]
    units = scores / np.linalg.norm(scores, axis=0).clip(1e-300)
    return bool(np.linalg.eigvalsh(units.T @ units)[0] <= 1e-6)


def _shown(model: Model, theta: Floats) -> str:
    return ", ".join(f"{k} = {x:.4g}" for k, x in zip(model.names[:6], theta, strict=False))


def _newton(gradient: Floats, hessian: Floats) -> tuple[Floats, float]:
    """Return a step uphill, and the least curvature in units that make each axis's 1."""
    units = np.sqrt(np.abs(np.diag(hessian))).clip(1e-150)
    curvatures, axes = np.linalg.eigh(-hessian / np.outer(units, units))
    sizes = np.abs(curvatures)
    return axes @ (axes.T @ (gradient / units) / sizes.clip(1e-6)) / units, float(sizes.min())


def _at_walls(model: Model, data: Any, theta: Floats, steps: Floats, value: float) -> Booleans:
    """Return which parameters are within a negligible step of leaving a row outside the support."""
    sides = np.array([[model.total(theta + k * x, data) for k in (1, -1)] for x in np.diag(steps)])
    is_negligible = (steps < 1e-7 * np.abs(theta)) | (
        np.abs(sides.max(axis=1) - value) < 10 * _GAIN
    )
    return np.asarray((sides.min(axis=1) == -np.inf) & is_negligible)


def _options(space: Coordinates, sizes: Floats) -> list[Floats]:
    """Return, for each parameter, the coordinates at which it has one of these sizes."""
    return [
        np.arange(-3.0, 4)
        if low and high
        else np.log(sizes) * (1 if low else -1)
        if low or high
        else np.r_[sizes, -sizes]
        for low, high in zip(space.has_low, space.has_high, strict=True)
    ]


def _mostly_shapes(plain: list[Floats], options: list[Floats], rng: np.random.Generator) -> Floats:
    """Return trials in which one or two parameters have units, and the others are pure numbers."""
    count = 40 * len(plain)
    shapes, scales = (np.transpose([rng.choice(x, count) for x in xs]) for xs in (plain, options))
    has_units = np.arange(len(plain)) == rng.integers(len(plain), size=(2, count, 1))
    return np.where(has_units.any(axis=0), scales, shapes)


def _beside_the_rows(space: Coordinates, data: Floats, rng: np.random.Generator) -> Floats:
    """Return trials with a location just outside the sample, where a support may end."""
    spreads = data.std(axis=0).clip(1e-300)
    places = np.r_[data.min(axis=0) - spreads, data.max(axis=0) + spreads]
    others = _options(space, np.r_[2.5, 3 * spreads])
    options = [x if has_end else places for x, has_end in zip(others, space.has_end, strict=True)]
    return np.unique(np.transpose([rng.choice(x, 10 * len(options)) for x in options]), axis=0)


def _explore(model: Model, data: Any, space: Coordinates) -> Floats:
    """Return the best of some scattered parameters, improved by the simplex method."""
    sizes = _PLAIN
    if not model.is_ranked:  # a parameter may be in the data's units, or in their inverse
        own = np.abs(np.r_[np.quantile(data, [0, 0.5, 1], axis=0).ravel(), data.std(axis=0)])
        own = own[own > 0]
        sizes = np.r_[sizes, 0.9 * own, 1.1 * own, 1 / own, own**2]
    options = _options(space, sizes)

    def loss(w: Floats) -> float:
        return min(-model.total(space.theta(w), data), 1e300)

    if len(options) == 1:
        trials = options[0][:, None]
    else:
        rng = np.random.default_rng(0)  # a fixed design, so that a fit can be repeated
        trials = np.transpose([rng.choice(x, 30 * len(options)) for x in options])
        if not model.is_ranked:
            trials = np.r_[trials, _mostly_shapes(_options(space, _PLAIN), options, rng)]
            trials = np.r_[trials, _beside_the_rows(space, data, rng)]
    losses = np.array([loss(w) for w in trials])
    if losses.min() == 1e300:
        raise NoFit(
            f"no parameters were found at which {model.name} has a positive density at every row. "
            "Check that the sample lies in its support, or give ranges="
        )

    def side_that_matters(w: Floats, axis: int) -> float:
        """A location near zero may yet be in large units, so its own size is no guide."""
        side, here, along = 0.2 * abs(w[axis]) + 1e-12, loss(w), np.eye(len(w))[axis]
        for _ in range(30):
            if abs(loss(w + side * along) - here) > 0.5:
                break
            side *= 5
        return float(side)

    def descend(w: Floats) -> tuple[float, Floats]:
        for _ in range(2):  # a simplex may collapse early
            sides = [
                0.5 if ends else side_that_matters(w, k) for k, ends in enumerate(space.has_end)
            ]
            settings = {"initial_simplex": np.vstack([w, w + np.diag(sides)]), "xatol": np.inf}
            settings["fatol"] = 1e-2 if model.is_ranked else 1e-6
            found = optimize.minimize(loss, w, method="Nelder-Mead", options=settings)
            w = found.x
        return found.fun, w

    starts = trials[np.argsort(losses)[: 1 if len(options) == 1 else 3]]
    best = min(map(descend, starts), key=lambda found: found[0])[1]
    return space.theta(np.where(space.has_low & space.has_high, best.clip(-_FAR, _FAR), best))
