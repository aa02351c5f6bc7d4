"""Turn what users pass into float arrays and numbers, or say what is wrong with it."""

import math
import numbers
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointproc.errors import TooLarge

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Booleans: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.Generator | np.random.SeedSequence | None


MAX_BYTES = 2.4e9  # of one array
_NOT_TABLES = (np.ndarray, tuple, list, float, numbers.Number)


def as_floats(values: ArrayLike, name: str, *, infinite: bool = False) -> Floats:
    """Return a float copy of real numbers, refusing NaN and, by default, infinities."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; drop them first")
    if (table := as_table(values)) is None:
        return _as_array(values, name, infinite)
    if all(dtype.is_numeric() for dtype in table.schema.values()):
        with suppress(TypeError, ValueError):  # then look at the columns, to name the one at fault
            return _as_array(values, name, infinite)
    columns = [_column(column, name, infinite) for column in table.iter_columns()]
    return np.stack(columns).T if hasattr(values, "columns") else columns[0]


def as_table(values: Any) -> Any:
    """Return a table or a column of any dataframe library as a Narwhals table; else None."""
    if isinstance(values, _NOT_TABLES):
        return None
    import narwhals  # only users of tables pay for it

    if getattr(getattr(values, "columns", None), "has_duplicates", False):  # pandas allows that
        values = values.set_axis([f"{x} ({k})" for k, x in enumerate(values.columns)], axis=1)
    found = narwhals.from_native(values, pass_through=True, allow_series=True)
    if isinstance(found, narwhals.LazyFrame):
        raise TypeError("a lazy table holds no values yet; collect it first")
    if isinstance(found, narwhals.Series):
        return found.to_frame()
    return found if isinstance(found, narwhals.DataFrame) else None


def _column(column: Any, table: str, infinite: bool) -> Floats:
    import narwhals

    name = table if column.name in (None, "") else f"the column {column.name!r} of {table}"
    if column.dtype.is_temporal() or column.dtype == narwhals.String:
        raise TypeError(f"{name} must hold real numbers, not {column.dtype}; convert or drop it")
    if missing := column.null_count():
        raise ValueError(f"{name} contains NaN or missing values, {missing} of {len(column)}")
    return _as_array(column.to_numpy(), name, infinite)


def _as_array(values: ArrayLike, name: str, infinite: bool) -> Floats:
    try:
        given = np.asarray(values)
        array = given.astype(float, casting=_casting(given))
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"{name} must be an array of real numbers: {error}") from None
    if np.count_nonzero(np.isfinite(array)) < array.size:
        if np.isnan(array).any():
            raise ValueError(f"{name} contains NaN")
        if not infinite:
            raise ValueError(f"{name} contains an infinite value")
    return array


def _casting(array: NDArray[Any]) -> Any:
    # Objects, such as SymPy numbers, convert one by one. Text and complex numbers never do.
    are_numbers = array.dtype == object and not any(isinstance(x, str | bytes) for x in array.flat)
    return "unsafe" if are_numbers else "same_kind"


def as_sample(sample: ArrayLike, dim: int | None = None) -> Floats:
    """Return an ``(n, d)`` float copy of a sample; ``(n,)`` is n points on a line."""
    points = as_floats(sample, "the sample")
    if points.ndim == 1:
        points = points.reshape(-1, 1 if points.size else dim or 1)
    if points.ndim != 2 or points.shape[1] == 0 or dim not in (None, points.shape[1]):
        raise ValueError(
            f"the sample has shape {np.shape(sample)}, but points of dimension "
            f"{dim or 'd'} need shape (n, {dim or 'd'})"
        )
    return points


def complete_rows(sample: Any, nan_policy: str) -> tuple[Floats, Booleans]:
    """Return :func:`as_sample`, less incomplete rows if the policy is "omit", and which stay."""
    if nan_policy not in ("raise", "omit"):
        raise ValueError(f'nan_policy must be "raise" or "omit", not {nan_policy!r}')
    if nan_policy == "raise":
        try:
            points = as_sample(sample)
        except ValueError as error:
            hint = "; nan_policy='omit' drops such rows" if "contains NaN" in str(error) else ""
            raise ValueError(f"{error}{hint}") from None
        return points, np.ones(len(points), dtype=bool)
    if (table := as_table(sample)) is None:
        values = np.ma.asarray(sample)
        columns = (values[:, None] if values.ndim == 1 else values).T
        kept = ~np.any([np.ma.getmaskarray(x) | _are_missing(x.data) for x in columns], axis=0)
        return as_sample(values.data[kept]), kept
    missing = [x.is_null().to_numpy().astype(bool) for x in table.iter_columns()]
    missing += [_are_missing(x.to_numpy()) for x in table.iter_columns() if x.dtype.is_float()]
    kept = ~np.any(missing, axis=0)
    return as_sample(table[np.flatnonzero(kept)].to_native()), kept


def _are_missing(values: NDArray[Any]) -> Booleans:
    if values.dtype == object:
        return np.array(
            [x is None or (isinstance(x, float) and x != x) for x in values], dtype=bool
        )
    return values != values


def as_labels(values: Any, n: int, name: str) -> Integers:
    """Return a label of any kind for each of n rows, as whole numbers counted from 0."""
    table = as_table(values)
    if table is not None and len(table.columns) == 1:
        if table[:, 0].null_count():
            raise ValueError(f"{name} has missing labels")
        values = table[:, 0].to_numpy()
    if (labels := np.asarray(values)).shape != (n,):
        raise ValueError(
            f"{name} needs one label for each of the {n} rows, not shape {labels.shape}"
        )
    if _are_missing(labels).any():
        raise ValueError(f"{name} has missing labels")
    return np.unique(labels.astype(str) if labels.dtype == object else labels, return_inverse=True)[
        1
    ]


def as_rows(
    values: ArrayLike, dim: int, name: str, *, infinite: bool = True
) -> tuple[Floats, bool]:
    """Return points as an ``(m, d)`` array, and whether a single point was given.

    On a line, a number or an array of shape ``(1,)`` is one point and ``(m,)`` is m points.
    """
    array = as_floats(values, name, infinite=infinite)
    if array.ndim == 2 and array.shape[1] == dim:
        return array, False
    if array.ndim < 2 and dim in (1, array.size):
        return array.reshape(-1, dim), array.size == dim
    raise ValueError(
        f"{name} has shape {array.shape}, but dimension {dim} needs ({dim},) or (m, {dim})"
    )


def one_or_many(values: Floats | Booleans, single: bool) -> Any:
    """Undo :func:`as_rows` on a result: a Python number for a single point."""
    return values[0].item() if single else values


def as_count(value: Any, name: str, *, least: int = 0) -> int:
    """Return a whole number of any size; ``1e18`` is as good as ``10**18``."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if value % 1 != 0 or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)  # type: ignore[call-overload]


def as_number(value: Any, name: str) -> float:
    """Return one finite float."""
    if type(value) is float and math.isfinite(value):
        return value
    number = as_floats(value, name)
    if number.ndim:
        raise ValueError(f"{name} must be one number, not {value!r}")
    return float(number)


def as_positive(value: Any, name: str) -> float:
    """Return one finite, positive float."""
    number = as_floats(value, name)
    if number.ndim or number <= 0:
        raise ValueError(f"{name} must be one positive number, not {value!r}")
    return float(number)


def as_probability(value: Any, name: str) -> float:
    """Return one float strictly between 0 and 1."""
    number = as_floats(value, name)
    if number.ndim or not 0 < number < 1:
        raise ValueError(f"{name} must be one number strictly between 0 and 1, not {value!r}")
    return float(number)


def require_memory(count: float) -> None:
    """Refuse to hold this many floats at once, if they would exhaust memory."""
    if 8 * count > MAX_BYTES:
        raise TooLarge(
            f"this needs {count:.3g} numbers at once, which take {8 * count / 1e9:.3g} GB; "
            f"the limit is {MAX_BYTES / 1e9:g} GB"
        )


def column_names(values: Any) -> list[Any]:
    """Return a table's column names; none for anything else."""
    table = as_table(values) if hasattr(values, "columns") else None
    return [] if table is None else list(table.columns)


def require_same_order(sample: Any, other: Any, name: str) -> None:
    """Refuse a table, or a pandas row, that has a sample's column labels in another order."""
    given = column_names(other) or (list(other.index) if hasattr(other, "iloc") else [])
    labels = column_names(sample) if given else []
    if labels != given and set(labels) == set(given):
        raise ValueError(f"{name} has the columns {given}, but the sample's order is {labels}")


def require_same_index(sample: Any, other: Any, name: str) -> None:
    """Refuse two pandas objects whose rows are labelled differently."""
    is_pandas = hasattr(sample, "iloc") and hasattr(other, "iloc")
    if is_pandas and len(sample) == len(other) and not sample.index.equals(other.index):
        raise ValueError(
            f"the sample and {name} have different pandas indexes. Align them, or pass "
            f"{name}.to_numpy() to pair the rows by position"
        )


def require_dimension(found: int, expected: int, name: str) -> None:
    """Raise unless the dimensions agree."""
    if found != expected:
        raise ValueError(f"{name} has dimension {found}, but dimension {expected} is needed")
