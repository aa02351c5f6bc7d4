"""The limits of one sample at several centres."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, Seed
from pointproc.geometry import Orthant, Region
from pointproc.laws import as_law
from pointproc.limits.convergence import Convergence, convergence_of
from pointproc.limits.poisson_limit import PoissonLimit
from pointproc.normalisation.normalisation import without_marks
from pointproc.processes import JointProcess
from pointproc.rates import Rate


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
        if any(without_marks(centre)[1] for centre in at):
            raise ValueError("every axis of a joint limit needs a centre")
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
