"""Strictly monotone maps of one coordinate, with exact images and accurate differences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats, require_dimension
from pointproc._util.frozen import cached_property
from pointproc.errors import AccuracyError
from pointproc.numerics.evaluation.floats import evaluate_linear, is_linear
from pointproc.numerics.evaluation.formula import Formula
from pointproc.numerics.grids import spread
from pointproc.numerics.symbolic.exact import difference, exact, power, rational
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.one_sided import limit
from pointproc.numerics.symbolic.timeouts import in_time

X = sp.Symbol("<y>", real=True)


@np.errstate(all="ignore")
def _to_reciprocal(y: Floats, tail: int) -> Floats:
    """Return -1/y, which brings the infinity of this sign to zero.

    The other half-line goes where zero does, to the far end of the axis.
    """
    return np.where(y * tail <= 0, -tail * np.inf, -1 / y)


@np.errstate(all="ignore")
def _from_reciprocal(z: Floats, tail: int) -> Floats:
    """Undo :func:`_to_reciprocal` on the ends of intervals: the far end is the other infinity."""
    return np.where(z * tail == -np.inf, z, tail / np.abs(np.minimum(z * tail, 0)))


@dataclass(frozen=True)
class Map:
    """The map ``forward`` of an interval, and its inverse; both are formulas in ``X``."""

    forward: sp.Expr
    inverse: sp.Expr
    domain: tuple[sp.Expr, sp.Expr]
    images: tuple[sp.Expr, sp.Expr]  # of the domain's two ends
    tail: int = 0  # for -1/y, the sign of the infinity that it brings to zero

    @classmethod
    def of(cls, expr: sp.Expr, domain: tuple[sp.Expr, sp.Expr]) -> "Map":
        """Return the map with this formula, or say why it is not one."""
        return in_time(_invert, expr, domain)

    @classmethod
    def identity(cls) -> "Map":
        """Return the map that changes nothing."""
        return cls(X, X, (-sp.oo, sp.oo), (-sp.oo, sp.oo))

    @classmethod
    def affine(cls, loc: sp.Expr, scale: sp.Expr) -> "Map":
        """Return y → loc + scale * y."""
        return cls(
            loc + scale * X, (X - loc) / scale, (-sp.oo, sp.oo), (-scale * sp.oo, scale * sp.oo)
        )

    @classmethod
    def of_tail(cls, sign: int) -> "Map":
        """Return :func:`_to_reciprocal` on one half-line, as a formula."""
        if sign > 0:
            return cls(-1 / X, -1 / X, (sp.S.Zero, sp.oo), (-sp.oo, sp.S.Zero), 1)
        return cls(-1 / X, -1 / X, (-sp.oo, sp.S.Zero), (sp.S.Zero, sp.oo), -1)

    @cached_property
    @locked
    def sign(self) -> int:
        """+1 if it rises, and -1 if it falls."""
        return 1 if self.images[0] < self.images[1] else -1

    @cached_property
    def reversed(self) -> "Map":
        """The inverse map."""
        return Map(self.inverse, self.forward, self.images[:: self.sign], self.domain[:: self.sign])

    @locked
    def __call__(self, x: sp.Expr) -> sp.Expr:
        """Return the image of a point; beyond the domain, of the nearer end."""
        for end, image, side in zip(self.domain, self.images, (-1, 1), strict=True):
            if x == end or (side * (x - end)).is_extended_positive:
                return image
        return self.forward.xreplace({X: x})

    def of_offsets(self, start: sp.Expr, offsets: Floats, origin: sp.Expr) -> Floats:
        """Return ``forward(start + offsets) - origin``, forming neither sum in floats."""
        if self.forward == X and start == origin and self.domain == (-sp.oo, sp.oo):
            return offsets
        if self.tail and start == origin == 0:
            return _to_reciprocal(offsets, self.tail)
        low, high = (difference(end, start) for end in self.domain)
        first, last = (difference(image, origin) for image in self.images)
        values = np.where(offsets <= low, first, last)
        inside = (low < offsets) & (offsets < high)
        formula = _formula(self.forward, start, origin)
        if is_linear(formula.expr):  # a logarithm would round a time stamp
            values[inside] = evaluate_linear(formula.expr, {X: offsets[inside]}).value
            return values
        value = formula.at_floats([offsets[inside]])
        if (np.abs(value.log[np.isfinite(value.log)]) > 700).any():
            raise AccuracyError("the map takes this box beyond the range of floats")
        values[inside] = value.sign * np.exp(value.log)
        image = self(start)
        shift = difference(image, origin) if low <= 0 <= high and image.is_finite else 0.0
        # A logarithm loses a large value's last digits, which a step from start's image keeps.
        if (is_near := np.abs(values - shift) < abs(shift) / 2).any():
            values[is_near] = shift + self.of_offsets(start, offsets[is_near], image)
        return values

    def ends_of_preimages(self, start: sp.Expr, offsets: Floats, origin: sp.Expr) -> Floats:
        """Return what :meth:`of_offsets` of the inverse does; the far end takes in all beyond."""
        if self.tail and start == origin == 0:
            return _from_reciprocal(offsets, self.tail)
        found = self.reversed.of_offsets(start, offsets, origin)
        return np.where(offsets * self.tail == -np.inf, offsets, found) if self.tail else found

    @cached_property
    @locked
    def _slope(self) -> sp.Expr:
        return self.forward.diff(X)

    def log_slope(self, start: sp.Expr, offsets: Floats) -> Floats:
        """Return the logarithm of the absolute derivative at ``start + offsets``."""
        return _formula(self._slope, start).at_floats([offsets]).log


@lru_cache(maxsize=256)
@locked
def usual_maps(tails: tuple[int, ...]) -> tuple[Map, ...]:
    """Return -1/y for each axis whose centre is an infinity of that sign, or else the identity."""
    return tuple(Map.of_tail(sign) if sign else Map.identity() for sign in tails)


@locked
def as_maps(
    maps: Mapping[sp.Symbol, Any],
    domains: Sequence[tuple[sp.Expr, sp.Expr]],
    stated: Sequence[sp.Symbol],
) -> list[Map]:
    """Return a user's ``{symbol: formula}``, with one entry for each domain, as maps.

    Symbols that the law was ``stated`` in keep their axes. Others go by their order.
    """
    if not isinstance(maps, Mapping):
        raise TypeError(f"maps is a mapping from symbols to formulas, not {maps!r}")
    require_dimension(len(maps), len(domains), "the map")
    names, keys = [x.name for x in stated], list(maps)
    if sorted(map(str, keys)) == sorted(map(str, stated)) and len(set(names)) == len(names):
        keys.sort(key=lambda x: names.index(x.name))
    elif any(str(x) in names and names.index(str(x)) != axis for axis, x in enumerate(keys)):
        raise ValueError(f"the law's coordinates are {tuple(stated)}, but the maps are of {keys}")
    formulas = [exact(maps[x], "a map").xreplace({x: X}) for x in keys]
    if any(expr.free_symbols != {X} for expr in formulas):
        raise ValueError(f"each map must be a formula in its own symbol alone, not {maps}")
    return list(map(Map.of, formulas, domains))


def in_symbols(maps: Sequence[Map], letter: str) -> dict[sp.Symbol, sp.Expr]:
    """Undo :func:`as_maps`, for printing."""
    names = sp.symbols(f"{letter}1:{len(maps) + 1}")
    return {name: g.forward.xreplace({X: name}) for name, g in zip(names, maps, strict=True)}


@lru_cache(maxsize=1024)
@locked
def _formula(expr: sp.Expr, start: sp.Expr, origin: sp.Expr = sp.S.Zero) -> Formula:
    return Formula(expr.xreplace({X: start + X}) - origin, [X])


def _invert(expr: sp.Expr, domain: tuple[sp.Expr, sp.Expr]) -> Map:
    ends = (np.array([float(end)]) for end in domain)
    probes = spread(np.linspace(0, 1, 1001)[1:-1, None], *ends)[:, 0]
    slope = _formula(expr.diff(X), sp.S.Zero).at_floats([probes])
    signs = np.where(slope.log > -np.inf, slope.sign, 0)
    if np.isnan(slope.log).any() or np.ptp(signs) == 2 or (signs == 0).sum() > 3:
        raise ValueError(f"the map must be real and strictly monotone on the support {domain}")
    images = tuple(limit(expr, X, end, side) for end, side in zip(domain, (1, -1), strict=True))
    if sp.nan in images:
        raise ValueError("SymPy finds no limit of the map at an end of the support")
    target, points = sp.Dummy(real=True), probes[100::200]
    values = [expr.xreplace({X: x}).evalf(40) for x in map(sp.Rational, points)]
    for root in _solutions(expr, target):
        back = [root.xreplace({target: value}).evalf(20) for value in values]
        rims = [root.xreplace({target: image}).evalf() for image in images if image.is_finite]
        is_real = all(x.is_real for x in back) and all(x.is_real or not x.is_finite for x in rims)
        if is_real and np.allclose(np.array(back, float), points, 1e-12, 1e-15):
            return Map(expr, root.xreplace({target: X}), domain, images)
    raise ValueError("SymPy finds no formula for the inverse of the map on the whole support")


def _peeled(expr: sp.Expr, target: sp.Expr) -> Iterator[sp.Expr]:
    """Undo a chain of operations on a single X, where ``solve`` would expand the powers."""
    if expr == X:
        yield target
    elif expr.count(X) == 1:
        (inner,) = (x for x in expr.args if x.has(X))
        if expr.is_Add or expr.is_Mul:
            rest = expr.func(*(x for x in expr.args if x != inner))
            yield from _peeled(inner, target - rest if expr.is_Add else target / rest)
        elif expr.is_Pow and inner == expr.base:
            yield from _peeled(inner, power(target, 1 / rational(expr.exp)))
        elif isinstance(expr, sp.exp | sp.log):
            yield from _peeled(inner, expr.inverse()(target))


def _solutions(expr: sp.Expr, target: sp.Symbol) -> Iterator[sp.Expr]:
    yield from _peeled(expr, target)
    free = sp.Dummy()
    try:
        roots = sp.solve(expr.xreplace({X: free}) - target, free, check=False)
    except NotImplementedError:
        return
    # An odd root of a negative number is complex to SymPy.
    odd = (
        sp.Piecewise((root, side * target > 0), (-root.xreplace({target: -target}), True))
        for root in roots
        for side in (1, -1)
    )
    yield from [*roots, *odd]
