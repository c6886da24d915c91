"""Awkward clouds, options and limits."""

import numpy as np
import pytest
from clouds.cloud_cases import CLOUDS, SQUARE, assert_same, diagram, lattice, moved, uniform, with_height

from palace_core import compute_diagrams
from palace_core.errors import PalaceError
from palace_core.persistence import delaunay, kdtree, shapes

EVERY = ["alpha", "density", "sweep", "rips", "rips:points=30", "rips-sweep:points=30"]
SQUARES = {
    "plain": SQUARE,
    "map coordinates": SQUARE + 1e8,
    "twice": np.vstack([SQUARE, SQUARE]),
    "flat": with_height(SQUARE, 7),
    "tilted": moved(with_height(SQUARE, 7), 0),
    "in five dimensions": moved(np.pad(SQUARE, [(0, 0), (0, 3)]), 0),
}


@pytest.mark.parametrize("name", SQUARES)
def test_square(name):
    alpha, rips = diagram(SQUARES[name], "alpha"), diagram(SQUARES[name], "rips")
    np.testing.assert_allclose(np.sort(alpha["H0"], axis=0), [[0, 0.5]] * 3 + [[0, np.inf]])
    np.testing.assert_allclose(alpha["H1"], [[0.5, np.sqrt(0.5)]])
    np.testing.assert_allclose(rips["H1"], [[1, np.sqrt(2)]])
    found, expected = diagram(SQUARES[name], EVERY), diagram(SQUARE, EVERY)
    assert_same({part: found.pop(part) for part in expected}, expected)
    assert all(len(bars) == 0 for bars in found.values())


def test_points_on_a_line():
    found = diagram([[0, 0], [1, 0], [3, 0]], "alpha")
    assert sorted(found["H0"][:, 1]) == pytest.approx([0.5, 1, np.inf])
    assert found["H1"].shape == (0, 2)


@pytest.mark.parametrize(("cloud", "birth"), [([[1, 2]], 0), ([[0, 0], [3, 4]], 5), ([[0], [1], [4]], 2)])
def test_density_of_fewer_points_than_k_uses_all_the_others(cloud, birth):
    np.testing.assert_allclose(diagram(cloud, "density:k=10")["H0"], [[birth, np.inf]])


@pytest.mark.parametrize("cloud", [lattice(14, 2, 0.5), lattice(6, 3, 0.5)], ids=["pixels", "voxels"])
def test_a_turned_lattice_in_map_coordinates(cloud):
    assert_same(diagram(moved(cloud, 1) + 1e8, EVERY), diagram(cloud, EVERY), 1e-3)


@pytest.mark.parametrize("scale", [1e-250, 1e49])
def test_extreme_units(scale):
    cloud = uniform(40, 3)
    assert_same(
        {part: bars / scale for part, bars in diagram(cloud * scale, EVERY).items()}, diagram(cloud, EVERY)
    )


def test_any_array_in_any_batch_gives_the_same_and_is_left_alone():
    cloud = lattice(12, 2, 0.5)
    frozen = cloud.copy()
    frozen.flags.writeable = False
    forms = [cloud.astype(np.float32), cloud.astype(int), frozen, np.repeat(cloud, 2, axis=1)[:, ::2]]
    found = compute_diagrams([uniform(7, 2), *forms], EVERY, n_jobs=1)
    for index, form in enumerate(forms, start=1):
        assert_same(found[index], diagram(cloud, EVERY), 0)
        np.testing.assert_array_equal(form, cloud)


@pytest.mark.parametrize("bad", [[[0, 0], [np.nan, 1]], [[np.inf, 0]], np.empty((0, 2)), uniform(5, 3)])
def test_a_bad_cloud_is_named(bad):
    with pytest.raises(PalaceError, match="sample 1"):
        compute_diagrams([SQUARE, bad], "alpha")


@pytest.mark.parametrize("spec", ["alpha", "density", "sweep"])
@pytest.mark.parametrize("shape", [(50, 20), (3000, 6)])
def test_high_dimension_is_refused_with_what_copes(spec, shape):
    with pytest.raises(PalaceError, match=rf"{shape[1]} dimensions.*rips:points=200 or rips-sweep"):
        diagram(uniform(*shape), spec)


def test_a_quadratic_delaunay_complex_is_refused(monkeypatch):
    monkeypatch.setattr(delaunay, "MOST_SIMPLICES", 0)
    along = uniform(400, 1)
    with pytest.raises(PalaceError, match=r"sample 0.*along curves"):
        diagram(np.vstack([along * [1, 0, 0], along * [0, 1, 0] + [0, 0, 1]]), "alpha")


@pytest.mark.parametrize(
    ("spec", "members"),
    [
        ("sweep", 6),
        ("sweep:function=depth", 2),
        ("sweep:sign=-1", 3),
        ("sweep:function=height", 6),
        ("sweep:function=height,angle=0/45/90/135", 8),
        ("sweep:function=height,directions=16", 16),
        ("rips-sweep", 6),
    ],
)
def test_families(spec, members):
    assert sum(part.endswith("/H0") for part in diagram(uniform(9, 3), spec)) == members


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("density:k=0", "k must be between 1 and"),
        ("sweep:function=width", "centroid"),
        ("sweep:s=-1", "s must be"),
        ("sweep:axis=1", "height when axis is given"),
        ("sweep:function=height,axis=2", "needs 3 coordinates"),
        ("sweep:function=height,directions=7", "an even number"),
        ("sweep:function=height,angle=0,directions=8", "left out when angle"),
        ("sweep:function=height,angle=0,elevation=5", "needs 3 coordinates"),
        ("rips:points=0", "points must be"),
        ("rips:max_dimension=9", "max_dimension must be"),
        ("rips-sweep:s=0", "s must be"),
    ],
)
def test_bad_options(spec, message):
    with pytest.raises(PalaceError, match=message):
        diagram(SQUARE, spec)


def test_filtrations_share_one_complex_and_one_neighbour_query(monkeypatch):
    calls = []

    def count(module, name):
        function = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *arguments: calls.append(name) or function(*arguments))

    count(shapes, "cell_complex")
    count(kdtree, "nearest_distances")
    diagram(uniform(50, 2), ["alpha", "density:k=10/15", "sweep"])
    assert calls == ["cell_complex", "nearest_distances"]


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_batch_gives_each_cloud_its_own_diagrams(dimension):
    clouds = [cloud for cloud in CLOUDS.values() if cloud.shape[1] == dimension]
    specs = ["alpha", "density", "sweep", "sweep:function=height"]
    for found, cloud in zip(compute_diagrams(clouds, specs, n_jobs=1), clouds, strict=True):
        assert_same(found, diagram(cloud, specs), 0)
