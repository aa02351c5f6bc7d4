"""One column's whole law: interpolated up to a threshold, and generalised Pareto beyond it.

Values are turned so that large is extreme. Callers silence NumPy's warnings.
"""

from typing import NamedTuple

import numpy as np
import sympy as sp
from scipy import special, stats

from pointproc._util.checks import Floats
from pointproc.extremes import calibration
from pointproc.extremes.column.fitted_end import FittedEnd
from pointproc.laws import MixtureLaw, as_law
from pointproc.laws.adapters.histogram import HistogramLaw

_ATOM = 0.01  # the share of the rows that makes a repeated value an atom
_SLIVER = 1e-6  # the width that an atom is given, as a share of the gap to the value before it


class Tail(NamedTuple):
    """The chance of passing the threshold, and the Pareto law of the excess."""

    rate: float
    shape: float
    scale: float


class Margin:
    """A fitted column. Its methods take a :class:`Tail`: the fitted one, or a plausible other."""

    def __init__(self, end: FittedEnd) -> None:
        self.end, self.threshold, self.sign = end, -end.threshold, -float(end.column.signs[0])
        self.fitted = Tail(end.count / end.n, end.fit.shape, end.fit.scale)
        values, counts = np.unique(-end.ordered[end.count :], return_counts=True)
        gaps = np.diff(np.r_[values, self.threshold])
        gaps = np.r_[gaps[0], gaps[:-1]]
        is_atom = counts > max(_ATOM * end.n, 1)
        slivers = np.maximum(_SLIVER * gaps, 4 * np.spacing(np.abs(values)))
        is_atom &= slivers < gaps
        is_atom[0] = True  # which keeps the law within the range of the data
        self.atoms, self.atom_starts = values[is_atom], (values - slivers)[is_atom]
        # Each value's rows are spread back to the value before. The threshold takes half a row.
        knots, through = np.r_[values, self.atom_starts], counts.cumsum()
        below = np.r_[through, (through - counts)[is_atom]]
        order, total = np.argsort(knots), through[-1] + 0.5
        self.knots = np.r_[knots[order], self.threshold]
        self.shares = np.r_[below[order], total] / total

    def observed(self, x: Floats) -> Floats:
        """Return values in the data's own units, with each sliver drawn back into its atom."""
        last = np.searchsorted(self.atom_starts, x, side="right").clip(1) - 1
        return self.sign * np.maximum(x, self.atoms[last])

    def survival(self, x: Floats, tail: Tail) -> Floats:
        """Return the chance of passing each value."""
        excess = np.maximum(x - self.threshold, 0) / tail.scale
        growth = np.maximum(tail.shape * excess, -1)
        beyond = np.exp(-np.log1p(growth) / tail.shape if tail.shape else -excess)
        within = 1 - (1 - tail.rate) * np.interp(x, self.knots, self.shares)
        return np.where(x > self.threshold, tail.rate * beyond, within)

    def level(self, chance: Floats, tail: Tail) -> Floats:
        """Return the values that are passed with these chances."""
        beyond = self.threshold + tail.scale * special.boxcox(tail.rate / chance, tail.shape)
        within = np.interp((1 - chance) / (1 - tail.rate), self.shares, self.knots)
        return np.where(chance < tail.rate, beyond, within)

    def plausible(self, normals: Floats) -> list[Tail]:
        """Return draws from the posterior, from three normal rows like the end's ``scores``.

        Given τ, the scale is inverse Gamma, so only τ needs a grid. The prior is flat in the
        logarithm of the scale, and falls in a positive shape about as Jeffreys's does.
        """
        levels, inflation = special.ndtr(normals), self.end.rate.inflation
        count, top = self.end.count / inflation, self.end.excesses.max()
        rates = special.betaincinv(count, self.end.n / inflation - count, levels[0])
        count = max(self.end.count / (inflation := self.end.fit.inflation), 4)
        lightness = np.clip(self.fitted.shape / calibration.LIGHT_SHAPE, 0, 1)
        stretch = calibration.LIGHT_STRETCH * lightness / np.sqrt(inflation)
        levels[1] = special.ndtr(normals[1] + stretch * normals[1].clip(0))
        x, grid = self.end.excesses / top, np.linspace(-20, 60, 81) + 0.01
        for _ in range(2):  # in v = log(1 + τ max(x)); the second grid spans only what matters
            v = grid
            shapes = np.log1p(np.expm1(v)[:, None] * x).mean(axis=1)
            scales = shapes / np.expm1(v)
            logs = v + (1 - count) * np.log(scales) - count * np.maximum(shapes, -1)
            logs -= 1.5 * np.log1p(shapes.clip(0))
            logs[shapes < -1] = -np.inf
            kept = np.flatnonzero(logs > logs.max() - 12)
            grid = np.linspace(v[max(kept[0] - 1, 0)], v[: kept[-1] + 2][-1], 200)
        drawn = inverted(v, logs, levels[1])
        scale = np.exp(np.interp(drawn, v, np.log(scales)))
        scale *= count / special.gammainccinv(count - 1, levels[2])
        return list(map(Tail, rates, np.expm1(drawn) * scale, scale * top))


def inverted(grid: Floats, log_density: Floats, levels: Floats) -> Floats:
    """Return the quantiles of a density that is known on a grid, up to a constant."""
    heights = np.exp(log_density - log_density.max())
    below = np.r_[0, np.cumsum((heights[1:] + heights[:-1]) * np.diff(grid))]
    return np.interp(levels * below[-1], below, grid)


class SplicedLaw(MixtureLaw):
    """A fitted margin as a law, in the data's own units."""

    def __init__(self, margin: Margin) -> None:
        self._margin, (_, shape, scale) = margin, margin.fitted
        turn = slice(None, None, int(margin.sign))
        heights = np.diff(margin.shares) / np.diff(margin.knots)
        body = HistogramLaw(heights[turn], margin.sign * margin.knots[turn], sp.S.Zero)
        tail = as_law(stats.genpareto(shape, margin.threshold, scale))
        if margin.sign < 0:
            tail = tail.mapped({(y := sp.Symbol("y")): -y})
        rate = sp.Rational(margin.end.count, margin.end.n)
        super().__init__([body, tail], [1 - rate, rate])

    @np.errstate(all="ignore")
    def quantile(self, levels: Floats) -> Floats:
        margin, levels = self._margin, np.asarray(levels, dtype=float)
        return margin.sign * margin.level(1 - levels if margin.sign > 0 else levels, margin.fitted)

    def __repr__(self) -> str:
        margin = self._margin
        start = margin.sign * margin.threshold
        return f"<data, with a Pareto tail of shape {margin.fitted.shape:.3g} from {start:.4g}>"
