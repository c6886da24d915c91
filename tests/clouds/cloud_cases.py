"""Clouds that are hard on geometry, and comparisons of diagrams."""

import gudhi
import numpy as np
from scipy.stats import ortho_group

from palace_core import compute_diagrams

SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


def lattice(side, dimension, share=1.0, seed=0):
    points = np.indices([side] * dimension).reshape(dimension, -1).T.astype(float)
    return points[np.random.default_rng(seed).random(len(points)) < share]


def circle(count):
    angles = 2 * np.pi * np.arange(count) / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


def sphere(count, seed=0):
    points = np.random.default_rng(seed).normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def uniform(count, dimension, seed=0):
    return np.random.default_rng(seed).random((count, dimension))


def with_height(points, height):
    return np.column_stack([points, np.full(len(points), height)])


GENERIC = {
    "plane": uniform(300, 2),
    "space": uniform(150, 3),
    "four dimensions": uniform(25, 4),
    "triangle": uniform(3, 2),
    "tetrahedron": uniform(4, 3),
    "thin plane": uniform(100, 2) * [1, 0.01],
    "thin space": uniform(100, 3) * [1, 1, 0.01],
    "clusters": np.vstack([uniform(40, 2, seed) * 0.01 + uniform(1, 2, seed + 9) for seed in range(4)]),
}
DEGENERATE = {
    "one point": np.array([[1.0, 2]]),
    "one point in space": np.array([[1.0, 2, 3]]),
    "two points": np.array([[1.0, 2], [4, 6]]),
    "three points in space": uniform(3, 3),
    "one axis": uniform(20, 1),
    "line": np.outer(uniform(20, 1), [1, 2]),
    "line in space": np.outer(np.arange(9.0) ** 2, [1, 2, -1]),
    "square": SQUARE,
    "repeats": np.repeat(uniform(30, 2), 3, axis=0),
    "grid": lattice(9, 2),
    "pixels": lattice(25, 2, 0.4),
    "pixel outline": np.unique(np.rint(circle(400) * [40, 25]), axis=0),
    "circle": circle(60),
    "wheel": np.vstack([circle(24), circle(24) / 2, [[0, 0]]]),
    "cube": lattice(2, 3),
    "lattice": lattice(5, 3),
    "voxels": lattice(8, 3, 0.35),
    "sphere": sphere(80),
    "cylinder": np.vstack([with_height(circle(12), height) for height in range(4)]),
    "cone": np.vstack([with_height(circle(20), 0), [[0, 0, 1]]]),
    "flat pixels": with_height(lattice(12, 2, 0.5), 3),
    "flat": with_height(uniform(60, 2), -1),
    "two sheets": np.vstack([with_height(uniform(40, 2, seed), seed) for seed in range(2)]),
}
CLOUDS = GENERIC | DEGENERATE


def diagram(sample, spec, **options):
    return compute_diagrams([sample], spec, n_jobs=1, **options)[0]


def moved(cloud, seed):
    """The cloud turned, perhaps mirrored, shifted and shuffled."""
    rng = np.random.default_rng(seed)
    dimension = cloud.shape[1]
    turn = ortho_group.rvs(dimension, random_state=seed) if dimension > 1 else -np.eye(1)
    return rng.permutation(cloud @ turn + rng.normal(size=dimension) * 10)


def tree_diagram(tree, top):
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=True)
    return {f"H{q}": tree.persistence_intervals_in_dimension(q).reshape(-1, 2) for q in range(top + 1)}


def alpha_tree(cloud, precision="exact"):
    """GUDHI's alpha complex, in radii."""
    return gudhi.AlphaComplex(points=cloud, precision=precision).create_simplex_tree(
        output_squared_values=False
    )


def assert_same(found, expected, tolerance=1e-7):
    """Equal bar for bar. Only `expected` may have more bars, of about length 0."""
    assert found.keys() == expected.keys()
    for name, ours in found.items():
        theirs = expected[name]
        shortest_first = np.argsort(theirs[:, 1] - theirs[:, 0])
        extra, theirs = np.split(theirs[shortest_first], [max(len(theirs) - len(ours), 0)])
        assert (extra[:, 1] - extra[:, 0] <= tolerance / 10).all(), name
        assert ours.shape == theirs.shape, name
        for mix in (0.0, 0.618, 1e3):  # three projections tell the bars' pairing, whatever their order
            one, other = (
                np.sort(b[:, 0] + mix * np.minimum(b[:, 1], 1e3)) / (1 + mix) for b in (ours, theirs)
            )
            np.testing.assert_allclose(one, other, rtol=tolerance, atol=tolerance, err_msg=name)
