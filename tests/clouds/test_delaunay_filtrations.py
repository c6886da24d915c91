import gudhi
import numpy as np
import pytest
from clouds.cloud_cases import (
    CLOUDS,
    GENERIC,
    alpha_tree,
    assert_same,
    diagram,
    lattice,
    moved,
    tree_diagram,
    uniform,
)
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist, pdist

from palace_core import compute_diagrams, load_dataset
from palace_core.persistence import construction
from palace_core.persistence.shapes import Shape

INVARIANT = ["alpha", "density:k=5", "sweep"]


def top_of(cloud):
    return 2 if cloud.shape[1] > 2 else 1


def plain_function(cloud, name):
    distances = cdist(cloud, cloud)
    if name == "depth":
        planes = ConvexHull(cloud).equations
        return -(cloud @ planes[:, :-1].T + planes[:, -1]).max(axis=1)
    return {
        "centroid": np.linalg.norm(cloud - cloud.mean(axis=0), axis=1),
        "eccentricity": distances.max(axis=1),
        "density": np.sort(distances, axis=1)[:, 1:11].mean(axis=1),
        "height,axis=1": cloud[:, 1],
        "height,angle=30": cloud[:, 0] * np.sqrt(3) / 2 + cloud[:, 1] / 2,
    }[name]


def plain_sweep(cloud, heights, s):
    tree = alpha_tree(cloud)
    for simplex, radius in list(tree.get_simplices()):
        tree.assign_filtration(simplex, heights[simplex].max() + s * radius)
    return tree_diagram(tree, top_of(cloud))


@pytest.mark.parametrize("name", CLOUDS)
def test_alpha_equals_gudhi(name):
    cloud = CLOUDS[name]
    assert_same(diagram(cloud, "alpha"), tree_diagram(alpha_tree(cloud), top_of(cloud)))


@pytest.mark.parametrize("name", GENERIC)
def test_density_equals_gudhi(name):
    cloud = GENERIC[name]
    assert_same(diagram(cloud, "density"), plain_sweep(cloud, plain_function(cloud, "density"), 0))


@pytest.mark.parametrize("name", ["plane", "space", "clusters", "tetrahedron"])
@pytest.mark.parametrize(
    "function", ["centroid", "eccentricity", "depth", "density", "height,axis=1", "height,angle=30"]
)
@pytest.mark.parametrize("sign", [1, -1])
def test_sweep_equals_gudhi(name, function, sign):
    cloud = GENERIC[name]
    found = diagram(cloud, f"sweep:function={function},sign={sign},s=3")
    assert_same(found, plain_sweep(cloud, sign * plain_function(cloud, function), 3))


@pytest.mark.parametrize("name", CLOUDS)
def test_rigid_motion_order_and_scale_change_nothing(name):
    cloud = CLOUDS[name]
    expected = diagram(cloud, INVARIANT)
    for seed, scale in enumerate([1, 1, 1e-6, 1e6]):
        found = {part: bars / scale for part, bars in diagram(moved(cloud, seed) * scale, INVARIANT).items()}
        assert [len(bars) for bars in found.values()] == [len(bars) for bars in expected.values()]
        assert_same(found, expected, 1e-6)


@given(st.integers(2, 3), st.integers(2, 7), st.integers(1, 60), st.integers(0, 10**6))
def test_random_parts_of_lattices(dimension, side, count, seed):
    cloud = np.random.default_rng(seed).integers(side, size=(count, dimension)).astype(float)
    assert_same(diagram(cloud, "alpha"), tree_diagram(alpha_tree(cloud), top_of(cloud)))
    assert_same(diagram(moved(cloud, seed), INVARIANT), diagram(cloud, INVARIANT), 1e-6)


@pytest.mark.parametrize("shape", [(7000, 2), (2500, 3)])
def test_clouds_too_large_for_packed_sort_keys(shape):
    cloud = uniform(*shape)
    assert_same(diagram(cloud, "alpha"), tree_diagram(alpha_tree(cloud, "safe"), top_of(cloud)))


@pytest.mark.parametrize("name", ["mpeg7", "dales"])
def test_real_clouds_turned(data_folder, name):
    for seed, cloud in enumerate(load_dataset(data_folder / f"{name}.zip").samples[::50]):
        assert_same(diagram(moved(cloud, seed), INVARIANT), diagram(cloud, INVARIANT), 1e-5)


@pytest.mark.parametrize("name", ["grid", "wheel", "lattice", "sphere", "cylinder", "cone", "two sheets"])
@pytest.mark.parametrize("noise", [1e-10, 1e-8, 3e-8, 1e-7, 1e-6])
def test_noise_near_the_tolerance_for_merging_does_no_harm(name, noise):
    cloud = moved(CLOUDS[name], 1) + np.random.default_rng(0).normal(0, noise, CLOUDS[name].shape)
    expected = tree_diagram(alpha_tree(CLOUDS[name]), top_of(cloud))
    for part, bars in diagram(cloud, "alpha").items():
        assert (
            gudhi.bottleneck_distance(
                bars[bars[:, 1] - bars[:, 0] > 2e-5], expected[part][np.diff(expected[part])[:, 0] > 2e-5]
            )
            < 2e-5
        )


@pytest.mark.parametrize("name", ["plane", "space", "four dimensions"])
def test_depth_is_added_before_the_sign(name):
    cloud = GENERIC[name]
    heights = plain_function(cloud, "centroid") + 2 * plain_function(cloud, "depth")
    assert_same(
        diagram(cloud, "sweep:function=centroid,depth=2,sign=-1,s=3"), plain_sweep(cloud, -heights, 3)
    )


@pytest.mark.parametrize(("dimension", "least_angle"), [(2, 11.2), (3, 14)])
def test_directions_are_spread(dimension, least_angle):
    # A single point is born at its height, so the unit vectors reveal each direction.
    found = compute_diagrams(np.eye(dimension)[:, None], "sweep:function=height,directions=32", n_jobs=1)
    directions = np.array([bars.values[:, 0] for part, bars in found.parts.items() if part.endswith("H0")])
    np.testing.assert_allclose(directions.T @ directions / 32, np.eye(dimension) / dimension, atol=0.04)
    assert np.degrees(np.arccos(1 - pdist(directions, "cosine"))).min() > least_angle


def test_a_chance_merge_is_undone_and_a_true_one_is_kept(monkeypatch):
    rng = np.random.default_rng(0)
    cube = lattice(2, 3)
    nearly = 3 + cube + rng.normal(0, 1e-9, cube.shape)
    cloud = np.concatenate([cube, nearly, rng.random((50, 3)) + 6])

    def count_cells():
        return len(Shape(cloud).delaunay().solid_radii)

    both_merged = count_cells()
    monkeypatch.setattr(construction, "CHANCE", 1)
    assert count_cells() > both_merged
    assert_same(diagram(cloud, "alpha"), tree_diagram(alpha_tree(cloud), 2))
    one_merged = count_cells()
    cloud[:8] += rng.normal(0, 1e-9, cube.shape)
    assert count_cells() > one_merged
