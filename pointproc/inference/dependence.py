"""Rows that depend on one another: in time, or within groups.

Dependent rows leave an estimate as it is, and multiply its variance by an inflation factor. So n
rows say as much as ``n / inflation`` independent ones, and every pivot and likelihood is used with
that many.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import fft, special

from pointproc._util.checks import Floats, Integers, as_labels, complete_rows, require_same_index
from pointproc._util.results import Result
from pointproc.inference import calibration

_KINDS = ("auto", "independent", "serial")
_ROWS_FOR_SPREAD = 2**14  # enough to show any swings that matter
_SLOW_BLOCK = 8  # lags that are summed, so that noise does not end a faint, long memory early
_LAGS = 4 ** np.arange(6)  # the spans of time within which clustering is looked for


@dataclass(frozen=True, eq=False)
class Order:
    """What may tie n rows together.

    Attributes
    ----------
    kind : {"auto", "independent", "serial"}
        Whether their order in time matters: only if significant, never, or always.
    groups : ndarray of int, or None
        Each row's group, counted from 0. Groups are independent of one another.
    """

    n: int
    kind: str
    groups: Integers | None = None

    @classmethod
    def of(cls, table: Floats, rows: str = "auto", groups: Any = None) -> "Order":
        """Return the order of a table of shape ``(n, p)``, given a user's two options."""
        if not isinstance(rows, str) or rows not in _KINDS:
            raise ValueError(f"rows must be one of {_KINDS}, not {rows!r}")
        if groups is not None:
            if rows != "auto":
                raise ValueError(f"groups= says how the rows depend, so rows={rows!r} cannot too")
            labels = as_labels(groups, len(table), "groups")
            if labels.max() < 2:
                raise ValueError("groups must name at least three groups, to show their spread")
            return cls(len(table), "independent", labels)
        if rows == "auto" and is_sorted(table):
            return cls(len(table), "independent")
        return cls(len(table), rows)

    @property
    def is_independent(self) -> bool:
        """Whether there is nothing to allow for."""
        return self.kind == "independent" and self.groups is None

    def inflation(self, scores: Floats) -> float:
        """Return the variance of the sum of one score per row, over that for independent rows."""
        centred = scores - scores.mean()
        if self.is_independent or not centred.any():
            return 1.0
        if self.groups is not None:
            sums, sizes = np.bincount(self.groups, centred), np.bincount(self.groups)
            lost_to_centring = ((sizes / self.n) ** 2).sum()
            return max(float(sums @ sums / (centred @ centred) / (1 - lost_to_centring)), 1.0)
        correlations = _autocorrelations(centred)
        if self.kind == "auto" and not _are_correlated(correlations, self.n):
            return 1.0
        memory = _memory(correlations)
        total = 1 + 2 * correlations[1 : memory + 1].sum()
        return max(float(total / (1 - (2 * memory + 1) / self.n)), 1.0)

    def memory(self, sets: Sequence[Integers]) -> int:
        """Return the lag up to which the rows of any of some sets cluster in time; 0 if none do."""
        if self.kind == "independent":
            return 0
        level = calibration.DEPENDENCE_LEVEL / len(sets)
        lags = [
            _memory(_autocorrelations(np.bincount(rows, minlength=self.n) - len(rows) / self.n))
            for rows in sets
            if 1 < len(rows) < self.n
            and (self.kind == "serial" or _clustering_pvalue(rows, self.n) < level)
        ]
        return max(lags, default=0)

    def memory_of_spread(self, columns: Floats) -> int:
        """Return the lag up to which the spread of any column persists in time; 0 if none does.

        Slow swings of volatility barely show among a few extreme rows, but do among all of them.
        """
        lags = [0]
        for column in [] if self.kind == "independent" else columns[:, :_ROWS_FOR_SPREAD]:
            low, high = np.sort(column)[[len(column) // 8, -1 - len(column) // 8]]
            if (is_outer := (column < low) | (column > high)).any():
                correlations = _autocorrelations(is_outer - is_outer.mean())
                if _are_correlated(correlations, len(column), tests=3 * len(columns)):
                    lags.append(_memory(correlations, _SLOW_BLOCK))
        return max(lags)

    def count_inflation(self, rows: Integers, memory: int) -> Floats:
        """Return the inflation of the count of each set of k rows, along the last axis.

        It follows from how many pairs of them share a group, or lie within ``memory`` in time.
        """
        k = rows.shape[-1]
        if not 1 < k < self.n or (self.groups is None and not memory):
            return np.ones(rows.shape[:-1])
        if self.groups is None:
            pairs = _close_pairs(rows, memory)
            chance = memory * (2 * self.n - memory - 1) / (self.n * (self.n - 1))
        else:
            pairs, sizes = _close_pairs(self.groups[rows], 0), np.bincount(self.groups)
            chance = (sizes * (sizes - 1)).sum() / (self.n * (self.n - 1))
        surplus = (2 * pairs / k - (k - 1) * chance) / (1 - chance) / (1 - k / self.n)
        return np.clip(1 + surplus, 1, k)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FromRows(Result):
    """A result from n rows, whose variance is ``inflation`` times that of independent ones."""

    n: int
    inflation: Any = 1.0

    @property
    def effective_rows(self) -> Any:
        """How many independent rows would say as much; n, unless they were found to depend."""
        return self.n / self.inflation

    def _fields_shown(self) -> tuple[str, ...]:
        return (*self._shown, "effective_rows") if self._dependence else self._shown

    @property
    def _dependence(self) -> str:
        """What a repr of its own adds, if the rows were found to depend."""
        rows = np.median(self.effective_rows) if np.any(self.inflation > 1) else None
        return "" if rows is None else f", effective_rows={rows:.4g}"


def read_rows(sample: Any, rows: str, groups: Any, nan_policy: str) -> tuple[Floats, Order]:
    """Return a user's sample as an ``(n, d)`` array of its complete rows, and their order."""
    points, kept = complete_rows(sample, nan_policy)
    if groups is not None:
        require_same_index(sample, groups, "groups")
        groups = as_labels(groups, len(kept), "groups")[kept]
    return points, Order.of(points, rows, groups)


def is_sorted(table: Floats) -> bool:
    """Return whether a table is sorted by a column that varies, and so has no order in time."""

    def is_monotone(column: Floats) -> bool:
        steps = np.diff(column)
        return bool((steps >= 0).all() or (steps <= 0).all())

    return len(table) > 1 and any(
        is_monotone(x[:50]) and is_monotone(x) and x[0] != x[-1] for x in table.T
    )


def _autocorrelations(centred: np.ndarray) -> Floats:
    """Return those up to an eighth of the sample, beyond which they say nothing."""
    most = len(centred) // 8 + 1
    size = fft.next_fast_len(len(centred) + most, real=True)
    covariances = fft.irfft(np.abs(fft.rfft(centred, size)) ** 2, size)[: most + 1]
    return covariances / covariances[0]


def _memory(correlations: Floats, block: int = 2) -> int:
    """Return the last lag of Geyer's (1992) initial sequence of blocks with a positive sum."""
    sums = correlations[: len(correlations) // block * block].reshape(-1, block).sum(axis=1)
    return max(block * int(np.argmax(np.append(sums, 0) <= 0)) - 1, 0)


def _are_correlated(correlations: Floats, n: int, tests: int = 1) -> bool:
    lags = _LAGS[: max(np.searchsorted(_LAGS, len(correlations) / 4), 1)]
    scores = correlations[1:].cumsum()[lags - 1] * np.sqrt(n / lags)
    return bool(special.ndtr(-scores.max()) * len(lags) * tests < calibration.DEPENDENCE_LEVEL)


def _clustering_pvalue(rows: Integers, n: int) -> float:
    """Test for too many short gaps between some of n rows, against their being at random."""
    gaps = np.diff(np.sort(rows))
    lags = _LAGS[: max(np.searchsorted(_LAGS, n / len(rows)), 1)]
    chances = -np.expm1(lags * np.log1p(-len(rows) / n))
    short = (gaps <= lags[:, None]).sum(axis=1)
    return float(special.bdtrc(short - 1, len(gaps), chances).min() * len(lags))


def _close_pairs(places: Integers, reach: int) -> Integers:
    """Count the pairs that differ by at most ``reach``, along the last axis."""
    sets = np.sort(places.reshape(-1, places.shape[-1]), axis=1)
    # Laid end to end with room between them, all the sets take one search.
    line = (sets + np.arange(len(sets))[:, None] * (sets.max(initial=0) + reach + 1)).ravel()
    ahead = np.searchsorted(line, line + reach, side="right") - np.arange(1, len(line) + 1)
    return ahead.reshape(places.shape).sum(axis=-1)
