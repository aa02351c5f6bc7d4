"""Check a compensator on a line by its clock: in the time Λ, the points are unit Poisson.

That is the theorem of Papangelou and Meyer. It sees clustering and regularity, which means and
correlations over large sets can miss.
"""

import numpy as np
from scipy import special

from pointproc._util.checks import Floats
from pointproc.geometry import Box
from pointproc.processes import PointProcess, SetIndexedProcess
from pointproc.processes.simulation import runner
from pointproc.testing.failures import fail
from pointproc.testing.guess import samples_of

_POINTS, _MOST_SAMPLES = 6000, 1000
_AGES = np.array([0, 0.003, 0.03, 0.15, 0.5, 1, 2, 4, np.inf])
# Half a deviance this large has a chance of about 1e-8, and some 40 ranges of age are tried.
_MOST_DEVIANCE = 16.5


def check_time_change(
    process: PointProcess, candidate: SetIndexedProcess, window: Floats, rng: np.random.Generator
) -> None:
    """Raise unless points come at rate one in the time Λ, however long ago the last one came."""
    box = Box(window)
    events, exposures = np.zeros((2, len(_AGES) - 1))
    for _ in range(int(np.clip(_POINTS / process.mean(box), 1, _MOST_SAMPLES))):
        realised = runner.realise([process, candidate], [box], 1, rng)
        times = np.sort(np.abs(process.path_of(realised, box).points), axis=0) * np.sign(window)
        clock = candidate.path_of(realised, box).on_boxes(np.concatenate([times, window[None]]))[0]
        gaps = np.diff(clock, prepend=0)  # the last one ends with the window, and not in a point
        if gaps.min() < -1e-6 * np.abs(clock).max():
            finding = f"the candidate falls by {-gaps.min():.6g} between two points"
            raise fail("monotonicity", finding, set=box, sample=samples_of(realised)[0])
        events += np.histogram(gaps[:-1].clip(min=0), _AGES)[0]
        exposures += np.diff(np.minimum(gaps.clip(min=0)[:, None], _AGES), axis=1).sum(axis=0)
    for first, last in zip(*np.triu_indices(len(events)), strict=True):
        seen, expected = (x[first : last + 1].sum() for x in (events, exposures))
        if special.kl_div(seen, expected) > _MOST_DEVIANCE:
            finding = (
                f"{seen:.0f} points came when the candidate had risen by {_AGES[first]:g} to "
                f"{_AGES[last + 1]:g} since the one before, where it expects {expected:.4g}"
            )
            raise fail("time change", finding, set=box, sample=samples_of(realised)[0])
