"""SciPy's mixtures and multivariate laws, whose parts go through :func:`as_law` in turn."""

from typing import Any

import numpy as np
from scipy import stats

from pointproc.laws.adapters.conversion import as_law
from pointproc.laws.composite import MixtureLaw, ProductLaw
from pointproc.laws.elliptical import EllipticalLaw
from pointproc.laws.law import Law


@as_law.register(stats.Mixture)
def _from_mixture(obj: Any) -> Law:
    return MixtureLaw(obj.components, obj.weights)


@as_law.register(type(stats.multivariate_normal()))
def _from_normal(obj: Any) -> Law:
    return _elliptical(obj.mean, obj.cov, np.inf)


@as_law.register(type(stats.multivariate_t()))
def _from_student(obj: Any) -> Law:
    return _elliptical(obj.loc, obj.shape, obj.df)


def _elliptical(location: np.ndarray, shape: np.ndarray, df: float) -> Law:
    shape = np.tril(shape) + np.tril(shape, -1).T  # SciPy reads only the lower triangle
    variances = np.diag(shape)
    if (variances > 0).all() and len(shape) == 1:
        spread = np.sqrt(variances[0])
        return as_law(
            stats.t(df, *location, spread) if df < np.inf else stats.norm(*location, spread)
        )
    if (variances > 0).all() and df == np.inf and (shape == np.diag(variances)).all():
        return ProductLaw(list(map(stats.norm, location, np.sqrt(variances))))
    return EllipticalLaw(location, shape, df)
