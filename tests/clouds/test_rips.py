import gudhi
import numpy as np
import pytest
from clouds.cloud_cases import (
    CLOUDS,
    assert_same,
    circle,
    diagram,
    lattice,
    moved,
    sphere,
    tree_diagram,
    uniform,
)
from gudhi.sklearn.rips_persistence import RipsPersistence
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from palace_core import compute_diagrams
from palace_core.errors import PalaceError
from palace_core.persistence import runs
from palace_core.persistence.flag import flag_bars

SAMPLES = CLOUDS | {
    "20 dimensions": uniform(200, 20),
    "binary": np.unique(np.rint(uniform(150, 9)), axis=0),
    "noisy circle": circle(200) + uniform(200, 2) / 5,
    "outlier": np.vstack([uniform(100, 2), [[50, 50]]]),
    "simplex": np.eye(30),
}


def ripser(matrix):
    engine = RipsPersistence([0, 1], input_type="full distance matrix", homology_coeff_field=2)
    return dict(zip(["H0", "H1"], engine.fit_transform([matrix])[0], strict=True))


def plain_flag(values, top=1):
    tree = gudhi.SimplexTree.create_from_array(values)
    tree.expansion(top + 1)
    return tree_diagram(tree, top)


@pytest.mark.parametrize("name", SAMPLES)
def test_clouds_and_their_matrices_equal_ripser(name):
    matrix = cdist(SAMPLES[name], SAMPLES[name])
    assert_same(diagram(SAMPLES[name], "rips"), ripser(matrix))
    assert_same(diagram(matrix, "rips", input="distances"), ripser(matrix))


@given(st.integers(1, 40), st.sampled_from([2, 3, 10, 10**6]), st.integers(0, 10**6))
def test_any_flag_complex_equals_gudhi(count, levels, seed):
    rng = np.random.default_rng(seed)
    heights, upper = rng.integers(levels, size=count), np.triu(rng.integers(levels, size=(count, count)), 1)
    values = (np.maximum.outer(heights, heights) * (seed % 2) + upper + upper.T) / levels
    assert_same(dict(zip(["H0", "H1"], flag_bars(values, 1e-12), strict=True)), plain_flag(values))


def test_a_full_pool_is_noticed_and_replaced(monkeypatch):
    cloud, new_pool, sizes = uniform(120, 6), runs.new_pool, iter([10, 100, 1000, 10**6])
    monkeypatch.setattr(runs, "new_pool", lambda _: new_pool(next(sizes)))
    assert_same(diagram(cloud, "rips"), ripser(cdist(cloud, cloud)))
    assert next(sizes, None) not in (100, 1000)


@pytest.mark.parametrize("cloud", [sphere(25), sphere(3), sphere(1)], ids=len)
@pytest.mark.parametrize("top", [0, 2, 3])
def test_max_dimension(cloud, top):
    assert_same(diagram(cloud, f"rips:max_dimension={top}"), plain_flag(cdist(cloud, cloud), top))


def plain_net(matrix, size):
    chosen = [np.square(matrix).sum(axis=1).argmax()]
    while len(chosen) < size:
        chosen.append(matrix[chosen].min(axis=0).argmax())
    return chosen


def test_the_subsample_is_farthest_first():
    cloud = uniform(300, 7)
    net = cloud[plain_net(cdist(cloud, cloud), 50)]
    assert_same(diagram(cloud, "rips:points=50"), ripser(cdist(net, net)))


@pytest.mark.parametrize("function", ["centroid", "eccentricity", "density"])
@pytest.mark.parametrize("sign", [1, -1])
def test_rips_sweep_equals_its_definition(function, sign):
    cloud = uniform(200, 20)
    matrix = cdist(cloud, cloud)
    chosen = plain_net(matrix, 35)
    heights = {
        "centroid": np.linalg.norm(cloud - cloud.mean(axis=0), axis=1),
        "eccentricity": matrix.max(axis=1),
        "density": np.sort(matrix, axis=1)[:, 1:21].mean(axis=1),
    }[function][chosen] * sign
    expected = plain_flag(np.maximum.outer(heights, heights) + 4 * matrix[np.ix_(chosen, chosen)] / 2)
    spec = f"rips-sweep:function={function},sign={sign},s=4,k=20,points=35"
    assert_same(diagram(cloud, spec), expected)
    assert_same(diagram(matrix, spec, input="distances"), expected)


@pytest.mark.parametrize("name", SAMPLES)
def test_subsamples_ignore_rigid_motion_and_order(name):
    specs = ["rips:points=17", "rips-sweep:points=17"]
    expected = diagram(SAMPLES[name], specs)
    for seed in range(2):
        cloud = moved(SAMPLES[name], seed)
        assert_same(diagram(cloud, specs), expected, 1e-6)
        assert_same(diagram(cdist(cloud, cloud), specs, input="distances"), expected, 1e-6)


@pytest.mark.parametrize(("spec", "count"), [("rips", 500_000), ("rips:max_dimension=3", 3000)])
def test_too_large_a_complex_is_refused_with_advice(spec, count):
    with pytest.raises(PalaceError, match=rf"sample 1: .* GB of memory for {count} points.*rips:points="):
        compute_diagrams([lattice(3, 2), uniform(count, 2)], spec, n_jobs=1)
