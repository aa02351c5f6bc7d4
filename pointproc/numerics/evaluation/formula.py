"""Evaluate a SymPy formula on arrays, with relative accuracy whatever cancels in it.

``lambdify`` alone returns noise for ``1 + cos(x)`` near pi, and zero for ``exp(-x**2)`` at 40.
Here floats work on logarithms and bound their own error, and mpmath redoes what they get wrong.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc.numerics.evaluation.logspace import EPSILON, VAST_LOG, Signed
from pointproc.numerics.evaluation.precise import evaluate_precisely
from pointproc.numerics.evaluation.rewriting import rewritten
from pointproc.numerics.evaluation.walk import Evaluation
from pointproc.numerics.symbolic import branches

TOLERANCE = 5e-11


class Formula:
    """A real formula in some variables, ready to evaluate.

    Sums that cancel at the origin are expanded, unless it is to be evaluated ``anywhere``: far
    from the origin, ``(x - m)**2`` would lose its digits that way.

    Examples
    --------
    >>> z = sp.Symbol("z", real=True)
    >>> value = Formula(z - sp.sin(z), [z])([Signed.of(np.array([1e-200]))])
    >>> print((value.log + np.log(6)) / np.log(10))
    [-600.]
    """

    def __init__(
        self, expr: sp.Expr, variables: Sequence[sp.Symbol], *, anywhere: bool = False
    ) -> None:
        self.expr = rewritten(expr, variables, anywhere)
        self.variables = tuple(variables)

    def __call__(self, inputs: Sequence[Signed], log_floor: Any = -np.inf) -> Signed:
        """Return the values. An absolute error below ``exp(log_floor)`` is tolerated."""
        return self.refine(self.estimate(inputs), inputs, log_floor)

    def at_floats(self, floats: Sequence[Floats], log_floor: Any = -np.inf) -> Signed:
        """Return the same at floats, all of whose digits count."""
        with np.errstate(divide="ignore"):
            inputs = [Signed.of(x) for x in floats]
        return self.refine(self.estimate(inputs, floats), inputs, log_floor, floats)

    def roughly(self, floats: Sequence[Floats]) -> Signed:
        """Return a quick :meth:`estimate` at floats, for a search that can do without mpmath."""
        return self.estimate([Signed.of(x) for x in floats], floats, quick=True)

    def estimate(
        self, inputs: Sequence[Signed], floats: Sequence[Floats] = (), *, quick: bool = False
    ) -> Signed:
        """Return what floats can tell, with its error. ``floats`` are the inputs, if exact.

        A ``quick`` estimate is NaN where a special function leaves the range of floats.
        """
        with np.errstate(all="ignore"):
            known = dict(zip(self.variables, inputs, strict=True))
            exact = dict(zip(self.variables, floats, strict=False))
            value = Evaluation(known, exact, quick).of(self.expr)
        shape = np.broadcast_shapes(*(np.shape(x.log) for x in inputs))
        return Signed(*(_with_shape(part, shape) for part in value))

    def refine(
        self, rough: Signed, inputs: Sequence[Signed], log_floor: Any, floats: Sequence[Floats] = ()
    ) -> Signed:
        """Redo in mpmath the values whose error matters."""
        doubtful = ~(rough.error <= TOLERANCE)
        if not doubtful.any():
            return rough
        with np.errstate(all="ignore"):
            log_error = rough.log + np.log(rough.error)
            # A huge logarithm cannot be computed to better than a few of its own roundings.
            size = np.abs(rough.log)
            doubtful &= ~(rough.error < EPSILON * size * (50 + 8 * np.log(size)))
            doubtful &= ~((rough.log < -VAST_LOG) & (rough.error < 1e-9 * size))
            doubtful &= ~(log_error < log_floor)
        if not doubtful.any():
            return rough
        sign, log = rough.sign.copy(), rough.log.copy()
        # Each input is a factor times an exponential. A float is its own factor.
        exact = [(x, 0.0) for x in floats] or inputs
        signs, logs = (
            np.column_stack([np.broadcast_to(x[part], log.shape)[doubtful] for x in exact])
            for part in (0, 1)
        )
        floors = np.broadcast_to(log_floor, log.shape)[doubtful]
        sign[doubtful], log[doubtful] = self._precisely(signs, logs, floors)
        return Signed(sign, log, np.where(doubtful, 0.0, rough.error))

    def _precisely(self, signs: Floats, logs: Floats, floors: Floats) -> tuple[Floats, Floats]:
        """Take independent factors one by one: on a grid, each has far fewer distinct points."""
        factors = [x for x in branches.independent_factors(self.expr, self.variables) if x[0] != 1]
        if sum(bool(factor.free_symbols) for factor, _ in factors) < 2:
            factors = [(self.expr, list(range(len(self.variables))))]
        found = []
        for factor, axes in factors:
            variables, points = (
                [self.variables[k] for k in axes],
                np.c_[signs[:, axes], logs[:, axes]],
            )
            least = floors if len(factors) == 1 else np.full(len(floors), -np.inf)
            distinct, rows = np.unique(np.c_[points, least], axis=0, return_inverse=True)
            values = [
                evaluate_precisely(factor, variables, x[: len(axes)], x[len(axes) : -1], x[-1])
                for x in distinct
            ]
            found.append(np.reshape(values, (-1, 2))[rows])
        return np.prod(found, axis=0)[:, 0], np.sum(found, axis=0)[:, 1]


def _with_shape(values: Any, shape: tuple[int, ...]) -> Any:
    has_it = isinstance(values, np.ndarray) and values.shape == shape
    return values if has_it else np.broadcast_to(values, shape)
