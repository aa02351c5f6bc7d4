"""Archimedean copulas: ``C(u) = ψ(Σ φ(u_i))``, for a generator φ and its inverse ψ."""

from abc import abstractmethod

import sympy as sp

from pointproc._util.frozen import cached_property
from pointproc.copulas.copula import Copula
from pointproc.copulas.family import as_dimension
from pointproc.numerics.maps import Map, X
from pointproc.numerics.symbolic.exact import exact
from pointproc.numerics.symbolic.one_sided import limit


class Archimedean(Copula):
    """The copula ``C(u) = ψ(Σ φ(u_i))``, where ψ inverts the generator φ.

    A subclass gives ``generator``, in SymPy, and ``inverse`` too if SymPy cannot solve for it.
    Where φ(0) is finite, ψ is zero beyond it. The constructor takes ``dim``.

    Parameters
    ----------
    dim : int
        The dimension d.

    References
    ----------
    Nelsen (2006), *An Introduction to Copulas*, second edition, chapter 4.

    Examples
    --------
    >>> class Nelsen12(Archimedean):
    ...     def generator(self, u):
    ...         return (1 / u - 1) ** 2
    >>> Nelsen12().tail_dependence(corner=(0, 0)).chi
    sqrt(2)/2
    """

    def __init__(self, dim: int = 2) -> None:
        self._dim = as_dimension(dim)

    @abstractmethod
    def generator(self, u: sp.Expr) -> sp.Expr:
        """Return φ(u), which is convex and falls to φ(1) = 0.

        Parameters
        ----------
        u : sympy.Symbol
            Between 0 and 1.

        Returns
        -------
        sympy.Expr
            The generator.
        """

    def inverse(self, t: sp.Expr) -> sp.Expr:
        """Return ψ(t), for t between 0 and φ(0).

        Parameters
        ----------
        t : sympy.Symbol
            A value of the generator.

        Returns
        -------
        sympy.Expr
            By default, as SymPy solves for it.
        """
        return self._solved.inverse.xreplace({X: t})

    @cached_property
    def _solved(self) -> Map:
        try:
            return Map.of(exact(self.generator(X), "the generator"), (sp.S.Zero, sp.S.One))
        except ValueError as error:
            raise ValueError(
                f"define inverse(t) for {self}, or check its generator: {error}"
            ) from None

    def formula(self, *u: sp.Symbol) -> sp.Expr:
        x = sp.Dummy(positive=True)
        top = limit(exact(self.generator(x), "the generator"), x, sp.S.Zero, 1)
        total = sum(map(self.generator, u))
        if type(self).inverse is Archimedean.inverse:  # which was solved in exact numbers
            total = exact(total, "the generator")
        if top.is_finite:
            return sp.Piecewise((self.inverse(total), total < top), (0, True))
        return self.inverse(total)
