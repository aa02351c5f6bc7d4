"""Archimedean copulas whose ψ is a Laplace transform, so that they exist in every dimension.

A box's mass is a finite difference of ψ: in floats where an error bound allows, else in mpmath.
"""

import itertools
import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from pointproc._util.checks import Floats
from pointproc._util.chunks import alike, chunks
from pointproc.copulas._backend.interface import Backend
from pointproc.copulas._backend.sides import Sides
from pointproc.copulas.archimedean.chords import draw_sums
from pointproc.errors import AccuracyError
from pointproc.numerics.evaluation.logspace import EPSILON, log_add, log_log1p, log_subtract
from pointproc.numerics.evaluation.precise import mp
from pointproc.numerics.symbolic.locking import locked

_TWO_NODES = np.log(0.5 + np.array([-0.5, 0.5]) / np.sqrt(3))
_LOG_SHORT = np.log(0.02)  # two Gauss nodes err by this to the fourth power, over 4320
_MOST_IN_FLOATS, _MOST_WORK = 12, 2**26  # sides; and terms times bits


class Frailty(Backend):
    """Given a frailty V, the values φ(U_i) are independent exponentials with rate V."""

    def __init__(self, theta: Any) -> None:
        self._exact, self.theta = theta, float(theta)

    @abstractmethod
    def log_generator(self, logit: Floats) -> Floats:
        """Return log φ."""

    @abstractmethod
    def log_derivative(self, order: int, log_t: Floats) -> Floats:
        """Return the log of the size of a derivative of ψ; the 0th keeps its digits near t = 0."""

    @abstractmethod
    def precisely(self, theta: Any, u: Sequence[Any]) -> tuple[list[Any], Any]:
        """Return φ at some points, and the function ψ, in mpmath."""

    def log_pdf(self, logits: Sequence[Floats]) -> Floats:
        log_t = [self.log_generator(x) for x in logits]
        slopes = reduce(np.add, (self.log_derivative(1, x) for x in log_t))
        return self.log_derivative(len(logits), reduce(log_add, log_t)) - slopes

    def _spans(self, sides: Sides) -> tuple[Floats, Floats]:
        """Return the logs of φ at each upper end, and of its rise across the side."""
        log_high, log_low = self.log_generator(sides.high), self.log_generator(sides.low)
        spans = log_subtract(log_low, log_high)
        if (narrow := sides.is_narrow & (log_low - log_high < 0.1)).any():
            spans[narrow] = sides.take(narrow).log_integral(
                lambda x: -self.log_derivative(1, self.log_generator(x))
            )
        return log_high, spans

    def log_mass(self, sides: Sides) -> Floats:
        log_high, spans = self._spans(sides)
        logs, errors = self._differences(reduce(log_add, log_high.T), np.sort(spans))
        for row in np.flatnonzero(~(errors < 1e-9 + 1e-14 * np.abs(logs))):
            logs[row] = self._in_mpmath(sides.take(row))
        return logs

    def _differences(self, log_start: Floats, spans: Floats) -> tuple[Floats, Floats]:
        """Return log masses and their errors, from each row's spans in increasing order."""
        logs, errors = np.full((2, len(spans)), np.nan)
        for (count,), rows in alike((spans < np.inf).sum(axis=1, keepdims=True)):
            if count > _MOST_IN_FLOATS:
                continue
            level, bend = (self.log_derivative(count + k, log_start[rows]) for k in (0, 4))
            short = spans[rows, :count] + ((bend - level) / 4)[:, None] < _LOG_SHORT
            for (order,), chosen in alike(short.sum(axis=1, keepdims=True)):
                for block in chunks(len(chosen), max(1, 2**16 >> count)):
                    index = rows[chosen[block]]
                    found = self._stencil(order, log_start[index], spans[index, :count])
                    logs[index], errors[index] = found
        return logs, errors

    def _stencil(self, order: int, log_start: Floats, spans: Floats) -> tuple[Floats, Floats]:
        """Integrate a derivative across the first ``order`` spans, and subtract across the rest."""
        log_t, signs = log_start[None], np.ones(1)
        for k, span in enumerate(spans.T):
            shares, flip = (_TWO_NODES, 1) if k < order else ((-np.inf, 0), -1)
            log_t = np.concatenate([log_add(log_t, span + share) for share in shares])
            signs = np.r_[signs, flip * signs]
        terms = self.log_derivative(order, log_t)
        top = terms.max(axis=0)
        total = signs @ np.expm1(terms - top) + signs.sum()
        slope = np.exp(log_t + self.log_derivative(order + 1, log_t) - terms) * (1 + np.abs(log_t))
        noise = (np.abs(terms) + np.where(log_t > -np.inf, slope, 0)) * np.exp(terms - top)
        noise = 2 * EPSILON * (noise - np.expm1(terms - top)).sum(axis=0) + 1e-300
        logs = top + np.log(total) + (spans[:, :order] - np.log(2)).sum(axis=1)
        return logs, np.where(noise < 1e-3 * total, noise / total, np.inf)

    @locked
    def _in_mpmath(self, sides: Sides) -> float:
        """Sum over the corners, taking equal sides together. Each term errs by a few last bits."""
        groups = Counter(zip(*sides, strict=True))
        steps = [range(1 if side[0] == -np.inf else count + 1) for side, count in groups.items()]
        terms, bits = (
            math.prod(map(len, steps)),
            160 + self.spare_bits - int(1.5 * sides.width.min()),
        )
        while terms * bits <= _MOST_WORK and bits <= 2**17:
            with mp.workprec(bits):
                theta = mp.mpmathify(self._exact.evalf(bits // 3 + 10))
                values, inverse = self.precisely(
                    theta, [x for side in groups for x in _ends(*side)]
                )
                axes = [
                    [((n - k) * high + (k and k * low), (-1) ** k * math.comb(n, k)) for k in ks]
                    for low, high, n, ks in zip(
                        values[::2], values[1::2], groups.values(), steps, strict=True
                    )
                ]
                corners = (zip(*corner, strict=True) for corner in itertools.product(*axes))
                total = mp.fsum(math.prod(signs) * inverse(sum(t)) for t, signs in corners)
                if total > mp.ldexp(1, 80 + len(sides.width) + self.spare_bits - bits):
                    return float(mp.log(total))
            bits *= 2
        raise AccuracyError(
            f"this box has {terms} distinct corners, and too much cancels among them for a mass "
            "accurate to 1e-8"
        )

    @property
    def spare_bits(self) -> int:
        """The bits that the formulas lose near independence."""
        return max(0, -int(np.log2(self.theta)))

    def draw(self, sides: Sides, size: int, rng: np.random.Generator) -> Floats:
        (log_high,), (spans,) = self._spans(sides)
        log_mass, dim = self.log_mass(sides)[0], len(spans)
        # Slivers this thin at the ends of (0, 1) hold nothing that a draw could show.
        least, most = self.log_generator(np.array([-1, 1]) * (log_mass - 40))
        reach = np.logaddexp.reduce(np.minimum(spans, most))
        rises = draw_sums(
            lambda log_t: self.log_derivative(dim, log_t),
            np.logaddexp.reduce(log_high),
            spans,
            (least, reach),
            log_mass,
            size,
            rng,
        )
        start, rest = np.broadcast_to(log_high, rises.shape), log_subtract(spans, rises)
        below, above = (
            self._differences(log_t.ravel(), span.reshape(-1, 1))[0].reshape(rises.shape)
            for log_t, span in ((log_add(start, rises), rest), (start, rises))
        )
        # A part whose difference underflows is a negligible share of its side.
        return np.fmax(below, -1e300) - np.fmax(above, -1e300)

    def from_frailties(self, log_v: Floats, dim: int, rng: np.random.Generator) -> Floats:
        """Return one draw per frailty, with shape ``(d, size)``."""
        log_t = np.log(rng.standard_exponential((dim, len(log_v)))) - log_v
        return np.exp(self.log_derivative(0, log_t))


def _ends(below: float, width: float, above: float) -> tuple[Any, Any]:
    start, length, rest = map(mp.exp, (below, width, above))
    high = start + length if below < above and above > -np.inf else 1 - rest
    return high - length if start else start, high


def log_geometric(logit: Floats, rng: np.random.Generator) -> Floats:
    """Return the logs of the number of trials up to a success, whose odds are given."""
    log_wait = np.log(rng.standard_exponential(len(logit))) - log_log1p(logit)
    return np.where(log_wait > 36, log_wait, np.log1p(np.floor(np.exp(log_wait))))


def log_polynomial(log_coefficients: Floats, log_powers: Sequence[Floats]) -> Floats:
    """Return the log of a sum of positive terms."""
    pairs = zip(log_coefficients, log_powers, strict=True)
    return reduce(log_add, (level + x for level, x in pairs))


def next_coefficients(logs: Floats, stay: Floats, rise: Floats) -> Floats:
    """Differentiate once: each term keeps ``stay`` of itself and gives ``rise`` to the next."""
    return np.logaddexp(np.r_[logs + np.log(stay), -np.inf], np.r_[-np.inf, logs + np.log(rise)])
