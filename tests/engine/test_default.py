import networkx as nx
import numpy as np
import pytest
from engine.toy import loops, molecules, pixels
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group

from palace_core import PalaceClassifier, evaluate, load_dataset
from palace_core.contracts import Filtration
from palace_plugins.weightings import Balanced
from palace_plugins.weightings.stacking import stacked


def default(**options):
    return PalaceClassifier(risk=None, n_jobs=1, **options)


def moved(cloud, rng):
    turned = cloud @ ortho_group.rvs(cloud.shape[1], random_state=rng)
    return rng.permutation(turned + rng.normal(0, 50, cloud.shape[1]))


@pytest.mark.parametrize(
    "problem", [loops(30), pixels(30), loops(24, dimension=3), loops(24, dimension=20, noise=0.03)]
)
@pytest.mark.parametrize("filtration", [None, "rips"])
def test_clouds_score_the_same_after_rigid_motion_and_reordering(problem, filtration):
    clouds, labels = problem
    model, rng = default(filtration=filtration).fit(clouds[8:], labels[8:]), np.random.default_rng(0)
    scores = model.decision_function(clouds[:8])
    assert np.mean((scores > 0) == labels[:8]) > 0.8
    np.testing.assert_allclose(
        model.decision_function([moved(c, rng) for c in clouds[:8]]), scores, atol=1e-4
    )


@pytest.mark.parametrize("factor", [1e-6, 1e6])
@pytest.mark.parametrize("filtration", [None, "alpha"])
def test_the_unit_of_the_data_changes_nothing(factor, filtration):
    clouds, labels = loops(30)
    scaled = [factor * cloud for cloud in clouds]
    model = default(filtration=filtration)
    scores = [model.fit(some[8:], labels[8:]).decision_function(some[:8]) for some in (clouds, scaled)]
    np.testing.assert_allclose(*scores, atol=1e-5)


@pytest.mark.parametrize(
    ("problem", "recipe", "vectorizer"),
    [
        (loops(12), {"filtration": "alpha"}, "root-image"),
        (loops(12), {"filtration": "alpha", "strategy": "fps"}, "landmarks"),
        (loops(12), {"filtration": ["alpha", "rips"], "selector": "fisher"}, "landmarks"),
        (loops(12), {}, "landmarks"),
        (molecules(12), {"filtration": "degree"}, "landmarks"),
    ],
)
def test_few_filtrations_of_clouds_get_images_unless_landmarks_are_asked_for(problem, recipe, vectorizer):
    assert default(**recipe).fit(*problem).model_.recipe["vectorizer"].startswith(vectorizer)


def test_normalize_removes_each_clouds_scale():
    clouds, labels = loops(24)
    model = default(normalize=True).fit(clouds[4:], labels[4:])
    scaled = [cloud * 10.0**power for power, cloud in enumerate(clouds[:4])]
    np.testing.assert_allclose(
        model.decision_function(scaled), model.decision_function(clouds[:4]), atol=1e-5
    )


def test_graphs_score_the_same_in_any_node_order():
    graphs, labels = molecules(40)
    model, rng = default().fit(graphs[10:], labels[10:]), np.random.default_rng(0)
    shuffled = [nx.Graph() for _ in range(10)]
    for graph, other in zip(graphs, shuffled, strict=False):
        other.add_nodes_from((f"n{node}", graph.nodes[node]) for node in rng.permutation(list(graph)))
        other.add_edges_from((f"n{v}", f"n{u}") for u, v in graph.edges)
    np.testing.assert_allclose(
        model.decision_function(shuffled), model.decision_function(graphs[:10]), atol=1e-7
    )


def test_distance_matrices_have_a_default():
    clouds, labels = loops(30)
    matrices = [cdist(cloud, cloud) for cloud in clouds]
    assert default(input="distances").fit(matrices[10:], labels[10:]).score(matrices[:10], labels[:10]) > 0.8


class Noise(Filtration):
    stream: int = 0

    def diagram(self, cloud):
        rng = np.random.default_rng([self.stream, *np.frombuffer(cloud[0].tobytes(), np.uint32)])
        return {"H0": np.sort(rng.random((20, 2)), axis=1)}


def test_useless_filtrations_cost_little():
    training, test = loops(150, classes=3, noise=0.3), loops(300, classes=3, seed=1, noise=0.3)
    polluted = ["alpha", *(Noise(stream) for stream in range(8))]
    clean = default(filtration="alpha").fit(*training).score(*test)
    weighed = default(filtration=polluted).fit(*training).score(*test)
    unweighed = default(filtration=polluted, weighting="balanced:learn=false").fit(*training).score(*test)
    assert weighed > max(clean - 0.04, unweighed)


def test_a_block_is_standardised_as_defined():
    rng = np.random.default_rng(0)
    block, labels = rng.gamma(2, size=(50, 7)), np.arange(50) % 2
    weighting = Balanced(learn=False)
    weighting.fit([block, np.full((50, 3), 0.1)], labels)
    roots = np.sqrt(block)
    standard = (roots - roots.mean(axis=0)) / (roots.std(axis=0) + 0.3 * roots.std(axis=0).mean())
    expected = np.hstack([standard / (1 + np.abs(standard) / 6), np.zeros((50, 3))])
    np.testing.assert_allclose(weighting.transform([block, np.full((50, 3), 7.0)]), expected, atol=1e-12)


def test_blocks_can_count_alike_whatever_their_sizes():
    rng = np.random.default_rng(0)
    blocks, weighting = [rng.gamma(2, size=(500, size)) for size in (3, 60)], Balanced(False, by_size=False)
    weighting.fit(blocks, np.arange(500) % 2)
    variances = weighting.transform(blocks).var(axis=0)
    assert variances[:3].sum() == pytest.approx(variances[3:].sum(), rel=0.05)


def test_stacking_prefers_the_kernel_that_generalises():
    rng = np.random.default_rng(0)
    groups = np.arange(300) // 3
    labels = groups % 2
    signal = labels[:, None] + rng.normal(0, 0.4, (300, 1))
    informative = np.exp(-cdist(signal, signal, "sqeuclidean"))
    recognising = (groups[:, None] == groups) * 1.0
    weights = stacked([informative, recognising, np.ones((300, 300))], labels, groups)
    assert weights[0] > 0.9
    assert weights[2] == 0
    assert stacked([informative, recognising], labels, None)[1] > 0.5


@pytest.mark.parametrize(("name", "least"), [("MUTAG", 0.83), ("mpeg7", 0.85)])
def test_real_data_is_classified_well(name, least, data_folder):
    data = load_dataset(data_folder / f"{name}.zip")
    found = evaluate(data, folds=5, test_size=0.5 if name == "mpeg7" else None, normalize=name == "mpeg7")
    assert found.accuracy > least
