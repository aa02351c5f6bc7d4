"""Orthants, and the partial order that runs away from the origin in each."""

import itertools
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Booleans, Floats, Integers, as_floats, require_dimension
from pointproc.errors import TooLarge

Orthant: TypeAlias = tuple[int, ...]

MAX_ORTHANT_DIMENSION = 12


def orthants(dim: int) -> list[Orthant]:
    """Return the 2^d orthants, as tuples of +1 and -1.

    Parameters
    ----------
    dim : int
        The dimension d.

    Returns
    -------
    list of tuple
        The signs of each.

    Examples
    --------
    >>> orthants(2)
    [(1, 1), (1, -1), (-1, 1), (-1, -1)]
    """
    require_few_orthants(dim)
    return list(itertools.product((1, -1), repeat=dim))


def require_few_orthants(free_signs: int) -> None:
    """Refuse work that visits 2^free_signs orthants, when they are too many."""
    if free_signs > MAX_ORTHANT_DIMENSION:
        raise TooLarge(
            f"this needs 2^{free_signs} orthants; the limit is 2^{MAX_ORTHANT_DIMENSION}"
        )


def as_orthant(orthant: ArrayLike, dim: int) -> Orthant:
    """Return an orthant as a tuple of ints; on a line, +1 or -1 alone will do."""
    signs = np.atleast_1d(as_floats(orthant, "the orthant"))
    if signs.ndim != 1 or not (np.abs(signs) == 1).all():
        raise ValueError(f"an orthant is a tuple of +1 and -1, not {orthant!r}")
    require_dimension(len(signs), dim, "the orthant")
    return tuple(int(sign) for sign in signs)


def by_orthant(points: Floats) -> list[tuple[Orthant, Integers]]:
    """Return each orthant that holds some of the points, with their rows. Zero counts as +."""
    negative = points < 0
    order = np.lexsort(negative.T[::-1])
    changes = (negative[order[1:]] != negative[order[:-1]]).any(axis=1)
    groups = np.split(order, np.flatnonzero(changes) + 1) if len(points) else []
    return [(tuple(-1 if flag else 1 for flag in negative[rows[0]]), rows) for rows in groups]


def precedes(s: ArrayLike, t: ArrayLike) -> Booleans:
    """Return whether s lies in the box [0, t], along the last axis.

    That is s ⪯ t: both share an orthant, and ``|s_k| <= |t_k|`` for every k.

    Parameters
    ----------
    s : array_like of shape (d,)
        One corner.
    t : array_like of shape (d,)
        Another.

    Returns
    -------
    bool or ndarray of bool
        Whether s ⪯ t.

    Examples
    --------
    >>> precedes([(1, -1), (1, 1)], (2, -3))
    array([ True, False])
    """
    s, t = np.asarray(s, dtype=float), np.asarray(t, dtype=float)
    return np.asarray(((np.minimum(t, 0) <= s) & (s <= np.maximum(t, 0))).all(axis=-1))


def meet(s: ArrayLike, t: ArrayLike) -> Floats:
    """Return s ∧ t, the corner of the intersection of the boxes [0, s] and [0, t].

    Parameters
    ----------
    s : array_like of shape (d,)
        One corner.
    t : array_like of shape (d,)
        Another.

    Returns
    -------
    ndarray
        The corner.

    Examples
    --------
    >>> meet((1, -4), (2, -3))
    array([ 1., -3.])
    """
    t = np.asarray(t, dtype=float)
    return np.clip(np.asarray(s, dtype=float), np.minimum(t, 0), np.maximum(t, 0))
