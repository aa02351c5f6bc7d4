"""The homogeneous measure that lies along the rays through some points."""

import numpy as np
from scipy import special

from pointproc._util.checks import Floats
from pointproc._util.chunks import chunks
from pointproc.errors import NoDensity
from pointproc.measures import Measure, Support
from pointproc.numerics.symbolic.exact import Centre


class RayMeasure(Measure):
    """Gives the ray through each of k ``points`` the mass ``s**index / k`` up to s times it.

    A Poisson limit is a power of the radius times a law of directions. This estimates that law by
    the observed directions, so it has a density only on a line.
    """

    def __init__(self, points: Floats, index: float) -> None:
        self.points, self.index = points, index

    @property
    def support(self) -> Support:
        return [(-np.inf, np.inf)] * self.points.shape[1]

    @property
    def has_density(self) -> bool:
        return self.dim == 1

    @np.errstate(divide="ignore", invalid="ignore")
    def spans(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Return the s at which each ray enters and leaves each box, in shape ``(m, k)``."""
        ends = [x[:, None] / self.points for x in (low, high)]
        first, last = np.fmin(*ends), np.fmax(*ends)
        # A ray that lies in a face of the box is in it.
        in_face = (self.points == 0) & (low[:, None] <= 0) & (high[:, None] >= 0)
        first, last = np.where(in_face, 0, first), np.where(in_face, np.inf, last)
        return first.max(axis=2).clip(min=0), last.min(axis=2)

    @np.errstate(divide="ignore", invalid="ignore")
    def log_by_ray(self, low: Floats, high: Floats) -> Floats:
        """Return the log mass that each ray gives each box."""
        enters, leaves = self.spans(low, high)
        # In a thin box, the difference of those two has lost the digits that its width has.
        gaps = np.min((high - low)[:, None] / np.abs(self.points), axis=2)
        gaps = np.where(np.abs(leaves - enters - gaps) < 1e-15 * leaves, gaps, leaves - enters)
        shares = -np.expm1(self.index * np.log1p(-np.minimum(gaps / leaves, 1)))
        logs = self.index * np.log(leaves) + np.log(np.where(leaves < np.inf, shares, 1))
        return np.where(enters < leaves, logs - np.log(len(self.points)), -np.inf)

    def log_box(self, at: Centre, low: Floats, high: Floats) -> Floats:
        logs = np.empty(len(low))
        for rows in chunks(len(low), 2**20 // self.points.size):
            by_ray = self.log_by_ray(np.add(at, low[rows]), np.add(at, high[rows]))
            logs[rows] = special.logsumexp(by_ray, axis=1)
        return logs

    @np.errstate(divide="ignore")
    def log_density(self, at: Centre, offset: Floats) -> Floats:
        self.require_density()
        x = np.add(at, offset)
        log_units = self.log_box(Centre.origin(1), np.array([[-1], [0]]), np.array([[0], [1]]))
        log_slope = np.log(self.index) + special.xlogy(self.index - 1, np.abs(x[:, 0]))
        return np.where(x[:, 0] < 0, *log_units) + log_slope

    def draw(
        self, at: Centre, low: Floats, high: Floats, size: int, rng: np.random.Generator
    ) -> Floats:
        box = np.add(at, low)[None], np.add(at, high)[None]
        rays = rng.choice(len(self.points), size, p=special.softmax(self.log_by_ray(*box)[0]))
        enters, leaves = (end[0, rays] for end in self.spans(*box))
        shares = rng.uniform((enters / leaves) ** self.index, 1) ** (1 / self.index)
        return (leaves * shares)[:, None] * self.points[rays] - np.asarray(at)

    def _no_density(self) -> NoDensity:
        return NoDensity(
            "the fitted limit lies along the observed directions, so it has means and draws, but "
            "no density to integrate against"
        )

    def __repr__(self) -> str:
        return f"the fitted limit, of index {self.index:.4g}"
