"""The fitted joint tail, and other laws that the sample makes plausible.

Callers silence NumPy's warnings.
"""

import numpy as np
from scipy import special
from scipy.stats import qmc

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc.extremes import calibration
from pointproc.extremes.column.cells import threshold_for
from pointproc.extremes.column.fitted_end import FittedEnd
from pointproc.extremes.joint.censored import FAMILIES, CensoredFit, CensoredSample, Member, column
from pointproc.extremes.joint.margin import Margin
from pointproc.extremes.joint.strips import Scenario, Strips
from pointproc.extremes.ranked_sample import RankedSample

SCENARIOS = 512


class JointTail:
    """Two margins, and each family's censored fit, with the best first."""

    def __init__(self, ranks: RankedSample, thresholds: Floats | None) -> None:
        self.ranks, self.margins, counts = ranks, [], []
        for axis in 0, 1:
            one = ranks.column(axis)
            level = None if thresholds is None else thresholds[axis] * ranks.signs[axis]
            end = FittedEnd(one, level, calibration.MARGIN_ROWS)
            self.margins.append(Margin(end))
            wanted = round(end.count * calibration.COPULA_ROWS / calibration.MARGIN_ROWS)
            censored = threshold_for(one, max(min(wanted, ranks.n // 3), end.count))
            counts.append(int(np.searchsorted(end.ordered, censored)))
        sample = CensoredSample(ranks, counts)
        self.fits = sorted(
            (CensoredFit(family, sample) for family in FAMILIES),
            key=lambda x: -x.log_likelihood - np.log(x.best.family.prior),
        )
        self.weights = special.softmax(
            [x.log_likelihood / x.divisor + np.log(x.best.family.prior) for x in self.fits]
        )
        sample.require_fit(self.fits[0].best)
        first, second = self.margins
        self.best = Scenario((first.fitted, second.fitted), self.fits[0].best)
        self.inflation = max(sample.inflation, *(x.end.rate.inflation for x in self.margins))
        self.points = -ranks.columns.T
        self.in_body = (self.points <= [x.threshold for x in self.margins]).all(axis=1)

    @cached_property
    def uniforms(self) -> Floats:
        """A fixed, even design: six rows for the margins, one for the copula, two for counts."""
        return qmc.Sobol(9, rng=0).random(SCENARIOS).T

    @cached_property
    def scenarios(self) -> list[Scenario]:
        """Draws from the posterior. The margins err together, as their rows' scores do."""
        scores = np.concatenate([margin.end.scores() for margin in self.margins])
        correlations = np.corrcoef(scores)
        # Within a margin the three draws are independent by construction, so whiten each.
        whiten = np.zeros((6, 6))
        for block in np.s_[:3, :3], np.s_[3:, 3:]:
            whiten[block] = _power(correlations[block], -0.5)
        normals = _power(whiten @ correlations @ whiten, 0.5) @ special.ndtri(self.uniforms[:6])
        tails = zip(*map(Margin.plausible, self.margins, np.split(normals, 2)), strict=True)
        return list(map(Scenario, tails, self._members(self.uniforms[6])))

    def _members(self, levels: Floats) -> list[Member]:
        """Share the unit interval among the families, and each part among its strengths."""
        ends, members = self.weights.cumsum(), dict[int, Member]()
        chosen = np.searchsorted(ends, levels).clip(max=len(ends) - 1)
        for k in np.unique(chosen):
            rows = np.flatnonzero(chosen == k)
            drawn = self.fits[k].plausible((ends[k] - levels[rows]) / self.weights[k])
            members.update(zip(rows.tolist(), drawn, strict=True))
        return [members[row] for row in range(len(levels))]

    def draw_across(self, s: Floats, strips: Strips, axis: int, rng: np.random.Generator) -> Floats:
        """Draw the other column within each strip's height, given this axis's chances."""
        family, strength = self.best.member.seen_from(axis)
        along, margin = column(s), self.margins[1 - axis]
        ends = [margin.survival(y, margin.fitted) for y in (strips.top, strips.bottom)]
        least, most = (family.given(along, column(t), strength) for t in ends)
        target = least + rng.random(len(s)) * (most - least)
        low, high = (special.logit(column(t).u) for t in ends)
        for _ in range(45):
            middle = (low + high) / 2
            is_short = family.given(along, column(special.expit(middle)), strength) < target
            low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
        return margin.level(special.expit(high), margin.fitted)


def _power(matrix: Floats, exponent: float) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * values.clip(1e-9) ** exponent @ vectors.T
