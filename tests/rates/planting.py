"""Plant errors in true rates, and ask the guard about each."""

from dataclasses import replace

import sympy as sp

import pointproc as pp
from pointproc.rates import guard


class Hidden(pp.Law):
    """A law that shows only its masses, and those only for boxes that floats can hold."""

    def __init__(self, law):
        self.law = law

    @property
    def support(self):
        return self.law.support

    def log_box(self, at, low, high):
        return self.law.log_box(at, low, high)


def errors_in(rate):
    R = sp.Rational
    yield "constant 5% up", replace(rate, constant=rate.constant * R(21, 20))
    yield "constant 5% down", replace(rate, constant=rate.constant * R(19, 20))
    yield "index", replace(rate, index=rate.index + R(1, 200))
    yield "logarithm up", replace(rate, log_power=rate.log_power + R(1, 20))
    yield "logarithm down", replace(rate, log_power=rate.log_power - R(1, 20))
    if rate.dim > 1:
        t, share = rate.variables, rate.index / rate.dim
        other = sp.prod(x**share for x in t) * (t[0] / t[1]) ** (share * R(2, 7))
        yield "W", replace(rate, W=other, density=None)


def verdicts(case, *, hidden):
    """Return whether the guard passes the true rate, and the planted errors that it passes."""
    law = case.law().subs(case.values) if case.values else case.law()
    at = [sp.S(x).subs(case.values) for x in case.at]
    rate = law.rate(at, case.orthant)
    seen, centre = law.seen_from(at)
    log_mass = guard.masses_of(Hidden(seen) if hidden else seen, centre, case.orthant)
    found = {}

    def remembered(log_sides):
        if (key := log_sides.tobytes()) not in found:
            found[key] = log_mass(log_sides)
        return found[key]

    def passes(claim):
        try:
            guard.confirm(claim, remembered)
        except pp.RateUndecided:
            return False
        return True

    return passes(rate), [name for name, claim in errors_in(rate) if passes(claim)]
