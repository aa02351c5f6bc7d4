"""The Nelson-Aalen estimate of the cumulative hazard, in any dimension and orthant."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats
from pointproc.geometry import by_orthant, sum_below
from pointproc.measures.integration.weights import Factor, Weight
from pointproc.normalisation import Scale
from pointproc.processes import Path, PointPath
from pointproc.processes.paths.path import WeightedPath


def nelson_aalen(sample: ArrayLike, at: Any = None, scale: Scale = 1.0) -> Path:
    """Return the estimate of ``H(A) = ∫_A dF(u) / F(E_u)``, which needs no law.

    Each point z in A adds one over the number of points that lie at or beyond z in every
    coordinate, away from the centre. Tied points are all at risk together.

    Parameters
    ----------
    sample : array_like of shape (n, d) or (n,)
        One row for each observation.
    at, scale
        As for :class:`PointPath`.

    Returns
    -------
    Path
        Callable on sets and corners, in local coordinates, and with a ``plot``.

    References
    ----------
    Aalen (1978), Nonparametric inference for a family of counting processes, *Annals of Statistics*
    6.

    Examples
    --------
    >>> nelson_aalen([1, 2, 4, -3])([1, 3, -5]).round(4)
    array([0.3333, 0.8333, 1.    ])
    """
    path = PointPath(sample, at, scale)
    return WeightedPath(path, Weight((Factor(partial(_one_over_at_risk, path.points)),)), r"\hat H")


def _one_over_at_risk(points: Floats, places: Floats) -> Floats:
    at_risk = np.empty(len(places))
    for orthant, rows in by_orthant(places):
        at_risk[rows] = sum_below(-points * orthant, -np.abs(places[rows]))
    return 1 / at_risk
