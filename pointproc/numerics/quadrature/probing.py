"""Find the jumps and narrow features of a function that is known only through its values.

A bounded box is probed finely enough to find any interval, or square in the plane, that covers a
thousandth of it. Any box is also probed on a logarithmic grid, which favours its start.
"""

from collections.abc import Callable, Sequence

import numpy as np

from pointproc._util.checks import Booleans, Floats
from pointproc.numerics.quadrature.breaks import EFFORTS, Breaks, merged

_PROBES = 2**14  # at the least effort
_CELL = 8  # the nodes of a cell that spans this many probes are closer together than the probes


def probe(
    function: Callable[[Floats], Floats], low: Floats, high: Floats, effort: int
) -> list[Breaks]:
    """Return the breaks on each axis of the box ``low <= r <= high``, where r is not negative."""
    dim, sides = len(low), high - low
    count = max(4, round((_PROBES * effort / EFFORTS[0]) ** (1 / dim)))
    decades = 12 if dim == 1 else 4
    ends = [
        (side / 10**decades, side)
        if side < np.inf
        else (unit / 10 ** (decades / 2), unit * 10**decades)
        for side, unit in zip(sides, np.maximum(low, 1), strict=True)
    ]
    tiny = np.finfo(float).tiny
    grids = [[np.geomspace(max(a, tiny), b * (1 - 1e-9), count) for a, b in ends]]
    if np.isfinite(sides).all():
        # A square of a given area spans fewer probes of a long side, so that side gets more.
        stretch = np.exp(np.log(sides) - np.log(sides).mean()) if dim == 2 else np.ones(dim)
        counts = (count * stretch.clip(0.5, 32)).astype(int)
        grids.append([(np.arange(k) + 0.381) / k * x for k, x in zip(counts, sides, strict=True)])
    with np.errstate(all="ignore"):
        found = [_on_grid(function, list(map(np.add, low, grid))) for grid in grids]
    # Where an even grid has resolved the jumps, the other need not.
    verdicts = zip(merged(found), found[-1], strict=True)
    return [Breaks(both.points, last.is_complete) for both, last in verdicts]


def _on_grid(function: Callable[[Floats], Floats], axes: Sequence[Floats]) -> list[Breaks]:
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    values = function(points.reshape(-1, len(axes))).reshape(points.shape[:-1])
    found = []
    for axis, places in enumerate(axes):
        lines = np.moveaxis(values, axis, -1).reshape(-1, len(places))
        starts = np.moveaxis(points, axis, -2).reshape(-1, len(places), len(axes))[:, 0]
        line, gap = _rough_gaps(lines)
        found.append(_located(function, starts[line], axis, places, lines, line, gap))
    return found


def _rough_gaps(lines: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Return the gaps between probes at which a third difference peaks, and stands out."""
    third = np.abs(np.diff(lines, 3))
    padded = np.pad(third, [(0, 0), (2, 2)], mode="edge")
    is_peak = (third >= 0.999 * padded[:, 1:-3]) & (third >= 0.999 * padded[:, 3:-1])
    is_alone = third > 8 * np.minimum(padded[:, :-4], padded[:, 4:])
    # This is the size for a feature that takes up an eighth of the line, which nodes do see.
    is_narrow = third > (8 / lines.shape[1]) ** 3 * np.abs(lines).max(axis=1, keepdims=True)
    is_narrow[:, [0, -1]] = False  # so they do one at an end
    rounding = 1e-11 * np.maximum(np.abs(lines[:, 1:-2]), np.abs(lines[:, 2:-1])) + 1e-290
    line, gap = np.nonzero(is_peak & (is_alone | is_narrow) & (third > rounding))
    return line, gap + 1


def _located(
    function: Callable[[Floats], Floats],
    points: Floats,
    axis: int,
    places: Floats,
    lines: Floats,
    line: np.ndarray,
    gap: np.ndarray,
) -> Breaks:
    """Return each jump's own place, and a small cell around each other feature."""
    if not len(gap):
        return Breaks()
    rises = np.array([lines[line, gap + k + 1] - lines[line, gap + k] for k in (-1, 0, 1)])
    ends = places[gap], places[gap + 1]
    trend = np.where(np.abs(rises[0]) < np.abs(rises[2]), rises[0], rises[2])
    found, is_jump = _bisect(function, points, axis, ends, lines[line, gap], rises[1], trend)
    if points.shape[1] > 1:  # a jump along a curve has another place on each line
        _, alike, counts = np.unique(found, return_inverse=True, return_counts=True)
        is_jump &= counts[alike] >= 3
    cells = np.unique(gap[~is_jump] // _CELL)
    edges = places.take(_CELL * np.concatenate([cells, cells + 1]), mode="clip")
    jumps, first = np.unique(found[is_jump], return_index=True)
    # Jumps as close together as the probes suggest more of them, between other probes.
    is_complete = bool((np.diff(gap[is_jump][first]) > 2).all())
    return Breaks(np.concatenate([jumps, edges]), is_complete)


def _bisect(
    function: Callable[[Floats], Floats],
    points: Floats,
    axis: int,
    ends: tuple[Floats, Floats],
    first: Floats,
    rise: Floats,
    trend: Floats,
) -> tuple[Floats, Booleans]:
    """Follow the half that departs more from the trend; say whether a jump is left at the end."""
    (low, high), last, excess = ends, first + rise, np.abs(rise - trend)
    for _ in range(64):
        middle = points[:, axis] = (low + high) / 2
        if ((middle == low) | (middle == high)).all():
            break
        values, trend = function(points), trend / 2
        is_below = np.abs(values - first - trend) > np.abs(last - values - trend)
        is_below = (is_below | (middle == high)) & (middle > low)
        low, first = np.where(is_below, low, middle), np.where(is_below, first, values)
        high, last = np.where(is_below, middle, high), np.where(is_below, values, last)
    return high, np.abs(last - first) > excess / 10
