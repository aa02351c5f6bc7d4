"""Integrate between breaks, however many they are."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from pointproc._util.checks import Floats, Integers
from pointproc.errors import AccuracyError
from pointproc.numerics.evaluation.logspace import EPSILON, log_range_sums
from pointproc.numerics.quadrature.breaks import EFFORTS, Breaks, Pieces, cut, inner_range
from pointproc.numerics.quadrature.cubature import TOLERANCE, Cubature, TooManyCells, most_pieces
from pointproc.numerics.quadrature.integrand import Integrand

# From the near and far corners of boxes, and an effort, to the breaks on each axis.
FindBreaks: TypeAlias = Callable[[Floats, Floats, int], Sequence[Breaks]]

_PIECES_AT_ONCE = 2048


def edges_within(breaks: Sequence[Breaks], start: Floats, width: Floats) -> list[Floats]:
    """Return, for each axis, the ordered breaks that lie within reach of the boxes."""
    return [
        axis.between(start[:, k].min(), (start + width)[:, k].max()) if axis else axis.points
        for k, axis in enumerate(breaks)
    ]


def count_pieces(start: Floats, width: Floats, edges: Sequence[Floats]) -> Floats:
    """Return the number of pieces that each box is cut into."""
    counts = np.ones(len(start))
    for axis, points in enumerate(edges):
        if len(points):
            counts *= 1 + inner_range(points, start[:, axis], width[:, axis])[1]
    return counts


def _cubature(
    integrand: Integrand,
    start: Floats,
    width: Floats,
    edges: Sequence[Floats],
    log_known: Floats | float = -np.inf,
) -> tuple[Cubature, Pieces]:
    if (count := count_pieces(start, width, edges).max()) > most_pieces(start.shape[1]):
        raise AccuracyError(f"jumps and peaks cut this box into {count:.3g} pieces, too many")
    pieces = cut(start, width, edges)
    owner = pieces.owner if any(map(len, edges)) else None
    found = Cubature.of(integrand, *pieces[:2], owner=owner, log_known=log_known)
    return found, pieces


@np.errstate(all="ignore")
def _require_sharp_edges(found: Cubature, pieces: Pieces, log_known: Floats | float) -> None:
    """Refuse an integral that rests on pieces so narrow that the rounding of their edges tells."""
    is_cut = np.bincount(pieces.owner)[pieces.owner] > 1
    blur = EPSILON * (pieces.start / pieces.width).max(axis=1) * is_cut
    log_totals = np.logaddexp(found.log_integrals, log_known)[pieces.owner]
    errors = np.bincount(
        pieces.owner, blur * np.nan_to_num(np.exp(found.log_pieces() - log_totals))
    )
    if errors.max() > 2 * TOLERANCE:
        raise AccuracyError(
            "the integrand has jumps so close together, for their distance from the centre, that "
            "floats cannot place them for an integral accurate to 1e-8. Use a nearer centre"
        )


def piece_by_piece(
    integrand: Integrand,
    start: Floats,
    width: Floats,
    edges: Sequence[Floats],
    log_known: Floats | float = -np.inf,
) -> Floats:
    """Return the log integral over each box, taking as many at a time as memory allows."""
    if len(start) == 1 and not any(map(len, edges)):  # the commonest call needs no bookkeeping
        return Cubature.of(integrand, start, width, log_known=log_known).log_integrals
    logs, known = np.empty(len(start)), np.broadcast_to(log_known, len(start))
    batch = count_pieces(start, width, edges).cumsum() // _PIECES_AT_ONCE
    waiting = np.split(np.arange(len(start)), np.flatnonzero(np.diff(batch)) + 1)
    while waiting and len(rows := waiting.pop()):
        try:
            found, pieces = _cubature(integrand, start[rows], width[rows], edges, known[rows])
            if len(pieces.owner) > len(rows):
                _require_sharp_edges(found, pieces, known[rows])
            logs[rows] = found.log_integrals
        except TooManyCells:
            waiting += np.array_split(rows, min(len(rows), 8))
    return logs


def along_line(integrand: Integrand, start: Floats, width: Floats, points: Floats) -> Floats:
    """Return the same for intervals, which share the whole pieces between their breaks."""
    first, inside = inner_range(points, start[:, 0], width[:, 0])
    logs, spans = np.empty(len(start)), inside > 1
    logs[~spans] = piece_by_piece(integrand, start[~spans], width[~spans], [points])
    if spans.any():
        first, last = first[spans], (first + inside - 1)[spans]
        whole = _whole_pieces(integrand, points, first, last)
        inner = log_range_sums(whole, first, last)
        start, width, low, high = (
            start[spans],
            width[spans],
            points[first, None],
            points[last, None],
        )
        head = piece_by_piece(integrand, start, low - start, [points], inner)
        tail = piece_by_piece(integrand, high, start - high + width, [points], inner)
        logs[spans] = np.logaddexp(inner, np.logaddexp(head, tail))
    return logs


def _whole_pieces(integrand: Integrand, points: Floats, first: Integers, last: Integers) -> Floats:
    """Return the log integrals between successive points, where some interval needs them."""
    size = len(points)
    is_used = (np.bincount(first, minlength=size) - np.bincount(last, minlength=size)).cumsum() > 0
    logs, rows = np.full(size - 1, -np.inf), np.flatnonzero(is_used)
    logs[rows] = piece_by_piece(
        integrand, points[rows, None], np.diff(points)[rows, None], [points]
    )
    return logs


def settled_cubature(
    integrand: Integrand, start: Floats, width: Floats, find: FindBreaks
) -> Cubature:
    """Return the cubature of one box, looking for more breaks until they no longer matter."""
    before = np.nan
    for effort in EFFORTS:
        breaks = find(start, start + width, effort)
        is_complete = all(axis.is_complete for axis in breaks)
        try:
            found, pieces = _cubature(integrand, start, width, edges_within(breaks, start, width))
        except AccuracyError:
            if (
                is_complete or effort == EFFORTS[-2]
            ):  # the last effort would have none to agree with
                raise
            continue
        log = found.log_integrals[0]
        agrees = log == before or abs(log - before) < 2 * TOLERANCE
        if is_complete or (agrees and not _is_mostly_crowded(found, pieces, breaks)):
            return found
        before = log
    raise AccuracyError(
        "the integrand has too many jumps or waves in this set for an integral accurate to 1e-8. "
        "Use a smaller set"
    )


def _is_mostly_crowded(found: Cubature, pieces: Pieces, breaks: Sequence[Breaks]) -> bool:
    """Two efforts agree in vain if the mass lies where neither has looked."""
    inner = pieces.start + np.minimum(pieces.width / 2, 1 + pieces.start)
    is_crowded = np.zeros(len(inner), dtype=bool)
    for axis, found_here in enumerate(breaks):
        for low, high in found_here.crowded:
            is_crowded |= (low < inner[:, axis]) & (inner[:, axis] < high)
    logs = found.log_pieces()
    log_crowded, log_rest = (np.logaddexp.reduce(logs[x]) for x in (is_crowded, ~is_crowded))
    return bool(is_crowded.any() and log_crowded >= log_rest)
