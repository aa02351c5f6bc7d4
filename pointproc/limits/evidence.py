"""What a study found, and its verdicts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from pointproc._util import drawing
from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc._util.results import table
from pointproc.limits.approach import EXACT, Approach
from pointproc.limits.decompounding import ClusterEstimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEVEL, POWER = 0.01, 0.9
_SLOW = 0.1  # a smaller power of n is more likely a power of its logarithm
_LEVEL_OF_MEANS = 0.001
_SETTLED, _ROUNDING = 0.05, 1e-8


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study:
    """The evidence for a Poisson or compound Poisson limit. Its verdicts are at the largest n.

    Attributes
    ----------
    n : tuple of int
        The sample sizes.
    size : int
        The number of replications for each n.
    limit_mean : ndarray of shape (centres, sets)
        The conjectured means.
    mean : ndarray of shape (len(n), centres, sets)
        The expected counts: exact, or else the averages of the simulated ones.
    mean_standard_error : ndarray of that shape, or None
        None where the means are exact.
    compensator_mean, compensator_std : ndarray of that shape, or None
        None where no compensator is known.
    poisson_pvalue : ndarray of shape (len(n),)
        That every count has the limit's law; by Bonferroni over Pearson's tests and, for a Poisson
        limit, tests of dispersion.
    independence_pvalue : ndarray of shape (len(n),)
        That counts on disjoint sets, and at distinct centres, are independent in pairs; by
        Bonferroni over Fisher's tests. It is 1 where there is no such pair.
    is_compound : bool
        Whether the conjecture is compound Poisson.
    clusters : tuple of ClusterEstimate or None
        For each centre, the extremal index and the cluster sizes at the largest n. It is None
        where no set is empty in ten replications and occupied in ten.
    detectable_index : float or None
        Clusters with this extremal index, or a lower one, are rejected as Poisson in at least 9
        studies of 10. It is 0 if the study is too small to see any, and None for a compound limit.
    """

    n: tuple[int, ...]
    size: int
    limit_mean: Floats
    mean: Floats
    compensator_mean: Floats | None
    compensator_std: Floats | None
    poisson_pvalue: Floats
    independence_pvalue: Floats
    mean_standard_error: Floats | None = None
    is_compound: bool = False
    clusters: tuple[ClusterEstimate | None, ...] = ()
    detectable_index: float | None = None
    _approach: Approach | None = None

    def _worst(self, errors: Floats) -> Floats:
        """Return, for each n, the largest error relative to the limit's mean."""
        return (errors / np.where(self.limit_mean > 0, self.limit_mean, 1)).max(axis=(1, 2))

    @property
    def mean_error(self) -> Floats:
        """For each n, the largest relative error of an expected count."""
        return self._worst(np.abs(self.mean - self.limit_mean))

    @property
    def compensator_error(self) -> Floats | None:
        """For each n, the largest relative root mean square of Λ(A) less the limit's mean."""
        if self.compensator_mean is None or self.compensator_std is None:
            return None
        return self._worst(np.hypot(self.compensator_mean - self.limit_mean, self.compensator_std))

    @property
    def error(self) -> Floats:
        """The compensator's error, or the mean's where there is no compensator."""
        return self.mean_error if self.compensator_error is None else self.compensator_error

    @property
    def order(self) -> float | None:
        """The p for which the error falls like n**-p, at the last two n that are above rounding."""
        if self._is_all_simulated:
            return None
        n, error = (x[self.error > _ROUNDING][-2:] for x in (np.array(self.n, float), self.error))
        return float(np.log(error[0] / error[1]) / np.log(n[1] / n[0])) if len(n) == 2 else None

    @property
    def settles(self) -> bool:
        """Whether the error is rounding, or is below 5% and fell by a fifth in the last step.

        The exact mean must also tend to the limit's, as far as extrapolation in n can tell.
        With neither a compensator nor an exact mean, only :attr:`mean_converges` is asked.
        """
        return (self._is_all_simulated or _has_settled(self.error)) and self.mean_converges

    @property
    def _is_all_simulated(self) -> bool:
        return self.mean_standard_error is not None and self.compensator_mean is None

    @property
    def _noise_in_means(self) -> tuple[Floats, float]:
        """The standard errors of the last simulated means, and how many of them chance explains."""
        assert self.mean_standard_error is not None
        # Counts that were all zero show no variance of their own.
        errors = np.maximum(self.mean_standard_error[-1], np.sqrt(self.limit_mean / self.size))
        return errors, -float(special.ndtri(_LEVEL_OF_MEANS / (2 * errors.size)))

    @property
    def detectable_mean_error(self) -> float | None:
        """The relative error of a simulated mean that 9 studies of 10 reject; else None."""
        if self.mean_standard_error is None:
            return None
        errors, allowed = self._noise_in_means
        return float(self._worst(errors[None])[0] * (allowed + special.ndtri(POWER)))

    @cached_property
    def mean_converges(self) -> bool:
        """Whether the exact expected counts tend to the limit's, and not merely come close.

        Simulated means can only be tested, at the largest n and at level 0.001.
        """
        if self.mean_standard_error is not None:
            errors, allowed = self._noise_in_means
            return bool((np.abs(self.mean[-1] - self.limit_mean) <= allowed * errors).all())
        if self._approach is None:
            return bool(self.mean_error[-1] < EXACT or _has_settled(self.mean_error))
        return self._approach.tends_to(self.limit_mean)

    @property
    def is_poisson(self) -> bool:
        """Whether the counts pass as Poisson, or as the compound conjecture, at level 0.01."""
        return bool(self.poisson_pvalue[-1] > LEVEL)

    @property
    def is_independent(self) -> bool:
        """Whether the pairs of counts pass, at level 0.01."""
        return bool(self.independence_pvalue[-1] > LEVEL)

    @property
    def confirmed(self) -> bool:
        """Whether all three verdicts are for the limit. A true one fails about 2% of studies."""
        return self.settles and self.is_poisson and self.is_independent

    def __repr__(self) -> str:
        columns = {
            "n": [f"{n:.6g}" for n in self.n],
            "mean error": [f"{x:.2e}" for x in self.mean_error],
            "compensator error": [f"{x:.2e}" for x in self.error],
            "Poisson p": [f"{x:.3g}" for x in self.poisson_pvalue],
            "independence p": [f"{x:.3g}" for x in self.independence_pvalue],
        }
        subject = "compensator"
        if self.compensator_error is None:
            del columns["compensator error"]
            subject = "mean (no compensator is known)"
        law = "compound Poisson" if self.is_compound else "Poisson"
        if self.is_compound and self.compensator_error is None:
            subject = "mean"
        verdicts = {
            f"The {subject} settles on the limit's mean": self.settles,
            f"The counts are {law}": self.is_poisson,
            "Disjoint sets and distinct centres are independent": self.is_independent,
        }
        lines = [f"{claim}: {'yes' if holds else 'NO'}" for claim, holds in verdicts.items()]
        return "\n".join([table(columns), *lines, *self._pace(), *self._remarks()])

    def _pace(self) -> list[str]:
        if self.order is None:
            return []
        first, last = np.log(np.array(self.n, float)[self.error > _ROUNDING][-2:])
        if first > 0 and 0 < self.order < _SLOW:
            exponent = self.order * (last - first) / np.log(last / first)
            if exponent > _SLOW:
                return [f"The approach looks logarithmic, like (log n)^{-exponent:.2f}."]
        return [f"The error goes like n^{-self.order:.2f}."]

    def _remarks(self) -> list[str]:
        """Say how much a pass means, and what a failure looks like."""
        lines = []
        if (error := self.detectable_mean_error) is not None:
            lines.append(f"The means are simulated; an error of {error:.0%} would have been seen.")
        if self.is_poisson and self.detectable_index == 0:
            lines.append("The study is too small to have seen clusters.")
        elif self.is_poisson and self.detectable_index is not None:
            index = np.floor(100 * self.detectable_index) / 100
            lines.append(f"An extremal index of {index:.2f} or less would have been seen.")
        if self.is_compound or not self.is_poisson:
            for k, found in enumerate(self.clusters):
                if found is None:
                    lines.append("To estimate clusters, add a set whose mean is about 1.")
                elif found.confidence_interval(1 - LEVEL).high < 1:
                    lines.append(
                        (f"Centre {k}: " if len(self.clusters) > 1 else "") + found._summary
                    )
        return lines

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the errors and the p-values against n. Errors below rounding are left out.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        ax = drawing.axes(ax, "sample size $n$", "relative error, or p-value")
        series = [
            ("error of the mean", self.mean_error, "o"),
            ("error of the compensator", self.compensator_error, "s"),
            ("p-value: Poisson", self.poisson_pvalue.clip(1e-12), "^"),
            ("p-value: independent", self.independence_pvalue.clip(1e-12), "v"),
        ]
        drawing.against_n(ax, self.n, series, floor=1e-13)
        return ax


def _has_settled(errors: Floats) -> bool:
    *earlier, last = errors
    return bool(last < _ROUNDING or (last < _SETTLED and earlier and last < 0.8 * earlier[-1]))
