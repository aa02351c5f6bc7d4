"""Hypothesis strategies. All values are valid by construction, and shrink to the plainest."""

from typing import Any

import numpy as np
import sympy as sp
from hypothesis import strategies as st
from scipy import stats

from pointproc.copulas import FGM, Clayton, Copula, Frank, Gaussian, Gumbel
from pointproc.geometry import Box, Orthant, Region, increment
from pointproc.laws import DensityLaw, Law, MixtureLaw, ProductLaw, as_law
from pointproc.processes import (
    EmpiricalPointProcess,
    Filtration,
    IntensityProcess,
    JointFiltration,
    MinimalFiltration,
    PoissonProcess,
)

_DIMENSIONS = st.integers(1, 3)
_SHAPES = st.sampled_from([1, 2, 3, 1.5, 0.5])


def _dimension(dim: int | None) -> st.SearchStrategy[int]:
    return _DIMENSIONS if dim is None else st.just(dim)


@st.composite
def orthants(draw: st.DrawFn, dim: int | None = None) -> Orthant:
    """Tuples of +1 and -1; in one to three dimensions, unless ``dim`` is given.

    Parameters
    ----------
    dim : int, optional
        The dimension; by default, one to three.

    Returns
    -------
    SearchStrategy
        Of tuples.
    """
    return tuple(draw(st.sampled_from([1, -1])) for _ in range(draw(_dimension(dim))))


@st.composite
def _corners(draw: st.DrawFn, dim: int | None, orthant: Orthant | None, max_side: float) -> Any:
    signs = orthant or draw(orthants(dim))
    return np.array([sign * max_side * (1 - draw(st.integers(0, 15)) / 16) for sign in signs])


def boxes(
    dim: int | None = None, *, orthant: Orthant | None = None, max_side: float = 1.0
) -> st.SearchStrategy[Box]:
    """Boxes with volume, whose sides are sixteenths of ``max_side``.

    Parameters
    ----------
    dim : int, optional
        The dimension; by default, one to three.
    orthant : tuple of +1 and -1, optional
        By default, any.
    max_side : float
        The longest side.

    Returns
    -------
    SearchStrategy
        Of :class:`~pointproc.Box`.

    Examples
    --------
    >>> from hypothesis import given
    >>> @given(boxes(dim=2))
    ... def has_volume(box):
    ...     assert 0 < box.volume <= 1
    >>> has_volume()
    """
    return _corners(dim, orthant, max_side).map(Box)


@st.composite
def increments(
    draw: st.DrawFn,
    dim: int | None = None,
    *,
    orthant: Orthant | None = None,
    max_side: float = 1.0,
) -> Region:
    """Increments with volume: a rectangle (s, t], or a box less up to three smaller ones.

    Parameters
    ----------
    dim : int, optional
        The dimension; by default, one to three.
    orthant : tuple of +1 and -1, optional
        By default, any.
    max_side : float
        The longest side.

    Returns
    -------
    SearchStrategy
        Of :class:`~pointproc.Region`.
    """
    far = draw(_corners(dim, orthant, max_side))
    shares = st.tuples(*[st.sampled_from([0.5, 0.25, 0.75, 0.875])] * len(far))
    if not draw(st.booleans()):
        return increment(far * draw(shares), far)
    region: Region = Box(far)
    for share in draw(st.lists(shares, min_size=1, max_size=3)):
        region -= Box(far * share)
    return region


def copulas(dim: int = 2) -> st.SearchStrategy[Copula]:
    """Copulas with a density, from independence to strong dependence.

    Parameters
    ----------
    dim : int
        The dimension d.

    Returns
    -------
    SearchStrategy
        Of copulas.
    """
    families: dict[type[Copula], list[float]] = {
        Clayton: [1, 2, 0.5, 4],
        Frank: [2, 8],
        Gumbel: [2, 1.5],
        Gaussian: [0.5, 0.8],
    }
    options: list[st.SearchStrategy[Copula]] = [
        st.builds(family, st.sampled_from(x), st.just(dim)) for family, x in families.items()
    ]
    if dim == 2:
        options.insert(0, st.sampled_from([0, 1, -1, 0.5, -0.5]).map(FGM))
    return st.one_of(options)


def _margins() -> st.SearchStrategy[Law]:
    frozen = st.one_of(
        st.just(stats.uniform()),
        st.builds(stats.norm, st.integers(-2, 2), _SHAPES),
        st.builds(stats.gamma, _SHAPES),
        st.builds(stats.beta, _SHAPES, _SHAPES),
        st.builds(stats.t, st.sampled_from([5, 3])),
    )
    return frozen.map(as_law)


def _normal(rho: float) -> Law:
    return as_law(stats.multivariate_normal([0, 0], [[1, rho], [rho, 1]]))


def _polynomial(power: int) -> Law:
    x, y = sp.symbols("x y")
    return DensityLaw((power + 1) * (x**power + y**power) / 2, {x: (0, 1), y: (0, 1)})


@st.composite
def laws(draw: st.DrawFn, dim: int | None = None) -> Law:
    """Laws with a density: bounded or not, with zeros and poles, independent or dependent.

    Parameters
    ----------
    dim : int, optional
        The dimension; by default, one to three.

    Returns
    -------
    SearchStrategy
        Of :class:`~pointproc.Law`.
    """
    if (dim := draw(_dimension(dim))) == 1:
        pairs = st.lists(_margins(), min_size=2, max_size=2)
        return draw(_margins() | pairs.map(lambda parts: MixtureLaw(parts, [0.5, 0.5])))
    options: list[st.SearchStrategy[Law]] = [
        st.lists(_margins(), min_size=dim, max_size=dim).map(ProductLaw)
    ]
    if dim == 2:
        correlations = st.sampled_from([0.5, -0.5, 0.8])
        options += [copulas(), correlations.map(_normal), st.integers(1, 2).map(_polynomial)]
    return draw(st.one_of(options))


def _landmarks(law: Law) -> tuple[np.ndarray, float]:
    """Return two round centres inside a law, and a scale that keeps their unit cubes apart."""
    ends = np.quantile(law.sample(400, rng=0), [0.35, 0.7], axis=0).round(2)
    return ends, float(f"{np.ptp(ends, axis=0).min() / 2.3:.2g}")


@st.composite
def processes(
    draw: st.DrawFn,
    dim: int | None = None,
    *,
    n: st.SearchStrategy[int] | None = None,
    poisson: bool = True,
) -> EmpiricalPointProcess | PoissonProcess:
    """Empirical processes centred inside their law, and unless ``poisson`` is false, Poisson ones.

    ``n`` is a strategy for the sample size; by default it runs from 1 to 20.

    Parameters
    ----------
    dim : int, optional
        The dimension; by default, one to three.
    n : SearchStrategy of int, optional
        The sample sizes.
    poisson : bool
        Whether Poisson processes are drawn too.

    Returns
    -------
    SearchStrategy
        Of point processes.
    """
    law, size = draw(laws(dim)), draw(st.integers(1, 20) if n is None else n)
    if poisson and draw(st.booleans()):
        return PoissonProcess(law, size)
    centres, scale = _landmarks(law)
    return EmpiricalPointProcess(law, size, centres[draw(st.integers(0, 1))], scale)


@st.composite
def filtrations(
    draw: st.DrawFn, process: EmpiricalPointProcess | PoissonProcess | IntensityProcess
) -> Filtration:
    """Filtrations of a process. A joint one has half-width 1, and one or two windows.

    Parameters
    ----------
    process : PointProcess
        An empirical, a Poisson or an intensity process.

    Returns
    -------
    SearchStrategy
        Of :class:`~pointproc.Filtration`.
    """
    if isinstance(process, PoissonProcess | IntensityProcess):
        return process.filtration
    if not (windows := draw(st.integers(0, 2))):
        return MinimalFiltration()
    members = [process]
    if windows == 2 and not any(process.at.tails):
        widest = np.max(
            [process.local_map.scale_in(x) for x in process.law.orthants_at(process.at)]
        )
        low, high = process.law.extent(process.at)
        # A window that straddles the support's edge is valid, but slow to integrate.
        step = 2.25 * widest * np.where(high > -low, 1, -1)
        if (np.maximum(high, -low) > 3.5 * widest).all():
            other = np.add(process.at, step).round(12)
            members.append(EmpiricalPointProcess(process.law, process.n, other, widest))
    return JointFiltration(members, 1)
