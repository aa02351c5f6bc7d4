"""How a copula's numbers are computed: masses, draws and the density, all on :class:`Sides`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sympy as sp

from pointproc._util.checks import Booleans, Floats
from pointproc._util.chunks import alike
from pointproc.copulas._backend.sides import Sides, log_of, shares_at
from pointproc.errors import AccuracyError
from pointproc.geometry import Rectangles
from pointproc.measures import Measure
from pointproc.numerics.symbolic.exact import Centre


class Backend(ABC):
    """The numerical methods of a copula. Callers silence NumPy's warnings."""

    @abstractmethod
    def log_mass(self, sides: Sides) -> Floats:
        """Return the log probabilities of boxes, whose sides have shape ``(m, d)``."""

    @abstractmethod
    def draw(self, sides: Sides, size: int, rng: np.random.Generator) -> Floats:
        """Return draws from one box, of shape ``(1, d)``, as logits of shares of its sides."""

    @abstractmethod
    def log_pdf(self, logits: Sequence[Floats]) -> Floats:
        """Return the log density inside the cube, from one array per axis; they broadcast."""


class Uniform(Backend):
    """Independent coordinates."""

    def log_mass(self, sides: Sides) -> Floats:
        return sides.width.sum(axis=1)

    def draw(self, sides: Sides, size: int, rng: np.random.Generator) -> Floats:
        return rng.logistic(size=(size, sides.width.size))

    def log_pdf(self, logits: Sequence[Floats]) -> Floats:
        return np.zeros(np.broadcast_shapes(*map(np.shape, logits)))


@dataclass(frozen=True, eq=False)
class Reflected(Backend):
    """Another backend, with u → 1 - u on some axes."""

    backend: Backend
    flipped: Booleans

    def log_mass(self, sides: Sides) -> Floats:
        return self.backend.log_mass(sides.reflected(self.flipped))

    def draw(self, sides: Sides, size: int, rng: np.random.Generator) -> Floats:
        shares = self.backend.draw(sides.reflected(self.flipped), size, rng)
        return np.where(self.flipped, -shares, shares)

    def log_pdf(self, logits: Sequence[Floats]) -> Floats:
        return self.backend.log_pdf(
            [x * (-1) ** k for x, k in zip(logits, self.flipped, strict=True)]
        )


@dataclass(frozen=True)
class ByOffsets(Backend):
    """The backend of any measure on the cube, through its boxes of a centre and offsets."""

    measure: Measure

    def log_mass(self, sides: Sides) -> Floats:
        logs, (anchors, low, high) = np.empty(len(sides.width)), _placed(sides)
        for anchor, rows in alike(anchors):
            logs[rows] = self.measure.log_masses(_centre(anchor), Rectangles(low[rows], high[rows]))
        return logs

    def draw(self, sides: Sides, size: int, rng: np.random.Generator) -> Floats:
        (anchor,), (low,), (high,) = _placed(sides)
        offsets = self.measure.draw_in(_centre(anchor), low, high, size, rng)
        return shares_at(offsets, low, high)

    def log_pdf(self, logits: Sequence[Floats]) -> Floats:
        table = np.stack(np.broadcast_arrays(*logits), axis=-1)
        rows = table.reshape(-1, len(logits))
        distances, logs = np.exp(log_of(-np.abs(rows))).clip(1e-320), np.empty(len(rows))
        for upper, index in alike(rows > 0):
            corner = Centre(tuple(sp.S(int(x)) for x in upper))
            logs[index] = self.measure.log_density(
                corner, np.where(upper, -1, 1) * distances[index]
            )
        return logs.reshape(table.shape[:-1])


def _placed(sides: Sides) -> tuple[Floats, Floats, Floats]:
    """Return an anchor for each side, and its ends as offsets from that.

    The anchor is the nearer end of (0, 1), or the side's own end if it is very narrow. A row of
    anchors says which ends are 1, and then the distances from those ends.
    """
    if (sides.width < -700).any():
        raise AccuracyError("this copula takes no side below the range of floats")
    # A wide side that reaches one end is measured from the other, where its gap may be tiny.
    is_open = (np.minimum(sides.below, sides.above) == -np.inf) & (sides.width > -0.1)
    upper = np.where(is_open, sides.above > sides.below, sides.above < sides.below)
    gap, width = np.exp(np.where(upper, sides.above, sides.below)), np.exp(sides.width)
    own = width < 1e-5 * gap
    start = np.where(own, 0, gap)
    stop = np.where(is_open, 1, start + width)
    anchors = np.hstack([upper, np.where(own, gap, 0)])
    return anchors, np.where(upper, -stop, start), np.where(upper, -start, stop)


def _centre(anchor: Floats) -> Centre:
    pairs = zip(*np.split(anchor, 2), strict=True)
    return Centre(tuple(1 - sp.Rational(x) if upper else sp.Rational(x) for upper, x in pairs))
