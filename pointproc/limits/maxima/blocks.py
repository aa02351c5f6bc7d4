"""The exponent measure in the margins' tail masses, s = n P(Y > y), where each margin has rate 1.

It is a sum of blocks. A point of a block is large in that block's coordinates alone, and lies at
s = ∞ in all others. Within a block, the measure is the law's own at an n so large that it has
stopped changing, which takes in the mass at s = ∞ that no box around the corner sees.
"""

import itertools
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy.sparse.csgraph import connected_components

from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc.copulas import Copula, Gaussian, SklarLaw, Student
from pointproc.errors import AccuracyError
from pointproc.geometry import Rectangles
from pointproc.laws import Law, MixtureLaw, ProductLaw
from pointproc.laws.elliptical import EllipticalLaw
from pointproc.laws.functions.marginal import marginal
from pointproc.laws.law import MappedLaw
from pointproc.laws.tails.far_quantiles import Tail
from pointproc.limits.far_ends import settled_logs
from pointproc.numerics.symbolic.exact import Centre

_LOG_SIZES = (550.0, 160.0, 60.0)  # of n; a heavy tail leaves the range of floats before the first


def copula_of(law: Law) -> Law:
    """Return a law with the same dependence, and with uniform margins where its kind shows how."""
    if isinstance(law, SklarLaw):
        return law.copula
    if isinstance(law, MappedLaw) and all(g.sign > 0 and not g.tail for g in law.maps):
        return copula_of(law.original)
    if isinstance(law, EllipticalLaw):
        scales = np.sqrt(np.diag(law.shape))
        correlation = np.array(law.shape) / np.outer(scales, scales)
        np.fill_diagonal(correlation, 1)
        return Gaussian(correlation) if law.df == np.inf else Student(correlation, law.df)
    return law


class Block:
    """Some coordinates of a law that are large together.

    ``inner`` are their axes in that law, and ``axes`` those in the whole limit.
    """

    def __init__(self, law: Law, side: int, inner: list[int], start: int, weight: float) -> None:
        self.law, self.side, self.inner, self.weight = law, side, inner, weight
        self.axes = [start + k for k in inner]

    @cached_property
    def _tails(self) -> list[Tail]:
        return [Tail(marginal(self.law, (k,)), self.side) for k in range(self.law.dim)]

    @cached_property
    def _anchor(self) -> Centre:
        return Centre(tuple(tail.anchor.exact[0] for tail in self._tails))

    @np.errstate(all="ignore")
    def _boxes(self, boxes: Rectangles, log_n: float) -> Rectangles:
        """Return boxes of tail masses as the law's own, at one sample size."""
        logs = np.log(np.r_[boxes.low, boxes.high]) - log_n
        offsets = np.full((len(logs), self.law.dim), np.inf)
        offsets[len(boxes) :] = -np.inf
        for k, column in zip(self.inner, logs.T, strict=True):
            offsets[:, k] = np.where(column < 0, np.inf, -np.inf)
            if isinstance(self.law, Copula):
                offsets[:, k] = -np.exp(column)
            elif (is_finite := np.isfinite(column)).any():
                offsets[is_finite, k] = self._tails[k].offsets_at(column[is_finite])
        return Rectangles.between(*np.split(self.side * offsets, 2))

    @np.errstate(all="ignore")
    def log_means(self, boxes: Rectangles, group: int = 1) -> Floats:
        """Return the limit's log mean on each box, or on each run of ``group`` disjoint ones."""
        if len(self.inner) == 1:
            return np.log(self.weight * (boxes.high - boxes.low)[:, 0])
        ends = np.where(np.isinf(boxes.high), boxes.low, boxes.high)
        units = ends.reshape(-1, group * len(self.inner)).max(axis=1)
        logs = np.full(len(units), np.inf)  # for a box that is whole on every axis
        if (rows := units > 0).any():  # the limit is homogeneous, so each box is made near 1
            part, scales = boxes[rows.repeat(group)], units[rows].repeat(group)[:, None]
            found, _ = self._settled(Rectangles(part.low / scales, part.high / scales), group)
            logs[rows] = found + np.log(self.weight * units[rows])
        return logs

    def _settled(self, boxes: Rectangles, group: int) -> tuple[Floats, float]:
        def logs_at(log_n: float) -> Floats:
            logs = log_n + self.law.log_masses(self._anchor, self._boxes(boxes, log_n))
            return np.logaddexp.reduce(logs.reshape(-1, group), axis=1)

        return settled_logs(logs_at, _LOG_SIZES, "the limit's dependence")

    def exponent(self, s: Floats) -> Floats:
        """Return the mean number of the block's points that lie below s in some coordinate."""
        dim, is_open = len(self.inner), np.isinf(s).any(axis=1)
        means = np.where(is_open, np.inf, 0.0)
        if (rows := ~is_open & (s > 0).any(axis=1)).any():
            # Part j holds the points whose first such coordinate is the j-th.
            low = np.where(np.tri(dim, k=-1, dtype=bool), s[rows, None], 0).reshape(-1, dim)
            high = np.where(np.eye(dim, dtype=bool), s[rows, None], np.inf).reshape(-1, dim)
            means[rows] = np.exp(self.log_means(Rectangles(low, high), dim))
        shares = means / self.weight
        if ((shares < s.max(axis=1) * (1 - 1e-7)) | (shares > s.sum(axis=1) * (1 + 1e-7))).any():
            raise AccuracyError(f"the masses of {self.law} lose their digits this far in its tail")
        return means

    @np.errstate(all="ignore")
    def draw(self, low: Floats, high: Floats, size: int, rng: np.random.Generator) -> Floats:
        """Return the tail masses of points in one box."""
        if len(self.inner) == 1:
            return rng.uniform(low, high, (size, 1))
        unit = np.where(np.isinf(high), low, high).max()
        box = Rectangles(low[None] / unit, high[None] / unit)
        _, log_n = self._settled(box, 1)
        own = self._boxes(box, log_n)
        offsets = self.side * self.law.draw_in(self._anchor, own.low[0], own.high[0], size, rng)
        if isinstance(self.law, Copula):
            logs = np.log(-offsets[:, self.inner])
        else:
            logs = np.column_stack([self._tails[k].log_beyond(offsets[:, k]) for k in self.inner])
        s = np.where(logs > -log_n / 2, np.inf, unit * np.exp(logs + log_n))
        return s.clip(low, high)

    def draw_least(self, size: int, rng: np.random.Generator) -> Floats:
        """Return each coordinate's least s, by the extremal functions of Dombry et al. (2016)."""
        dim = len(self.inner)
        least = np.full((size, dim), np.inf)
        for axis, strip in enumerate(np.where(np.eye(dim, dtype=bool), 1.0, np.inf)):
            arrivals = rng.exponential(size=size)
            while len(rows := np.flatnonzero(arrivals < least[:, axis])):
                shapes = self.draw(np.zeros(dim), strip, len(rows), rng)
                points = shapes * (arrivals[rows] / shapes[:, axis])[:, None]
                # A point that beats an earlier coordinate has had its turn there.
                is_new = (points[:, :axis] > least[rows, :axis]).all(axis=1)
                least[rows[is_new]] = np.minimum(least[rows[is_new]], points[is_new])
                arrivals[rows] += rng.exponential(size=len(rows))
        return least / self.weight


@lru_cache(maxsize=128)
def blocks_of(law: Law, side: int) -> list[Block]:
    """Return the blocks whose measures add up to a law's exponent measure."""
    if law.parameters and law.dim > 1:
        law.extent(Centre.origin(law.dim))  # which says that it needs values for them
    return list(_blocks(law, side, 0, 1.0))


def _blocks(law: Law, side: int, start: int, weight: float) -> Iterator[Block]:
    law, axes = copula_of(law), range(law.dim)
    if isinstance(law, ProductLaw):
        for part in law.laws:
            yield from _blocks(part, side, start, weight)
            start += part.dim
    elif isinstance(law, MixtureLaw) and law.dim > 1 and share_margins(law.laws):
        for part, share in zip(law.laws, law.weights, strict=True):
            yield from _blocks(part, side, start, weight * float(share))
    else:
        are_linked = np.eye(law.dim, dtype=bool)
        for i, j in [] if isinstance(law, Gaussian) else itertools.combinations(axes, 2):
            are_linked[i, j] = _are_large_together(Block(law, side, [i, j], 0, 1.0))
        count, labels = connected_components(are_linked, directed=False)
        for label in range(count):
            yield Block(law, side, np.flatnonzero(labels == label).tolist(), start, weight)


def share_margins(laws: tuple[Law, ...]) -> bool:
    """Return whether the laws are known to have equal margins."""
    return all(len({marginal(law, (k,)) for law in laws}) == 1 for k in range(laws[0].dim))


def _are_large_together(pair: Block) -> bool:
    try:
        return bool(pair.log_means(Rectangles.between(np.ones((1, 2))))[0] > -np.inf)
    except AccuracyError:  # the block's own masses will then settle, or be refused
        return True
