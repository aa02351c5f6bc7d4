"""Integrate a measure over boxes: split them into rays at its knots, and find its breaks."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np
import sympy as sp

from pointproc._util.checks import Booleans, Floats
from pointproc._util.progress import progress
from pointproc.errors import AccuracyError, InfiniteMass
from pointproc.geometry import Rectangles
from pointproc.measures.integration import rays
from pointproc.measures.integration.boxes_on_rays import Envelope, log_integrals
from pointproc.measures.integration.rays import Ray
from pointproc.numerics.quadrature.breaks import EFFORTS, Breaks, reflected
from pointproc.numerics.quadrature.integrand import Integrand
from pointproc.numerics.quadrature.piecewise import FindBreaks, settled_cubature
from pointproc.numerics.symbolic.exact import Centre


class Integrable(Protocol):
    """What quadrature asks of a measure; :class:`Measure` describes each member."""

    @property
    def bounds(self) -> Sequence[tuple[sp.Expr, sp.Expr]]: ...

    def knots(self, at: Centre) -> Sequence[Sequence[sp.Expr]]: ...

    def breaks(self, at: Centre, boxes: Rectangles, effort: int) -> Sequence[Breaks]: ...

    def integrand(self, ray: Ray) -> Integrand: ...


@lru_cache(maxsize=256)
def envelope(
    measure: Integrable, at: Centre, low: tuple[float, ...], high: tuple[float, ...]
) -> Envelope:
    """Return what draws from one box by rejection."""
    parts = parts_of(measure, at, Rectangles(np.array([low]), np.array([high])))
    return Envelope(
        at,
        {
            ray: settled_cubature(measure.integrand(ray), start, width, finder(measure, ray))
            for ray, _, start, width in parts
        },
    )


@progress("integrating")
def integrate(
    measure: Integrable,
    at: Centre,
    boxes: Rectangles,
    integrand: Callable[[Ray], Integrand],
    unweighted: Integrable | None = None,
) -> Floats:
    """Return the log integral over each box. A weighted measure comes with its unweighted one."""
    logs, failed = np.full(len(boxes), -np.inf), []
    for ray, rows, start, width in parts_of(measure, at, boxes):
        try:
            if len(at) == 1 and np.isinf(width).any():
                _require_falling_tail(integrand(ray))
            on_ray = log_integrals(integrand(ray), start, width, finder(measure, ray))
        except AccuracyError as error:
            failed.append((error, ray, rows, start, width))
        else:
            logs[rows] = np.logaddexp(logs[rows], on_ray)
    # A part that has no accuracy of its own may still have enough beside the others.
    for failure, ray, rows, start, width in failed:
        if (logs[rows] == -np.inf).all():
            raise failure
        if unweighted is not None:
            masses = log_integrals(unweighted.integrand(ray), start, width, finder(unweighted, ray))
            if (masses < logs[rows] - 1e4).all():  # no weight could make up for that
                continue
        on_ray = log_integrals(integrand(ray), start, width, finder(measure, ray), logs[rows])
        logs[rows] = np.logaddexp(logs[rows], on_ray)
    return logs


@np.errstate(all="ignore")
def _require_falling_tail(integrand: Integrand) -> None:
    """Raise if a tail has infinite mass, though it be too faint or too wavy for quadrature."""
    # A schedule may be idle at any one time, so each distance is looked at in a few places.
    log_r = (np.log([1e70, 1e140, 1e280])[:, None] + np.linspace(0, 1e-9, 8)).ravel()
    try:
        per_log = (integrand([log_r]) + log_r).reshape(3, -1).max(axis=1)
    except (ValueError, ArithmeticError):  # a plain function need not be defined so far out
        return
    if np.isfinite(per_log).all() and (np.diff(per_log) > -1e-6).all():
        raise InfiniteMass("the mass is infinite: far out, the density falls no faster than 1 / x")


def parts_of(
    measure: Integrable, at: Centre, boxes: Rectangles
) -> Iterator[tuple[Ray, Booleans, Floats, Floats]]:
    """Split boxes at the knots. Far from those, steps and waves get an anchor of their own."""
    for ray, rows, start, width in rays.split(measure.knots(at), measure.bounds, at, boxes):
        first = start.min(axis=0)
        if (is_far := (start + width).max(axis=0) - first < 1e-2 * first).any():
            breaks = finder(measure, ray)(start, start + width, EFFORTS[0])
            is_far &= [
                x.is_periodic or len(x.between(a, 1.01 * a)) > 0
                for x, a in zip(breaks, first, strict=True)
            ]
            if is_far.any():
                ray, start = ray.moved_by(first * is_far), start - first * is_far
        yield ray, rows, start, width


def finder(measure: Integrable, ray: Ray) -> FindBreaks:
    """Return the search for a measure's breaks, in the coordinates of a ray."""

    def find(near: Floats, far: Floats, effort: int) -> list[Breaks]:
        boxes = Rectangles.between(near * ray.signs, far * ray.signs)
        return reflected(measure.breaks(ray.anchor, boxes, effort), ray.signs)

    return find
