"""The symbols that stand for coordinates: our own, and how a user's map onto them."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import sympy as sp


@lru_cache(maxsize=256)
def symbols(letter: str, dim: int) -> tuple[sp.Symbol, ...]:
    """Return real symbols of our own, which no user's parameter can collide with."""
    return tuple(sp.Symbol(f"<{letter}{axis + 1}>", real=True) for axis in range(dim))


def axes_of(
    used: Iterable[sp.Symbol], known: Sequence[sp.Symbol], dim: int
) -> dict[sp.Symbol, int]:
    """Return the axis that each symbol of a user's formula stands for, or say that it is unclear.

    The symbols that a law was stated in, ``known``, keep their axes. Otherwise the names must show
    the order, as in x, y, z; t1, t2; or s, t.
    """
    free = sorted(used, key=lambda x: x.name)
    names, stated = [x.name for x in free], [x.name for x in known]
    numbered = [re.fullmatch(r"(\D+?)_?(\d+)", name) for name in names]
    axes: list[int] = []
    if dim == 1:
        axes = [0] * len(free)
    elif set(names) <= set(stated):
        axes = [stated.index(name) for name in names]
    elif set(names) & set(stated):
        axes = [-1] * len(free)
    elif set(names) <= set("xyz") and (len(names) < dim or "x" in names):
        axes = ["xyz".index(name) for name in names]
    elif len({match and match[1] for match in numbered}) == 1 and numbered[0]:
        numbers = [int(match[2]) for match in numbered if match]
        # Alone, x1 could count from 0 or from 1; we count from 1, as W does.
        axes = [k - (min(numbers) > 0) for k in numbers]
    elif len(names) == dim and "".join(names) in "abcdefghijklmnopqrstuvwxyz":
        axes = list(range(dim))
    if len(set(axes)) < len(free) or not all(0 <= axis < dim for axis in axes):
        raise ValueError(
            f"it is not clear which of the {dim} coordinates the symbols {free} stand for. Name "
            "them in order, as in sympy.Lambda((x, y), formula), and give any parameter a value"
        )
    return dict(zip(free, axes, strict=True))


def shared_names(stated: Iterable[tuple[sp.Symbol, ...]]) -> tuple[sp.Symbol, ...]:
    """Return the symbols that some parts were stated in, if those that have any agree."""
    distinct = set(stated) - {()}
    return distinct.pop() if len(distinct) == 1 else ()
