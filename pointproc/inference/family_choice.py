"""Fit several families to one sample, and rank them."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc import copulas
from pointproc._util.progress import progress
from pointproc._util.results import table
from pointproc.errors import NoFit
from pointproc.inference.dependence import read_rows
from pointproc.inference.law_fit import Fit, fitted, ranked
from pointproc.inference.likelihood.candidates import MOST_CORRELATED, model_of, rank_correlation

_SYMMETRIC = (  # no rotation gives a copula that the family lacks
    *(copulas.Independence, copulas.Gaussian, copulas.Student),
    *(copulas.Plackett, copulas.FGM),
)
_ONLY_POSITIVE = (
    *(copulas.Clayton, copulas.Gumbel, copulas.Joe),
    *(copulas.Galambos, copulas.HuslerReiss),
)
_CLEAR_SIGN = 4.0  # standard errors of a correlation


class Selection(tuple[Fit, ...]):
    """A tuple of fits, with the lowest AIC first; from :func:`select`. It prints as a table.

    Attributes
    ----------
    failures : dict
        For each family that could not be fitted, the reason.
    """

    failures: dict[str, str]

    def __repr__(self) -> str:
        def described(found: Fit) -> str:
            values = [
                f"{name}={x:.4g}" + " (edge)" * (name in found.at_edge)
                for name, x in found.parameters.items()
            ]
            return ", ".join(values if len(values) < 5 else [*values[:2], "...", values[-1]])

        columns = {
            "family": [x.name for x in self],
            "parameters": [described(x) for x in self],
            "log likelihood": [f"{x.log_likelihood:.2f}" for x in self],
            "AIC": [f"{x.aic:.2f}" for x in self],
        }
        return "\n".join([table(columns), *(f"{k}: {x}" for k, x in self.failures.items())])


@progress("fitting")
def select(
    sample: ArrayLike,
    families: Sequence[Any] | None = None,
    *,
    rotations: bool = True,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> Selection:
    """Fit several families, and rank them by Akaike's criterion.

    The best of them may still fit badly: :func:`~pointproc.diagnostics.check_model` tests it.

    Parameters
    ----------
    sample : array_like of shape (n, d) or (n,)
        One row per observation.
    families : sequence, optional
        What :func:`fit` takes: all copulas, or all other laws. By default, every built-in family
        that has a density in the sample's dimension.
    rotations : bool
        Also try each copula class's rotations, but for those whose dependence has clearly the
        wrong sign.
    rows, groups, nan_policy
        How the rows depend, and what to do with missing values; see :func:`fit`.

    Returns
    -------
    Selection
        The fits, best first.

    Examples
    --------
    >>> sample = copulas.Clayton(2).rotated(90).sample(1000, rng=0)
    >>> select(sample, [copulas.Clayton, copulas.Frank, copulas.Gaussian])[0].name
    'Clayton 90°'
    """
    points, order = read_rows(sample, rows, groups, nan_policy)
    n, dim = points.shape
    families = list(_built_in(dim) if families is None else families)
    kinds = {model_of(family, dim).is_ranked for family in families}
    if len(kinds) != 1:
        raise ValueError(
            "families must be some copulas, or some other laws: the likelihood of ranks cannot be "
            "compared with that of values"
        )
    data: Any = ranked(points) if (is_ranked := kinds.pop()) else points
    lean = rank_correlation(data) * np.sqrt(n) if is_ranked else 0.0
    fits, failures = [], {}
    for family in families:
        for rotation in _rotations(family, dim, lean) if rotations else [0]:
            model = model_of(family, dim, rotation=rotation)
            try:
                fits.append(fitted(model, data, order))
            except NoFit as error:
                failures[model.name] = str(error)
    if not fits:
        raise NoFit(f"no family could be fitted: {next(iter(failures.values()))}")
    found = Selection(sorted(fits, key=lambda x: x.aic))
    found.failures = failures
    return found


def _built_in(dim: int) -> Iterator[type]:
    for family in *_SYMMETRIC, copulas.Frank, *_ONLY_POSITIVE, copulas.AMH:
        is_too_large = dim > MOST_CORRELATED and family in (copulas.Gaussian, copulas.Student)
        if dim == 2 or ("dim" in inspect.signature(family).parameters and not is_too_large):
            yield family


def _rotations(family: Any, dim: int, lean: float) -> Sequence[int]:
    if not inspect.isclass(family) or family in _SYMMETRIC or (family, dim) == (copulas.Frank, 2):
        return [0]
    if dim > 2:
        return [0, 180]
    if family in _ONLY_POSITIVE and abs(lean) > _CLEAR_SIGN:
        return [0, 180] if lean > 0 else [90, 270]
    return [0, 90, 180, 270]
