"""Boxes in many dimensions, by minimax exponential tilting: Botev (2017), *JRSS B* 79.

Each coordinate is drawn in turn from its interval, given the earlier ones, with its mean shifted.
The shifts make the largest weight as small as it can be, so the relative error stays small in the
tails. Callers silence NumPy's warnings.
"""

import numpy as np
from scipy import optimize, special

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError, TooLarge
from pointproc.laws.elliptical.line import Intervals, Line, leftwards

MOST_SIDES = 50

_LIKELY = 0.02  # a box is likely if its sides, one at a time, leave out less than this
_NORMAL = Line(np.inf)
_REPLICATES, _ERRORS = 16, 4.1  # a miss then has a chance of 0.001, by Student's law
_FIRST_POINTS, _BLOCK, _MOST_WORK = 2**8, 2**13, 2**27  # the last is points times sides
_RADIAL_LEVELS = special.ndtr(np.linspace(-3, 3, 7))


def log_tilted_mass(correlation: Floats, df: float, box: Intervals, rtol: float) -> float:
    """Return the log probability of one box, whose sides have shape ``(d,)``."""
    if (dim := len(correlation)) > MOST_SIDES:
        raise TooLarge(f"this box bounds {dim} axes; the limit is {MOST_SIDES}")
    line = Line(df)
    if (outside := np.exp([line.log_cdf(box.low), line.log_cdf(-box.high)]).sum()) < _LIKELY:
        # Draws would seldom meet the few ways out, which are rare boxes in their turn.
        share = min(rtol / max(outside, 1e-300), 0.01)
        return float(np.log1p(-_chance_of_leaving(correlation, df, box, share)))
    return _log_by_tilting(correlation, df, box, rtol)


def _chance_of_leaving(correlation: Floats, df: float, box: Intervals, rtol: float) -> float:
    """Add up, for each side, the chance that it is the first to be passed."""
    total = 0.0
    for k in range(len(correlation)):
        for start, stop in (-np.inf, box.low[k]), (box.high[k], np.inf):
            if start == stop:
                continue
            low, high = np.r_[box.low[:k], start], np.r_[box.high[:k], stop]
            part = Intervals(low, high, np.log(high - low))
            if k == 0:
                total += np.exp(Line(df).log_mass(part)[0])
            else:
                total += np.exp(_log_by_tilting(correlation[: k + 1, : k + 1], df, part, rtol))
    return total


def _log_by_tilting(correlation: Floats, df: float, box: Intervals, rtol: float) -> float:
    from scipy.stats import qmc

    dim, sampler = len(correlation), _Sampler(correlation, df, box)
    # Fixed seeds make a mass repeatable.
    engines = [qmc.Sobol(dim, rng=seed) for seed in range(_REPLICATES)]
    sums, done, size = np.full(_REPLICATES, -np.inf), 0, _FIRST_POINTS
    while True:
        for k, engine in enumerate(engines):
            for _ in range(max(size // _BLOCK, 1)):
                levels = engine.random(min(size, _BLOCK)).T + 2.0**-31
                sums[k] = np.logaddexp(sums[k], special.logsumexp(sampler.log_weights(levels)))
        size = done = done + size
        ratios = np.exp(sums - sums.max())
        error = _ERRORS * ratios.std(ddof=1) / ratios.mean() / np.sqrt(_REPLICATES)
        if error <= rtol:
            return float(special.logsumexp(sums) - np.log(_REPLICATES * done))
        # At best, the error falls as one over the number of points.
        share = done * _REPLICATES * dim / _MOST_WORK
        if not share * max(error / rtol, 2) <= 1:
            raise AccuracyError(
                f"a relative error of {rtol:g} is out of reach for this box of {dim} sides; ask "
                f"for rtol={np.fmax(error * np.sqrt(2 * share), 2 * rtol):.0e} or more"
            )


class _Sampler:
    """A Student vector is a normal one over a radius, which is drawn first and scales the box."""

    def __init__(self, correlation: Floats, df: float, box: Intervals) -> None:
        self._df, self._stretch = df, 1.0
        # With few degrees of freedom, only a radius with an exponential tail bounds the weights.
        self._power = 1 if df < 3 else 2
        if df < np.inf:
            self._stretch = 1 / np.hypot(1, np.abs(np.clip(0, box.low, box.high)).max() / df**0.5)
        order, root = _ordered_root(correlation, box.standardised(0, 1 / self._stretch))
        self._box = box.take(order).standardised(0, np.diag(root))
        self._slopes = np.tril(root / np.diag(root)[:, None], -1)
        if df == np.inf:
            self._radii = np.ones(1)
        else:
            self._stretch = self._likeliest_radius()
            self._radii = self._radius_at(_RADIAL_LEVELS)
        self._shifts = np.transpose([self._saddle(radius)[0] for radius in self._radii])

    def _radius_at(self, levels: Floats) -> Floats:
        shape = self._df / self._power
        return self._stretch * (special.gammaincinv(shape, levels) / shape) ** (1 / self._power)

    def _log_density(self, radius: Floats, stretch: float, power: int) -> Floats:
        """Return that of a radius whose power is Gamma, less ``(df - 1) log(radius)``."""
        shape = self._df / power
        level = np.log(power) + shape * np.log(shape) - special.gammaln(shape)
        return level - self._df * np.log(stretch) - shape * (radius / stretch) ** power

    def _likeliest_radius(self) -> float:
        def loss(log_radius: float) -> float:
            radius = np.exp(log_radius)
            return self._df * (radius**2 / 2 - log_radius) - self._saddle(radius)[1]

        ends = np.log(self._stretch) + np.array([-5, 3])
        return float(np.exp(optimize.minimize_scalar(loss, bounds=ends, options={"xatol": 1e-3}).x))

    def _saddle(self, radius: float) -> tuple[Floats, float]:
        """Return the minimax shifts, and the log of the largest weight that they give."""
        box, slopes = self._box.standardised(0, 1 / radius), self._slopes
        coupling = slopes + slopes.T + slopes @ slopes.T

        def equations(pulls: Floats) -> tuple[Floats, Floats]:
            means, variances = _moments(box.standardised(coupling @ pulls, 1))
            return pulls - means, np.eye(len(pulls)) + (1 - variances)[:, None] * coupling

        pulls = np.zeros(len(slopes))
        for method in "hybr", "lm":
            found = optimize.root(equations, pulls, jac=True, method=method)
            if np.abs(found.fun).max() < 1e-3 * (1 + np.abs(found.x).max()):
                shifts = slopes.T @ found.x
                log_masses = _NORMAL.log_mass(box.standardised(coupling @ found.x, 1))
                return shifts, float((log_masses - shifts * (shifts / 2 + found.x)).sum())
        raise AccuracyError("no tilting was found for this box; its matrix may be nearly singular")

    def log_weights(self, levels: Floats) -> Floats:
        """Return the log weight of a draw for each column of uniform levels."""
        radius, logs = np.ones(1), np.zeros(levels.shape[1])
        if self._df < np.inf:
            radius, levels = self._radius_at(levels[0]).clip(1e-300), levels[1:]
            logs += self._log_density(radius, 1, 2)
            logs -= self._log_density(radius, self._stretch, self._power)
        x = np.zeros((len(self._slopes), len(logs)))
        for k, slopes in enumerate(self._slopes):
            shift = np.interp(radius, self._radii, self._shifts[k])
            side = self._box.take(k).standardised(0, 1 / radius)
            side = side.standardised(slopes[:k] @ x[:k] + shift, 1)
            logs += (log_mass := _NORMAL.log_mass(side))
            if k < len(x) - 1:
                z = _quantiles(side, log_mass, levels[k])
                x[k] = shift + z
                logs -= shift * (z + shift / 2)
        return logs


def _quantiles(sides: Intervals, log_mass: Floats, levels: Floats) -> Floats:
    sign, low, high = leftwards(sides)
    log_within = np.log(np.where(sign > 0, levels, 1 - levels)) + log_mass
    log_below = np.logaddexp(special.log_ndtr(low), log_within).clip(max=-1e-17)
    return sign * special.ndtri_exp(log_below).clip(low, high)


def _moments(sides: Intervals) -> tuple[Floats, Floats]:
    """Return the mean and the variance of a standard normal variable within each interval."""
    low, high, log_width = sides
    log_mass = _NORMAL.log_mass(sides)
    at_low, at_high = (np.exp(_NORMAL.log_pdf(x) - log_mass) for x in (low, high))
    is_narrow, means = log_width < -7, at_low - at_high
    variances = 1 + np.nan_to_num(low * at_low) - np.nan_to_num(high * at_high) - means**2
    return np.where(is_narrow, (low + high) / 2, means), np.where(
        is_narrow, 0, variances.clip(0, 1)
    )


def _ordered_root(correlation: Floats, box: Intervals) -> tuple[list[int], Floats]:
    """Return the axes with the least likely side first, and the Cholesky factor in that order."""
    left, means, order = correlation.copy(), np.zeros(len(correlation)), list[int]()
    while len(rest := np.setdiff1d(range(len(means)), order)):
        sides = box.take(rest).standardised(means[rest], np.sqrt(np.diag(left)[rest]))
        best = int(np.argmin(_NORMAL.log_mass(sides)))
        order.append(axis := int(rest[best]))
        loadings = left[axis] / np.sqrt(left[axis, axis])
        means += loadings * _moments(sides)[0][best]
        left -= np.outer(loadings, loadings)
    return order, np.linalg.cholesky(correlation[np.ix_(order, order)]).astype(float)
