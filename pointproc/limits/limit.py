"""What every limit of an empirical process shares: how far away it is at a given n."""

import math
from abc import abstractmethod

from pointproc._util.checks import as_probability
from pointproc._util.progress import progress
from pointproc.errors import AccuracyError, TooLarge
from pointproc.geometry import Region
from pointproc.limits.distance import count_distance
from pointproc.processes import EmpiricalPointProcess, PoissonProcess

_DECADES = (300, 200, 130, 80, 50, 30, 20, 15, 12, 10, 8, 7, 6, 5, 4, 3, 2, 1)
_ROUNDING = 1e-9  # of a distance, whose two means are each accurate to about this


class Limit(PoissonProcess):
    """A Poisson process that the points of n draws tend to."""

    @abstractmethod
    def empirical(self, n: int) -> EmpiricalPointProcess:
        """Return the process of n draws that tends to this limit.

        Parameters
        ----------
        n : int
            The sample size.

        Returns
        -------
        EmpiricalPointProcess
            In the limit's coordinates.
        """

    def distance(self, region: Region, n: int) -> float:
        """Return the total variation between a set's count among n draws and in the limit.

        Parameters
        ----------
        region : Region
            The set A.
        n : int
            The sample size.

        Returns
        -------
        float
            The distance from Binomial(n, F(A)) to Poisson(W(A)). It hangs on the difference of
            their means, so its error is about 1e-9 however small it is.
        """
        process = self.empirical(n)
        return count_distance(process.n, process.mean(region), self.mean(region))

    @progress("searching")
    def sample_size(self, region: Region, error: float) -> int:
        """Return, to within 1%, the n from which a set's :meth:`distance` stays below an error.

        Larger sizes are looked at too, on a ladder, so a chance crossing of the means is passed.

        Parameters
        ----------
        region : Region
            The set A.
        error : float
            The total variation that is allowed, from 1e-7 up.

        Returns
        -------
        int
            The sample size, which is at least 10.
        """
        if (error := as_probability(error, "error")) < 100 * _ROUNDING:
            raise ValueError("the masses are not accurate enough for an error below 1e-7")
        distances = self._ladder(region, floor=max(error / 1000, _ROUNDING))
        *_, (top, last) = distances.items()
        if last > error:
            raise TooLarge(f"the distance is still {last:.2g} at n = 1e{top}: {self.pace(region)}")
        low: float = max((k for k, x in distances.items() if x > error), default=0)
        high: float = min(k for k in distances if k > low)
        while low and high - low > 0.004:
            middle = (low + high) / 2
            is_far = self.distance(region, math.ceil(10**middle)) > error
            low, high = (middle, high) if is_far else (low, middle)
        return math.ceil(10**high)

    def _ladder(self, region: Region, floor: float) -> dict[int, float]:
        """Return the distances by log10 n, until two in a row are below the floor."""
        found: dict[int, float] = {}
        for decades in reversed(_DECADES):
            try:
                found[decades] = self.distance(region, 10**decades)
            except AccuracyError:
                if len(found) < 3:
                    raise
                break
            except ValueError:  # a small sample may have no scale
                if found or decades == _DECADES[0]:
                    raise
            if len(found) > 2 and max(list(found.values())[-2:]) < floor:
                break
        return found

    def pace(self, region: Region) -> str:
        """Return how a set's :meth:`distance` falls: as a power of n, or of its logarithm.

        Parameters
        ----------
        region : Region
            The set A.

        Returns
        -------
        str
            With the exponent, as measured at the largest sizes that are above rounding.
        """
        found = [x for x in self._ladder(region, 10 * _ROUNDING).items() if x[1] > 10 * _ROUNDING]
        if len(found) < 3:
            return "the distance is below rounding from the first"
        (first, a), (second, b), (third, c) = found[-3:]
        before = math.log10(a / b) / (second - first)
        last = math.log10(b / c) / (third - second)
        if third >= 30 and last < 0.85 * before:
            exponent = math.log(b / c) / math.log(third / second)
            return f"the approach is logarithmic, like (log n)^{-exponent:.2f}"
        return f"the distance falls like n^{-last:.3g}"
