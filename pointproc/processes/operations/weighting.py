"""Integrate a function of position against a process."""

from collections.abc import Sequence
from typing import Any

from pointproc._util.frozen import Frozen
from pointproc.geometry import Region, as_region
from pointproc.measures.integration.curved_sets import indicator_of
from pointproc.measures.integration.weights import (
    Weight,
    as_weight,
)
from pointproc.processes.paths.path import Path, RestrictedPath, WeightedPath
from pointproc.processes.process import SetIndexedProcess, Wrapper
from pointproc.processes.simulation.sources import Realised, Requests


def integral(f: Any, process: SetIndexedProcess) -> SetIndexedProcess:
    """Return the process whose value on A is the integral of f over A, against another process.

    Parameters
    ----------
    f : sympy.Expr, Region or callable
        A formula or a condition in the local coordinates; a set, for its indicator; or a function
        from points of shape ``(m, d)`` to m values. Formulas and sets are exact. A function is
        probed finely enough to find any interval, or square in the plane, that covers a thousandth
        of a bounded set.

        A formula's symbols are those that the law was stated in, or have names that show their
        order, such as x, y or t1, t2. ``sympy.Lambda`` takes any others.
    process : SetIndexedProcess
        A point process, a compensator, a martingale, or any combination.

    Returns
    -------
    SetIndexedProcess
        It reads the same sample.

    Examples
    --------
    >>> import numpy as np, pointproc as pp
    >>> from scipy import stats
    >>> N = pp.SingleJumpProcess(stats.expon())
    >>> round(integral(np.square, N - pp.StarCompensator(N)).observe([1.5])(pp.Box(9)), 9)
    1.125
    """
    if not isinstance(process, SetIndexedProcess):
        raise TypeError(f"integral takes a function and then a process, not {process!r}")
    return weighted(
        f if isinstance(f, Region) else as_weight(f, process.dim, process.stated_in), process
    )


def weighted(f: float | Region | Weight, process: SetIndexedProcess) -> SetIndexedProcess:
    """Return :func:`integral`, of a constant, a set or a checked function."""
    if isinstance(f, Region) and f.is_curved:
        return _Integral(indicator_of(f), weighted(f.hull, process))
    if isinstance(f, Region):
        return _Restricted(as_region(f, process.dim), process)
    return _Integral(f, process) if isinstance(f, Weight) else f * process


class _Restricted(Frozen, Wrapper):
    def __init__(self, part: Region, process: SetIndexedProcess) -> None:
        self.part, self.process = part, process

    def mean(self, region: Region) -> float:
        return self.process.mean(as_region(region, self.dim) & self.part)

    def mean_of(self, f: Weight, region: Region) -> float:
        return self.process.mean_of(f, region & self.part)

    def requests(self, regions: Sequence[Region], *, within: bool) -> Requests:
        return self.process.requests([region & self.part for region in regions], within=within)

    def path_of(self, realised: Realised, region: Region | None) -> Path:
        path = self.process.path_of(realised, region and region & self.part)
        return RestrictedPath(path, self.part, region or path.region)


class _Integral(Frozen, Wrapper):
    def __init__(self, f: Weight, process: SetIndexedProcess) -> None:
        self.f, self.process = f, process

    def mean(self, region: Region) -> float:
        return self.process.mean_of(self.f, region)

    def mean_of(self, f: Weight, region: Region) -> float:
        return self.process.mean_of(self.f * f, region)

    def requests(self, regions: Sequence[Region], *, within: bool) -> Requests:
        return self.process.requests(regions, within=True)

    def path_of(self, realised: Realised, region: Region | None) -> Path:
        path = self.process.path_of(realised, region)
        return WeightedPath(path, self.f, rf"\int f\,d({path.latex_name})")
