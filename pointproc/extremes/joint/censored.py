"""Copulas fitted to a joint tail by a censored likelihood. Callers silence NumPy's warnings.

A coordinate is a column's chance of being more extreme, so the tail is next to (0, 0).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from pointproc import copulas
from pointproc._util.checks import Floats
from pointproc.copulas.extreme_value.tawn import Tawn
from pointproc.copulas.pairs import PAIRS, Column
from pointproc.errors import NoFit
from pointproc.extremes import calibration
from pointproc.extremes.joint.margin import inverted
from pointproc.extremes.ranked_sample import RankedSample

_NODES, _WEIGHTS = special.roots_sh_legendre(20)
_STRONGEST = 0.98


def column(chances: Floats) -> Column:
    """Return chances that a formula can take."""
    inside = np.clip(chances, 1e-100, 1 - 1e-15)
    return Column(inside, 1 - inside)


@dataclass(frozen=True)
class TailFamily:
    """A family with one parameter, its strength, which is near Kendall's τ.

    It lends the tail its upper corner, or if ``is_turned`` its lower one. Student's df,
    or Tawn's two shares, are ``fixed``.
    """

    family: type[copulas.Copula]
    is_turned: bool = False
    weakest: float = 1e-4
    fixed: tuple[float, ...] = ()
    prior: float = 1.0

    @property
    def name(self) -> str:
        is_symmetric = self.weakest < 0
        name = self.family.__name__ + " 180°" * (self.is_turned and not is_symmetric)
        return f"{name} ({', '.join(map(str, self.fixed))})" if self.fixed else name

    @property
    def swapped(self) -> "TailFamily":
        """The family with the two columns exchanged."""
        return replace(self, fixed=self.fixed[::-1])

    def parameters(self, strength: float) -> tuple[float, ...]:
        first = float(PAIRS[self.family].near_tau(strength)[0])
        return first, *self.fixed

    def copula(self, strength: float) -> copulas.Copula:
        """Return the member, with the tail at its upper corner."""
        member = self.family(*self.parameters(strength))
        return member.rotated(180) if self.is_turned and self.weakest > 0 else member

    def log_pdf(self, s: Column, t: Column, strength: float) -> Floats:
        pair = (s, t) if self.is_turned else (s.flipped, t.flipped)
        return PAIRS[self.family].log_pdf(*pair, *self.parameters(strength))

    def given(self, s: Column, t: Column, strength: float) -> Floats:
        """Return P(T < t | S = s)."""
        log_given = PAIRS[self.family].log_given
        assert log_given is not None
        if self.is_turned:
            return np.exp(log_given(s, t, *self.parameters(strength)))
        return -np.expm1(log_given(s.flipped, t.flipped, *self.parameters(strength)))

    def both(self, corners: "Corners", strength: float) -> Floats:
        """Return P(S < s, T < t) at some corners."""
        inside = self.given(corners.along, corners.across, strength)
        if self.swapped != self:
            other = self.swapped.given(corners.along, corners.across, strength)
            inside = np.where(corners.is_swapped, other, inside)
        return corners.least * (inside.reshape(-1, len(_NODES)) @ (3 * _NODES**2 * _WEIGHTS))


class Corners:
    """Points (s, t), with the nodes of a quadrature along the shorter side of each one's box."""

    def __init__(self, s: Floats, t: Floats) -> None:
        self.least, self.is_swapped = np.minimum(s, t), np.repeat(t < s, len(_NODES))
        self.along = column(np.outer(self.least, _NODES**3).ravel())
        self.across = column(np.repeat(np.maximum(s, t), len(_NODES)))


FAMILIES = (
    # With asymptotic dependence
    TailFamily(copulas.Gumbel),
    TailFamily(copulas.HuslerReiss),
    TailFamily(copulas.Clayton, True),
    *(TailFamily(copulas.Student, True, -0.9, (df,), prior=0.5) for df in (2, 4, 8, 16)),
    *(
        TailFamily(Tawn, fixed=shares[::order], prior=0.1)
        for shares in ((1, 0.7), (1, 0.45), (1, 0.25), (0.7, 0.3))
        for order in (1, -1)
    ),
    *(TailFamily(Tawn, fixed=(share, share), prior=0.1) for share in (0.7, 0.4, 0.2)),
    # Without
    TailFamily(copulas.Gaussian, True, -0.9, prior=2.0),
    TailFamily(copulas.Gumbel, True),
    TailFamily(copulas.Frank, True, -0.9, prior=0.5),
    TailFamily(copulas.Clayton, prior=0.5),
)


class Member(NamedTuple):
    """One copula of a family."""

    family: TailFamily
    strength: float

    def seen_from(self, axis: int) -> "Member":
        """Return the copula with this axis first."""
        return Member(self.family.swapped, self.strength) if axis else self


class CensoredSample:
    """Ranks, of which those short of their column's level count only as being short of it."""

    def __init__(self, ranks: RankedSample, counts: list[int]) -> None:
        self.n, self.levels = ranks.n, (np.array(counts) + 0.5) / (ranks.n + 1)
        either = np.union1d(
            *(ranks.rows_within(x) for x in np.where(np.eye(2), counts, self.n).astype(int))
        )
        before, through = ranks.spans(either)
        self.chances = (before + through + 1) / 2 / (self.n + 1)
        is_beyond = self.chances < self.levels
        is_joint = is_beyond.all(axis=1)
        self._joint = [column(x) for x in self.chances[is_joint].T]
        alone = is_beyond & ~is_joint[:, None]
        self._alone = [
            (column(self.chances[rows, axis]), column(np.full(rows.sum(), self.levels[1 - axis])))
            for axis, rows in enumerate(alone.T)
        ]
        self._corner, self._neither = Corners(*self.levels[:, None]), self.n - len(either)
        self.inflation = ranks.inflation_of(either[is_joint])

    def log_likelihood(self, family: TailFamily, strength: float) -> float:
        """Return that of Ledford and Tawn (1996), *Biometrika* 83."""
        neither = 1 - self.levels.sum() + family.both(self._corner, strength)[0]
        total = family.log_pdf(self._joint[0], self._joint[1], strength).sum()
        for seen_from, (s, t) in zip((family, family.swapped), self._alone, strict=True):
            total += np.log((1 - seen_from.given(s, t, strength)).clip(1e-300)).sum()
        return float(np.fmax(total + self._neither * np.log(neither), -1e300))

    def require_fit(self, best: Member) -> None:
        """Raise if the counts in some boxes of the joint tail contradict a copula."""
        shares = np.array([[1, 1], [3, 3], [9, 9], [27, 27], [1, 5], [5, 1], [3, 27], [27, 3]])
        sides = self.levels / shares
        seen = (self.chances < sides[:, None]).all(axis=2).sum(axis=1)
        chances = best.family.both(Corners(*sides.T), best.strength)
        # Of the rows that are within its shorter side, a binomial number are within a box.
        trials = (self.chances < sides[:, None]).sum(axis=1).min(axis=1) / self.inflation
        hits, given = seen / self.inflation, (chances / sides.min(axis=1)).clip(1e-12, 1 - 1e-12)
        too_many = special.betainc(hits.clip(1e-9), trials - hits + 1, given)
        too_few = special.betaincc(hits + 1, (trials - hits).clip(1e-9), given)
        pvalues = 2 * len(sides) * np.minimum(too_many, too_few)
        if pvalues[worst := pvalues.argmin()] < calibration.MISFIT_LEVEL:
            raise NoFit(
                f"no family describes this joint tail. {seen[worst]} rows are in the most extreme "
                f"{sides[worst, 0]:.2%} of one column and {sides[worst, 1]:.2%} of the other, "
                f"where the best, {best.family.name}, expects {self.n * chances[worst]:.1f}. "
                "joint_probability assumes no family"
            )


class CensoredFit:
    """A family's likeliest strength, and the likelihood around it."""

    def __init__(self, family: TailFamily, sample: CensoredSample) -> None:
        def loss(strength: float) -> float:
            return -sample.log_likelihood(family, strength)

        ends = family.weakest, _STRONGEST
        found = optimize.minimize_scalar(loss, bounds=ends, options={"xatol": 1e-4})
        self.best, self.log_likelihood = Member(family, float(found.x)), -float(found.fun)
        self._loss, self._ends = loss, ends
        self.divisor = calibration.TEMPERING * sample.inflation

    def plausible(self, levels: Floats) -> list[Member]:
        """Return quantiles of the posterior, for a flat prior on the strength."""
        grid = np.linspace(*self._ends, 9)
        for size in 9, 17, 25:  # each grid spans what matters of the one before
            grid = np.union1d(np.linspace(grid[0], grid[-1], size), [self.best.strength])
            logs = -(np.array([self._loss(x) for x in grid]) + self.log_likelihood) / self.divisor
            kept = np.flatnonzero(logs > -7)
            span = slice(max(kept[0] - 1, 0), kept[-1] + 2)
            grid, logs = grid[span], logs[span]
        return [Member(self.best.family, x) for x in inverted(grid, logs, levels)]
