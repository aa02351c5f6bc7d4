"""SymPy's special functions in floats, and their forms below the range of floats."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp
from scipy import special

from pointproc.numerics.evaluation.logspace import EPSILON, Signed

IN_FLOATS: dict[Any, Callable[..., Any]] = {
    sp.sin: np.sin,
    sp.cos: np.cos,
    sp.tan: np.tan,
    sp.asin: np.arcsin,
    sp.acos: np.arccos,
    sp.atan: np.arctan,
    sp.sinh: np.sinh,
    sp.tanh: np.tanh,
    sp.asinh: np.arcsinh,
    sp.acosh: np.arccosh,
    sp.atanh: np.arctanh,
    sp.erf: special.erf,
    sp.erfc: special.erfc,
    sp.erfi: special.erfi,
    sp.erfinv: special.erfinv,
    sp.Ei: special.expi,
    sp.cot: lambda x: 1 / np.tan(x),
    sp.sec: lambda x: 1 / np.cos(x),
    sp.csc: lambda x: 1 / np.sin(x),
    sp.LambertW: lambda x: np.where(x > -0.36, special.lambertw(x).real, np.nan),
    sp.gamma: special.gamma,
    sp.besseli: special.iv,
    sp.besselj: special.jv,
    sp.besselk: special.kv,
    sp.betainc: lambda a, b, zero, x: special.beta(a, b) * special.betainc(a, b, x),
    sp.lowergamma: lambda a, x: special.gammainc(a, x) * special.gamma(a),
    sp.uppergamma: lambda a, x: special.gammaincc(a, x) * special.gamma(a),
}

# Below 1e-19 these are linear to all their digits; the cosine is 1 there.
SLOPES_AT_ZERO = {sp.cos: 0.0, sp.erf: 2 / np.sqrt(np.pi)} | dict.fromkeys(
    [sp.sin, sp.tan, sp.asin, sp.atan, sp.sinh, sp.tanh, sp.asinh, sp.atanh], 1.0
)
PERIODS = {sp.floor: sp.S.One, sp.sin: 2 * sp.pi, sp.cos: 2 * sp.pi}
BESSELS = (sp.besseli, sp.besselj, sp.besselk)


def bessel_near_zero(kind: Any, order: float, x: Signed) -> Signed:
    """Return the leading term at a positive x below 1e-300; NaN where that is not enough."""
    log_half = x.log - np.log(2)
    if kind is not sp.besselk:
        log = order * log_half - special.gammaln(order + 1) if order > -1 else np.nan * log_half
    elif order == 0:
        log = np.log(-log_half - np.euler_gamma)
    elif abs(order) > 0.05:
        log = special.gammaln(abs(order)) - np.log(2) - abs(order) * log_half
    else:
        log = np.nan * log_half
    return Signed(1.0, log, max(1, abs(order)) * x.error + 4 * EPSILON * (1 + np.abs(log)))
