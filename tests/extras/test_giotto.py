import gudhi
import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.pipeline import make_pipeline

from palace_core import (
    DiagramTransformer,
    EmbeddingTransformer,
    PalaceClassifier,
    PalaceError,
    compute_diagrams,
)

homology = pytest.importorskip("gtda.homology")

SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
CLOUDS = [np.random.default_rng(size).random((size, 3)) for size in (12, 25, 18)]


def diagrams(samples, filtration, **options):
    return compute_diagrams(samples, filtration, n_jobs=1, **options)


def assert_same(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        for name in other:
            assert gudhi.bottleneck_distance(one[name], np.reshape(other[name], (-1, 2)), 0) < 1e-5
            assert len(one[name]) == len(other[name])


@pytest.mark.parametrize(
    ("spec", "transformer"),
    [
        ("giotto-rips:max_dim=2", homology.VietorisRipsPersistence(homology_dimensions=(0, 1, 2))),
        ("giotto-weighted-rips:k=5", homology.WeightedRipsPersistence(weight_params={"n_neighbors": 5})),
        ("giotto-weak-alpha", homology.WeakAlphaPersistence()),
    ],
)
def test_a_filtration_equals_its_transformers_padded_array(spec, transformer):
    padded = transformer.set_params(reduced_homology=False).fit_transform(CLOUDS)
    assert_same(diagrams(CLOUDS, spec), diagrams(padded, "precomputed", input="diagrams"))


def test_rips_equals_ours():
    rips = diagrams(CLOUDS, "rips")
    assert_same(diagrams(CLOUDS, "giotto-rips"), rips)
    assert_same(diagrams([cdist(cloud, cloud) for cloud in CLOUDS], "giotto-rips", input="distances"), rips)


@pytest.mark.parametrize("name", ["rips", "weak-alpha"])
def test_awkward_clouds_get_their_exact_diagrams(name):
    square = {"H0": [(0, 1)] * 3 + [(0, np.inf)], "H1": [(1, 2**0.5)]}
    line = {"H0": [(0, 1), (0, 2), (0, np.inf)], "H1": []}
    point = {"H0": [(0, np.inf)], "H1": []}
    planar = [SQUARE, SQUARE + 1e8, np.vstack([SQUARE, SQUARE]), [(0, 0), (1, 0), (3, 0)], SQUARE[:1]]
    assert_same(diagrams(planar, f"giotto-{name}"), [square, square, square, line, point])
    assert_same(diagrams([np.insert(SQUARE, 1, 7, axis=1)], f"giotto-{name}"), [square])


def test_weighted_rips_takes_fewer_points_than_neighbours():
    found = diagrams([SQUARE[:1], SQUARE[:2]], "giotto-weighted-rips")
    assert [np.isinf(sample["H0"]).sum() for sample in found] == [1, 1]


def test_flagser_equals_gudhis_clique_complex():
    graphs = [nx.empty_graph(1), *(nx.gnp_random_graph(14, 0.3, seed=seed) for seed in range(5))]
    expected = []
    for graph in graphs:
        tree = gudhi.SimplexTree()
        for clique in nx.enumerate_all_cliques(graph):
            tree.insert(clique, max(graph.degree[node] for node in clique))
        tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=True)
        expected.append({f"H{d}": tree.persistence_intervals_in_dimension(d) for d in (0, 1)})
    assert_same(diagrams(graphs, "giotto-flagser"), expected)


@pytest.mark.parametrize(
    ("name", "shape", "advice"),
    [("rips", (500_000, 2), "thin"), ("weak-alpha", (50, 20), "use rips")],
)
def test_a_hopeless_sample_is_refused(name, shape, advice):
    with pytest.raises(PalaceError, match=advice):
        diagrams([np.zeros(shape)], f"giotto-{name}")


def test_filtrations_and_padded_arrays_both_classify():
    labels = np.arange(24) % 2
    clouds = np.random.default_rng(0).normal(size=(24, 30, 2))
    clouds[labels == 1] /= np.linalg.norm(clouds[labels == 1], axis=2, keepdims=True)
    model = PalaceClassifier(filtration="giotto-weak-alpha", risk=None, n_jobs=1)
    assert model.fit(clouds[:16], labels[:16]).score(clouds[16:], labels[16:]) == 1

    padded = homology.WeakAlphaPersistence().fit_transform
    model = PalaceClassifier(input="diagrams", risk=None, n_jobs=1).fit(padded(clouds[:16]), labels[:16])
    assert model.score(padded(clouds[16:]), labels[16:]) == 1
    np.testing.assert_allclose(
        model.decision_function(padded(clouds[-1:])), model.decision_function(padded(clouds))[-1:]
    )


def test_its_transformer_can_stand_in_for_ours():
    firsts = homology.WeakAlphaPersistence(reduced_homology=False), DiagramTransformer("giotto-weak-alpha")
    theirs, ours = (make_pipeline(first, EmbeddingTransformer()).fit_transform(CLOUDS) for first in firsts)
    assert ours.any()
    np.testing.assert_allclose(theirs, ours, atol=1e-4)
