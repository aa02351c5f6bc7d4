"""Derive the catalogue's rates, beside plain SymPy, and measure the numerical rates' errors."""

import itertools
import time

import numpy as np
import sympy as sp

import pointproc as pp
from examples.benchmarks.timing import header, row, seconds
from pointproc.numerics.symbolic.timeouts import in_time
from tests.rates import catalogue
from tests.rates.test_numerical import covered

PLAIN_SECONDS = 5


def plain_sympy(case):
    """Integrate over the cube, or sum over its corners, and take the leading term."""
    h, sides = sp.Symbol("h", positive=True), zip(case.at, case.orthant, strict=True)
    ends = [
        (x, -sign / h)[::sign] if sp.S(x).is_infinite else (x, x + sign * h)[::sign]
        for x, sign in sides
    ]
    try:
        if case.kind == "pdf":
            limits = [(v, *pair) for v, pair in zip(case.support, ends, strict=True)]
            mass = sp.integrate(case.expr, *limits)
        else:
            mass = 0
            for upper in itertools.product((0, 1), repeat=len(ends)):
                corner = {v: pair[k] for v, pair, k in zip(case.support, ends, upper, strict=True)}
                if all(corner[v] != low for v, (low, _) in case.support.items()):
                    mass += (-1) ** (len(ends) - sum(upper)) * case.expr.subs(corner)
        if mass == 0:
            return "right" if case.expected is pp.NoMass else "wrong"
        depth = sp.Symbol("L", positive=True)
        coefficient, index = mass.leadterm(h)
        constant, power = coefficient.subs(sp.log(h), -1 / depth).leadterm(depth)
        found = [complex(sp.S(x).subs(case.values)).real for x in (index, -power, constant)]
    except Exception:
        return "refused"
    if not np.isfinite(found).all():
        return "refused"
    if found[0] == 0 and case.expected is pp.NotRegularlyVarying:
        return "right"
    return "right" if case.agrees(found) else "wrong"


def ours(case, law):
    return case.verdict(law)


def theirs(case, law):
    try:
        with pp.time_limit(PLAIN_SECONDS):
            return in_time(plain_sympy, case)
    except pp.RateUndecided:
        return "refused"


def timed(method, case, law):
    start = time.perf_counter()
    return method(case, law), time.perf_counter() - start


def main(most=None):
    """No group has more than ``most`` formulas."""
    groups = {
        "tabulated": list(catalogue.tabulated())[:most],
        "generated": list(catalogue.generated())[:most],
        "generated afresh": list(catalogue.generated(seed=1))[:most],
        "free parameters": list(catalogue.parametric())[:most],
    }
    header("Formulas", "Method", "Right", "Wrong", "Refused", "Median", "90%")
    for name, cases in groups.items():
        laws = [case.law() for case in cases]
        for label, method in [("pointproc", ours), ("plain SymPy", theirs)]:
            verdicts, times = zip(*map(timed, [method] * len(cases), cases, laws), strict=True)
            counts = (verdicts.count(verdict) for verdict in ("right", "wrong", "refused"))
            row(
                f"{len(cases)} {name}",
                label,
                *counts,
                *map(seconds, np.quantile(times, [0.5, 0.9])),
            )

    header("Formulas, hidden behind their masses", "Errors cover the truth", "Do not", "Refused")
    for name in ("tabulated", "generated"):
        results = [
            covered(case) for case in groups[name] if len(case.at) == 1 or case.kind == "cdf"
        ]
        row(f"{len(results)} {name}", *map(results.count, (True, False, None)))


if __name__ == "__main__":
    main()
