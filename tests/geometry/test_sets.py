import functools
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pointproc as pp


@st.composite
def sets_with_cells(draw):
    """A set with integer corners, and the unit cells that it holds, found by brute force."""
    dim = draw(st.integers(1, 3))
    cells = np.indices((8,) * dim).reshape(dim, -1).T - 3.5
    corners = draw(st.lists(st.tuples(*[st.integers(-4, 4)] * dim), min_size=1, max_size=6))
    region = inside = None
    for corner in corners:
        box = pp.Box(corner)
        mask = ((cells * corner > 0) & (np.abs(cells) < np.abs(corner))).all(axis=1)
        if region is None:
            region, inside = box, mask
        else:
            name = draw(st.sampled_from(["or_", "sub", "and_"]))
            region = getattr(operator, name)(region, box)
            inside = {"or_": inside | mask, "sub": inside & ~mask, "and_": inside & mask}[name]
    return region, cells, inside


@given(sets_with_cells())
def test_set_algebra_agrees_with_brute_force(case):
    region, cells, inside = case
    assert (region.contains(cells) == inside).all()
    assert region.volume == inside.sum()
    low, high = region.rectangles.low[:, None], region.rectangles.high[:, None]
    assert (((low < cells) & (cells < high)).all(axis=2).sum(axis=0) == inside).all()
    assert (region.covers(pp.geometry.Rectangles(cells - 0.5, cells + 0.5)) == inside).all()


def test_boxes_are_closed_and_increments_half_open():
    assert list(pp.Box(2).contains([-1e-300, 0, 2, 2.001])) == [False, True, True, False]
    assert list((pp.Box(2) - pp.Box(1)).contains([1, 1.5, 2])) == [False, True, True]
    assert list(pp.increment((1, -1), (2, -3)).contains([(1, -2), (2, -3)])) == [False, True]


def test_a_cube_is_the_union_of_its_orthants():
    union = functools.reduce(operator.or_, (pp.Box(2 * np.array(e)) for e in pp.orthants(3)))
    assert union.volume == pp.Cube(2, 3).volume == 64
    assert (pp.Cube(2, 3) - union).volume == 0


def test_a_long_union_does_not_recurse():
    boxes = [pp.Box(k) for k in range(1, 1500)]
    assert functools.reduce(operator.or_, boxes).volume == 1499


def test_order_and_meet():
    assert pp.precedes((1, -1), (1, -2))
    assert not pp.precedes((1, 1), (2, -2))
    assert list(pp.meet((3, -1), (2, -2))) == [2, -1]
    assert list(pp.meet((3, 1), (2, -2))) == [2, 0]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: pp.Box((1, np.nan)), "NaN"),
        (lambda: pp.Box([[1, 2]]), "one corner"),
        (lambda: pp.Box("1"), "real numbers"),
        (lambda: pp.Box(1j), "real numbers"),
        (lambda: pp.Box(1) | pp.Box((1, 1)), "dimension"),
        (lambda: pp.Cube(-1, 2), "positive"),
        (lambda: pp.Cube(1, 40).rectangles, r"limit is 2\^12"),
        (lambda: pp.increment((2, 1), (1, 2)), "inside"),
    ],
)
def test_bad_sets_are_refused(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build()
