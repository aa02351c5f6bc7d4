"""The textbook distribution functions in mpmath, which share no code with the library."""

import itertools

import mpmath as mp

import pointproc as pp


def _depths(*u):
    return [-mp.log(x) for x in u]


def _plackett(t, u, v):
    s = 1 + (t - 1) * (u + v)
    return (s - mp.sqrt(s**2 - 4 * t * (t - 1) * u * v)) / (2 * (t - 1))


def _husler_reiss(t, u, v):
    p, q = _depths(u, v)
    lean = t / 2 * mp.log(p / q)
    return mp.exp(-p * mp.ncdf(1 / t + lean) - q * mp.ncdf(1 / t - lean))


def _frank(t, *u):
    return -mp.log1p(mp.fprod(mp.expm1(-t * x) for x in u) / mp.expm1(-t) ** (len(u) - 1)) / t


CDFS = {
    "Clayton": lambda t, *u: max(sum(x**-t for x in u) - len(u) + 1, 0) ** (-1 / t),
    "Gumbel": lambda t, *u: mp.exp(-(sum(p**t for p in _depths(*u)) ** (1 / t))),
    "Frank": _frank,
    "Joe": lambda t, *u: 1 - (1 - mp.fprod(1 - (1 - x) ** t for x in u)) ** (1 / t),
    "AMH": lambda t, u, v: u * v / (1 - t * (1 - u) * (1 - v)),
    "FGM": lambda t, u, v: u * v * (1 + t * (1 - u) * (1 - v)),
    "Plackett": _plackett,
    "Galambos": lambda t, u, v: u * v * mp.exp(sum(p**-t for p in _depths(u, v)) ** (-1 / t)),
    "HuslerReiss": _husler_reiss,
    "MarshallOlkin": lambda a, b, u, v: min(u ** (1 - a) * v, u * v ** (1 - b)),
}


def cdf(copula, *u):
    if min(u) <= 0 or sum(x < 1 for x in u) < 2:
        return max(min(u), 0)
    values = [getattr(copula, name) for name in ("theta", "a", "b") if hasattr(copula, name)]
    return CDFS[type(copula).__name__](*(mp.mpf(x.p) / x.q for x in values), *u)


def log_mass(copula, at, offset, digits):
    """Inclusion-exclusion, or None where the mass is below what the digits resolve."""
    with mp.workdps(digits):
        sides = [sorted([mp.mpf(x), x + mp.mpf(h)]) for x, h in zip(at, offset, strict=True)]
        corners = itertools.product((0, 1), repeat=len(sides))
        total = mp.fsum(
            (-1) ** sum(k) * cdf(copula, *(side[1 - i] for side, i in zip(sides, k, strict=True)))
            for k in corners
        )
        return float(mp.log(total)) if total > mp.mpf(10) ** (40 - digits) else None


def build(case, read=lambda value: value):
    """Return the copula of a row of the reference tables."""
    names = {name.lower(): name for name in pp.copulas.__all__}
    family = getattr(pp.copulas, names[case["family"].replace("_", "")])
    extra = {"dim": case["dim"]} if case["dim"] > 2 else {}
    return family(**{key: read(value) for key, value in case["params"].items()}, **extra)
