"""Rates of regular variation, the engine that derives them, and its guard. Knows no law."""

from pointproc.rates.compose import mixture_rate, product_rate, volume_rate
from pointproc.rates.derivation import derive
from pointproc.rates.rate import Rate

__all__ = ["Rate", "derive", "mixture_rate", "product_rate", "volume_rate"]
