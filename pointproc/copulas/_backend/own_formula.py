"""A copula's distribution function as a formula, with short cuts at ordinary points."""

import itertools
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc._util.chunks import chunks
from pointproc._util.frozen import cached_property
from pointproc.copulas._backend.running_error import in_floats
from pointproc.errors import AccuracyError, RateUndecided
from pointproc.geometry import Orthant
from pointproc.measures import CdfMeasure
from pointproc.measures.cumulative import mixed_derivative
from pointproc.numerics.evaluation.logspace import EPSILON
from pointproc.numerics.evaluation.precise import evaluate_at
from pointproc.numerics.symbolic.branches import has_branches
from pointproc.numerics.symbolic.exact import Centre, with_held_exponents
from pointproc.rates import Rate, guard, volume_rate

_TOLERANCE = 1e-10
_MOST_AXES = 4  # a box with more has too many corners for their values to be held at once


class NamedCdf(CdfMeasure):
    """A distribution function on the unit cube, which errors call by its copula's name."""

    def __init__(self, expr: sp.Expr, variables: Sequence[sp.Symbol], name: str) -> None:
        self._name = name
        super().__init__(expr, dict.fromkeys(variables, (0, 1)))

    def log_box_to(self, at: Centre, low: Floats, high: Floats, log_floor: Floats) -> Floats:
        logs = np.full(len(low), np.nan)
        if self.dim <= _MOST_AXES:
            for rows in chunks(len(low)):
                logs[rows] = self._log_by_corners(at, low[rows], high[rows], log_floor[rows])
        if (left := np.isnan(logs)).any():
            logs[left] = super().log_box_to(at, low[left], high[left], log_floor[left])
        return logs

    @np.errstate(all="ignore")
    def _log_by_corners(self, at: Centre, low: Floats, high: Floats, log_floor: Floats) -> Floats:
        """Sum the formula over the corners in floats; NaN where too much cancels."""
        centre, bottom = np.asarray(at), self.extent(at)[0]
        ends = [np.clip(centre + x, 0, 1).T for x in (high, low)]
        masses, errors = np.zeros((2, len(low)))
        for is_low in itertools.product([False, True], repeat=self.dim):
            axes = np.array(is_low)
            rows = np.flatnonzero((low[:, axes] > bottom[axes]).all(axis=1))
            if len(rows):
                corner = [ends[k][axis][rows] for axis, k in enumerate(is_low)]
                values, error = in_floats(self.expr, self.variables, corner)
                masses[rows] += (-1) ** axes.sum() * values
                errors[rows] += error + EPSILON * np.abs(values)
        # No slope of a copula passes 1, which bounds what the rounding of a corner can do.
        errors += 2**self.dim * EPSILON * (centre + ends[0].T) @ (centre != 0)
        # A box of no width on the first axis asks for a derivative.
        is_sound = (masses > 0) & (low[:, 0] < high[:, 0])
        is_sound &= errors < np.maximum(_TOLERANCE * masses, np.exp(log_floor))
        return np.where(is_sound, np.log(masses), np.nan)

    @cached_property
    def smooth_density(self) -> sp.Expr | None:
        """The mixed derivative, unless the formula has branches or free symbols."""
        if self.parameters or has_branches(self.expr) or self.expr.has(sp.floor):
            return None
        return mixed_derivative(self.expr, self.variables)

    def plain(self, expr: sp.Expr | None, columns: Floats) -> Floats:
        """Return the values of the formula or its density, or NaN where floats lose digits."""
        if expr is None:
            return np.full_like(columns[0], np.nan)
        values, errors = in_floats(expr, self.variables, list(columns))
        return np.where(errors < _TOLERANCE / 10 * values, values, np.nan)

    @property
    def _stated_kind(self) -> type[CdfMeasure]:
        return CdfMeasure

    def __repr__(self) -> str:
        return self._name


def inner_rate(formula: NamedCdf, at: Centre, orthant: Orthant) -> Rate | None:
    """Return the density times a volume, at a point inside the cube where the masses confirm that.

    Expanding the formula there would carry vast exact numbers, for the same answer. Short
    coordinates are left to it, as it gives them an exact constant.
    """
    is_inner = all(x.is_Rational and 0 < x < 1 for x in at.exact)
    if not is_inner or all(x.q <= 100 for x in at.exact):
        return None
    if formula.smooth_density is None:
        return None
    with suppress(AccuracyError, RateUndecided):
        if not np.isfinite(formula.log_density(at, np.zeros((1, len(at))))[0]):
            return None
        density = with_held_exponents(formula.smooth_density)
        values = dict(zip(formula.variables, at.exact, strict=True))
        rate = volume_rate(evaluate_at(density, values), len(at))
        guard.confirm(rate, guard.masses_of(formula, at, orthant), may_hide_mass=False)
        return rate
    return None
