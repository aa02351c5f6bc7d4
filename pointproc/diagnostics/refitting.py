"""The parametric bootstrap of a fitted law: Genest and Rémillard (2008), *Ann. IHP B* 44."""

import inspect
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, as_sample
from pointproc._util.chunks import chunks, even_shares
from pointproc._util.replication import run_tasks
from pointproc.copulas import Copula
from pointproc.copulas.pairs import Column
from pointproc.errors import NoFit
from pointproc.inference.dependence import Order
from pointproc.inference.law_fit import Fit, fit, fitted, ranked
from pointproc.inference.likelihood.candidates import points_of
from pointproc.laws import as_law

_PER_TASK = 20
_MOST_TRIES = 4  # to draw a sample that can be fitted, as the observed one could


def as_fit(model: Any, sample: ArrayLike) -> Fit | None:
    """Return a model's fit to the sample, or None if it is fully specified."""
    if not isinstance(model, Fit):
        is_family = inspect.isclass(model) and issubclass(model, Copula)
        return fit(model, sample) if is_family or as_law(model).parameters else None
    points, own = as_sample(sample), points_of(model._data)
    if not np.array_equal(points_of(ranked(points)) if model._model.is_ranked else points, own):
        raise ValueError(
            f"{model} was fitted to another sample. To test it on new data, give its law"
        )
    return model


def refitted_residuals(found: Fit, corners: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Return the sample's residuals below some corners, and then those of simulated samples."""
    shares = even_shares(count, -(-count // _PER_TASK))
    simulated = np.concatenate(
        run_tasks([partial(_simulate, found, corners, x) for x in shares], rng)
    )
    points = points_of(found._data)
    # Simulated rows are independent, so they are widened by what the sample's order costs a fit.
    return np.r_[
        [_residuals(found, points, corners)], simulated * np.sqrt(found.n / found.effective_rows)
    ]


def _residuals(found: Fit, points: Floats, corners: Floats) -> Floats:
    blocks = (points[rows, None] <= corners for rows in chunks(len(points), 2**12))
    return sum(x.all(axis=2).sum(axis=0) for x in blocks) - found.n * found.law.cdf(corners)


def _simulate(found: Fit, corners: Floats, count: int, rng: np.random.Generator) -> Floats:
    refits = (_refit(found, rng) for _ in range(count))
    return np.array([_residuals(x, points_of(x._data), corners) for x in refits])


def _refit(found: Fit, rng: np.random.Generator) -> Fit:
    start = None if found.at_edge else found._best.theta
    for _ in range(_MOST_TRIES):
        data: Any = found.law.sample(found.n, rng=rng)
        if found._model.is_ranked:  # the sample's own ranks, so that its ties are simulated too
            places = data.argsort(axis=0).argsort(axis=0).T
            ranks = [np.sort(own.u)[k] for own, k in zip(found._data, places, strict=True)]
            data = [Column(u, 1 - u) for u in ranks]
        try:
            return fitted(found._model, data, Order(found.n, "independent"), start)
        except NoFit as error:
            failure = error
    raise NoFit(f"samples from {found} cannot be fitted in turn: {failure}")
