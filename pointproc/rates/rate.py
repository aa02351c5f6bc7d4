"""The rate at which a law's mass vanishes at a point."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pointproc._util.checks import as_rows, one_or_many
from pointproc._util.frozen import cached_property
from pointproc.geometry import Rectangles
from pointproc.measures import CdfMeasure, DensityMeasure, Measure, PowerMeasure
from pointproc.measures.cumulative import mixed_derivative
from pointproc.numerics.evaluation.logspace import from_log
from pointproc.numerics.symbolic.exact import (
    Centre,
    as_values,
    brief,
    evaluate,
    power,
    printed,
    with_values,
)
from pointproc.numerics.symbolic.locking import locked
from pointproc.rates.symbolic.cones import directions

_H, _N = sp.symbols("h n", positive=True)


class _Side(sp.Symbol):  # type: ignore[misc]
    """A symbol that no parameter of the same name equals."""


SIDE = _Side("h", positive=True)


def undecided(conditions: Iterable[sp.Basic]) -> tuple[sp.Rel, ...]:
    """Return the conditions that are not known to hold, each once."""
    return tuple(dict.fromkeys(x for x in conditions if x not in (True, sp.true)))


@dataclass(frozen=True)
class ParameterCheck:
    """A function that raises if values for ``symbols`` give no law, or one with another rate."""

    function: Callable[[Mapping[sp.Symbol, sp.Expr]], object]
    values: tuple[tuple[sp.Symbol, sp.Expr], ...]

    @classmethod
    def of(
        cls, symbols: Iterable[sp.Symbol], function: Callable[[Mapping[sp.Symbol, sp.Expr]], object]
    ) -> tuple["ParameterCheck", ...]:
        """Return the check, or none if there are no symbols."""
        values = tuple((x, x) for x in symbols)
        return (cls(function, values),) if values else ()

    def subs(self, numbers: Mapping[sp.Symbol, sp.Expr]) -> tuple["ParameterCheck", ...]:
        """Run the check if these numbers complete its values; otherwise return it, to wait."""
        values = {x: value.xreplace(numbers) for x, value in self.values}
        if any(value.free_symbols for value in values.values()):
            return (ParameterCheck(self.function, tuple(values.items())),)
        self.function(values)
        return ()


@dataclass(frozen=True, repr=False)
class Rate:
    """How the mass of a small box at a centre depends on its size and shape.

    The box with sides ``h**weights * t`` has mass asymptotic, as h falls to 0, to::

        constant * h**index * (-log h)**log_power * W(t)

    Attributes
    ----------
    index, log_power, constant : sympy.Expr
        As in the formula. Where a slowly varying factor is no power of the logarithm, as on an
        edge of the Gaussian copula, it stays in ``constant``, which is then a function of h.
    W : sympy.Expr
        A function of the positive symbols ``t1, ..., td``, homogeneous of order ``index`` when
        each side is scaled by its weight, with W(1, ..., 1) = 1. It is an ``Integral`` where no
        closed form was found.
    dim : int
        The dimension d.
    density : sympy.Expr or None
        The density of W, where that was derived first.
    conditions : tuple of sympy.Rel
        What free parameters must meet, beyond their own assumptions, for the rate to hold.
    remote : bool
        Whether the masses are known to near the asymptote too slowly for floats to show it.
    checks : tuple
        What :meth:`subs` verifies of the law, once its parameters have values.
    weights : tuple of sympy.Expr
        The power of h that scales each axis. The least is 1, and by default all are.
    numerical : bool
        Whether it is a :class:`NumericalRate`, which was fitted to masses and has error estimates.

    References
    ----------
    Resnick (1987), *Extreme Values, Regular Variation and Point Processes*, chapter 5.

    Examples
    --------
    >>> import pointproc as pp
    >>> from scipy import stats
    >>> rate = pp.as_law(stats.beta(2, 3)).rate(at=1, orthant=-1)
    >>> rate
    Rate(index=3, log_power=0, constant=4, W=t1**3)
    >>> rate.intensity, rate(2.0)
    (3*t1**2, 8.0)
    """

    index: sp.Expr
    log_power: sp.Expr
    constant: sp.Expr
    W: sp.Expr
    dim: int = field(repr=False)
    density: sp.Expr | None = field(default=None, repr=False, compare=False)
    conditions: tuple[sp.Rel, ...] = ()
    remote: bool = field(default=False, compare=False)
    checks: tuple["ParameterCheck", ...] = field(default=(), compare=False)
    weights: tuple[sp.Expr, ...] = ()
    numerical: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if len(self.weights) != self.dim:
            object.__setattr__(self, "weights", (sp.S.One,) * self.dim)

    @property
    def is_weighted(self) -> bool:
        """Whether the axes have unequal weights."""
        return any(x != 1 for x in self.weights)

    @property
    def variables(self) -> tuple[sp.Symbol, ...]:
        """The symbols ``t1, ..., td``."""
        return directions(self.dim)

    @property
    def parameters(self) -> frozenset[sp.Symbol]:
        """The free symbols of the law that the rate depends on."""
        parts = sp.Tuple(self.index, self.log_power, self.constant, self.W)
        return frozenset(parts.free_symbols - {SIDE, *self.variables})

    @cached_property
    @locked
    def intensity(self) -> sp.Expr:
        """The mixed derivative of W. If W is singular, it carries only part of the mass."""
        if self.density is not None:
            return self.density
        return sp.factor_terms(mixed_derivative(self.W, self.variables))

    @cached_property
    @locked
    def singular(self) -> bool:
        """Whether some of the mass of W lies on a set of no volume."""
        if self.density is not None or self.dim == 1:
            return False
        probe = dict(zip(self.variables, map(sp.S, sp.primerange(2, 8000)), strict=False))
        faces = (sp.S(self.W.xreplace({t: sp.S.Zero})).xreplace(probe) for t in self.variables)
        if any(x is not sp.nan and (not x.is_number or evaluate(x) != 0) for x in faces):
            return True  # mass on a face
        return not CdfMeasure(self.W, dict.fromkeys(self.variables, (0, 1))).has_density

    @cached_property
    @locked
    def measure(self) -> Measure:
        """The measure on the positive orthant that gives [0, t] the mass W(t)."""
        powers = self.W.as_powers_dict()
        if set(powers) == set(self.variables) and all(x.is_number for x in powers.values()):
            return PowerMeasure([powers[t] for t in self.variables])
        orthant = dict.fromkeys(self.variables, (0, sp.oo))
        if self.W.has(sp.Integral):
            return DensityMeasure(self.intensity, orthant)
        return _LimitMeasure(self.W, orthant, self)

    @property
    @locked
    def asymptote(self) -> sp.Expr:
        """The leading term of the mass of the cube with side ``h``."""
        h = self._own(_H)
        return self.constant.xreplace({SIDE: h}) * h**self.index * (-sp.log(h)) ** self.log_power

    @property
    def drifts(self) -> bool:
        """Whether ``constant`` is a slowly varying function of h, and not a number."""
        return bool(self.constant.has(SIDE))

    @locked
    def _require_steady(self) -> None:
        if self.drifts:
            raise ValueError(
                f"the factor {self.constant} varies slowly with h, so the scale has no closed "
                "form; PoissonLimit.scale(n) gives its value"
            )

    def _own(self, symbol: sp.Symbol) -> sp.Symbol:
        """Return the symbol, or a fresh one if a parameter has taken its name."""
        is_taken = symbol.name in {parameter.name for parameter in self.parameters}
        return sp.Dummy(symbol.name, positive=True) if is_taken else symbol

    @property
    @locked
    def scale(self) -> sp.Expr:
        """A closed form in ``n`` that is asymptotic to a_n, the root of ``n F(cube) = 1``.

        It is ``(constant * n * (log(n) / index)**log_power)**(-1 / index)``.
        """
        n = self._own(_N)
        slow = (sp.log(n) / self.index) ** self.log_power
        return power(self.omega, -sp.S.One) * power(n * slow, -1 / self.index)

    @property
    @locked
    def omega(self) -> sp.Expr:
        """``constant**(1 / index)``: without a logarithm, the limit of ``n**(-1/index) / a_n``."""
        self._require_steady()
        return power(self.constant, 1 / self.index)

    @locked
    def subs(self, values: Mapping[sp.Symbol, Any]) -> "Rate":
        """Return the rate with values for its free parameters, which must meet its conditions.

        Parameters
        ----------
        values : mapping
            From symbols to numbers or formulas.

        Returns
        -------
        Rate
            With fewer free parameters.

        Examples
        --------
        >>> import pointproc as pp
        >>> theta = sp.Symbol("theta", real=True)
        >>> rate = pp.copulas.FGM(theta).rate(at=(0, 0), orthant=(1, 1))
        >>> rate
        Rate(index=2, log_power=0, constant=theta + 1, W=t1*t2, conditions=(theta + 1 > 0,))
        >>> rate.subs({theta: 0.5}).constant
        3/2
        """
        if not (numbers := as_values(values)):
            return self
        undefined = ValueError(f"the rate's formula is undefined at {numbers}; derive it anew")
        sides = sp.Tuple(*(side for condition in self.conditions for side in condition.args))
        if with_values(sides, numbers).has(sp.nan):
            raise undefined
        conditions = undecided(with_values(condition, numbers) for condition in self.conditions)
        if sp.false in conditions:
            raise ValueError(
                f"this rate holds only where {self.conditions}; derive it anew for these values"
            )
        if with_values(sp.Tuple(self.index, self.constant, self.W), numbers).has(sp.nan):
            raise undefined
        checks = tuple(left for check in self.checks for left in check.subs(numbers))
        parts = sp.Tuple(self.index, self.log_power, self.constant, self.W, self.density or 0)
        parts = with_values(parts, numbers)
        parts = parts.xreplace({x: x.evalf(20) for x in parts.atoms(sp.Integral) if x.is_number})
        density = None if self.density is None else parts[4]
        return Rate(
            parts[0],
            parts[1],
            parts[2],
            parts[3],
            self.dim,
            density,
            conditions,
            self.remote,
            checks,
            self.weights,
        )

    def __call__(self, t: ArrayLike) -> Any:
        """Return W at one point of shape ``(d,)``, or at the rows of an ``(m, d)`` array.

        Parameters
        ----------
        t : array_like of shape (d,) or (m, d)
            Non-negative sides.

        Returns
        -------
        float or ndarray of shape (m,)
            The values of W.
        """
        corners, single = as_rows(t, self.dim, "t", infinite=False)
        if (corners < 0).any():
            raise ValueError("W takes the lengths of the sides, which cannot be negative")
        return one_or_many(from_log(self.log_W(corners)), single)

    def log_W(self, corners: np.ndarray) -> np.ndarray:
        """Return the logarithm of W at the rows of an array."""
        return self.measure.log_masses(Centre.origin(self.dim), Rectangles.between(corners))

    @cached_property
    def log_constant(self) -> float:
        """The logarithm of the constant, which may itself be past the range of floats."""
        self._require_steady()
        return self.log_constant_at(-1.0)

    @locked
    def log_constant_at(self, log_h: float) -> float:
        """Return the logarithm of the constant, at a side that matters only if it drifts."""
        if self.parameters:
            raise ValueError(f"the rate has the free symbols {set(self.parameters)}; use subs")
        value = self.constant.xreplace({sp.log(SIDE): sp.Float(log_h, 50)})
        return float(sp.log(evaluate(value)))

    @locked
    def log_asymptote(self, log_h: float) -> float:
        """Return the logarithm of :attr:`asymptote`, at a side that is given by its logarithm."""
        log_constant = self.log_constant_at(log_h) if self.drifts else self.log_constant
        return log_constant + float(self.index) * log_h + float(self.log_power) * math.log(-log_h)

    @locked
    def latex(self) -> str:
        """Return LaTeX, without dollar signs, for the asymptote, W, the intensity and the scale.

        Returns
        -------
        str
            The formulas.
        """
        rows = [
            rf"F(B_h) &\sim {as_latex(self.asymptote)}",
            rf"W(t) &= {as_latex(self.W)}",
            rf"\text{{intensity}} &= {as_latex(self.intensity)}",
            *([] if self.drifts else [rf"a_n &\sim {as_latex(self.scale)}"]),
            *([rf"\text{{weights}} &= {as_latex(sp.Tuple(*self.weights))}"] * self.is_weighted),
            *(rf"\text{{if }} & {as_latex(condition)}" for condition in self.conditions),
            *([r"& \text{(numerical estimate)}"] if self.numerical else []),
        ]
        return r"\begin{aligned}" + r" \\ ".join(rows) + r"\end{aligned}"

    @locked
    def __repr__(self) -> str:
        shown = ["index", "log_power", "constant", "W"]
        if self.conditions:
            shown.append("conditions")
        if self.is_weighted:
            shown.append("weights")
        parts = (f"{name}={printed(sp.Tuple(getattr(self, name))[0])}" for name in shown)
        return f"Rate({', '.join(parts)})"

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"


def as_latex(expr: sp.Basic) -> str:
    """A symbol's name is the user's text: only a plain one is read as mathematics."""
    names = {
        symbol: rf"\text{{{''.join(_ESCAPES.get(char, char) for char in symbol.name)}}}"
        for symbol in expr.free_symbols
        if not re.fullmatch(r"[^\W_]+(_[^\W_]+)?", symbol.name)
    }
    return sp.latex(brief(expr), symbol_names=names)


_ESCAPES = {char: rf"\{char}" for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}


class _LimitMeasure(CdfMeasure):
    """W as a distribution function. Its total mass is infinite, so the rate judges its density."""

    def __init__(self, W: sp.Expr, orthant: dict[sp.Symbol, Any], rate: Rate) -> None:
        super().__init__(W, orthant)
        self._rate = rate

    @cached_property
    def _density(self) -> DensityMeasure:
        return DensityMeasure(self._rate.intensity, dict.fromkeys(self._rate.variables, (0, sp.oo)))

    @cached_property
    def has_density(self) -> bool:
        return not self._rate.singular
