import numpy as np
import pytest
import sympy as sp
import sympy.stats
from scipy import stats

import pointproc as pp
from tests.helpers import CUBE, SQUARE, UNIT, x, y, z

NORMAL = pp.as_law(stats.norm())
JUMP = sp.Piecewise((x / 2, x < 0.5), (x / 2 + 0.5, True))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: pp.DensityLaw(4 * x - 1, UNIT), "negative"),
        (lambda: pp.DensityLaw(x, UNIT), "integrate to one.*0.5"),
        (lambda: pp.DensityLaw(2.000001 * x, UNIT), "integrate to one"),
        (lambda: pp.DensityLaw(sp.sqrt(x), {x: (-1, 1)}), "not a real number"),
        (lambda: pp.DensityLaw(1 / x, UNIT), "infinite"),
        (lambda: pp.DensityLaw(1 / x / (1 - sp.log(x)) ** 2, UNIT), "too heavy to integrate"),
        (lambda: pp.DensityLaw(1, {x: (0, sp.oo)}), "infinite"),
        (lambda: pp.DensityLaw((x + y) ** -2, SQUARE), "infinite"),
        (lambda: pp.DensityLaw("2*x", UNIT), "SymPy expression"),
        (lambda: pp.DensityLaw(2, {x: (0, 1), y: (0, x)}), "rectangle"),
        (lambda: pp.DensityLaw(1, {x: (1, 0)}), "low < high"),
        (lambda: pp.DensityLaw(1, {x: (0, np.nan)}), "NaN"),
        (lambda: pp.DensityLaw(x * y, UNIT).mass(0, 1), "free symbols"),
        (lambda: pp.DensityLaw(sp.DiracDelta(x - 0.5), UNIT), "discrete"),
        (lambda: pp.CdfLaw(2 * x, UNIT), "total mass 2"),
        (lambda: pp.CdfLaw(x, {x: (0, sp.oo)}), "infinite"),
        (lambda: pp.CdfLaw(x + sp.sin(2 * sp.pi * x) / 3, UNIT), "not a distribution function"),
        (lambda: pp.CdfLaw(sp.Max(x + y + z - 2, 0), CUBE), "not a distribution function"),
        (lambda: pp.CdfLaw(x * y * (1 + 1.05 * (1 - x) * (1 - y)), SQUARE), "negative mass"),
        (lambda: pp.CdfLaw((1 + x) / 2, UNIT), "jumps by 0.5 at 0"),
        (lambda: pp.CdfLaw(JUMP, UNIT), "jumps by 0.5 at 1/2"),
        (lambda: pp.CdfLaw(0.75 + sp.atan(x) / (2 * sp.pi), {x: (-sp.oo, sp.oo)}), "at -oo"),
        (lambda: pp.as_law(stats.poisson(3)), "discrete"),
        (lambda: pp.as_law(stats.Binomial(n=3, p=0.5)), "discrete"),
        (lambda: pp.as_law(sympy.stats.Die("D")), "discrete"),
        (lambda: pp.as_law(sympy.Max(sympy.stats.Normal("N", 0, 1), 0)), "no atoms"),
        (lambda: pp.as_law(stats.norm(0, -1)), "parameters"),
        (lambda: pp.as_law(stats.norm([0, 1])), "array parameters"),
        (lambda: pp.as_law(stats.gamma), "give the parameters"),
        (lambda: pp.as_law(stats.vonmises(2)).mass(0, 1), "not a law on the line"),
        (lambda: pp.as_law([1, 2]), "expected a Law"),
        (lambda: pp.MixtureLaw([NORMAL, NORMAL], [0.5, 0.6]), "sum one"),
        (lambda: pp.MixtureLaw([NORMAL, pp.copulas.FGM(0)], [0.5, 0.5]), "dimension"),
        (lambda: NORMAL.mass((0, 0), 1), "dimension"),
        (lambda: NORMAL.mass(0, [[1, 2]]), "dimension"),
        (lambda: NORMAL.mass(np.nan, 1), "NaN"),
        (lambda: NORMAL.mass(0, np.nan), "NaN"),
        (lambda: NORMAL.sample(10**12), "limit"),
        (lambda: pp.as_law(stats.expon()).sample_box(0, -1, 5), "no mass"),
    ],
)
def test_bad_input_names_its_cause(attempt, message):
    with pytest.raises((ValueError, TypeError), match=message):
        attempt()


def test_laws_are_values():
    assert pp.as_law(stats.norm(0, 1)) == NORMAL == pp.as_law(stats.Normal())
    assert pp.as_law(stats.norm(0, 2)) != NORMAL
    assert pp.DensityLaw(2 * x, UNIT) == pp.DensityLaw(2 * y, {y: (0, 1)})
    with pytest.raises(AttributeError, match="immutable"):
        pp.copulas.FGM(0.5).theta = 1
