"""Choose the grid of a squeeze, and bound a formula on its cells by interval arithmetic.

The bounds are proofs, so no spike can hide from them. Where they are loose, as beside a pole or
where the formula cancels or underflows, there is no squeeze and the envelope of quadrature draws.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import AccuracyError
from pointproc.geometry import Rectangles
from pointproc.geometry.enclosures import range_of
from pointproc.measures.draws.squeeze import Squeeze
from pointproc.measures.formula_measure import SymbolicMeasure
from pointproc.measures.integration.boxes_on_rays import draw_from_parts
from pointproc.measures.integration.driver import envelope
from pointproc.numerics.evaluation.offsets import around
from pointproc.numerics.symbolic.exact import Centre
from pointproc.numerics.symbolic.locking import locked

MANY_DRAWS = 2**15  # fewer do not repay the set-up
_CELLS = {1: 2**11, 2: 90, 3: 32, 4: 15}  # on each axis, by dimension
_PILOT_DRAWS = 4096
_PILOT_LEVELS = np.r_[0, 0.002, 0.01, np.linspace(0.04, 0.96, 10), 0.99, 0.998, 1]
_GOOD_SHARE, _LEAST_SHARE = 0.85, 0.3
_ROUNDING = 1e-12  # allowed for each operation


@lru_cache(maxsize=16)
@locked
def squeeze_of(
    density: SymbolicMeasure, at: Centre, low: tuple[float, ...], high: tuple[float, ...]
) -> Squeeze | None:
    """Return a squeeze on one box: on equal cells if they will do, else on those of a pilot."""
    if (count := _CELLS.get(density.dim)) is None:
        return None
    box, found = Rectangles(np.array([low]), np.array([high])), None
    if np.isfinite(box.high - box.low).all():
        found = _on_grid(density, at, box, np.linspace(low, high, count + 1).T)
    if found is None or found.sure_share < _GOOD_SHARE:
        # The pilot only places the cells. The draws are exact wherever those lie.
        pilot = envelope(density, at, low, high).draw(_PILOT_DRAWS, np.random.default_rng(0))
        steps = np.linspace(0, len(_PILOT_LEVELS) - 1, count + 1)
        marks = np.quantile(pilot, _PILOT_LEVELS, axis=0).clip(low, high).T
        edges = np.array([np.interp(steps, np.arange(len(x)), x) for x in marks])
        with suppress(AccuracyError):  # the rest may have no mass of full accuracy on its own
            found = _on_grid(density, at, box, edges) or found
    return found


@np.errstate(all="ignore")
def _on_grid(
    density: SymbolicMeasure, at: Centre, box: Rectangles, edges: Floats
) -> Squeeze | None:
    """Return the squeeze with one row of edges per axis, unless it is too loose to help."""
    if not (np.diff(edges) > 0).all():
        return None
    formula, starts, stops = around(density.expr, at), np.ix_(*edges[:, :-1]), np.ix_(*edges[:, 1:])
    sides = dict(zip(formula.variables, zip(starts, stops, strict=True), strict=True))
    lower, upper = _as_rows([*range_of(formula.expr, sides, _ROUNDING, 1e-300), *starts]).T[:2]
    if not 0 < upper.min() <= upper.max() < np.inf:
        return None
    rest = box.minus(Rectangles(edges[None, :, 0], edges[None, :, -1]))
    logs = density.log_masses(at, rest)

    def draw_rest(size: int, rng: np.random.Generator) -> Floats:
        def in_part(k: int, count: int) -> Floats:
            return envelope(density, at, tuple(rest.low[k]), tuple(rest.high[k])).draw(count, rng)

        return draw_from_parts(logs, in_part, size, density.dim, rng)

    found = Squeeze(
        Rectangles(_as_rows(starts), _as_rows(stops)),
        lower.clip(min=0),
        upper,
        partial(density.log_density, at),
        np.logaddexp.reduce(logs, initial=-np.inf),
        draw_rest,
    )
    return found if found.sure_share > _LEAST_SHARE else None


def _as_rows(columns: Sequence[Floats]) -> Floats:
    """Return arrays that broadcast to a grid as a table, with one row for each cell."""
    return np.column_stack([x.ravel() for x in np.broadcast_arrays(*columns)])
