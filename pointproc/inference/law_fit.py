"""Fit a copula family, or a law with free symbols, by maximum likelihood."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from pointproc._util.checks import Booleans, Floats, Integers
from pointproc._util.frozen import cached_property
from pointproc._util.progress import progress
from pointproc._util.results import Result
from pointproc.copulas.pairs import Column
from pointproc.errors import NoFit
from pointproc.inference import calibration
from pointproc.inference.dependence import Order, read_rows
from pointproc.inference.likelihood.candidates import model_of
from pointproc.inference.likelihood.irregular import (
    count_walls,
    is_near_a_wall,
    require_no_moving_jump,
    require_no_moving_pole,
    require_values_around,
)
from pointproc.inference.likelihood.model import Model
from pointproc.inference.likelihood.profile_bounds import Profile
from pointproc.inference.likelihood.sandwich import (
    Curvature,
    along_profiles,
    are_logarithmic,
    curvature,
    influences,
    is_a_parabola,
)
from pointproc.inference.likelihood.search import Coordinates, Maximum, maximise
from pointproc.intervals import ConfidenceInterval, each_tail
from pointproc.laws import Law

_FEWEST_ROWS = 10
_CHECKED_ROWS = 20
_ROWS_FOR_A_SANDWICH = 30  # for each parameter of a formula; with fewer, its errors are too small


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Result):
    """The likeliest member of a family; from :func:`fit` or :func:`select`.

    Attributes
    ----------
    name : str
        The family, with its rotation.
    n : int
        The number of rows.
    log_likelihood : float
        The maximum. For a copula it is that of the ranks, over n + 1.
    """

    name: str
    n: int
    log_likelihood: float
    _model: Model
    _data: Any
    _order: Order
    _best: Maximum

    def __repr__(self) -> str:
        values = "".join(f", {name}={x:.4g}" for name, x in self.parameters.items())
        edge = f", at_edge={self.at_edge}" if self.at_edge else ""
        return f"Fit({self.name}{values}, log_likelihood={self.log_likelihood:.2f}{edge})"

    @cached_property
    def _theta(self) -> Floats:
        """The parameters, exactly on the end of a range where the family includes that end."""
        model, (theta, _, at_edge, _) = self._model, self._best
        ends = np.where(theta - model.low < model.high - theta, model.low, model.high)
        if (at_end := at_edge & (model.room(theta) < 1e-6) & (self._walls == 0)).any():
            try:
                model.law(np.where(at_end, ends, theta))
            except ValueError:
                return theta
        return np.where(at_end, ends, theta)

    @cached_property
    @np.errstate(all="ignore")
    def _walls(self) -> Integers:
        return count_walls(self._model, self._data, self._best)

    @property
    def law(self) -> Law:
        """The fitted copula or law."""
        return self._law

    @cached_property
    def _law(self) -> Law:
        return self._model.law(self._theta)

    @property
    def parameters(self) -> dict[str, float]:
        """The estimates, by name."""
        return dict(zip(self._model.names, self._theta.tolist(), strict=True))

    @property
    def at_edge(self) -> tuple[str, ...]:
        """The parameters that ended on the edge of their range, or of the support."""
        return tuple(self._model.names[k] for k in np.flatnonzero(self._best.at_edge))

    @property
    def aic(self) -> float:
        """Akaike's criterion: twice the number of parameters, less twice the log likelihood."""
        return 2 * len(self._model.names) - 2 * self.log_likelihood

    @cached_property
    @np.errstate(all="ignore")
    def _curvature(self) -> Curvature:
        return curvature(self._model, self._data, self._best)

    @cached_property
    @np.errstate(all="ignore")
    def _is_logarithmic(self) -> Booleans:
        return are_logarithmic(self._model, self._data, self._best, self._curvature)

    @cached_property
    @np.errstate(all="ignore")
    def _errors(self) -> tuple[Floats, Floats]:
        """Each parameter's standard error, and the inflation of its variance."""
        errors, inflations = np.full(len(self._theta), np.nan), np.ones(len(self._theta))
        if (free := ~self._best.at_edge).any():
            moves = influences(self._model, self._data, self._best, self._curvature).T
            sizes = np.abs(moves).max(axis=1)  # squares may leave the range of floats
            moves = moves / sizes[:, None]
            inflations[free] = [self._order.inflation(x) for x in moves]
            errors[free] = sizes * np.sqrt(inflations[free] * (moves**2).sum(axis=1))
        return errors, inflations

    @property
    def standard_errors(self) -> dict[str, float]:
        """By name. They allow for ranks, dependent rows and a wrong family; NaN on an edge."""
        errors = self._errors[0]
        if self._needs_profiles:  # the curvature understates them, so they follow the bounds
            widths = np.diff(list(self.confidence_interval().values())).ravel()
            errors = np.maximum(errors, widths / (2 * special.ndtri(0.975)))
        return dict(zip(self._model.names, errors.tolist(), strict=True))

    @cached_property
    @np.errstate(all="ignore")
    def _needs_profiles(self) -> bool:
        at = self._model, self._data, self._best
        if self._model.is_ranked or self._best.at_edge.all():
            return False
        if self.n < _ROWS_FOR_A_SANDWICH * len(self._model.names):
            return True
        is_regular = is_a_parabola(*at, self._curvature, self._is_logarithmic)
        return not is_regular or is_near_a_wall(*at, self._errors[0])

    @property
    def effective_rows(self) -> float:
        """How many independent rows would say as much; n, unless they were found to depend."""
        return float(self.n / self._errors[1].max(initial=1))

    @np.errstate(all="ignore")
    def confidence_interval(self, confidence_level: float = 0.95) -> dict[str, ConfidenceInterval]:
        """Return bounds on each parameter, within its range.

        They are normal bounds, on the scale of 1 / df for Student's copula. A law's parameter that
        is known only roughly takes a log or logit scale, if the likelihood is nearer a parabola
        there. On an edge, bounds reach as far as the likelihood ratio allows, with the other
        parameters held. Where the likelihood is no parabola, or an end of the support lies close to
        a row, they follow the profile likelihood.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        dict of ConfidenceInterval
            By name.
        """
        score, model, bounds = -special.ndtri(each_tail(confidence_level)), self._model, {}
        if (self._walls > 1).any():
            raise NoFit(
                f"{model.names[self._walls.argmax()]} moves both ends of the support, so it has no "
                "interval here. State the law with one parameter for each end"
            )
        for k, (name, x) in enumerate(self.parameters.items()):
            reach = score * self._errors[0][k] * np.array([-1, 1])
            if self._best.at_edge[k]:
                ends = np.array(
                    [self._likelihood_bound(k, side, confidence_level) for side in (-1, 1)]
                )
            elif self._needs_profiles:
                fall = -np.log1p(-confidence_level) * self._errors[1][k]
                direction = along_profiles(self._best, self._curvature)[k]
                profile = Profile(model, self._data, self._best, k, direction, self._is_logarithmic)
                ends = np.array([profile.bound(side, fall) for side in (-1, 1)])
            elif name == "df" and model.is_ranked:
                ends = x / np.maximum(1 - reach / x, 0)
            elif self._is_logarithmic[k]:
                ends = Coordinates(model).moved(self._theta, reach[:, None], self._is_logarithmic)[
                    :, k
                ]
            else:
                ends = x + reach
            bounds[name] = ConfidenceInterval(*ends.clip(model.low[k], model.high[k]).tolist())
        return bounds

    def _likelihood_bound(self, k: int, side: int, confidence_level: float) -> float:
        model, theta, axis = self._model, self._best.theta, np.eye(len(self._theta))[k] * side
        end = model.high[k] if side > 0 else model.low[k]
        most = min(abs(end - theta[k]) * (1 - 1e-9), 1e6 * (abs(theta[k]) + 1))

        # Where the support ends at a row, as for a uniform law, the fall is exponential.
        is_at_row = self._walls[k] > 0
        score = special.ndtri(each_tail(confidence_level))
        fall = -np.log1p(-confidence_level) if is_at_row else score**2 / 2

        def spare(distance: float) -> float:
            change = model.terms(theta + distance * axis, self._data) - at_best
            if not np.isfinite(change.sum()):
                return -1.0
            return float(change.sum() + fall * (1 if is_at_row else self._order.inflation(change)))

        at_best = model.terms(theta, self._data)
        if most == 0 or spare(most) > 0:
            return float(end)
        finest = max(np.spacing(abs(theta[k])), 1e-30 * most)
        return float(theta[k] + side * optimize.brentq(spare, 0, most, xtol=finest, maxiter=500))


@progress("fitting")
def fit(
    family: Any,
    sample: ArrayLike,
    *,
    rotation: int = 0,
    ranges: Any = None,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> Fit:
    """Fit a copula family to a sample's ranks, or a law with free symbols to its values.

    A copula maximises ``Σ log c(R_i / (n + 1))``, where tied values share their average rank.

    Parameters
    ----------
    family : type or Law
        A copula class; or a copula, or anything that :func:`as_law` takes, with free symbols.
        Beyond two columns, ``Gaussian`` and ``Student`` get a correlation for each pair.
    sample : array_like of shape (n, d) or (n,)
        One row per observation.
    rotation : {0, 90, 180, 270}
        Fit a copula that is turned by so many degrees.
    ranges : mapping, optional
        From a parameter's name or symbol to ``(low, high)``. By default a family's ``ranges``
        hold, and a symbol's assumptions.
    rows : {"auto", "independent", "serial"}
        Whether the rows' order in time matters: only if significant, never, or always.
    groups : array_like of shape (n,), optional
        Labels. Rows may depend on one another within a group.
    nan_policy : {"raise", "omit"}
        What to do with rows that have missing values.

    Returns
    -------
    Fit
        The law, its parameters with their errors, and the likelihood.

    Raises
    ------
    NoFit
        If the search does not converge, the parameters cannot be told apart, one of them moves a
        jump or a pole of the density, or a column is too tied for its ranks to stand for it.

    References
    ----------
    Genest, Ghoudi and Rivest (1995), A semiparametric estimation procedure of dependence
    parameters in multivariate families of distributions, *Biometrika* 82.

    Examples
    --------
    >>> import pointproc as pp
    >>> found = fit(pp.copulas.Gumbel, pp.copulas.Gumbel(2).sample(2000, rng=0))
    >>> low, high = found.confidence_interval()["theta"]
    >>> low < 2 < high
    True
    """
    points, order = read_rows(sample, rows, groups, nan_policy)
    model = model_of(family, points.shape[1], ranges, rotation)
    found = fitted(model, ranked(points) if model.is_ranked else points, order)
    if not model.is_ranked:
        with np.errstate(all="ignore"):
            require_no_moving_pole(model, points, found._best)
            require_values_around(model, points, found._best)
            require_no_moving_jump(model, points, found._best)
    return found


@np.errstate(all="ignore")
def fitted(model: Model, data: Any, order: Order, start: Floats | None = None) -> Fit:
    """Return the fit to data that are in the model's form."""
    if order.n < max(_FEWEST_ROWS, len(model.names) + 1):
        raise NoFit(f"{order.n} rows are too few to fit {model.name}")
    best = maximise(model, data, start)
    found = Fit(
        name=model.name,
        n=order.n,
        log_likelihood=best.value,
        _model=model,
        _data=data,
        _order=order,
        _best=best,
    )
    try:  # a formula may have a likelihood where it is no law
        if not model.is_proven:
            found.law.require_density()
    except ValueError as error:
        raise NoFit(f"{found} is refused: {error}. Narrower ranges= may help") from None
    if best.value == -np.inf:
        raise NoFit(f"{model.name} has no density at some rows of the sample")
    if not model.is_ranked:
        _require_digits(found, data[:: 1 + len(data) // _CHECKED_ROWS])
    return found


def _require_digits(found: Fit, rows: Floats) -> None:
    """Raise if the search, which works in floats, saw other densities than the law's own."""
    seen, exact = found._model.terms(found._best.theta, rows), found.law.logpdf(rows)
    if (np.abs(seen - exact)[np.isfinite(exact)] > 1e-6).any() and not found.at_edge:
        raise NoFit(
            f"the formula of {found.name} cancels in floats at these rows. Subtract a typical "
            "value from the sample, or write the formula with differences such as x - m unexpanded"
        )


def ranked(points: Floats) -> list[Column]:
    """Return each column's average ranks, over n + 1."""
    columns, n = [], len(points)
    for axis, values in enumerate(points.T.copy()):
        order, ranks = np.argsort(values), np.empty(n)
        ordered, ranks[order] = values[order], np.arange(1.0, n + 1)
        if (ordered[1:] == ordered[:-1]).any():
            counts = np.unique(ordered, return_counts=True)[1]
            if (counts**3.0 - counts).sum() > calibration.MOST_TIED * n**3.0:
                raise NoFit(
                    f"column {axis} is too tied for its ranks to stand for it: one value holds "
                    f"{counts.max()} of {n} rows. extremes.fit_joint takes a heap such as dry days"
                )
            ranks[order] = np.repeat(counts.cumsum() - (counts - 1) / 2, counts)
        columns.append(Column(ranks / (n + 1), (n + 1 - ranks) / (n + 1)))
    return columns
