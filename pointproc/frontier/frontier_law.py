"""The model that frontier estimators are studied under, as a law."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from pointproc._util.checks import Floats, as_sample
from pointproc.errors import NoMass, RateUndecided
from pointproc.geometry import Orthant, Rectangles
from pointproc.laws import DensityLaw, Law
from pointproc.measures import DensityMeasure
from pointproc.numerics.grids import probes, spread
from pointproc.numerics.symbolic.exact import Centre, exact, is_rounded
from pointproc.numerics.symbolic.locking import locked
from pointproc.rates import Rate, guard
from pointproc.rates.symbolic.cones import directions

_STEP = sp.Rational(1, 10**15)  # into an orthant, to see which branch of a formula holds there


class FrontierLaw(Law, DensityMeasure):
    """The law of (X, Y) below a frontier g, with ``P(Y > y | X = x) = (1 - y / g(x))**gamma``.

    At a point of the frontier the mass has index d + gamma, where d is the number of inputs.

    Parameters
    ----------
    frontier : sympy.Expr
        g, which is positive inside the support.
    support : mapping
        From each input's symbol to ``(low, high)``.
    gamma : number
        1 makes Y uniform below the frontier. The larger it is, the fewer points come close.
    density : sympy.Expr, optional
        The density of X; by default uniform.

    References
    ----------
    Girard and Jacob (2008), Frontier estimation via kernel regression on high power-transformed
    data, *Journal of Multivariate Analysis* 99, model (12).

    Examples
    --------
    >>> import pointproc as pp
    >>> x = sp.Symbol("x")
    >>> law = FrontierLaw(1 + x, {x: (0, 1)}, gamma=2)
    >>> law.sample(100, rng=0).shape, law.frontier([0, 0.5])
    ((100, 2), array([1. , 1.5]))
    >>> law.rate(at=(0.5, 1.5), orthant=(1, -1))
    Rate(index=3, log_power=0, constant=8/9, W=t1*t2*(t1 + t2)/2)
    """

    @locked
    def __init__(
        self,
        frontier: Any,
        support: Mapping[sp.Symbol, tuple[Any, Any]],
        gamma: Any = 1,
        density: Any = None,
    ) -> None:
        self.gamma = exact(gamma, "gamma")
        if not (self.gamma.is_number and self.gamma.is_positive):
            raise ValueError(f"gamma must be a positive number, not {gamma!r}")
        curve = DensityMeasure(frontier, support)
        volume = sp.prod(high - low for low, high in curve.bounds)
        if density is None and not volume.is_finite:
            raise ValueError("X cannot be uniform on an infinite support; give its density")
        self.inputs = DensityLaw(1 / volume if density is None else density, support)
        if free := curve.parameters | self.inputs.parameters:
            raise ValueError(f"the model has the free symbols {set(free)}; give them values")
        self._g = curve.expr
        g, y = exact(frontier, "the frontier"), sp.Dummy("y")
        f = self.inputs.expr.xreplace(dict(zip(curve.variables, support, strict=True)))

        def below(top: sp.Expr) -> sp.Expr:
            share = self.gamma * (top - y) ** (self.gamma - 1) / top**self.gamma
            return sp.Piecewise((f * share, y < top), (0, True))

        super().__init__(_by_branch(below, g), {**support, y: (0, sp.oo)})
        self._text = f"FrontierLaw({g}, {dict(support)}, gamma={self.gamma}, density={f})"
        inside = spread(probes(curve.dim)[1:], *curve.extent(Centre.origin(curve.dim)))
        if not (self.frontier(inside) > 0).all():
            raise ValueError(f"the frontier {g} must be positive inside the support")

    @property
    def symbolic(self) -> DensityMeasure:
        return self

    def frontier(self, X: ArrayLike) -> Floats:
        """Return g at the rows of X.

        Parameters
        ----------
        X : array_like of shape (m, d)
            The inputs.

        Returns
        -------
        ndarray of shape (m,)
            The frontier.
        """
        inputs = as_sample(X, self.dim - 1)
        with np.errstate(all="ignore"):  # every branch is evaluated everywhere
            return _numerical(self.inputs.variables, self._g)(*inputs.T) + np.zeros(len(inputs))

    def draw_anywhere(self, size: int, rng: np.random.Generator) -> Floats:
        inputs = self.inputs.draw_anywhere(size, rng)
        ratios = -np.expm1(-rng.standard_exponential(size) / float(self.gamma))
        return np.c_[inputs, self.frontier(inputs) * ratios]

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        """Integrate y in closed form where cubature would stall on a pole along a surface."""
        if self.dim == 2 or self.gamma >= 1 or self._g.is_polynomial(*self.inputs.variables):
            return super().log_box(at, low, high)
        support = dict(zip(self.inputs.variables, self.inputs.bounds, strict=True))
        logs = []
        for near, far in zip(low, high, strict=True):
            shares = [self._share_above(at.exact[-1], end[-1]) for end in (near, far)]
            slab = DensityMeasure(self.inputs.expr * (shares[0] - shares[1]), support)
            box = Rectangles(near[None, :-1], far[None, :-1])
            logs.append(slab.log_masses(Centre(at.exact[:-1]), box)[0])
        return np.array(logs)

    @locked
    def _share_above(self, level: sp.Expr, offset: float) -> sp.Expr:
        if offset == np.inf:
            return sp.S.Zero
        gap = self._g - sp.Max(level + sp.Rational(offset), 0)
        return sp.Piecewise(((gap / self._g) ** self.gamma, gap > 0), (0, True))

    @locked
    def centre(self, at: Any) -> Centre:
        """Return a point held exactly; one within rounding of the frontier is put on it."""
        centre = super().centre(at)
        if any(centre.tails):
            return centre
        *x, y = centre.exact
        top = self._g.xreplace(self._at(x))
        is_close = top.is_finite and y.is_number and abs(y - top).evalf() < 1e-14 * abs(top)
        has_floats = any(map(is_rounded, y.atoms(sp.Rational)))
        return Centre((*x, top)) if is_close and has_floats else centre

    def derive_rate(self, at: Centre, orthant: Orthant) -> Rate:
        """Use the closed form at the frontier, where the general engine can be slow."""
        if self._g.xreplace(self._at(at.exact)) == at.exact[-1]:
            log_mass = guard.masses_of(self, at, orthant)
            try:
                if (rate := self._under_tangent(at.exact, orthant)) is not None:
                    guard.confirm(rate, log_mass, may_hide_mass=False)
                    return rate
                guard.confirm_no_mass(self.dim, log_mass)
            except (RateUndecided, NotImplementedError):
                pass  # a cusp, a valley, or a density of X that vanishes
            else:
                raise NoMass(f"{self} has no mass above its frontier, in the orthant {orthant}")
        return super().derive_rate(at, orthant)

    def _under_tangent(self, at: Sequence[sp.Expr], orthant: Orthant) -> Rate | None:
        """Return the rate if the frontier were its tangent plane, unless that leaves no mass."""
        here = self._at(at)
        inside = self._at([x + sign * _STEP for x, sign in zip(at, orthant, strict=True)])
        g, f = (_branch(expr, inside) for expr in (self._g, self.inputs.expr))
        slopes = [g.diff(x).xreplace(here) * sign for x, sign in zip(here, orthant, strict=False)]
        factor = f.xreplace(here) * self.gamma / at[-1] ** self.gamma
        if not (factor.is_positive and all(slope.is_real for slope in slopes)):
            raise NotImplementedError
        mass = _mass_below_plane([*slopes, -sp.Integer(orthant[-1])], self.gamma)
        if mass == 0:
            return None
        unit = mass.xreplace(dict.fromkeys(directions(self.dim), sp.S.One))
        return Rate(self.dim - 1 + self.gamma, sp.S.Zero, factor * unit, mass / unit, self.dim)

    def _at(self, point: Sequence[sp.Expr]) -> dict[sp.Symbol, sp.Expr]:
        return dict(zip(self.inputs.variables, point, strict=False))

    def __repr__(self) -> str:
        return self._text


@lru_cache(maxsize=64)
@locked
def _numerical(variables: tuple[sp.Symbol, ...], expr: sp.Expr) -> Any:
    return sp.lambdify(variables, expr, ["scipy", "numpy"])


def _by_branch(formula: Callable[[sp.Expr], sp.Expr], g: sp.Expr) -> sp.Expr:
    """Return ``formula(g)``. With g's choice of a branch outside, conditions stay simple."""
    if isinstance(folded := sp.piecewise_fold(g), sp.Piecewise):
        return sp.Piecewise(*((formula(branch), when) for branch, when in folded.args))
    return formula(g)


def _branch(expr: sp.Expr, point: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """Return the smooth formula that holds around a point."""
    return expr.rewrite(sp.Piecewise).replace(
        lambda node: isinstance(node, sp.Piecewise),
        lambda node: next(piece for piece, holds in node.args if holds.subs(point)),
    )


def _mass_below_plane(slopes: Sequence[sp.Expr], gamma: sp.Expr) -> sp.Expr:
    """Return the integral over [0, t] of ``max(slopes @ u, 0)**(gamma - 1)``."""
    # SymPy takes seconds to factor a polynomial in numbers such as exp(-144/25).
    sizes = {
        x: sp.Dummy(positive=True) for x in slopes if not x.is_Rational and sp.sign(x).is_Integer
    }
    named = [sp.sign(x) * sizes[x] if x in sizes else x for x in slopes]
    pairs = list(zip(named, directions(len(slopes)), strict=True))
    rises = [slope * t for slope, t in pairs if slope != 0]
    power, total = gamma + len(rises) - 1, sp.S.Zero
    for corner in itertools.product((0, 1), repeat=len(rises)):
        height = sp.Add(*itertools.compress(rises, corner))
        total += (-1) ** corner.count(0) * sp.Piecewise((height**power, height > 0), (0, True))
    if not total.has(sp.Piecewise):
        total = sp.factor(total)
    total *= sp.prod(t if slope == 0 else 1 / slope for slope, t in pairs)
    values = {name: sp.sign(x) * x for x, name in sizes.items()}
    return total.xreplace(values) / sp.rf(gamma, len(rises))
