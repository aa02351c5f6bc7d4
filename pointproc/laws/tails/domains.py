"""The domain of attraction of one end of a law: derived, and then held to the tail's masses."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np
import sympy as sp

from pointproc._util.frozen import cached_property
from pointproc.errors import (
    AccuracyError,
    NoMass,
    NotRegularlyVarying,
    OutOfTime,
    RateUndecided,
    VanishesRapidly,
)
from pointproc.laws.composite import MixtureLaw
from pointproc.laws.formula_laws import CdfLaw, DensityLaw
from pointproc.laws.law import Law, MappedLaw
from pointproc.laws.tails.far_quantiles import Tail
from pointproc.laws.tails.scipy_ends import declared_attraction, with_formula
from pointproc.measures import DensityMeasure
from pointproc.numerics.maps import X
from pointproc.numerics.symbolic import branches
from pointproc.numerics.symbolic.exact import evaluate
from pointproc.numerics.symbolic.locking import locked
from pointproc.numerics.symbolic.timeouts import in_time
from pointproc.rates import Rate
from pointproc.rates.attraction import UNKNOWN, Attraction, EndDensity
from pointproc.rates.derivation import FAILURES
from pointproc.rates.symbolic.parameters import trial_values

N = sp.Symbol("n", positive=True)
# Values of log n, from the deepest. A tail may leave the range of floats before the first.
_DEPTHS = (6e4, 6e3, 600.0, 200.0, 60.0, 20.0)
_TRIALS = 2


class Domain:
    """What the maxima of one tail tend to."""

    def __init__(self, tail: Tail) -> None:
        self.tail, self._rate = tail, None
        law, side = tail.law, tail.side
        self._declared = _declared(law, side)
        if self._declared is not None:
            self.xi = self._declared.xi
            return
        try:
            self._rate = law.rate(tail.end, -side)
        except OutOfTime:
            raise
        except (VanishesRapidly, RateUndecided, NoMass, AccuracyError) as error:
            self.xi = self._by_von_mises(error)
        except NotRegularlyVarying as error:
            raise NotRegularlyVarying(
                f"{law} is in no domain of attraction at {tail.end}: {error}"
            ) from None
        else:
            self.xi = (-1 if tail.is_bounded else 1) / self._rate.index

    @cached_property
    def _density(self) -> EndDensity | None:
        if (formula := _density_of(self.tail.law)) is None:
            return None
        side = self.tail.side
        return in_time(EndDensity, formula.xreplace({X: side * X}), X, side * self.tail.end)

    def _by_von_mises(self, cause: Exception) -> sp.Expr:
        law = self.tail.law
        try:
            xi = sp.Float(0) if self._density is None else in_time(self._density.xi)
            for values, tail in self._trials():
                _confirm_index(tail, float(xi.xreplace(values)), is_derived=not xi.is_Float)
        except (OutOfTime, NotRegularlyVarying):
            raise
        except FAILURES as error:
            raise RateUndecided(
                f"the domain of attraction of {law} is undecided: {cause}; and {error}"
            ) from None
        return xi

    def _trials(self) -> Iterator[tuple[dict[sp.Symbol, sp.Expr], Tail]]:
        """Yield values for the free symbols, with the tail at those values."""
        law, found = self.tail.law, 0
        if not law.parameters:
            yield {}, self.tail
            return
        if (formula := law.symbolic) is not None:
            kind = DensityLaw if isinstance(formula, DensityMeasure) else CdfLaw
            for values in trial_values(formula, most=12):  # type: ignore[arg-type]
                bare = formula.bare(values)
                try:
                    trial = kind(bare.expr, dict(zip(bare.variables, bare.bounds, strict=True)))
                except ValueError:
                    continue
                yield values, Tail(trial, self.tail.side)
                if (found := found + 1) == _TRIALS:
                    return
        if not found:
            raise RateUndecided("no values of its symbols were found at which to check it")

    @cached_property
    def _rho(self) -> sp.Expr | None:
        if self._declared is not None:
            return self._declared.rho
        try:
            return UNKNOWN if self._density is None else in_time(self._density.rho, self.xi)
        except OutOfTime:
            raise
        except FAILURES:
            return UNKNOWN

    @property
    def rho(self) -> sp.Expr | None:
        """The second-order parameter."""
        if self._rho is UNKNOWN:
            raise RateUndecided(
                f"no second-order term of the density of {self.tail.law} could be derived; "
                "penultimate(n) gives the shape at any n"
            )
        return self._rho

    def norming(self, log_n: float) -> tuple[float, float]:
        """Return a_n, and the offset of b_n."""
        scale, offset = self.tail.norming(log_n)
        if self._is_density_regular:
            return scale, offset
        # The tail varies regularly though its density does not, so 1 / (n f) is no scale.
        distance = offset if self.tail.is_bounded else self.tail.side * self.tail.point(offset)[0]
        if not (scale := float(self.xi) * distance) > 0:
            raise ValueError("n is too small for norming constants: b_n is not yet in the tail")
        return scale, offset

    @cached_property
    def _is_density_regular(self) -> bool:
        if self._rate is None or self._density is None or self._rho is not UNKNOWN:
            return True
        return in_time(self._density.varies_regularly)

    def penultimate(self, log_n: float) -> float:
        """Return ξ_n."""
        if not self._is_density_regular:
            raise RateUndecided(f"the density of {self.tail.law} oscillates, so ξ_n has no limit")
        return self.tail.penultimate(log_n)

    @cached_property
    @locked
    def closed_norming(self) -> tuple[sp.Expr, sp.Expr]:
        """Formulas in n for a_n and b_n, with b_n in the law's own units."""
        law, side = self.tail.law, self.tail.side
        if "n" in {x.name for x in law.parameters}:
            raise ValueError("the norming constants are written in n, so rename that parameter")
        if self._rate is not None and not self._rate.numerical:
            return self._power_norming(self._rate)
        if self._density is not None and self.xi == 0:
            candidates = self._density.light_normings(sp.log(N))
            for a, b in in_time(lambda: list(candidates)):
                trials = self._trials()
                if all(_is_norming(x, a.xreplace(at), b.xreplace(at)) for at, x in trials):
                    return a, side * b
        raise RateUndecided(
            f"no closed form for the norming constants of {law} was found and confirmed; "
            "norming(n) gives their values"
        )

    def _power_norming(self, rate: Rate) -> tuple[sp.Expr, sp.Expr]:
        """The rate's scale is the distance from b_n to a finite end, or else 1 / b_n."""
        h, side = rate.scale, self.tail.side
        if self.tail.is_bounded:
            return -self.xi * h, self.tail.end - side * h
        return self.xi / h, side / h


def domain_of(law: Law, side: int) -> Domain:
    """Return the domain of attraction at the upper (+1) or lower (-1) end."""
    if _declared(law, side) is not None:  # some of these laws are slow even to hash
        return Domain(Tail(law, side))
    return _derived(law, side)


@lru_cache(maxsize=256)
@locked
def _derived(law: Law, side: int) -> Domain:
    return Domain(Tail(with_formula(law), side))


def _declared(law: Law, side: int) -> Attraction | None:
    if isinstance(law, MappedLaw) and law.maps[0].forward.diff(X).is_number:
        return _declared(law.original, side * law.maps[0].sign)
    return declared_attraction(law, side)


def _density_of(law: Law) -> sp.Expr | None:
    """Return the density as a formula in X, within the support."""
    if isinstance(law, MixtureLaw):
        total = sp.S.Zero
        for part, weight in zip(law.laws, law.weights, strict=True):
            if (density := _density_of(with_formula(part))) is None:
                return None
            ((low, high),) = part.bounds
            total += weight * sp.Piecewise((density, (low < X) & (high > X)), (0, True))
        return total
    if (formula := law.symbolic) is None:
        return None
    expr = formula.expr.xreplace({formula.variables[0]: X})
    return expr if isinstance(formula, DensityMeasure) else branches.derivative(expr, X)


def _shapes(tail: Tail, log_n: float) -> float:
    """Return ξ as de Haan's condition reads it from three quantiles, with no density."""
    first, second, third = tail.offsets_at(-log_n - np.array([0.0, 1, 2]))
    return math.log((third - second) / (second - first))


def _confirm_index(tail: Tail, xi: float, *, is_derived: bool) -> None:
    """Raise unless the quantiles show a shape that tends to ξ.

    Without a formula, ξ = 0 is only a guess, which needs a deep tail and a shape that falls.
    """
    for depth in _DEPTHS[2:] if is_derived else (600.0, 300.0):
        with suppress(AccuracyError):
            errors = np.array([_shapes(tail, depth / k) - xi for k in (4, 2, 1)])
            first, second, last = np.abs(errors)
            is_falling = last < 0.95 * second and second < first
            if not is_derived:
                is_falling = last < 0.75 * second < 0.75**2 * first and np.ptp(np.sign(errors)) == 0
            if last < 1e-6 or is_falling:
                return
            raise RateUndecided(f"the quantiles' shape is {errors + xi}, and not settling on {xi}")
    raise RateUndecided("its far quantiles are out of reach")


def _is_norming(tail: Tail, a: sp.Expr, b: sp.Expr) -> bool:
    """Return whether n P(Y > b + a x) tends to exp(-x), at x = 0 and 1."""

    def misfit(log_n: float) -> float:
        at = {sp.log(N): sp.Integer(int(log_n))}
        anchor = tail.side * tail.anchor.exact[0]
        places = np.array([float(evaluate((b + x * a - anchor).xreplace(at))) for x in (0, 1)])
        if not np.isfinite(places).all() or np.ptp(places) < 1e-9 * abs(places[0]):
            raise AccuracyError("floats cannot hold the norming constants")
        return float(np.abs(tail.log_beyond(places) + log_n + [0, 1]).max())

    for depth in _DEPTHS[:3]:
        try:
            before, last = misfit(depth / 10), misfit(depth)
        except AccuracyError:
            continue
        except (TypeError, ValueError):  # a root that is not real
            return False
        return bool(last < 1e-6 or last < min(0.2, 0.5 * before))
    return False
