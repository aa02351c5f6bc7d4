"""A global envelope test of the martingale residuals, in any dimension."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pointproc._util import drawing
from pointproc._util.checks import Floats, Seed, as_count, as_positive
from pointproc._util.chunks import even_shares
from pointproc._util.progress import progress
from pointproc._util.replication import run_tasks
from pointproc._util.results import Result
from pointproc.diagnostics.refitting import as_fit, refitted_residuals
from pointproc.diagnostics.setting import events_of, process_of
from pointproc.errors import TooLarge
from pointproc.geometry import Box
from pointproc.intervals import ConfidenceInterval, each_tail
from pointproc.laws import Law
from pointproc.processes import EmpiricalPointProcess, PointProcess, StarCompensator
from pointproc.processes.simulation import runner

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TICKS = {1: 100, 2: 14, 3: 6}
_LEAST_SPREAD = 0.5  # in points
_PILOT = 4000
_POINTS_PER_TASK = 500_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ModelCheck(Result):
    """The martingale residuals N - Λ of a sample, beside those of samples from the model.

    Attributes
    ----------
    grid : tuple of ndarray
        For each axis, the far ends of the boxes, in original coordinates.
    residuals, spread : ndarray, with one axis for each of the grid's
        The sample's residual on each box, and the standard deviation of residuals there.
    statistic : float
        The largest residual, in units of the spread.
    pvalue : float
        The share of all the samples, simulated and observed, whose statistic is as large.
    """

    grid: tuple[Floats, ...]
    residuals: Floats
    spread: Floats
    statistic: float
    pvalue: float
    _simulated: Floats

    @property
    def simulations(self) -> int:
        """The number of samples that were drawn from the model."""
        return len(self._simulated)

    def envelope(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return bounds that the residuals leave, anywhere, just when the test rejects.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Arrays of the shape of ``residuals``.
        """
        count = self.simulations + 1
        if not (beyond := int(2 * each_tail(confidence_level) * count + 1e-9)):
            raise ValueError(
                f"{count - 1} simulations are too few for a level of {confidence_level}"
            )
        bound = np.sort(self._simulated)[-beyond] * self.spread
        return ConfidenceInterval(-bound, bound)

    _shown = ("statistic", "pvalue", "simulations")

    def plot(self, ax: "Axes | None" = None, *, confidence_level: float = 0.95) -> "Axes":
        """Draw the residuals in their envelope; in the plane, mark the boxes that leave it.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, in a new figure.
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        if len(self.grid) > 2:
            raise ValueError("residuals can be drawn in one or two dimensions")
        low, high = self.envelope(confidence_level)
        if len(self.grid) == 1:
            ax = drawing.axes(ax, "$y$", r"$N - \Lambda$")
            label = f"{confidence_level:.0%} global envelope"
            ax.fill_between(self.grid[0], low, high, color="0.87", linewidth=0, label=label)
            ax.plot(self.grid[0], self.residuals, color=drawing.COLOURS[0], label="residual")
            ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(0, -0.15), ncols=2)
        else:
            ax = drawing.axes(ax, "$y_1$", "$y_2$")
            scores = self.residuals / self.spread
            label = r"$(N - \Lambda)$ / sd"
            drawing.surface(ax, self.grid[0], self.grid[1], scores, label, signed=True)
            outside = np.nonzero(np.abs(self.residuals) > high)
            drawing.scatter(
                ax, np.column_stack([x[k] for x, k in zip(self.grid, outside, strict=True)])
            )
        dots = "; dots leave the envelope" if len(self.grid) == 2 and len(outside[0]) else ""
        ax.set_title(f"p = {self.pvalue:.3g}{dots}", fontsize="medium")
        return ax


@progress("checking")
def check_model(
    sample: ArrayLike,
    law: Any,
    *,
    at: Any = None,
    until: float | None = None,
    simulations: int = 199,
    rng: Seed = None,
) -> ModelCheck:
    """Test whether a sample comes from a model, by its martingale residuals on a grid of boxes.

    The statistic is the largest ``|N - Λ| / sd`` on the grid. The observed and the simulated
    samples are treated alike, so the test is exact at any n, for a level that is a multiple of
    ``1 / (simulations + 1)``.

    A fitted model is fitted again to each simulated sample, a copula by its ranks. The residual
    is then ``N - n F``, for each sample's own fitted F, and the test is exact as n grows.

    Parameters
    ----------
    sample : array_like of shape (n, d) or (n,)
        In at most three dimensions or, for a process, its event times since 0, in any order.
    law : Law, PointProcess, Fit or a family
        The law of independent draws, or a process on a line with a compensator, both fully
        specified. For a fitted law, give the result of :func:`~pointproc.inference.fit`, or the
        family: its ``law`` alone would make the p-value too large.
    at : number or sequence of numbers, optional
        The centre of the boxes; by default, below all of the law. A process starts at 0.
    until : float, optional
        For a process, when the record ends; later events are left out. By default it ends at the
        last event, which makes the test approximate.
    simulations : int
        The number of samples drawn from the model.
    rng : int or numpy.random.Generator, optional
        The seed or generator of the random numbers.

    Returns
    -------
    ModelCheck
        The p-value, the residuals and their envelope.

    References
    ----------
    Myllymäki, Mrkvička, Grabarnik, Seijo and Hahn (2017), Global envelope tests for spatial
    processes, *JRSS B* 79.

    Examples
    --------
    >>> import pointproc as pp
    >>> sample = pp.copulas.Clayton(2).sample(200, rng=0)
    >>> check_model(sample, pp.copulas.FGM(0), rng=0).pvalue
    0.005
    """
    count, generator = as_count(simulations, "simulations", least=1), np.random.default_rng(rng)
    if isinstance(law, PointProcess):
        grid, residuals = _check_events(events_of(sample, law, at), law, until, count, generator)
    elif until is not None:
        raise ValueError("until is the end of a process's record; a law's sample has none")
    elif (found := as_fit(law, sample)) is not None:
        if at is not None:
            raise ValueError(
                "the boxes of a fitted model start below all of it, so at is not taken"
            )
        grid = _grid_of(found.law, generator)
        residuals = refitted_residuals(found, _corners(grid), count, generator)
    else:
        grid, residuals = _check_draws(*process_of(sample, law, at, 1), count, generator)
    # Without a floor, one point in a box that is nearly always empty would outweigh any misfit.
    spread = np.sqrt(np.mean(residuals**2, axis=0)).clip(_LEAST_SPREAD)
    observed, *simulated = np.abs(residuals / spread).max(axis=1)
    shape = [len(ticks) for ticks in grid]
    return ModelCheck(
        grid=grid,
        residuals=residuals[0].reshape(shape),
        spread=spread.reshape(shape),
        statistic=float(observed),
        pvalue=(1 + int(np.sum(simulated >= observed))) / (count + 1),
        _simulated=np.array(simulated),
    )


def _grid_of(law: Law, rng: np.random.Generator) -> tuple[Floats, ...]:
    if law.dim not in _TICKS:
        raise TooLarge(f"a model check takes at most {max(_TICKS)} dimensions, not {law.dim}")
    levels = np.linspace(0, 1, _TICKS[law.dim] + 2)[1:-1]
    return tuple(np.quantile(law.sample(_PILOT, rng=rng), levels, axis=0).T)


def _corners(grid: tuple[Floats, ...]) -> Floats:
    return np.stack(np.meshgrid(*grid, indexing="ij"), axis=-1).reshape(-1, len(grid))


def _check_draws(
    process: EmpiricalPointProcess, points: Floats, count: int, rng: np.random.Generator
) -> tuple[tuple[Floats, ...], Floats]:
    """Return a grid at the law's quantiles, and the residuals on it; the observed come first."""
    corners = _corners(grid := _grid_of(process.law, rng))
    tasks = [
        partial(_residuals_of_draws, process, corners - process.at, [] if k else [points], part)
        for k, part in enumerate(_batches(count, len(points)))
    ]
    return grid, np.concatenate(run_tasks(tasks, rng))


def _check_events(
    times: Floats, process: PointProcess, until: float | None, count: int, rng: np.random.Generator
) -> tuple[tuple[Floats, ...], Floats]:
    """Return an even grid of times, and the residuals on it; the observed come first."""
    end = as_positive(times[-1] if until is None else until, "the end of the record")
    ticks = np.linspace(0, end, _TICKS[1] + 1)[1:]
    observed = (process - StarCompensator(process)).evaluate([times], ticks)
    expected = np.count_nonzero(times <= end) - observed[0, -1]
    parts = _batches(count, int(max(len(times), expected)))
    tasks = [partial(_residuals_of_events, process, ticks, part) for part in parts]
    return (ticks,), np.concatenate([observed, *run_tasks(tasks, rng)])


def _batches(count: int, points: int) -> list[int]:
    return even_shares(count, min(count, 1 + count * points // _POINTS_PER_TASK))


def _residuals_of_events(
    process: PointProcess, ticks: Floats, count: int, rng: np.random.Generator
) -> Floats:
    martingale, record = process - StarCompensator(process), Box(ticks[-1])
    realised = runner.realise([martingale], [record], count, rng)
    return martingale.path_of(realised, record).on_boxes(ticks[:, None])


def _residuals_of_draws(
    process: EmpiricalPointProcess,
    corners: Floats,
    observed: list[Floats],
    count: int,
    rng: np.random.Generator,
) -> Floats:
    drawn = process.law.sample(count * process.n, rng=rng).reshape(count, process.n, -1)
    return (process - StarCompensator(process)).evaluate([*observed, *drawn], corners)
