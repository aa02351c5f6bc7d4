"""A copula's density on the closed cube, and as an integrand. Callers silence NumPy's warnings."""

from collections.abc import Sequence

import numpy as np
import sympy as sp

from pointproc._util.checks import Floats
from pointproc.copulas._backend.interface import Backend
from pointproc.measures.integration.rays import Ray
from pointproc.numerics.quadrature.integrand import NO_HINTS, Hints, Integrand


def log_pdf_on_cube(backend: Backend, logits: Floats) -> Floats:
    """Return the log density from one row per axis; on a face, its limit from within."""
    on_face = np.isinf(logits).any(axis=0)
    logs = backend.log_pdf(list(np.where(on_face, 0, logits)))
    if on_face.any():
        x = logits[:, on_face]
        near, nearer = (
            backend.log_pdf(list(np.where(np.isinf(x), np.sign(x) * depth, x)))
            for depth in (100, 150)
        )
        settled = np.abs(nearer - near) < 1e-9
        if (~settled & (nearer > near) & (np.isinf(x).sum(axis=0) > 1)).any():
            raise ValueError("the density has no limit where these faces of the cube meet")
        logs[on_face] = np.where(settled, nearer, -np.inf)
    return logs


class OnRay(Integrand):
    """The density in the coordinates of a ray, which reach nearer a face than floats do."""

    def __init__(self, backend: Backend, ray: Ray) -> None:
        self._backend, self._ray = backend, ray

    @np.errstate(all="ignore")
    def __call__(self, log_r: Sequence[Floats], hints: Hints = NO_HINTS) -> Floats:
        axes = zip(self._ray.anchor.exact, self._ray.signs, log_r, strict=True)
        return self._backend.log_pdf([_logit(*axis) for axis in axes])


def _logit(anchor: sp.Expr, sign: int, log_r: Floats) -> Floats:
    if anchor in (0, 1):
        return sign * (log_r - np.log(-np.expm1(log_r)))
    step = sign * np.exp(log_r)
    return np.log(float(anchor) + step) - np.log(float(1 - anchor) - step)
