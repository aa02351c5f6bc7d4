"""The measure dH = dF / R, which a point adds to the compensator for as long as it is at risk."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError, InfiniteMass, TooLarge
from pointproc.geometry import Rectangles
from pointproc.measures import Measure
from pointproc.measures.integration.weighted import WeightedMeasure
from pointproc.measures.integration.weights import PositiveWeight
from pointproc.numerics.evaluation.logspace import log_log1p
from pointproc.numerics.quadrature.runs import Between
from pointproc.numerics.quadrature.table import Separable
from pointproc.numerics.symbolic.exact import Centre

MAX_VALUES_ACROSS_SEAMS = 10_000
_MOST_RUNGS = 2000


class Hazard(ABC):
    """H in one orthant. Rectangles and corners are offsets from the centre."""

    @abstractmethod
    def log_on(self, boxes: Rectangles) -> Floats:
        """Return log H of each rectangle.

        Parameters
        ----------
        boxes : Rectangles
            Offsets from the centre, in the hazard's orthant.

        Returns
        -------
        ndarray of shape (m,)
            The logarithms.
        """

    def separable(self, corners: Floats) -> Sequence[Separable]:
        """Return terms that add up to H([0, v]), for any v between the least and largest corner."""
        raise AccuracyError("this hazard has no separable form")


def along(hazard: Hazard, sign: int) -> Between:
    """Return H on one side of a line, as a function of the distances of intervals' two ends."""

    def between(near: Floats, far: Floats) -> Floats:
        values, is_open = np.zeros(len(far)), near < far
        if is_open.any():
            ends = sign * near[is_open, None], sign * far[is_open, None]
            values[is_open] = np.exp(hazard.log_on(Rectangles.between(*ends)))
        return values

    return between


@dataclass(frozen=True)
class IntegratedHazard(Hazard):
    """The one formula, by quadrature, perhaps times a weight. The functions take offsets."""

    measure: Measure
    at: Centre
    log_risk: Callable[[Floats], Floats]
    weight: PositiveWeight | None = None

    def log_on(self, boxes: Rectangles) -> Floats:
        if len(boxes) > MAX_VALUES_ACROSS_SEAMS and self.measure.has_curved_seams:
            raise TooLarge(
                "the density changes branch along a curve that no table can follow, so each of "
                f"{len(boxes)} values of H is a nested integral; "
                f"the limit is {MAX_VALUES_ACROSS_SEAMS}"
            )
        return self._weighted.log_integrals(boxes)

    def separable(self, corners: Floats) -> Sequence[Separable]:
        return self._weighted.antiderivative(rungs_between(corners))

    @property
    def _weighted(self) -> WeightedMeasure:
        return WeightedMeasure(self.measure, self.at, self._log_factor, self.weight)

    def _log_factor(self, offsets: Floats) -> Floats:
        log_risk = self.log_risk(offsets)
        return np.where(log_risk > -np.inf, -log_risk, -np.inf)  # where R is 0, so is dF


def rungs_between(corners: Floats) -> Floats:
    """Return a grid, even in logarithms, from the least to the largest corner on each axis."""
    sizes, dim = np.abs(corners), corners.shape[1]
    ends = zip(sizes.min(axis=0), sizes.max(axis=0), strict=True)
    most = int(_MOST_RUNGS ** (1 / dim))
    ladders = [np.geomspace(a, b, min(most, 2 + int(np.log2(b / a)))) for a, b in ends]
    return np.stack(np.meshgrid(*ladders), axis=-1).reshape(-1, dim) * np.sign(corners[0])


class LineHazard(IntegratedHazard):
    """On a line where R only loses what F gains, H((s, t]) is log(R(s) / R(t))."""

    def log_on(self, boxes: Rectangles) -> Floats:
        gained = self.measure.log_masses(self.at, boxes)
        with np.errstate(all="ignore"):
            logs = np.where(gained > -np.inf, log_log1p(gained - self.log_risk(boxes.far)), -np.inf)
        if (logs == np.inf).any():
            raise InfiniteMass(
                "the compensator is infinite: a point lies on the support's far edge"
            )
        return logs

    def separable(self, corners: Floats) -> Sequence[Separable]:
        top = max(
            float(self.log_on(Rectangles.between(corners[[np.abs(corners).argmax()]]))[0]), -1e300
        )

        def features(axis: int, v: Floats) -> Floats:
            return np.exp(self.log_on(Rectangles.between(v[:, None])) - top)[:, None]

        return [Separable(np.ones(1), features, top)]


@dataclass(frozen=True)
class ProductHazard(Hazard):
    """For independent groups of coordinates under the minimal filtration, H is a product."""

    factors: Sequence[tuple[Hazard, slice]]

    def log_on(self, boxes: Rectangles) -> Floats:
        parts = (h.log_on(boxes.on_axes(k)) for h, k in self.factors)
        return np.sum(list(parts), axis=0)

    def separable(self, corners: Floats) -> Sequence[Separable]:
        choices = itertools.product(*(h.separable(corners[:, k]) for h, k in self.factors))
        return [_outer(terms) for terms in choices]


def _outer(terms: Sequence[Separable]) -> Separable:
    axes = [(term, axis) for term in terms for axis in range(term.core.ndim)]
    return Separable(
        reduce(np.multiply.outer, (term.core for term in terms)),
        lambda k, v: axes[k][0].features(axes[k][1], v),
        sum(term.log_scale for term in terms),
    )


@dataclass(frozen=True)
class ConstantHazard(Hazard):
    """Where nothing is depleted, H is the mean measure itself."""

    measure: Measure
    at: Centre
    log_weight: float

    def log_on(self, boxes: Rectangles) -> Floats:
        return self.log_weight + self.measure.log_masses(self.at, boxes)
