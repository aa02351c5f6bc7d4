"""A law for two columns that holds in their joint tail, and the questions that it answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import (
    Floats,
    Seed,
    as_count,
    as_positive,
    column_names,
    require_memory,
    require_same_order,
)
from pointproc._util.frozen import cached_property
from pointproc._util.progress import progress
from pointproc.copulas import SklarLaw
from pointproc.errors import NoMass
from pointproc.extremes.joint.events import RegionEvent, ValueEvent
from pointproc.extremes.joint.margin import SplicedLaw
from pointproc.extremes.joint.posterior_tail import SCENARIOS, JointTail
from pointproc.extremes.joint.strips import LEAST_CHANCE
from pointproc.extremes.ranked_sample import RankedSample
from pointproc.extremes.return_curves import ReturnCurve, curve_of
from pointproc.extremes.return_periods import Probability
from pointproc.geometry import Cube, Region, as_region
from pointproc.inference.dependence import FromRows
from pointproc.intervals import each_tail
from pointproc.normalisation.ranks import per_column


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class JointFit(FromRows):
    """Two Pareto tails, joined by a copula; from :func:`fit_joint`.

    Attributes
    ----------
    family : str
        The likeliest copula family, which gives ``law`` and the estimates.
    weights : dict
        Each family's share in the intervals.
    thresholds, shapes, scales : ndarray of shape (2,)
        Where each column's Pareto tail starts, and its parameters.
    """

    family: str
    weights: dict[str, float]
    thresholds: Floats
    shapes: Floats
    scales: Floats
    _tail: JointTail
    _labels: tuple[str, str]

    _shown = ("family", "thresholds", "shapes")

    @property
    def law(self) -> SklarLaw:
        """The fitted law, in the data's units. Its copula holds only beyond some threshold."""
        return self._law

    @cached_property
    def _law(self) -> SklarLaw:
        (family, strength), margins = self._tail.best.member, self._tail.margins
        copula = family.copula(strength)
        if lower := [axis for axis, margin in enumerate(margins) if margin.sign < 0]:
            copula = copula.reflected(*lower)
        return SklarLaw(copula, [SplicedLaw(margin) for margin in margins])

    @np.errstate(all="ignore")
    def probability(self, region: Region, *, given: Any = None) -> Probability:
        """Estimate the probability that one row lies in a region.

        The model gives the part where some column passes its threshold, to about 1%. The rows
        in the rest of the region are counted.

        Parameters
        ----------
        region : Region
            In the data's units, such as ``Where(x + y > 10, (x, y))``.
        given : Region or pair, optional
            A condition: another region, or one column's value beyond its threshold, as in
            ``(6.5, None)``.

        Returns
        -------
        Probability
            With intervals that allow for the margins, the copula, its family and dependent rows.
        """
        tail, region = self._tail, as_region(region, 2)
        if given is None:
            (event := RegionEvent(tail, region)).require_resolved()
            if event.estimate <= 0.9:
                estimate, plausible = event.estimate, event.plausible
            else:  # all that a likely event says lies in the digits of its complement
                event = RegionEvent(tail, ~region)
                estimate, plausible = 1 - event.estimate, 1 - event.plausible
        elif isinstance(given, Region):
            inside, outside = (
                RegionEvent(tail, given & region),
                RegionEvent(tail, given - region, 1),
            )
            if (total := inside.estimate + outside.estimate) < LEAST_CHANCE:
                raise NoMass(f"the fitted probability of the condition {given} is {total:.2g}")
            estimate = inside.estimate / total
            plausible = inside.plausible / (inside.plausible + outside.plausible)
        else:
            estimate, plausible = ValueEvent(tail, given).chances(region)
        return Probability(
            log_estimate=float(np.log(min(estimate, 1))),
            n=self.n,
            inflation=self.inflation,
            _log_bounds=_Bounds(plausible),
            _ranks=tail.ranks,
        )

    @np.errstate(all="ignore")
    def sample(self, n: int, *, given: Any = None, rng: Seed = None) -> Floats:
        """Draw rows, given an event however rare, or given one column's value.

        Where no column passes its threshold, the draws are rows of the data.

        Parameters
        ----------
        n : int
            The number of draws.
        given : Region or pair, optional
            The condition, as for :meth:`probability`.
        rng : int or numpy.random.Generator, optional
            The seed or generator of the random numbers.

        Returns
        -------
        ndarray of shape (n, 2)
            In the data's units.
        """
        size, generator = as_count(n, "n"), np.random.default_rng(rng)
        require_memory(20 * size)
        if given is None or isinstance(given, Region):
            region = Cube(np.inf, 2) if given is None else as_region(given, 2)
            return RegionEvent(self._tail, region).draw(size, generator)
        return ValueEvent(self._tail, given).draw(size, generator)

    @np.errstate(all="ignore")
    def return_curve(self, period: float, *, per_year: float = 1.0) -> ReturnCurve:
        """Return the pairs of levels that one row in ``period * per_year`` passes together.

        Parameters
        ----------
        period : float
            The mean wait.
        per_year : float
            The number of rows in a year. By default, periods are counted in rows.

        Returns
        -------
        ReturnCurve
            The curve, with a band and a plot.
        """
        chance = 1 / (as_positive(period, "period") * as_positive(per_year, "per_year"))
        tail = self._tail
        if chance < LEAST_CHANCE:
            raise ValueError(f"a period is at most {1 / LEAST_CHANCE:g} rows")
        points = curve_of(tail, min(chance, 0.5))
        if (points < [margin.threshold for margin in tail.margins]).all(axis=1).any():
            raise ValueError(
                f"the curve for one row in {1 / chance:.4g} passes short of both thresholds, where "
                "the model does not hold; it takes a longer period"
            )
        points = np.column_stack(
            [x.observed(y) for x, y in zip(tail.margins, points.T, strict=True)]
        )
        return ReturnCurve(probability=chance, points=points, _tail=tail, _labels=self._labels)


@dataclass(frozen=True, eq=False)
class _Bounds:
    """Bounds from a probability in each scenario; NaN where its condition is impossible."""

    plausible: Floats

    @np.errstate(divide="ignore")
    def __call__(self, confidence_level: float) -> Floats:
        if (share := each_tail(confidence_level)) * SCENARIOS < 2:
            raise ValueError(f"{SCENARIOS} scenarios cannot give a level above 0.99")
        return np.log(np.nanquantile(self.plausible, [share, 1 - share]))


@progress("fitting")
@np.errstate(all="ignore")
def fit_joint(
    sample: ArrayLike,
    *,
    thresholds: ArrayLike | None = None,
    at: ArrayLike = 1,
    rows: str = "auto",
    groups: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> JointFit:
    """Fit a law to two columns, which holds wherever either of them is extreme.

    Each margin is interpolated up to its threshold, and generalised Pareto beyond it. Copulas with
    and without asymptotic dependence are fitted to the ranks by a censored likelihood, in which a
    value that is not extreme counts only as not being so.

    Parameters
    ----------
    sample : array_like of shape (n, 2)
        One row per observation, in any units.
    thresholds : pair of floats, optional
        In the data's units. By default 4√n values pass each, or all that pass a heap of ties.
    at : 0, 1 or a pair of them
        The corner: 1 for a column's upper tail, 0 for its lower.
    rows, groups, nan_policy
        How the rows depend, and what to do with missing values; see :func:`fit_tail`.

    Returns
    -------
    JointFit
        The law, with probabilities, draws and return curves.

    Raises
    ------
    NoFit
        If a tail is too short or too tied, or its counts contradict even the best family.

    References
    ----------
    Ledford and Tawn (1996), Statistics for near independence in multivariate extreme values,
    *Biometrika* 83.

    Examples
    --------
    >>> import pointproc as pp
    >>> sample = np.random.default_rng(0).exponential(size=(5000, 2))
    >>> either = ~pp.Box((9, 9))
    >>> low, high = fit_joint(sample).probability(either).confidence_interval()
    >>> bool(low < 2 * np.exp(-9) < high)
    True
    """
    ranks = RankedSample.joint(sample, at, rows, groups, nan_policy)
    if ranks.dim != 2:
        raise ValueError(
            f"fit_joint takes two columns, not {ranks.dim}. For all of them at once, use "
            "joint_probability; for their sum, use fit_tail on the sums"
        )
    if thresholds is not None:
        require_same_order(sample, thresholds, "thresholds")
    tail = JointTail(ranks, None if thresholds is None else per_column(thresholds, 2, "thresholds"))
    names = [x.best.family.name for x in tail.fits]
    first, second = map(str, column_names(sample) or ("column 0", "column 1"))
    return JointFit(
        family=names[0],
        weights=dict(zip(names, tail.weights.tolist(), strict=True)),
        thresholds=np.array([x.sign * x.threshold for x in tail.margins]),
        shapes=np.array([x.fitted.shape for x in tail.margins]),
        scales=np.array([x.fitted.scale for x in tail.margins]),
        n=ranks.n,
        inflation=tail.inflation,
        _tail=tail,
        _labels=(first, second),
    )
