"""The limit of a sample's largest values, in any domain of attraction."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pointproc._util import drawing
from pointproc._util.checks import Floats, Seed, as_count, as_rows, one_or_many, require_memory
from pointproc.copulas import Copula, Independence
from pointproc.errors import RateUndecided, TooLarge
from pointproc.geometry import Rectangles, Region
from pointproc.laws import Law, MixtureLaw, ProductLaw, as_law
from pointproc.laws.functions.marginal import marginal
from pointproc.laws.tails.domains import domain_of
from pointproc.limits.convergence import Convergence, convergence_of
from pointproc.limits.limit import Limit
from pointproc.limits.maxima.blocks import copula_of, share_margins
from pointproc.limits.maxima.exponent_measure import ExponentMeasure
from pointproc.normalisation import Normalisation
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked
from pointproc.processes import EmpiricalPointProcess
from pointproc.processes.count_laws import fewer_than
from pointproc.processes.empirical import MAX_N
from pointproc.processes.simulation.partition import patches
from pointproc.rates import Rate
from pointproc.rates.rate import as_latex

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class MaximaLimit(Limit):
    """The Poisson limit of the points ``(Y_i - b_n) / a_n``, whose largest is max-stable.

    On a line its mean above x is ``(1 + ξ x)**(-1/ξ)``, or ``exp(-x)`` if ξ = 0. In several
    dimensions each axis has its own constants, and the mean is the exponent measure. A point that
    is not large in some coordinate then lies at the lower end of that axis.

    Parameters
    ----------
    law : Law
        Or anything that :func:`as_law` takes. It may have free symbols.
    lower : bool
        Whether to take minima. The points are then ``(b_n - Y_i) / a_n``, with P(Y < b_n) = 1 / n,
        so that everything else reads as for maxima.

    Raises
    ------
    NotRegularlyVarying, RateUndecided
        If a margin is in no domain of attraction, or in none that could be derived and confirmed.

    References
    ----------
    de Haan and Ferreira (2006), *Extreme Value Theory*, chapters 1, 2 and 6.

    Examples
    --------
    >>> from scipy import stats
    >>> limit = MaximaLimit(stats.t(3))
    >>> limit.xi, limit.rho
    (1/3, -2/3)
    >>> np.round(MaximaLimit(stats.norm()).norming(10**6), 6)
    array([0.202088, 4.753424])
    """

    measure: ExponentMeasure

    def __init__(self, law: Any, lower: bool = False) -> None:
        if not isinstance(lower, bool | np.bool_):
            raise TypeError(f"lower is True or False, not {lower!r}")
        self.law, self.lower = as_law(law), bool(lower)
        self._side = -1 if lower else 1
        margins = (marginal(self.law, (k,)) for k in range(self.law.dim))
        self._domains = [domain_of(margin, self._side) for margin in margins]
        xi = tuple(domain.xi for domain in self._domains)
        super().__init__(ExponentMeasure(self.law, self._side, xi))

    def _by_axis(self, values: Sequence[Any], kind: Any = tuple) -> Any:
        return values[0] if self.dim == 1 else kind(values)

    @property
    def xi(self) -> Any:
        """The extreme value index; a tuple for d > 1. It is a Float if the law has no formula."""
        return self._by_axis(self.measure.xi)

    @property
    def rho(self) -> Any:
        """The index of regular variation of ξ_n - ξ in n; None where that is identically 0."""
        return self._by_axis([domain.rho for domain in self._domains])

    @property
    def asymptotic_norming(self) -> tuple[Any, Any]:
        """Formulas in the symbol ``n`` that may replace ``(a_n, b_n)``; tuples for d > 1.

        The first matches a_n in ratio, and the second b_n to o(a_n), often very slowly.
        """
        a, b = zip(*(domain.closed_norming for domain in self._domains), strict=True)
        return self._by_axis(a), self._by_axis(b)

    @property
    def hidden(self) -> Rate:
        """The hidden regular variation: the rate of the copula's corner, whose index is 1 / η."""
        copula = _uniform_margins(self.law)
        return copula.rate([int(not self.lower)] * self.dim, [-self._side] * self.dim)

    def _constants(self, n: int) -> tuple[Floats, Floats, Centre]:
        """Return a_n, the offsets of b_n from the tails' anchors, and b_n itself."""
        log_n = _log_size(n)
        scales, offsets = np.array([domain.norming(log_n) for domain in self._domains]).T
        pairs = zip(self._domains, offsets, strict=True)
        return scales, offsets, Centre(tuple(x.tail.point(b).exact[0] for x, b in pairs))

    def norming(self, n: int) -> tuple[Any, Any]:
        """Return ``(a_n, b_n)``, with P(Y > b_n) = 1 / n and a_n = 1 / (n f(b_n)).

        Where a power tail's density oscillates, a_n is instead ξ b_n, or its like at a finite end.

        Parameters
        ----------
        n : int
            The sample size, from 2 to 1e300.

        Returns
        -------
        tuple
            Two floats, or two arrays for d > 1.
        """
        scales, _, centre = self._constants(n)
        return self._by_axis(scales.tolist(), np.array), self._by_axis(list(centre), np.array)

    def penultimate(self, n: int) -> Any:
        """Return ξ_n, the slope of (1 - F) / f at b_n: the shape that fits best at this n.

        Parameters
        ----------
        n : int
            The sample size.

        Returns
        -------
        float or ndarray of shape (d,)
            It tends to ξ.
        """
        return self._by_axis([x.penultimate(_log_size(n)) for x in self._domains], np.array)

    def exponent(self, x: ArrayLike, *, n: int | None = None) -> Any:
        """Return the mean number of points that are not ≤ x, with the mass on the axes.

        Parameters
        ----------
        x : array_like of shape (d,) or (m, d)
            In the limit's coordinates.
        n : int, optional
            A sample size, for the exact mean at that size in place of the limit's.

        Returns
        -------
        float or ndarray of shape (m,)
            The means.

        Examples
        --------
        >>> import pointproc as pp
        >>> round(MaximaLimit(pp.copulas.MarshallOlkin(0.3, 0.5)).exponent((0, 0)), 9)
        1.7
        """
        rows, single = as_rows(x, self.dim, "x")
        if n is not None:
            return one_or_many(self._exact_exponent(rows, n), single)
        with np.errstate(over="ignore"):
            s = np.exp(self.measure.log_tail_masses(rows))
        means = [block.exponent(s[:, block.axes]) for block in self.measure.blocks]
        return one_or_many(np.sum(means, axis=0), single)

    def _exact_exponent(self, rows: Floats, n: int) -> Floats:
        scales, _, centre = self._constants(n)
        law = self._domains[0].tail.law if self.dim == 1 else self.law
        offsets, total = rows * scales, np.zeros(len(rows))
        for axis in range(self.dim):  # by the first coordinate that is beyond x
            low = np.where(np.arange(self.dim) == axis, offsets, -np.inf)
            high = np.where(np.arange(self.dim) < axis, offsets, np.inf)
            boxes = Rectangles.between(self._side * low, self._side * high)
            total += np.exp(law.log_masses(centre, boxes) + math.log(n))
        return total

    def cdf(self, x: ArrayLike, k: int = 1, *, n: int | None = None) -> Any:
        """Return the probability that the k-th largest point is at most x.

        That is the probability of fewer than k points above x.

        Parameters
        ----------
        x : array_like of shape (d,) or (m, d)
            In the limit's coordinates.
        k : int
            The rank, with 1 for the maximum. In several dimensions only that is defined.
        n : int, optional
            A sample size, for the exact probability at that size in place of the limit's.

        Returns
        -------
        float or ndarray of shape (m,)
            The probabilities.

        Examples
        --------
        >>> from scipy import stats
        >>> limit = MaximaLimit(stats.norm())
        >>> round(limit.cdf(2), 4), round(limit.cdf(2, n=10**6), 4)
        (0.8734, 0.8824)
        """
        rows, single = as_rows(x, self.dim, "x")
        means = self.exponent(rows, n=n)
        return one_or_many(fewer_than(self._rank(k), means, np.inf if n is None else n), single)

    def _rank(self, k: int) -> int:
        if (k := as_count(k, "k", least=1)) > 1 and self.dim > 1:
            raise ValueError("points in several dimensions have no k-th largest; use k = 1")
        return k

    def largest(
        self, k: int = 1, size: int = 1, *, n: int | None = None, rng: Seed = None
    ) -> Floats:
        """Return exact draws of the k largest points; for d > 1, of each coordinate's maximum.

        Parameters
        ----------
        k : int
            How many, on a line.
        size : int
            The number of replications.
        n : int, optional
            A sample size, for the points ``(Y_i - b_n) / a_n`` in place of the limit's. The cost
            does not depend on it.
        rng : int or numpy.random.Generator, optional
            The seed or generator of the random numbers.

        Returns
        -------
        ndarray of shape (size, k), or (size, d)
            On a line, in decreasing order. In the limit the maxima have the max-stable law.

        References
        ----------
        Dombry, Engelke and Oesting (2016), Exact simulation of max-stable processes, *Biometrika*.

        Examples
        --------
        >>> from scipy import stats
        >>> MaximaLimit(stats.norm()).largest(10, size=1000, n=10**100, rng=0).shape
        (1000, 10)
        """
        k, size, generator = self._rank(k), as_count(size, "size"), np.random.default_rng(rng)
        require_memory(size * k * self.dim)
        if self.dim > 1:
            return (
                self._maxima(size, generator) if n is None else self._maxima_at(n, size, generator)
            )
        arrivals = generator.exponential(size=(size, k)).cumsum(axis=1)
        if n is None:
            return self.measure.points_at(arrivals)
        (scale,), (offset,), _ = self._constants(n)
        if k > n:
            raise ValueError(f"k = {k} is more than n = {n}")
        # Uniform order statistics are arrivals over the (n + 1)-th, and quantiles keep the order.
        last = arrivals[:, -1:] + generator.standard_gamma(float(n + 1 - k), (size, 1))
        offsets = self._domains[0].tail.offsets_at(np.log(arrivals / last).ravel())
        return (offsets.reshape(size, k) - offset) / scale

    def _maxima(self, size: int, rng: np.random.Generator) -> Floats:
        least = np.full((size, self.dim), np.inf)
        for block in self.measure.blocks:
            least[:, block.axes] = np.minimum(least[:, block.axes], block.draw_least(size, rng))
        return self.measure.points_at(least)

    def _maxima_at(self, n: int, size: int, rng: np.random.Generator) -> Floats:
        """Draw the points beyond a level that each margin passes, but for a chance of 4e-18."""
        scales, offsets, centre = self._constants(n)
        floor = np.full(self.dim, -np.inf)
        if n > 80:
            level = np.array([math.log(40) - math.log(n)])
            floor = np.concatenate([x.tail.offsets_at(level) for x in self._domains]) - offsets
        whole = Rectangles.whole(self.dim)
        beyond = whole.minus(Rectangles(whole.low, floor[None])) if n > 80 else whole
        boxes = Rectangles.between(self._side * beyond.low, self._side * beyond.high)
        source = EmpiricalPointProcess(self.law, n).point_source
        plan = source.plan(tuple(patches(centre, boxes, located=True)))
        require_memory(4 * size * plan.points * self.dim)
        drawn, maxima = plan.draw(size, rng), np.full((size, self.dim), -np.inf)
        points = self._side * drawn.offsets(centre)[drawn.placeholders :] / scales
        np.maximum.at(maxima, drawn.replication, points)
        return maxima

    def empirical(self, n: int) -> EmpiricalPointProcess:
        """Return the exact process of n draws, in this limit's coordinates.

        Parameters
        ----------
        n : int
            The sample size.

        Returns
        -------
        EmpiricalPointProcess
            With centre b_n and scale a_n. ``Box(inf)`` holds the points above b_n.
        """
        scales, _, centre = self._constants(n)
        maps = {y: -y for y in sp.symbols(f"y1:{self.dim + 1}")} if self.lower else None
        law = self._domains[0].tail.law if self.dim == 1 else self.law
        return EmpiricalPointProcess(law, n, Normalisation(centre, scales, maps=maps))

    def convergence(
        self, region: Region, n: Sequence[int], *, size: int = 1000, rng: Seed = None
    ) -> Convergence:
        """Return how close the empirical process is to the limit on a set, for each n.

        Parameters
        ----------
        region : Region
            The set A.
        n : sequence of int
            The sample sizes.
        size : int
            The number of replications of the compensator.
        rng : int or numpy.random.Generator, optional
            The seed or generator of the random numbers.

        Returns
        -------
        Convergence
            The exact means and distances, and the simulated compensator.
        """
        ends = Centre(tuple(domain.tail.end for domain in self._domains))
        return convergence_of(self.empirical, {ends: self}, region, n, size, rng)[0]

    def plot(self, ax: "Axes | None" = None, *, n: Sequence[int] = (10**2, 10**4, 10**8)) -> "Axes":
        """Draw the exact distribution function of the maximum at some n, against its limit.

        In several dimensions it is drawn along the curve on which the margins' levels are equal.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.
        n : sequence of int
            The sample sizes.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        x = self.measure.points_at(np.geomspace(5, 0.03, 60)[:, None].repeat(self.dim, axis=1))
        event = r"$-$minimum" if self.lower else "maximum"
        ax = drawing.axes(ax, "$x$" if self.dim == 1 else "$x_1$", f"P({event} ≤ $x$)")
        ax.plot(x[:, 0], self.cdf(x), color="0.75", linewidth=5, label="limit")
        for size in n:
            drawing.curve(ax, x[:, 0], self.cdf(x, n=size), f"$n = {drawing.typeset(size, 3)}$")
        ax.legend(frameon=False)
        return ax

    def __repr__(self) -> str:
        return f"MaximaLimit({self.law}{', lower=True' if self.lower else ''})"

    @locked
    def _repr_latex_(self) -> str:
        rows, x = [], sp.Symbol("x")
        for domain in self._domains:
            xi = domain.xi
            mean = sp.exp(-x) if xi.is_zero else (1 + xi * x) ** (-1 / xi)
            row = rf"\xi &= {as_latex(xi)}, \quad -\log G(x) = {as_latex(mean)}"
            with suppress(ValueError):
                a, b = map(as_latex, domain.closed_norming)
                row += rf", \quad a_n \sim {a}, \quad b_n \approx {b}"
            rows.append(row)
        return r"$\begin{aligned}" + r" \\ ".join(rows) + r"\end{aligned}$"


def _log_size(n: int) -> float:
    if (n := as_count(n, "n", least=2)) > MAX_N:
        raise TooLarge("n is past the limit of 1e300")
    return math.log(n)


def _uniform_margins(law: Law) -> Law:
    if law.dim == 1:
        return marginal(Independence(), (0,))
    if isinstance(law := copula_of(law), ProductLaw):
        return ProductLaw(list(map(_uniform_margins, law.laws)))
    if isinstance(law, MixtureLaw) and share_margins(law.laws):
        return MixtureLaw(list(map(_uniform_margins, law.laws)), law.weights)
    if not isinstance(law, Copula):
        raise RateUndecided(f"the copula of {law} is not known; state the law as a SklarLaw")
    return law
