"""Say what a SciPy distribution is made of, so that equal laws are known and others never confused.

Where the parts cannot be compared, as for a user's own class, they count by their identity.
"""

import numbers
import re
import uuid
from functools import cache
from types import FunctionType, MethodType
from typing import Any

import numpy as np
from scipy import stats

_PROCESS = uuid.uuid4().hex  # an id means nothing in another process
_DEEPEST = 12
# What every classic distribution has is machinery, but for these.
_MACHINERY = set(vars(stats.gamma)) - {"a", "b", "shapes"} | {"_support"}


def is_new_style(obj: Any, kind: str = "ContinuousDistribution") -> bool:
    """Return whether it is one of SciPy's newer distributions, whose bases are not exported."""
    bases = (x for x in type(obj).__mro__ if x.__module__.startswith("scipy."))
    return any(base.__name__ == kind for base in bases)


def is_scipys_own(family: Any) -> bool:
    """Return whether a classic distribution is one of SciPy's families, unchanged."""
    twin = getattr(stats, str(family.name), None)
    if twin is stats.levy_stable:  # freezing it records which of its conventions is in force
        return type(family) is type(twin)
    return type(family) is type(twin) and description(family) == _description_of_own(twin)


@cache
def _description_of_own(family: Any) -> str:
    return description(family)


def description(obj: Any, depth: int = 0) -> str:
    """Return text that is equal for two objects only if they are built alike."""

    def of(*parts: Any) -> str:
        return f"({','.join(description(part, depth + 1) for part in parts)})"

    if isinstance(obj, numbers.Real) and not isinstance(obj, numbers.Integral):
        return repr(float(obj))
    if obj is None or isinstance(obj, str | numbers.Integral):
        return repr(obj)
    if isinstance(obj, np.ndarray) and obj.dtype != object:
        return of(obj.item()) if obj.ndim == 0 else f"{obj.shape}{obj.dtype}{obj.tobytes().hex()}"
    if depth < _DEEPEST:
        if isinstance(obj, tuple | list):
            return of(*obj)
        if isinstance(obj, dict):
            return of(*sorted(obj.items(), key=lambda item: str(item[0])))
        if isinstance(obj, FunctionType) and obj.__module__.startswith("scipy."):
            cells = [cell.cell_contents for cell in obj.__closure__ or ()]
            return f"{obj.__qualname__}:{obj.__code__.co_firstlineno}{of(cells, obj.__defaults__)}"
        if isinstance(obj, stats.rv_continuous):
            own = {k: x for k, x in vars(obj).items() if k not in _MACHINERY}
            return of(type(obj), {k: x for k, x in own.items() if not _is_method_of(x, obj)})
        if isinstance(obj, stats.distributions.rv_frozen):
            return of(obj.dist, obj.args, obj.kwds)
        if is_new_style(obj):
            return of(type(obj), {k: x for k, x in vars(obj).items() if _is_state(k, x)})
    return f"<{_PROCESS}:{id(obj)}>"


def _is_state(name: str, value: Any) -> bool:
    """Caches and signatures say nothing of the law, nor do shortcuts to one that it wraps."""
    return not re.search("cache|parameterization", name) and not (
        isinstance(value, MethodType) and is_new_style(value.__self__)
    )


def _is_method_of(value: Any, owner: Any) -> bool:
    return isinstance(value, MethodType) and value.__self__ is owner
