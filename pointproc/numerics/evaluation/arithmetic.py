"""Two sets of functions under NumPy's names, so that one formula serves arrays and single floats.

A NumPy call costs as much as a whole formula in ``math``. A formula takes the set to use as ``xp``.
Where ``ARRAYS`` gives NaN or an infinity, ``FLOATS`` may raise one of ``OUT_OF_RANGE``.
"""

import math
import operator
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
from scipy import special
from scipy.special import cython_special

from pointproc._util.checks import Booleans, Floats

Values: TypeAlias = Any  # an array of floats, or one float
Arithmetic: TypeAlias = SimpleNamespace
OUT_OF_RANGE = (ArithmeticError, ValueError)

_SHARED = ("log", "log1p", "exp", "expm1", "sqrt", "atan", "copysign")


def _mend_array(values: Floats, sound: Booleans, slower: Callable[..., Floats], *args: Any) -> Any:
    if not sound.all():
        rows = np.nonzero(~sound)
        values[rows] = slower(*(x[rows] if isinstance(x, np.ndarray) else x for x in args))
    return values


# ``mend(values, sound, slower, *args)`` takes ``slower(*args)`` where the values are not sound.
ARRAYS = SimpleNamespace(
    **{name: getattr(np, name) for name in _SHARED},
    minimum=np.minimum,
    maximum=np.maximum,
    where=np.where,
    logical_not=np.logical_not,
    mend=_mend_array,
    log_ndtr=special.log_ndtr,
)
FLOATS = SimpleNamespace(
    **{name: getattr(math, name) for name in _SHARED},
    minimum=lambda x, y: x if x < y else y,
    maximum=lambda x, y: x if x > y else y,
    where=lambda condition, x, y: x if condition else y,
    logical_not=operator.not_,
    mend=lambda value, sound, slower, *args: value if sound else slower(*args),
    log_ndtr=cython_special.log_ndtr["double"],
)
