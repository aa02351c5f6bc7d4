"""The Poisson process."""

from collections.abc import Mapping
from typing import Any

import sympy as sp

from pointproc._util.checks import as_positive
from pointproc.laws import as_law
from pointproc.measures import DensityMeasure, Measure
from pointproc.processes.compensators.at_risk import FilteredProcess
from pointproc.processes.compensators.own_filtrations import PoissonFiltration
from pointproc.processes.simulation.sources import PoissonSource, Source


class PoissonProcess(FilteredProcess):
    """The Poisson process whose mean on a set A is ``weight * measure(A)``.

    Parameters
    ----------
    measure : Measure
        Any measure of :mod:`pointproc.measures`, or anything that :func:`as_law` takes.
    weight : float
        For a law, the expected number of points in all.

    Examples
    --------
    >>> import pointproc as pp
    >>> x = sp.Symbol("x")
    >>> PoissonProcess.from_intensity(x ** sp.Rational(-3, 4), {x: (0, 16)}).mean(pp.Box(16))
    8.0
    """

    filtration = PoissonFiltration()

    def __init__(self, measure: Any, weight: float = 1.0) -> None:
        self.measure = measure if isinstance(measure, Measure) else as_law(measure)
        self.weight = as_positive(weight, "weight")

    @staticmethod
    def from_intensity(expr: Any, support: Mapping[sp.Symbol, tuple[Any, Any]]) -> "PoissonProcess":
        """Return the Poisson process with an intensity, on a rectangle ``{x: (low, high), ...}``.

        The total mass may be infinite. A set of infinite mass raises :class:`InfiniteMass`.

        Parameters
        ----------
        expr : sympy.Expr
            The intensity.
        support : mapping
            From each coordinate's symbol, in order, to ``(low, high)``.

        Returns
        -------
        PoissonProcess
            Whose mean is the integral of the formula.
        """
        measure = DensityMeasure(expr, support)
        measure.require_non_negative()
        return PoissonProcess(measure)

    @property
    def point_source(self) -> Source:
        return PoissonSource(self.measure, self.weight)
