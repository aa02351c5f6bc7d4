"""The base of every copula family."""

from collections.abc import Mapping
from typing import ClassVar, TypeAlias, final

from pointproc.copulas._backend.base import CopulaBase
from pointproc.copulas._backend.rotation import Rotation

Ranges: TypeAlias = Mapping[str, tuple[float, float]]


class Copula(CopulaBase):
    """A law on the unit cube with uniform margins.

    A family gives its distribution function as a SymPy ``formula``. Masses, draws and rates
    follow from it; closed forms may replace them for speed.

    Attributes
    ----------
    ranges : mapping
        For :func:`~pointproc.inference.fit`: from each parameter's name in the constructor to
        the ``(low, high)`` within which it is searched for. A family sets it in its class body.

    Examples
    --------
    >>> class AliMikhailHaq(Copula):
    ...     def formula(self, u, v):
    ...         return u * v / (1 - (1 - u) * (1 - v))
    >>> AliMikhailHaq().rate(at=(0, 0), orthant=(1, 1)).W
    2*t1*t2/(t1 + t2)
    """

    ranges: ClassVar[Ranges] = {}

    @classmethod
    def _ranges_in(cls, dim: int) -> Ranges:
        """Return the ranges, for a family in which they depend on the dimension."""
        return cls.ranges

    @final
    def rotated(self, degrees: int) -> "Copula":
        """Return the copula turned anticlockwise by 90, 180 or 270 degrees.

        That is the law of (1 - V, U), of 1 - U on every axis, or of (V, 1 - U).

        Parameters
        ----------
        degrees : {0, 90, 180, 270}
            Only 0 and 180, in more than two dimensions.

        Returns
        -------
        Copula
            The turned copula.

        Examples
        --------
        >>> import pointproc as pp
        >>> pp.copulas.Clayton(1).rotated(180).tail_dependence(corner=(1, 1)).chi
        1/2
        """
        if degrees == 0:
            return self
        if degrees == 180:
            return Rotated(self, range(self.dim))
        if degrees not in (90, 270) or self.dim > 2:
            raise ValueError(
                f"a turn is by 0 or 180 degrees, or 90 or 270 in the plane, not {degrees!r}; "
                "reflected(*axes) flips any axes"
            )
        return Rotated(self, [0 if degrees == 90 else 1], swapped=True)

    @final
    def reflected(self, *axes: int) -> "Copula":
        """Return the copula with u → 1 - u on some axes, which count from 0.

        Parameters
        ----------
        *axes : int
            The axes to flip.

        Returns
        -------
        Copula
            The reflected copula.
        """
        return Rotated(self, axes)


class Rotated(Rotation, Copula):
    """What :meth:`Copula.rotated` and :meth:`Copula.reflected` return."""
