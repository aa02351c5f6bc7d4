"""Girard and Jacob's estimator: kernel regression on a high power of the output."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pointproc._util.checks import Floats, as_positive
from pointproc.frontier.base import Frontier
from pointproc.frontier.poisson_frontier import PoissonFrontier
from pointproc.frontier.smoothing import Smoother, bandwidths, varying
from pointproc.geometry.kernels import KernelLike, as_kernel
from pointproc.intervals import ConfidenceInterval, each_tail

_POWERS = (1e-6, 1e300)


class PowerKernelFrontier(Frontier):
    """The frontier as a kernel average of a high power of y::

        g(x) = (c * sum(K((x - X) / h) * y**p) / sum(K((x - X) / h))) ** (1 / p)

    The constant ``c = 1 / (gamma B(1 + p, gamma))`` is p + 1 for the default gamma. A window with
    no positive y is widened to one bandwidth past the nearest. The estimate need not envelop the
    data, and :class:`PoissonFrontier` is more accurate.

    Parameters
    ----------
    power : float, optional
        p; by default ``n**(a / (d + a))``, where a is the smoothness.
    bandwidth : float or array_like of shape (d,), optional
        h, a radius in the units of X; by default ``4 sd(X_j) n**(-1 / (d + a))`` for input j.
        Constant inputs do not count in d.
    gamma : float or "auto"
        The exponent in ``P(Y > y | x) = (1 - y / g(x))**gamma``. With "auto" it is the one that
        :class:`PoissonFrontier` learns.
    degree : {0, 1}
        With 1, a local line through y**p replaces the average, wherever that line is positive.
    kernel : str or callable
        "cosine" is ``cos(pi r / 2)**2``. The others are "uniform", "triangular", "epanechnikov",
        "biweight", "triweight" and "tricube", or a function of the distance r in [0, 1].
    smoothness : float
        The frontier's Hölder exponent a, in (0, 1].

    Attributes
    ----------
    power_, gamma_ : float
        The p and the gamma that were used.
    bandwidth_ : ndarray of shape (d,)
        The h that was used.

    References
    ----------
    Girard and Jacob (2008), Frontier estimation via kernel regression on high power-transformed
    data, *Journal of Multivariate Analysis* 99.

    Examples
    --------
    >>> X, y = [[0], [0], [0]], [800, 900, 1000]
    >>> PowerKernelFrontier(power=200).fit(X, y).predict([[0]]).round(6)
    array([1021.246013])
    """

    _needs_positive_y = True

    def __init__(
        self,
        power: float | None = None,
        bandwidth: ArrayLike | None = None,
        gamma: float | str = 1.0,
        degree: int = 0,
        *,
        kernel: KernelLike = "cosine",
        smoothness: float = 1.0,
    ) -> None:
        self.power = power
        self.bandwidth = bandwidth
        self.gamma = gamma
        self.degree = degree
        self.kernel = kernel
        self.smoothness = smoothness

    def _fit(self, X: Floats, y: Floats) -> None:
        if self.degree not in (0, 1):
            raise ValueError(f"degree must be 0 or 1, not {self.degree!r}")
        if (smoothness := as_positive(self.smoothness, "smoothness")) > 1:
            raise ValueError(f"smoothness is a Hölder exponent, at most 1, not {smoothness}")
        width = len(y) ** (-1 / (max(varying(X).sum(), 1) + smoothness))
        self.power_ = as_positive(width**-smoothness if self.power is None else self.power, "power")
        if not _POWERS[0] <= self.power_ <= _POWERS[1]:
            raise ValueError(f"power must lie in {list(_POWERS)}, not {self.power_}")
        self.bandwidth_ = bandwidths(self.bandwidth, X, 4 * width)
        if not isinstance(self.gamma, str):
            self.gamma_ = as_positive(self.gamma, "gamma")
        elif self.gamma == "auto":
            self.gamma_ = PoissonFrontier().fit(X, y).gamma_
        else:
            raise ValueError(f'gamma must be a positive number or "auto", not {self.gamma!r}')
        with np.errstate(divide="ignore"):
            logs = np.log(y)
        self._log_top = logs.max()
        powers = self.power_ * (logs - self._log_top)
        self._smoother = Smoother(X, powers, self.bandwidth_, as_kernel(self.kernel))

    def _predict(self, X: Floats) -> Floats:
        logs = self._smoother.log_mean(X, self.degree) - self._log_moment(self.power_)
        return np.exp(self._log_top + logs / self.power_)

    def _log_moment(self, power: float) -> float:
        """Return the log of the mean of (Y / g)**power."""
        return float(np.log(self.gamma_) + special.betaln(1 + power, self.gamma_))

    def asymptotic_interval(
        self, X: ArrayLike, confidence_level: float = 0.95
    ) -> ConfidenceInterval:
        """Return the interval of the normal limit, which ignores the estimate's bias.

        For gamma = 1, the estimate over g is near normal with mean 1 and variance::

            ∫K² / ((2 p + 1) n h**d f(x))

        with the kernel estimate for f. Another gamma changes the factor in p. The limit needs
        ``n p h**(d + 2)`` and ``p / (n h**d)`` to be small. The default h and p meet neither
        condition, so the interval then covers too rarely; use
        :meth:`PoissonFrontier.predict_interval`. Where a window holds too little to bound g,
        the upper end is infinite.

        Parameters
        ----------
        X : array_like of shape (m, d)
            The inputs.
        confidence_level : float
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            Arrays of shape ``(m,)``.

        References
        ----------
        Girard and Jacob (2008), Frontier estimation via kernel regression on high power-transformed
        data, *Journal of Multivariate Analysis* 99, Theorem 2 and Remark 1.
        """
        inputs, quantile = self._inputs(X), -special.ndtri(each_tail(confidence_level))
        kernel, dim, p = self._smoother.kernel, self._smoother.path.dim, self.power_
        spread = np.expm1(self._log_moment(2 * p) - 2 * self._log_moment(p)) / p / p
        roughness = kernel.log_integral(dim, 2) - kernel.log_integral(dim)
        margin = quantile * np.sqrt(spread * np.exp(roughness - self._smoother.log_weight(inputs)))
        estimate = self._predict(inputs)
        with np.errstate(divide="ignore"):
            return ConfidenceInterval(estimate / (1 + margin), estimate / np.maximum(1 - margin, 0))
