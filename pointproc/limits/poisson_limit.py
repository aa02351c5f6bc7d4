"""The Poisson limits of empirical processes, at one centre or at several."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util import drawing
from pointproc._util.checks import Floats, Seed, as_count
from pointproc.errors import NoMass
from pointproc.geometry import Orthant, Region, as_orthant
from pointproc.laws import as_law
from pointproc.limits.convergence import Convergence, convergence_of
from pointproc.limits.mean_measure import LimitMeasure
from pointproc.limits.scales import closed_scale, solve_scale
from pointproc.processes import EmpiricalPointProcess, JointProcess, PoissonProcess
from pointproc.rates import Rate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class PoissonLimit(PoissonProcess):
    """The limit of a sample under the microscope at one point: a Poisson process with mean W.

    In each orthant e, the scale a_n solves ``n F(box from at to at + a_n e) = 1``, and the points
    ``(Y_i - at) / a_n`` tend to a Poisson process with mean ``W(t)`` on [0, t].

    Parameters
    ----------
    law : Law
        Or anything that :func:`as_law` takes.
    at : number or sequence of numbers
        The centre. An infinite coordinate is first mapped by y → -1/y, which gives the classical
        limit of heavy-tailed maxima: +inf is approached from the orthant -1.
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
        self, law: Any, at: Any, *, normalisation: Literal["mass", "index"] = "mass"
    ) -> None:
        if normalisation not in ("mass", "index"):
            raise ValueError(f"normalisation is 'mass' or 'index', not {normalisation!r}")
        self.law = as_law(law)
        self.at = self.law.centre(at)
        self.normalisation = normalisation
        self._rates: dict[Orthant, Rate] = {}
        seen, centre = self.law.seen_from(self.at)
        for orthant in seen.orthants_at(centre):
            with suppress(NoMass):
                self._rates[orthant] = self.law.rate(self.at, orthant)
        if not self._rates:
            raise NoMass(f"{self.law} has no mass near {self.at}")
        if normalisation == "index" and any(
            rate.log_power != 0 or rate.drifts for rate in self._rates.values()
        ):
            raise ValueError("the rate has a logarithmic factor, so n**(-1/index) gives no limit")
        measure = LimitMeasure(self.law, self.at, self._rates, normalisation == "index")
        super().__init__(measure)

    @property
    def rates(self) -> dict[Orthant, Rate]:
        """The rate of each orthant that has mass."""
        return dict(self._rates)

    @property
    def rate(self) -> Rate:
        """The rate, where only one orthant has mass."""
        return self._rates[self._orthant(None, "rates[orthant]")]

    def scale(self, n: int, orthant: ArrayLike | None = None) -> float:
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
        float
            The scale a_n.
        """
        signs = self._orthant(orthant, "scale(n, orthant)")
        if self.normalisation == "index":
            return closed_scale(self._rates[signs], as_count(n, "n", least=1), constant=False)
        return solve_scale(self.law, self.at, signs, self._rates[signs], as_count(n, "n", least=1))

    def asymptotic_scale(self, n: int, orthant: ArrayLike | None = None) -> float:
        """Return the value of the closed form :attr:`Rate.scale`, which tends to the root.

        Parameters
        ----------
        n : int
            The sample size.
        orthant : +1, -1 or a tuple of them, optional
            One that has mass.

        Returns
        -------
        float
            The closed form's value.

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
        rate = self._rates[self._orthant(orthant, "asymptotic_scale(n, orthant)")]
        return closed_scale(rate, as_count(n, "n", least=2), constant=self.normalisation == "mass")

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
        t = np.ones((121, self.dim))
        t[:, 0] = np.linspace(0, 3, len(t))
        ax = drawing.mass_ratio_axes(ax, self.dim)
        ax.plot(t[:, 0], self._rates[signs](t), color="0.75", linewidth=5, label="$W(t)$")
        for size in n:
            h = self.scale(size, signs) * np.array(signs)
            ratio = np.exp(self.law.log_mass(self.at, h * t) - self.law.log_mass(self.at, h))
            drawing.curve(ax, t[:, 0], ratio, f"$h$ = {abs(h[0]):.2g}")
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
        scales = {orthant: self.scale(n, orthant) for orthant in self._rates}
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
        signs = next(iter(self._rates)) if orthant is None else as_orthant(orthant, self.dim)
        if signs not in self._rates:
            raise NoMass(f"the orthant {signs} has no mass next to {self.at}, and so no scale")
        return signs

    def __repr__(self) -> str:
        option = "" if self.normalisation == "mass" else ", normalisation='index'"
        return f"PoissonLimit({self.law}, at={self.at}{option})"

    def _repr_latex_(self) -> str:
        rows = (
            rf"({','.join('+' if sign > 0 else '-' for sign in orthant)}):\quad & {rate.latex()}"
            for orthant, rate in self._rates.items()
        )
        return r"$\begin{aligned}" + r" \\ ".join(rows) + r"\end{aligned}$"


class JointLimit(JointProcess):
    """The independent Poisson limits of one sample at several centres.

    It is a tuple of :class:`PoissonLimit`, and its ``simulate`` has shape
    ``(size, centres, sets)``.

    Parameters
    ----------
    law : Law
        Or anything that :func:`as_law` takes.
    at : sequence of centres
        All distinct.

    References
    ----------
    Dabrowski, Ivanoff and Kulik, *Poisson limits for empirical point processes*, Theorems 3.3 and
    3.4.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> ends = JointLimit(stats.beta(2, 3), at=[0, 1])
    >>> [limit.rate.index for limit in ends]
    [2, 3]
    >>> ends.empirical(10**18).simulate([pp.Cube(1, dim=1)], size=100, rng=0).shape
    (100, 2, 1)
    """

    def __new__(cls, law: Any, at: Sequence[Any]) -> "JointLimit":
        adapted = as_law(law)
        limits = [PoissonLimit(adapted, centre) for centre in at]
        if not limits or len({limit.at for limit in limits}) < len(limits):
            raise ValueError(f"a joint limit needs distinct centres, and at least one, not {at}")
        return super().__new__(cls, limits)

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.limits[0].law, [limit.at for limit in self.limits]

    @property
    def limits(self) -> tuple[PoissonLimit, ...]:
        """The limit at each centre."""
        return tuple(self)  # type: ignore[arg-type]

    @property
    def rates(self) -> list[dict[Orthant, Rate]]:
        """For each centre, the rate of each orthant that has mass."""
        return [limit.rates for limit in self.limits]

    def scale(self, n: int, orthant: ArrayLike | None = None) -> Floats:
        """Return each centre's a_n. The orthant may be left out where each has only one.

        Parameters
        ----------
        n : int
            The sample size.
        orthant : +1, -1 or a tuple of them, optional
            One that has mass.

        Returns
        -------
        ndarray
            One scale for each centre.
        """
        return np.array([limit.scale(n, orthant) for limit in self.limits])

    def empirical(self, n: int) -> JointProcess:
        """Return each centre's empirical process. All read one sample of size n.

        Parameters
        ----------
        n : int
            The sample size.

        Returns
        -------
        JointProcess
            One empirical process for each centre.
        """
        return JointProcess(limit.empirical(n) for limit in self.limits)

    def convergence(
        self, region: Region, n: Sequence[int], *, size: int = 1000, rng: Seed = None
    ) -> tuple[Convergence, ...]:
        """Return each centre's :meth:`PoissonLimit.convergence`, under their joint filtration.

        Parameters
        ----------
        region : Region
            A set, in local coordinates.
        n : sequence of int
            The sample sizes.
        size : int
            The number of replications.
        rng : int or numpy.random.Generator, optional
            The seed or generator of the random numbers.

        Returns
        -------
        tuple of Convergence
            One for each centre.
        """
        limits = {limit.at: limit for limit in self.limits}
        return convergence_of(self.empirical, limits, region, n, size, rng)

    def __repr__(self) -> str:
        return "JointLimit({}, at={})".format(*self.__getnewargs__())
