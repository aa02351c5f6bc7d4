"""What the results of estimates and tests share."""

from typing import ClassVar

import numpy as np


class Result:
    """A repr that shows the fields named in ``_shown``, to four digits."""

    _shown: ClassVar[tuple[str, ...]]

    def __repr__(self) -> str:
        fields = (f"{name}={_brief(getattr(self, name))}" for name in self._shown)
        return f"{type(self).__name__}({', '.join(fields)})"


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray):
        return np.array2string(value, precision=4, separator=", ", threshold=6, edgeitems=2)
    return f"{value:.4g}" if isinstance(value, float) else repr(value)
