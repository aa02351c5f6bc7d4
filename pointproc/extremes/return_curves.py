"""The pairs of levels that are passed together once in a given period."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.optimize.elementwise import find_root

from pointproc._util import drawing
from pointproc._util.checks import Floats
from pointproc._util.frozen import cached_property
from pointproc._util.results import Result
from pointproc.errors import AccuracyError
from pointproc.extremes.joint.censored import Corners, Member
from pointproc.extremes.joint.posterior_tail import JointTail
from pointproc.extremes.joint.strips import Scenario
from pointproc.intervals import ConfidenceInterval, each_tail

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Along the curve, the two columns' chances are the rarer one's to these powers.
_POWERS = np.minimum([np.linspace(2, 0, 41), np.linspace(0, 2, 41)], 1)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ReturnCurve(Result):
    """The levels (x, y) with ``P(X > x, Y > y) = probability``; from ``JointFit.return_curve``.

    Attributes
    ----------
    probability : float
        That of one row.
    points : ndarray of shape (m, 2)
        The curve, from the first column's own return level to the second's.
    """

    probability: float
    points: Floats
    _tail: JointTail
    _labels: tuple[str, str]

    _shown = ("probability",)

    @cached_property
    @np.errstate(all="ignore")
    def _stretches(self) -> Floats:
        """Each scenario's curve, as multiples of the points' distances from the data's corner."""
        tail = self._tail
        origin = tail.points.min(axis=0)
        own = self.points * [margin.sign for margin in tail.margins] - origin
        units = own.max(axis=0)

        def polar(offsets: Floats) -> tuple[Floats, Floats]:
            x, y = (offsets / units).clip(0).T
            return np.arctan2(y, x), np.hypot(x, y)

        angles, radii = polar(own)
        depths = _depths_of_each([x.member for x in tail.scenarios], self.probability)
        curves = (_levels(tail, *x) - origin for x in zip(tail.scenarios, depths, strict=True))
        return np.array([np.interp(angles, *polar(x)) for x in curves]) / radii

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """Return the inner and the outer curve of a pointwise band.

        Each point moves along its ray from the least extreme corner of the data.

        Parameters
        ----------
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Arrays of the shape of ``points``. ``low`` is the less extreme.
        """
        share, tail = each_tail(confidence_level), self._tail
        origin = tail.points.min(axis=0) * [margin.sign for margin in tail.margins]
        low, high = np.quantile(self._stretches, [share, 1 - share], axis=0)[..., None]
        stretches = np.minimum(low, 1), np.maximum(high, 1)
        return ConfidenceInterval(*(origin + x * (self.points - origin) for x in stretches))

    def plot(self, ax: "Axes | None" = None, *, confidence_level: float = 0.95) -> "Axes":
        """Draw the curve in its band, over the sample.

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
        low, high = self.confidence_interval(confidence_level)
        ax = drawing.axes(ax, *(label.replace("$", r"\$") for label in self._labels))
        drawing.scatter(ax, self._tail.points * [margin.sign for margin in self._tail.margins])
        drawing.curve(ax, *self.points.T, label=f"1 row in {1 / self.probability:,.0f}")  # type: ignore[misc]
        colour = ax.lines[-1].get_color()
        ax.fill(*np.r_[low, high[::-1]].T, color=colour, alpha=0.2, linewidth=0)
        ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), fontsize="small")
        return ax


def curve_of(tail: JointTail, probability: float) -> Floats:
    """Return the fitted curve, in values that are turned so that large is extreme."""
    return _levels(tail, tail.best, _depths(tail.best.member, probability, 1e-9))


def _levels(tail: JointTail, scenario: Scenario, depths: Floats) -> Floats:
    chances = np.exp(-_POWERS * depths)
    axes = zip(tail.margins, chances, scenario.tails, strict=True)
    return np.column_stack([margin.level(chance, fitted) for margin, chance, fitted in axes])


def _depths_of_each(members: list[Member], probability: float) -> Floats:
    """Return many members' depths. Within a family they are smooth in the strength."""
    depths = np.empty((len(members), _POWERS.shape[1]))
    for family in {member.family for member in members}:
        rows = [row for row, member in enumerate(members) if member.family == family]
        strengths = np.array([members[row].strength for row in rows])
        knots = np.unique(np.quantile(strengths, np.linspace(0, 1, 7), method="nearest"))
        found = [_depths(Member(family, knot), probability, 1e-3) for knot in knots]
        depths[rows] = make_interp_spline(knots, found, k=min(len(knots) - 1, 2))(strengths)
    return depths


def _depths(member: Member, probability: float, tolerance: float) -> Floats:
    """Return minus the log of the rarer column's chance, at each power."""
    deepest = -np.log(probability)

    def excess(depths: Floats, first: Floats, second: Floats) -> Floats:
        corners = Corners(np.exp(-first * depths), np.exp(-second * depths))
        return np.log(member.family.both(corners, member.strength) + 1e-300) + deepest

    found = find_root(
        excess, (1e-3, deepest + 0.1), args=tuple(_POWERS), tolerances={"xatol": tolerance}
    )
    if not found.success.all():
        raise AccuracyError(f"the return curve of {member.family.name} could not be found")
    return found.x
