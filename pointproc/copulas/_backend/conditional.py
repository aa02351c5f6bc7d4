"""Exchangeable copulas in the plane, from the law of one coordinate given the other.

Across one side the conditional law has a closed mass, so quadrature runs along the other alone.
However strong the dependence, it then meets a step and never a ridge.
"""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.optimize.elementwise import find_root

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.chunks import chunks
from pointproc.copulas._backend.interface import Backend
from pointproc.copulas._backend.plain import PairFormula
from pointproc.copulas._backend.sides import Sides, log_of
from pointproc.errors import AccuracyError
from pointproc.numerics.evaluation.arithmetic import ARRAYS
from pointproc.numerics.evaluation.logspace import log_subtract, softplus
from pointproc.numerics.quadrature.rows import draw_under, log_integrals_by_row

_PLAIN_MASS = 1e-4  # above it, differences of the cdf keep ten digits


class Conditional(Backend):
    """A subclass gives ``log_odds`` and ``log_pdf``."""

    def __init__(self, theta: float, cdf: PairFormula) -> None:
        self.theta, self._cdf = theta, cdf

    @abstractmethod
    def log_odds(self, x: Floats, y: Floats) -> Floats:
        """Return the logit of P(V < v given U = u), from the logits of u and v."""

    def log_mass(self, sides: Sides) -> Floats:
        ends = np.exp(log_of(np.array([sides.low, sides.high])))
        corners = np.where(ends[:, None, :, 0] * ends[..., 1] > 0, self._corners(ends), 0)
        masses = corners[1, 1] - corners[1, 0] - corners[0, 1] + corners[0, 0]
        logs, left = np.log(masses), ~(masses > _PLAIN_MASS)
        along, across = _narrower_first(sides.take(left))
        logs[left] = log_integrals_by_row(
            partial(self._section, along, across), left.sum(), [np.inf]
        )
        return logs

    def _corners(self, ends: Floats) -> Floats:
        u, v = ends[:, None, :, 0], ends[..., 1]
        return np.where(np.maximum(u, v) == 1, np.minimum(u, v), self._cdf(u, v, ARRAYS))

    def _section(
        self, along: Sides, across: Sides, rows: Integers, log_r: Sequence[Floats]
    ) -> Floats:
        """Return the log mass across the box per unit of r, the odds of the share along it."""
        side = along.take(rows)
        given = self._log_given(side.lower_part(log_r[0]).high, across.take(rows))
        return given + side.width - 2 * softplus(log_r[0])

    def _log_given(self, x: Floats, side: Sides) -> Floats:
        low, high = (np.where(np.isinf(y), y, self.log_odds(x, y)) for y in (side.low, side.high))
        logs = log_of(high) + log_of(-low) + log_subtract(0, low - high)
        if (narrow := side.is_narrow & (high - low < 0.1)).any():
            x, *parts = (np.broadcast_to(part, narrow.shape)[narrow] for part in (x, *side))
            logs[narrow] = Sides(*parts).log_integral(lambda y: self.log_pdf([x, y]))
        return logs

    def draw(self, sides: Sides, size: int, rng: np.random.Generator) -> Floats:
        along, across = _narrower_first(sides)
        first = draw_under(partial(self._section, along, across), [np.inf], size, rng)[:, 0]
        x = along.lower_part(first).high
        shares = np.column_stack([first, self.draw_given(x, across, rng)])
        return shares[:, ::-1] if _is_swapped(sides)[0] else shares

    def draw_given(self, x: Floats, side: Sides, rng: np.random.Generator) -> Floats:
        """Return a share of one side for each value of the other coordinate, by inversion."""

        def excess(angle: Floats, x: Floats, target: Floats) -> Floats:
            logs = self._log_given(x, side.lower_part(np.sinh(angle)))
            return np.arcsinh(np.maximum(logs - target, -1e300))

        targets, angles = self._log_given(x, side) - rng.standard_exponential(len(x)), []
        for rows in chunks(len(x)):
            found = find_root(
                excess, (-7.3, 7.3), args=(x[rows], targets[rows]), tolerances={"xatol": 1e-11}
            )
            # A level within rounding of 1 has no bracket: its point is the side's upper end.
            if not (found.success | (np.abs(found.f_bracket[1]) < 1e-6)).all():
                raise AccuracyError("a conditional distribution could not be inverted in this box")
            angles.append(np.where(found.success, found.x, 7.3))
        return np.sinh(np.concatenate(angles))


def _is_swapped(sides: Sides) -> Booleans:
    return sides.width[:, 1] < sides.width[:, 0]


def _narrower_first(sides: Sides) -> tuple[Sides, Sides]:
    rows, swapped = np.arange(len(sides.width)), _is_swapped(sides).astype(int)
    return sides.take((rows, swapped)), sides.take((rows, 1 - swapped))
