"""The extreme value index at both ends of every continuous SciPy family, and how long it takes.

Each answer is compared with the shape that SciPy's own quantiles show far out, which shares nothing
with the derivation. An answer that they neither match nor approach is listed, for a closer look.

Run: python -m examples.benchmarks.maxima [family ...]
"""

import sys
import time
import warnings
from collections import Counter

import numpy as np
from scipy import stats
from scipy.stats._distr_params import distcont

import pointproc as pp

TOO_SLOW = {"levy_stable", "studentized_range", "ksone", "kstwo"}  # for quantiles far out


def shapes(frozen, lower):
    """Return de Haan's ratio of quantile spacings, at depths where floats still resolve them."""
    found = []
    for level in 10.0 ** -np.array([2, 3] if frozen.dist.name in TOO_SLOW else [2, 3, 5, 7, 10]):
        levels = level * np.exp(-np.arange(3))
        with warnings.catch_warnings(action="ignore"):
            try:
                places = frozen.ppf(levels) if lower else frozen.isf(levels)
            except (ArithmeticError, RuntimeError, ValueError):
                break
            gaps = np.abs(np.diff(places))
            if not gaps.min() > 1e-10 * max(np.abs(places).max(), 1e-290):
                break
            found.append(np.log(gaps[1] / gaps[0]))
    return np.array(found)


def verdict(frozen, lower):
    start = time.process_time()
    try:
        xi = float(pp.MaximaLimit(frozen, lower).xi)
    except ValueError as error:
        return "refused", str(error), np.nan
    seconds, seen = time.process_time() - start, shapes(frozen, lower)
    errors = np.abs(seen - xi)
    agrees = len(seen) > 1 and (errors.min() < 0.01 or errors[-1] < 0.9 * errors[-2])
    return "right" if agrees else "to check", f"xi = {xi:.4g}, quantiles {seen.round(3)}", seconds


def main(names=()):
    counts, times = Counter(), []
    for name, parameters in distcont:
        for lower in (True, False) if not names or name in names else ():
            kind, note, seconds = verdict(getattr(stats, name)(*parameters), lower)
            counts[kind] += 1
            times.append(seconds)
            if kind != "right":
                print(
                    f"{kind}: {name}{parameters}, {'lower' if lower else 'upper'}: {note}",
                    flush=True,
                )
    print(f"{dict(counts)}; median {np.nanmedian(times):.3f} s, most {np.nanmax(times):.1f} s")
    start = time.process_time()
    pp.MaximaLimit(stats.norm()).largest(10, size=10_000, n=10**100, rng=0)
    print(f"The top ten of 1e100 normal draws, 10,000 times: {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    main(sys.argv[1:])
