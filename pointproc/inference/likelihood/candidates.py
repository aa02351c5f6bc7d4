"""The models that users name: copula families, and laws with free symbols."""

import inspect
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats, Integers, require_dimension
from pointproc._util.frozen import cached_property
from pointproc.copulas import Copula, Gaussian, MarshallOlkin, Student
from pointproc.copulas.copula import Ranges, Rotated
from pointproc.copulas.family import Family
from pointproc.copulas.pairs import PAIRS, Column
from pointproc.errors import NoDensity, TooLarge
from pointproc.inference.likelihood.model import Model
from pointproc.inference.likelihood.substitution import (
    LogDensity,
    built,
    log_density_of,
    substituted,
)
from pointproc.laws import Law, as_law
from pointproc.laws.elliptical.line import Line

MOST_CORRELATED = 30  # columns


def model_of(family: Any, dim: int, ranges: Any = None, rotation: int = 0) -> Model:
    """Return the model for a user's family, in the sample's dimension."""
    given = {str(name): ends for name, ends in (ranges or {}).items()}
    if not (inspect.isclass(family) and issubclass(family, Copula)):
        law = as_law(family)
        require_dimension(dim, law.dim, "the sample")
        if rotation and not isinstance(law, Copula):
            raise ValueError("only a copula has a rotation")
        return _Symbols(law.rotated(rotation) if isinstance(law, Copula) else law, given)
    if dim < 2:
        raise ValueError("a copula needs a sample of two or more columns, one row per observation")
    if issubclass(family, MarshallOlkin):
        raise NoDensity("MarshallOlkin is partly singular, so it has no likelihood")
    if rotation not in ((0, 90, 180, 270) if dim == 2 else (0, 180)):
        raise ValueError(f"a rotation is 0 or 180, or 90 or 270 in the plane, not {rotation!r}")
    arguments = inspect.signature(family).parameters
    declared = {**family._ranges_in(dim), **given}
    _require_known(declared, list(arguments), family.__name__)
    for name, x in arguments.items():
        if name not in (*declared, "dim") and x.default is x.empty and x.kind is not x.VAR_KEYWORD:
            raise ValueError(
                f"{family.__name__} declares no range for {name}. Put ranges = "
                f"{{{name!r}: (low, high)}} in its class body, or pass that as ranges="
            )
    if dim > 2 and family in (Gaussian, Student):
        return _Correlations(family, dim, declared)
    return _Members(family, dim, declared, rotation)


def _require_known(ranges: Ranges, names: Sequence[str], owner: str) -> None:
    if unknown := set(ranges) - set(names):
        raise ValueError(f"{owner} has no parameter {min(unknown)!r}; it has {list(names)}")


def _by_building(law: Callable[[Floats], Law], theta: Floats, data: Any) -> Floats:
    """Return the log density of a member. One that is refused has no likelihood."""
    try:
        return law(theta).logpdf(points_of(data))
    except ValueError:
        return np.full(len(points_of(data)), -np.inf)


def points_of(data: Any) -> Floats:
    """Return data of either form as an ``(n, d)`` array."""
    return data if isinstance(data, np.ndarray) else np.column_stack([x.u for x in data])


def rank_correlation(data: Sequence[Column]) -> float:
    """Return about the mean of Spearman's correlation over neighbouring columns."""
    products = sum(float(x.u @ y.u) for x, y in itertools.pairwise(data))
    return 12 * products / (len(data) - 1) / len(data[0].u) - 3


class _Members(Model):
    """A copula class, turned by some degrees."""

    is_ranked = True

    def __init__(self, family: type[Copula], dim: int, ranges: Ranges, rotation: int) -> None:
        super().__init__(family.__name__ + (f" {rotation}°" if rotation else ""), ranges)
        self.family, self.dim, self.rotation = family, dim, rotation
        own = list(family._ranges_in(dim).values())
        is_within = family in PAIRS and bool(own) and (self.low >= np.array(own)[:, 0]).all()
        self._pair = PAIRS[family] if is_within and dim == 2 else None
        self.is_proven = self._pair is not None and ranges == family._ranges_in(dim)
        if dim > 2 and "dim" not in inspect.signature(family).parameters:
            self.law(np.clip(np.zeros(len(self.names)), self.low + 0.01, self.high - 0.01))

    def _unturned(self, theta: Any) -> Copula:
        return built(self.family, dict(zip(self.names, theta, strict=True)), self.dim)

    def law(self, theta: Floats) -> Law:
        return self._unturned(theta.tolist()).rotated(self.rotation)

    def _turned_back(self, data: Sequence[Column]) -> Sequence[Column]:
        if self.rotation in (0, 180):
            return [x.flipped for x in data] if self.rotation else data
        return (data[1], data[0].flipped) if self.rotation == 90 else (data[1].flipped, data[0])

    @cached_property
    def _formula(self) -> LogDensity | None:
        """A user's family is checked whenever it is built, so it is differentiated just once."""
        if issubclass(self.family, Family) or not self.names:
            return None
        symbols = [sp.Dummy(**{"positive" if low >= 0 else "real": True}) for low in self.low]
        try:
            return log_density_of(self._unturned(symbols), symbols)
        except (TypeError, ValueError, NotImplementedError):  # its constructor wants numbers
            return None

    def terms(self, theta: Floats, data: Any) -> Floats:
        columns = self._turned_back(data)
        if self._pair is not None:
            return self._pair.log_pdf(*columns, *theta)
        if self._formula is not None:
            return self._formula(theta, points_of(columns))
        return _by_building(lambda x: self._unturned(x.tolist()), theta, columns)

    def start(self, data: Any) -> Floats | None:
        if self.family not in PAIRS:
            return None
        rho = 2 * np.sin(np.pi / 6 * rank_correlation(data))
        tau = 2 / np.pi * np.arcsin(-rho if self.rotation % 180 else rho)
        tau = np.clip(tau, 0.02 if self.low[0] >= 0 else -0.99, 0.99)
        theta = np.array(PAIRS[self.family].near_tau(tau)) + 1e-6
        return theta if (self.room(theta) > 0).all() else None


class _Correlations(Model):
    """The Gaussian or Student copula with a correlation for each pair, and exact gradients."""

    is_ranked = True

    def __init__(self, family: type[Copula], dim: int, ranges: Ranges) -> None:
        if dim > MOST_CORRELATED:
            raise TooLarge(
                f"a whole correlation matrix is fitted to at most {MOST_CORRELATED} columns. For "
                "one common correlation, fit Gaussian(rho, dim=d) with a SymPy symbol rho"
            )
        each = {f"rho[{i},{j}]": ranges["rho"] for i, j in itertools.combinations(range(dim), 2)}
        self._has_df, self._pairs, self.dim = family is Student, np.triu_indices(dim, 1), dim
        super().__init__(family.__name__, each | ({"df": ranges["df"]} if self._has_df else {}))

    def _matrix(self, theta: Floats) -> Floats:
        upper = np.zeros((self.dim, self.dim))
        upper[self._pairs] = theta[: len(self._pairs[0])]
        return upper + upper.T + np.eye(self.dim)

    def law(self, theta: Floats) -> Law:
        matrix = self._matrix(theta)
        return Student(matrix, theta[-1]) if self._has_df else Gaussian(matrix)

    def start(self, data: Any) -> Floats:
        theta = np.r_[
            0.999 * np.corrcoef([x.normal for x in data])[self._pairs], [8.0] * self._has_df
        ]
        return theta.clip(self.low + 1e-4, self.high - 1e-4)

    def _parts(self, theta: Floats, data: Any) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the quantiles z, the precision P, P z, and each row's weight in the gradient."""
        z = np.array([x.student(theta[-1]) if self._has_df else x.normal for x in data])
        precision = np.linalg.inv(self._matrix(theta)).astype(float)
        pulls = precision @ z
        if not self._has_df:
            return z, precision, pulls, np.ones(1)
        return z, precision, pulls, (theta[-1] + self.dim) / (theta[-1] + (z * pulls).sum(axis=0))

    def terms(self, theta: Floats, data: Any) -> Floats:
        if (spectrum := np.linalg.eigvalsh(self._matrix(theta)))[0] < 1e-12:
            return np.full(len(data[0].u), -np.inf)
        z, _, pulls, _ = self._parts(theta, data)
        line = Line(theta[-1] if self._has_df else np.inf)
        joint = line.log_kernel(np.sqrt((z * pulls).sum(axis=0)), self.dim)
        return joint - np.log(spectrum).sum() / 2 - line.log_pdf(z).sum(axis=0)

    def scores(self, theta: Floats, data: Any, steps: Floats, free: Integers) -> Floats:
        (i, j), (_, precision, pulls, weights) = self._pairs, self._parts(theta, data)
        scores = (weights * pulls[i] * pulls[j]).T - precision[i, j]
        if self._has_df:
            scores = np.c_[scores, super().scores(theta, data, steps, np.array([len(i)]))]
        return scores[:, free]

    def derivatives(
        self, theta: Floats, data: Any, steps: Floats, free: Integers, value: float
    ) -> tuple[Floats, Floats]:
        def gradient(x: Floats) -> Floats:
            _, precision, pulls, weights = self._parts(x, data)
            return ((weights * pulls) @ pulls.T - pulls.shape[1] * precision)[self._pairs]

        first = gradient(theta)
        rises = np.array([gradient(theta + x) - gradient(theta - x) for x in np.diag(steps)])
        second = rises / (2 * steps[:, None])
        if self._has_df:
            slope, bend = super().derivatives(theta, data, steps, np.array([len(first)]), value)
            first, second = np.r_[first, slope], np.c_[second, np.r_[second[-1], bend[0]]]
        return first[free], ((second + second.T) / 2)[np.ix_(free, free)]


class _Symbols(Model):
    """A law with free symbols, which range as their assumptions and their places allow."""

    def __init__(self, law: Law, given: Ranges) -> None:
        self._law, self._symbols = law, sorted(law.parameters, key=str)
        ranges = {str(x): _range_of(x, law) for x in self._symbols}
        if len(ranges) < len(self._symbols):
            raise ValueError(f"two different symbols of {law} have the same name")
        _require_known(given, list(ranges), str(law))
        super().__init__(str(law), {**ranges, **given})
        self.is_ranked = isinstance(law, Copula)

    @cached_property
    def _formula(self) -> LogDensity | None:
        is_built_in = isinstance(getattr(self._law, "copula", self._law), Family)
        return None if is_built_in else log_density_of(self._law, self._symbols)

    def law(self, theta: Floats) -> Law:
        return substituted(self._law, dict(zip(self._symbols, theta.tolist(), strict=True)))

    def terms(self, theta: Floats, data: Any) -> Floats:
        if self._formula is None:
            return _by_building(self.law, theta, data)
        return self._formula(theta, points_of(data))


def _range_of(symbol: sp.Symbol, law: Any) -> tuple[float, float]:
    if symbol.is_integer:
        raise ValueError(f"{symbol} is a whole number, and only real parameters can be fitted")
    low, high = 0 if symbol.is_nonnegative else -np.inf, 0 if symbol.is_nonpositive else np.inf
    while hasattr(law, "copula") and (isinstance(law, Rotated) or not isinstance(law, Copula)):
        law = law.copula
    for name, ends in law._ranges_in(law.dim).items() if isinstance(law, Copula) else ():
        if getattr(law, name, None) == symbol:
            low, high = max(low, ends[0]), min(high, ends[1])
    return low, high
