"""What the results of estimates and tests share."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np


class Result:
    """A repr that shows the fields named in ``_shown``, to four digits."""

    _shown: ClassVar[tuple[str, ...]]

    def _fields_shown(self) -> tuple[str, ...]:
        return self._shown

    def __repr__(self) -> str:
        fields = (f"{name}={_brief(getattr(self, name))}" for name in self._fields_shown())
        return f"{type(self).__name__}({', '.join(fields)})"


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray):
        return np.array2string(value, precision=4, separator=", ", threshold=6, edgeitems=2)
    return f"{value:.4g}" if isinstance(value, float) else repr(value)


def table(columns: Mapping[str, Sequence[str]]) -> str:
    """Return columns of text, aligned to the right."""
    padded = [
        [cell.rjust(max(map(len, [name, *cells]))) for cell in [name, *cells]]
        for name, cells in columns.items()
    ]
    return "\n".join(map("  ".join, zip(*padded, strict=True)))
