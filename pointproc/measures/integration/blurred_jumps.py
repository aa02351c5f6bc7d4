"""A function of floats does not say where, between two of them, its jump lies."""

from collections.abc import Callable, Sequence

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc.geometry import Rectangles
from pointproc.numerics.evaluation.logspace import log_subtract
from pointproc.numerics.quadrature.breaks import NO_BREAKS, Breaks
from pointproc.numerics.symbolic.exact import Centre

_LOG_TOLERANCE = np.log(5e-9)
_FINE = 1e-13  # floats this close, as a share of the box, place any jump that probes can find


def unseen_at(at: Centre, bounds: Sequence[Sequence[sp.Expr]]) -> list[Breaks]:
    """Return the centre as a possible jump, on the axes where no float stands for it.

    Probes start from the nearest float, which may lie beyond a jump that the centre is short of.
    """
    axes = zip(at.exact, Centre.of(np.asarray(at)).exact, bounds, strict=True)
    return [
        NO_BREAKS if x in (rounded, *ends) else Breaks(np.zeros(1)) for x, rounded, ends in axes
    ]


@np.errstate(all="ignore")
def are_jumps_sharp(
    boxes: Rectangles,
    log_integrals: Floats,
    spacings: Floats,
    find_jumps: Callable[[Rectangles], Sequence[Breaks]],
    log_integrand: Callable[[Floats], Floats],
) -> bool:
    """Return whether the integrals would stand if each jump moved by half a spacing of floats.

    The height of a jump is read on the line through the middle of the box.
    """
    widths = boxes.high - boxes.low
    is_bounded = boxes.solid & np.isfinite(widths).all(axis=1)
    coarse = np.flatnonzero(is_bounded & (spacings > _FINE * widths).any(axis=1))
    if not len(coarse):
        return True
    middles = boxes.low + widths / 2
    doubts = np.full(len(boxes), -np.inf)
    for axis, found in enumerate(find_jumps(boxes[coarse])):
        jumps = np.unique(found.points)
        firsts = np.searchsorted(jumps, (boxes.low - spacings)[coarse, axis], "right")
        lasts = np.searchsorted(jumps, (boxes.high + spacings)[coarse, axis])
        for k in np.flatnonzero(firsts < lasts):
            row, near = coarse[k], jumps[firsts[k] : lasts[k]]
            spacing = spacings[row, axis]
            points = np.tile(middles[row], (2 * len(near), 1))
            points[:, axis] = np.r_[near - spacing, near + spacing]
            left, right = log_integrand(points).reshape(2, -1)
            heights = log_subtract(np.maximum(left, right), np.minimum(left, right))
            log_slab = np.log(spacing / 2 * np.delete(widths[row], axis).prod())
            doubts[row] = np.logaddexp.reduce([doubts[row], *heights + log_slab])
    return not (doubts > log_integrals + _LOG_TOLERANCE).any()
