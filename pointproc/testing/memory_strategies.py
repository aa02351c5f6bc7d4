"""Hypothesis strategies for processes with memory. Each has a few points in a unit box."""

import math
from dataclasses import dataclass

import numpy as np
import sympy as sp
from hypothesis import strategies as st
from scipy import stats

from pointproc._util.checks import Floats
from pointproc.laws import Law, ProductLaw, as_law
from pointproc.processes import (
    ClusterProcess,
    HawkesProcess,
    IntensityProcess,
    PoissonProcess,
    RenewalProcess,
    SequenceProcess,
)

_RATES = st.sampled_from([2, 5, 1])


def _delays() -> st.SearchStrategy[Law]:
    frozen = st.one_of(
        st.builds(stats.expon, scale=st.sampled_from([0.5, 0.1])),
        st.builds(stats.gamma, st.sampled_from([2, 0.5]), scale=st.just(0.25)),
        st.builds(stats.uniform, st.sampled_from([0, 0.25]), st.just(0.5)),
        st.just(stats.lomax(2, scale=0.5)),
    )
    return frozen.map(as_law)


@dataclass(frozen=True)
class _SelfCorrecting(IntensityProcess):
    """The process of Isham and Westcott: the intensity grows, and each event cuts it."""

    pace: float

    def intensity(self, t: float, past: Floats) -> float:
        return self.pace * math.exp(self.pace * t - len(past))

    def bound(self, start: float, stop: float, past: Floats) -> float:
        return self.intensity(stop, past)


def intensity_processes() -> st.SearchStrategy[IntensityProcess]:
    """Hawkes, renewal and self-correcting processes. Delays may have poles, gaps or heavy tails.

    Returns
    -------
    SearchStrategy
        Of :class:`~pointproc.IntensityProcess`.

    Examples
    --------
    >>> import pointproc as pp
    >>> from hypothesis import given, settings
    >>> @settings(max_examples=3, deadline=None)
    ... @given(intensity_processes())
    ... def starts_at_zero(N):
    ...     assert pp.StarCompensator(N).observe([0.3])(pp.Box(-1)) == 0
    >>> starts_at_zero()
    """
    return st.one_of(
        st.builds(HawkesProcess, _RATES, st.sampled_from([0.5, 0.8, 0]), _delays()),
        st.builds(RenewalProcess, _delays()),
        st.builds(_SelfCorrecting, _RATES),
    )


@st.composite
def cluster_processes(draw: st.DrawFn, dim: int | None = None) -> ClusterProcess:
    """Clusters of homogeneous Poisson parents, with no spread, or a bounded, light or heavy one.

    Parameters
    ----------
    dim : int, optional
        The dimension; by default, one to three.

    Returns
    -------
    SearchStrategy
        Of :class:`~pointproc.ClusterProcess`.
    """
    dim = draw(st.integers(1, 3)) if dim is None else dim
    space = dict.fromkeys(sp.symbols(f"x1:{dim + 1}"), (-sp.oo, sp.oo))
    sizes = draw(st.sampled_from([2, stats.geom(0.5), stats.poisson(3), {1: 0.9, 5: 0.1}]))
    step = draw(st.sampled_from([None, stats.uniform(), stats.norm(0, 0.3), stats.cauchy()]))
    spread = None if step is None else ProductLaw([step] * dim)
    return ClusterProcess(PoissonProcess.from_intensity(draw(_RATES), space), sizes, spread)


@dataclass(frozen=True)
class _MovingMaximum:
    """The terms ``max(weights[j] * Z[t - j])``, which like Z are unit Fréchet."""

    weights: tuple[float, ...]

    def __call__(self, n: int, rng: np.random.Generator) -> Floats:
        shocks = 1 / rng.standard_exponential(n + len(self.weights) - 1)
        return np.max([c * shocks[j : j + n] for j, c in enumerate(self.weights[::-1])], axis=0)


@st.composite
def sequence_processes(draw: st.DrawFn) -> SequenceProcess:
    """The n terms of a moving maximum with unit Fréchet margins, seen from infinity at scale 1 / n.

    The extremal index is ``max(process.sequence.weights)``.

    Returns
    -------
    SearchStrategy
        Of :class:`~pointproc.SequenceProcess`, whose points are negative.
    """
    weights = draw(st.sampled_from([(1.0,), (0.5, 0.5), (0.8, 0.2), (0.2, 0.5, 0.3)]))
    n = draw(st.sampled_from([200, 1000]))
    return SequenceProcess(_MovingMaximum(weights), n, at=np.inf, scale=1 / n)
