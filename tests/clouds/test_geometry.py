"""The triangulation, its predicates and the k-d tree, against exact arithmetic and SciPy."""

from itertools import permutations
from math import prod

import numpy as np
import pytest
from clouds.cloud_cases import sphere, uniform
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull, Delaunay
from scipy.spatial.distance import cdist

from palace_core.persistence.delaunay import triangulate
from palace_core.persistence.predicates import exact_determinant
from palace_core.persistence.shapes import Shape


def leibniz(rows):
    def sign(order):
        return (-1) ** sum(a > b for at, a in enumerate(order) for b in order[at:])

    orders = permutations(range(len(rows)))
    return sum(sign(order) * prod(row[at] for row, at in zip(rows, order, strict=True)) for order in orders)


@given(st.integers(2, 4), st.integers(0, 10**6))
def test_determinants_of_nearly_equal_rows_are_exact(size, seed):
    rng = np.random.default_rng(seed)
    rows = (rng.integers(-(2**51), 2**51, 3) + rng.integers(-2, 3, (4, 3))).tolist()
    expected = leibniz([[*row[: size - 1], sum(x * x for x in row)] for row in rows[:size]])
    found = exact_determinant(tuple(tuple(map(float, row)) for row in rows), size, size - 1)
    assert found == pytest.approx(expected, rel=1e-14, abs=0)


@pytest.mark.parametrize("dimension", [2, 3])
def test_the_triangulation_equals_qhulls(dimension):
    points = np.rint(uniform(2000, dimension) * 2**40)
    corners, _ = triangulate(np.pad(points, [(0, 0), (0, 3 - dimension)]), dimension)
    expected = Delaunay(points / 2**40).simplices
    assert sorted(np.sort(corners[:, : dimension + 1]).tolist()) == sorted(np.sort(expected).tolist())


@pytest.mark.parametrize(
    "cloud", [uniform(700, 2) ** 4, uniform(33, 3), sphere(500), uniform(90, 4)], ids=len
)
def test_functions_of_the_points(cloud):
    shape = Shape(cloud)
    points = np.column_stack([shape.coordinates(axis) for axis in range(cloud.shape[1])])
    distances, planes = np.sort(cdist(points, points)), ConvexHull(cloud).equations
    for k in (1, 16, 30):
        np.testing.assert_allclose(
            shape.mean_neighbour_distances(k), distances[:, 1 : k + 1].mean(axis=1), atol=1e-13
        )
    np.testing.assert_allclose(shape.eccentricities(), distances[:, -1])
    np.testing.assert_allclose(
        shape.depths(), -(points @ planes[:, :-1].T + planes[:, -1]).max(axis=1), atol=1e-10
    )
