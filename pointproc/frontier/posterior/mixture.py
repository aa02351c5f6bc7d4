"""The posterior of a frontier: the fits under each hypothesis, weighed by their evidence."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from pointproc._util.checks import Booleans, Floats
from pointproc._util.chunks import chunks
from pointproc.frontier.posterior.component import Component
from pointproc.frontier.posterior.curve import Curve
from pointproc.frontier.posterior.sites import Points

_HALVINGS = 30


@dataclass(frozen=True, eq=False)
class Mixture:
    """Components with ``weights`` that add up to one."""

    components: list[Component]
    weights: Floats

    @property
    def likeliest(self) -> Component:
        """The component with the most weight."""
        return self.components[self.weights.argmax()]

    def mean(self, values: list[Floats]) -> Floats:
        """Return the weighted mean of an array from each component."""
        return np.tensordot(self.weights, values, 1)

    def centre(self) -> Curve:
        """Return a blend of the curves whose average height is the posterior's median."""
        curves, anchors = [part.curve for part in self.components], self.likeliest.curve.anchors
        levels = np.array([curve.at(anchors).mean() for curve in curves])
        spreads = np.array([np.hypot(*curve.deviations_at(anchors)).mean() for curve in curves])
        median = self._quantile(levels[:, None], np.array([spreads, spreads])[..., None], 0.5)
        # The median is a mean of the levels, with these weights: the secants of the normal cdf.
        z = np.maximum(np.abs(median - levels) / spreads, 1e-6)
        shares = self.weights * (special.ndtr(z) - 0.5) / (z * spreads)
        blend = shares @ np.array([curve.mean for curve in curves]) / shares.sum()
        return replace(self.likeliest.curve, mean=blend)

    def bounds(self, inputs: Floats, risk: float, *, simultaneous: bool = False) -> Floats:
        """Return low and high heights, each of which is passed with the chance ``risk / 2``."""
        curves, z = [part.curve for part in self.components], -special.ndtri(risk / 2)
        margins = [c.margins(inputs, c.simultaneous(risk) if simultaneous else z) for c in curves]
        return self._span(np.array([curve(inputs) for curve in curves]), np.abs(margins), risk)

    def noise(self, points: Points) -> float:
        """Return the root mean square of the noise, or 0 if there is more likely none."""
        variances = np.array([part.noise_variances(points).mean() for part in self.components])
        chance = self.weights[variances > 0].sum()
        return float(np.sqrt(self.weights @ variances / chance)) if chance > 0.5 else 0.0

    def chances_deeper(self, points: Points) -> Floats:
        """Return the chance of lying deeper than each of some points that were not fitted."""
        return self.mean([part.chances_deeper(points) for part in self.components])

    def is_gross(self, points: Points) -> Booleans:
        """Return whether each point is more likely a gross error than not."""
        return self.mean([part.trust(points) for part in self.components]) < 0.5

    def expected_depths(self, points: Points, *, is_log: bool) -> Floats:
        """Return E[s] given each point, or for a depth in logarithms ``-log E[exp(-s)]``."""
        unit, means = self.likeliest.curve.unit, np.empty(len(points.heights))
        for rows in chunks(len(means)):
            laws = [part.depths(points.take(rows)) for part in self.components]
            terms = [chances * (np.exp(-unit * s) if is_log else unit * s) for s, chances in laws]
            means[rows] = self.mean([term.sum(axis=0) for term in terms])
        return -np.log(np.maximum(means, 1e-300)) if is_log else means

    def depth_bounds(self, inputs: Floats, points: Points, risk: float) -> Floats:
        """Return bounds on each point's depth, which allow for its noise and the curve's error."""
        z, bounds = -special.ndtri(risk / 2), np.empty((2, len(inputs)))
        for rows in chunks(len(inputs)):
            centres, margins = [], []
            for part in self.components:
                depths, chances = part.depths(points.take(rows))
                levels = risk / 2, 0.5, 1 - risk / 2
                low, median, high = (part.curve.unit * _at(depths, chances, p) for p in levels)
                by_curve = part.curve.margins(inputs[rows], z)
                centres.append(median)
                margins.append(np.hypot([median - low, high - median], by_curve))
            bounds[:, rows] = self._span(np.array(centres), np.array(margins), risk)
        return np.maximum(bounds, 0)

    def _span(self, centres: Floats, margins: Floats, risk: float) -> Floats:
        """Return the mixture's interval, if each component is normal on either side of its own."""
        if len(centres) == 1:
            return centres + margins[0] * [[-1], [1]]
        spreads = margins.swapaxes(0, 1) / -special.ndtri(risk / 2)
        low = self._quantile(centres, spreads, risk / 2)
        return np.array([low, -self._quantile(-centres, spreads[::-1], risk / 2)])

    def _quantile(self, centres: Floats, spreads: Floats, level: float) -> Floats:
        """Return a quantile up to the median, given deviations below and above the centres."""
        own = centres + special.ndtri(level) * spreads[0]
        low, high = own.min(axis=0), own.max(axis=0)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            z = (middle - centres) / np.where(middle < centres, *spreads)
            is_low = self.weights @ special.ndtr(z) < level
            low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
        return (low + high) / 2


def _at(depths: Floats, chances: Floats, level: float) -> Floats:
    """Return a quantile of each column's law."""
    first = (chances.cumsum(axis=0) < level).sum(axis=0).clip(max=len(depths) - 1)
    return depths[first, np.arange(depths.shape[1])]
