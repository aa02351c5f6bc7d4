"""Rates of regular variation, the engine that derives them, and its guard. Knows no law."""

from pointproc.rates.compose import mixture_rate, product_rate, rate_of, volume_rate
from pointproc.rates.derivation import derive
from pointproc.rates.numerical import NumericalRate, estimate
from pointproc.rates.rate import Rate

__all__ = [
    "NumericalRate",
    "Rate",
    "derive",
    "estimate",
    "mixture_rate",
    "product_rate",
    "rate_of",
    "volume_rate",
]
