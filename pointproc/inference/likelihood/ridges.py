"""The curvature of a likelihood whose parameters can nearly stand in for one another.

Differences along the parameters' own axes lose the slight curvature along such a ridge, so they are
taken along axes that are uncorrelated instead. Callers silence NumPy's warnings.
"""

from typing import Any

import numpy as np

from pointproc._util.checks import Booleans, Floats
from pointproc.errors import NoFit
from pointproc.inference.likelihood.model import Model
from pointproc.inference.likelihood.search import Coordinates, Maximum
from pointproc.laws import Law

_STEPS = 0.3 ** np.arange(1, 10)  # in standard errors; a ridge that bends needs a short one
_STEP_ACROSS_KINKS = 3.0
_SLACK, _SLACK_AT_KINKS = 0.02, 0.9  # how far the curvature may change with the step
_MOST_TURNS = 8
_COLLINEAR = 0.3  # the scores' least singular value; for two, a correlation of 0.91
_COLLINEAR_AT_KINKS = 0.7  # a correlation of 0.5: kinks blur the mixed differences
_BENDS = 0.3  # a standard error, over the distance to an end, above which a logarithm is taken


class Frame(Model):
    """A model in coordinates z, in which the parameters move from ``theta`` by ``shift + basis z``.

    Those that are ``logged`` move along straight lines in `Coordinates`.
    """

    def __init__(
        self, model: Model, theta: Floats, logged: Booleans, shift: Floats, basis: Floats
    ) -> None:
        super().__init__(model.name, {str(k): (-np.inf, np.inf) for k in range(basis.shape[1])})
        self._model, self._theta, self._logged = model, theta, logged
        self._shift, self.basis = shift, basis
        self.origin, self.axes = np.zeros(basis.shape[1]), np.arange(basis.shape[1])

    def moved(self, z: Floats, turn: Floats) -> "Frame":
        """Return the frame whose origin is at z, and whose axes are the columns of ``turn``."""
        shift, basis = self._shift + self.basis @ z, self.basis @ turn
        return Frame(self._model, self._theta, self._logged, shift, basis)

    def _parameters(self, z: Floats) -> Floats:
        return Coordinates(self._model).moved(
            self._theta, self._shift + self.basis @ z, self._logged
        )

    def terms(self, theta: Floats, data: Any) -> Floats:
        if (self._model.room(inner := self._parameters(theta)) < 0).any():
            return np.full(len(data), -np.inf)
        return self._model.terms(inner, data)

    def law(self, theta: Floats) -> Law:
        return self._model.law(self._parameters(theta))

    def shape(self, data: Any, steps: Floats) -> tuple[Floats, Floats]:
        """Return the gradient and the Hessian at the origin."""
        return self.derivatives(self.origin, data, steps, self.axes, self.total(self.origin, data))


def frame_of_ridge(
    model: Model, data: Any, best: Maximum, spreads: Floats, has_kinks: Booleans
) -> Frame | None:
    """Return rough axes from the rows' scores, or None if those are far from collinear.

    The first axes move only the parameters that have kinks, which need a step of their own.
    """
    free, theta = np.flatnonzero(~best.at_edge), best.theta
    free = free[np.argsort(~has_kinks[free], kind="stable")]
    steps = np.minimum(0.02 * spreads, 0.1 * model.room(theta))
    scores = model.scores(theta, data, steps, free) * spreads[free]
    scores = scores[np.isfinite(scores).all(axis=1)]
    if len(free) < 2 or not (sizes := np.linalg.norm(scores, axis=0)).all():
        return None
    triangle = np.linalg.qr(scores / sizes, mode="r")
    if np.linalg.norm(triangle, -2) > (_COLLINEAR_AT_KINKS if has_kinks.any() else _COLLINEAR):
        return None
    basis = np.diag(spreads)[:, free] / sizes @ np.linalg.pinv(triangle)
    logged = np.hypot.reduce(np.abs(basis), axis=1) > _BENDS * model.room(theta)
    return Frame(model, theta, logged, np.zeros(len(theta)), basis)


def along_ridge(frame: Frame, data: Any, kinks: int) -> tuple[Frame, Floats, Floats]:
    """Return a frame in standard errors, the Hessian in it, and the steps that it was taken with.

    It must hold at half those steps too: rounding spoils a short step, and a bend a long one.
    ``kinks`` is the number of parameters that have them.
    """
    slack = _SLACK_AT_KINKS if kinks else _SLACK
    for step in [0.7] if kinks else _STEPS.tolist():
        steps = np.where(frame.axes < kinks, _STEP_ACROSS_KINKS, step)
        frame = _whitened(frame, data, steps, slack / 4)
        hessians = np.array([frame.shape(data, x)[1] for x in (steps, steps / 2)])
        if (np.abs(hessians + np.eye(len(frame.axes))) < slack).all():
            return frame, hessians[0], steps
    raise NoFit(
        f"the parameters of {frame.name} so nearly stand in for one another that their standard "
        "errors cannot be told. One of them may be likeliest at infinity: give it a number. "
        "Otherwise state the law by a location and a scale, or centre the sample"
    )


def _whitened(frame: Frame, data: Any, steps: Floats, slack: float) -> Frame:
    """Shear and stretch the axes until the likelihood falls by 1/2 along each."""
    for _ in range(_MOST_TURNS):
        gradient, hessian = frame.shape(data, steps)
        if not np.isfinite(hessian).all():
            break
        curvatures, axes = np.linalg.eigh(-hessian)
        root = axes * np.sqrt(np.abs(curvatures).clip(1e-3))
        turn = np.linalg.inv(np.linalg.qr(root.T, mode="r")).astype(float)
        # What is left of the slope across a bent ridge would pass for curvature along it.
        move = turn @ (turn.T @ gradient)
        has_risen = frame.total(move, data) > frame.total(frame.origin, data)
        frame = frame.moved(has_risen * move, turn)
        if np.abs(curvatures - 1).max() < slack:
            break
    return frame
