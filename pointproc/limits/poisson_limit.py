"""The Poisson limit of an empirical process at one centre."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pointproc._util import drawing
from pointproc._util.checks import Seed, as_count
from pointproc._util.frozen import cached_property
from pointproc.errors import NoMass, RateUndecided, VanishesRapidly
from pointproc.geometry import Orthant, Region, as_orthant
from pointproc.laws import as_law
from pointproc.laws.functions.marginal import marginal
from pointproc.limits.convergence import Convergence, convergence_of
from pointproc.limits.limit import Limit
from pointproc.limits.marks import MarkedMeasure
from pointproc.limits.mean_measure import LimitMeasure
from pointproc.limits.scales import closed_scale, solve_scale
from pointproc.normalisation.normalisation import without_marks
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.timeouts import in_time
from pointproc.processes import EmpiricalPointProcess
from pointproc.rates import Rate
from pointproc.rates.axis_weights import idle_axes
from pointproc.rates.second_order import second_term

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class PoissonLimit(Limit):
    """The limit of a sample under the microscope at one point: a Poisson process with mean W.

    In each orthant e, the scale a_n solves ``n F(box from at to at + a_n e) = 1``, and the points
    ``(Y_i - at) / a_n`` tend to a Poisson process with mean ``W(t)`` on [0, t].

    Parameters
    ----------
    law : Law
        Or anything that :func:`as_law` takes.
    at : number or sequence of numbers
        The centre. An infinite coordinate is first mapped by y → -1/y, which gives the classical
        limit of heavy-tailed maxima: +inf is approached from the orthant -1. An axis whose entry
        is None has no centre, and keeps its own values: a time, a mark or a concomitant. Rates,
        weights and orthants are then those of the other axes.
    weights : sequence of positive numbers or "auto", optional
        Axis j is scaled by ``a_n**weights[j]``, as in :meth:`Law.rate`.
    normalisation : {"mass", "index"}
        With "index" the scale is ``n**(-1/index)``, which needs no knowledge of the constant,
        and the mean is ``constant * W``.

    Raises
    ------
    NoMass, NotRegularlyVarying, RateUndecided
        If no orthant has mass, or one that has mass has no rate.

    References
    ----------
    Dabrowski, Ivanoff and Kulik, *Poisson limits for empirical point processes*, Theorems 3.1 and
    3.4.

    Examples
    --------
    >>> import pointproc as pp, sympy as sp
    >>> x, y = sp.symbols("x y")
    >>> limit = PoissonLimit(pp.DensityLaw(x + y, {x: (0, 1), y: (0, 1)}), at=(0, 0))
    >>> limit.rate.W, limit.scale(10**15), limit.mean(pp.Box((2, 1)))
    (t1*t2*(t1 + t2)/2, 1e-05, 3.0)
    """

    def __init__(
        self,
        law: Any,
        at: Any,
        *,
        weights: Any = None,
        normalisation: Literal["mass", "index"] = "mass",
    ) -> None:
        if normalisation not in ("mass", "index"):
            raise ValueError(f"normalisation is 'mass' or 'index', not {normalisation!r}")
        self.law = as_law(law)
        at, marks = without_marks(at)
        self.at = self.law.centre(at)
        self._centred = tuple(k for k in range(self.law.dim) if k not in marks)
        if not self._centred:
            raise ValueError("at least one axis needs a centre")
        self._margin = marginal(self.law, self._centred)
        self._centre = Centre(tuple(self.at.exact[k] for k in self._centred))
        if marks and np.ndim(weights) == 1 and len(weights) == self.law.dim:
            weights = [weights[k] for k in self._centred]
        self._weights = weights if np.ndim(weights) == 0 else tuple(weights)
        self.normalisation = normalisation
        self._rates: dict[Orthant, Rate] = {}
        seen, centre = self._margin.seen_from(self._centre)
        for orthant in seen.orthants_at(centre):
            with suppress(NoMass):
                self._rates[orthant] = self._rate_in(orthant)
        if not self._rates:
            raise NoMass(f"{self.law} has no mass near {self.at}")
        if normalisation == "index" and any(
            rate.log_power != 0 or rate.drifts for rate in self._rates.values()
        ):
            raise ValueError("the rate has a logarithmic factor, so n**(-1/index) gives no limit")
        measure = LimitMeasure(self._margin, self._centre, self._rates, normalisation == "index")
        super().__init__(
            MarkedMeasure(self.law, self.at, self._centred, measure) if marks else measure
        )

    def _rate_in(self, orthant: Orthant) -> Rate:
        try:
            return self._margin.rate(self._centre, orthant, self._weights)
        except VanishesRapidly as error:
            raise VanishesRapidly(
                f"{error}. For a light tail, MaximaLimit(law) shifts the points too"
            ) from None

    def _by_axis(self, side: float, orthant: Orthant) -> Any:
        """Return a scale as one number, unless there are weights or marks."""
        if self._weights is None and len(self._centred) == self.dim:
            return side
        scales = np.ones(self.dim)
        scales[list(self._centred)] = side ** np.array(self._rates[orthant].weights, dtype=float)
        return scales

    @property
    def rates(self) -> dict[Orthant, Rate]:
        """The rate of each orthant that has mass."""
        return dict(self._rates)

    @property
    def rate(self) -> Rate:
        """The rate, where only one orthant has mass."""
        return self._rates[self._orthant(None, "rates[orthant]")]

    def scale(self, n: int, orthant: ArrayLike | None = None) -> Any:
        """Return a_n, the numerical root of ``n F(cube of side a_n) = 1``.

        The orthant may be left out where only one has mass.

        Parameters
        ----------
        n : int
            The sample size.
        orthant : +1, -1 or a tuple of them, optional
            One that has mass.

        Returns
        -------
        float or ndarray of shape (d,)
            The scale a_n. With weights or marks, the scale of each axis, which is 1 for a mark.
        """
        signs, n = self._orthant(orthant, "scale(n, orthant)"), as_count(n, "n", least=1)
        rate = self._rates[signs]
        if self.normalisation == "index":
            return self._by_axis(closed_scale(rate, n, constant=False), signs)
        return self._by_axis(solve_scale(self._margin, self._centre, signs, rate, n), signs)

    def asymptotic_scale(self, n: int, orthant: ArrayLike | None = None) -> Any:
        """Return the value of the closed form :attr:`Rate.scale`, which tends to the root.

        Parameters
        ----------
        n : int
            The sample size.
        orthant : +1, -1 or a tuple of them, optional
            One that has mass.

        Returns
        -------
        float or ndarray of shape (d,)
            The closed form's value, shaped as for :meth:`scale`.

        Examples
        --------
        >>> import pointproc as pp, sympy as sp
        >>> x = sp.Symbol("x")
        >>> limit = PoissonLimit(pp.DensityLaw(-sp.log(x), {x: (0, 1)}), at=0)
        >>> limit.rate.scale
        1/(n*log(n))
        >>> round(limit.asymptotic_scale(10**100) / limit.scale(10**100), 2)
        1.03
        """
        signs, n = self._orthant(orthant, "asymptotic_scale(n, orthant)"), as_count(n, "n", least=2)
        side = closed_scale(self._rates[signs], n, constant=self.normalisation == "mass")
        return self._by_axis(side, signs)

    @locked
    def second_order(self, orthant: ArrayLike | None = None) -> sp.Expr:
        """Return the leading term of ``n F(a_n t) - W(t)``, where the law's formula gives one.

        Parameters
        ----------
        orthant : +1, -1 or a tuple of them, optional
            One that has mass.

        Returns
        -------
        sympy.Expr
            A formula in ``n`` and ``t1, ..., td``. It is zero if the mean is exact.

        Examples
        --------
        >>> from scipy import stats
        >>> PoissonLimit(stats.expon(), at=0).second_order()
        t1*(1 - t1)/(2*n)
        """
        signs = self._orthant(orthant, "second_order(orthant)")
        (law, centre), rate = self._margin.seen_from(self._centre), self._rates[signs]
        if law.symbolic is None or self.normalisation != "mass":
            raise RateUndecided(
                "a second-order term needs a law with a formula, and the default normalisation; "
                "pace(region) measures the approach"
            )
        order, shape = in_time(second_term, law.symbolic, centre, signs, rate)
        return shape * rate.scale**order if shape != 0 else shape

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        n: Sequence[int] = (10**2, 10**4, 10**8),
        orthant: ArrayLike | None = None,
    ) -> "Axes":
        """Draw the ratio F(B(h t)) / F(B(h)) at h = a_n, against its limit W(t).

        The first side of the box runs from 0 to 3, and the others stay at 1. The orthant is by
        default the first that has mass.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.
        n : sequence of int
            The sample sizes whose scales are shown.
        orthant : +1, -1 or a tuple of them, optional
            One that has mass.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        signs = self._orthant(next(iter(self._rates)) if orthant is None else orthant, "")
        t = np.ones((121, len(signs)))
        t[:, 0] = np.linspace(0, 3, len(t))
        ax = drawing.mass_ratio_axes(ax, len(signs))
        ax.plot(t[:, 0], self._rates[signs](t), color="0.75", linewidth=5, label="$W(t)$")
        for size in n:
            h = np.broadcast_to(self.scale(size, signs), self.dim)[list(self._centred)] * signs
            logs = self._margin.log_mass(self._centre, np.r_[h[None], h * t])
            ratio = np.exp(logs[1:] - logs[0])
            drawing.curve(ax, t[:, 0], ratio, f"$h = {drawing.typeset(abs(h[0]))}$")
        ax.legend(frameon=False)
        return ax

    def empirical(self, n: int) -> EmpiricalPointProcess:
        """Return the process of n draws, at the scales that make it tend to this limit.

        Parameters
        ----------
        n : int
            The sample size.

        Returns
        -------
        EmpiricalPointProcess
            With each orthant's scale.
        """
        scales: dict[Orthant, Any] = {}
        for orthant in self._rates:
            own = dict(zip(self._centred, orthant, strict=True))
            sides = ([own[k]] if k in own else [1, -1] for k in range(self.dim))
            scales |= dict.fromkeys(itertools.product(*sides), self.scale(n, orthant))
        return EmpiricalPointProcess(self.law, n, self.at, scales)

    def convergence(
        self, region: Region, n: Sequence[int], *, size: int = 1000, rng: Seed = None
    ) -> Convergence:
        """Return how close the empirical process is to the limit on a set, for each n.

        Parameters
        ----------
        region : Region
            The set A. The joint filtration's window is the least cube around it.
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

        Examples
        --------
        >>> import pointproc as pp
        >>> limit = PoissonLimit(pp.copulas.FGM(0.5), at=(1, 1))
        >>> limit.convergence(pp.Box((-2, -1)), n=[10**2, 10**6], rng=0).mean.round(3)
        array([1.946, 1.999])
        """
        return convergence_of(self.empirical, {self.at: self}, region, n, size, rng)[0]

    def _orthant(self, orthant: ArrayLike | None, instead: str) -> Orthant:
        if orthant is None and len(self._rates) > 1:
            raise ValueError(f"the orthants {list(self._rates)} all have mass; use {instead}")
        if orthant is None:
            return next(iter(self._rates))
        if np.size(orthant) == self.dim:  # the signs of marks do not matter
            orthant = np.ravel(orthant)[list(self._centred)]
        signs = as_orthant(orthant, len(self._centred))
        if signs not in self._rates:
            raise NoMass(f"the orthant {signs} has no mass next to {self.at}, and so no scale")
        return signs

    def __repr__(self) -> str:
        at = tuple(x if k in self._centred else None for k, x in enumerate(self.at.exact))
        options = "" if self._weights is None else f", weights={self._weights!r}"
        options += "" if self.normalisation == "mass" else ", normalisation='index'"
        note = f"  # {self._collapse}" if self._collapse else ""
        return f"PoissonLimit({self.law}, at={at}{options}){note}"

    @cached_property
    @locked
    def _collapse(self) -> str:
        """Say so if the scales put every point on an axis, and which weights would not."""
        for orthant, rate in self._rates.items():
            with suppress(ValueError):
                if rate.dim > 1 and (idle := idle_axes(rate)):
                    axis = self._centred[idle[0]] + 1
                    note = f"The limit collapses: coordinate {axis} of every point is 0"
                    with suppress(ValueError):
                        natural = self._margin.rate(self._centre, orthant, "auto")
                        if not idle_axes(natural):
                            note += f"; weights={natural.weights} keep the dependence"
                    return note
        return ""

    def _repr_latex_(self) -> str:
        rows = (
            rf"({','.join('+' if sign > 0 else '-' for sign in orthant)}):\quad & {rate.latex()}"
            for orthant, rate in self._rates.items()
        )
        notes = [rf"& \text{{{self._collapse}}}"] if self._collapse else []
        return r"$\begin{aligned}" + r" \\ ".join([*rows, *notes]) + r"\end{aligned}$"
