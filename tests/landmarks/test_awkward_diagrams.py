"""Awkward diagrams and training sets, through the classifier, under every way of comparing diagrams."""

import networkx as nx
import numpy as np
import pytest
from landmarks.definitions import random_bars

from palace_core import PalaceClassifier, PalaceError, PalaceWarning, evaluate, load_dataset
from palace_core.data import Dataset, Diagrams

RECIPES = {
    "default": {},
    "paper": {"preset": "paper", "kernel": "additive"},
    "grid": {"strategy": "grid", "kernel": "laplacian"},
    "image": {"vectorizer": "persistence-image"},
    "landscape": {"vectorizer": "landscape"},
    "betti": {"vectorizer": "betti"},
    "sliced": {"kernel": "sliced-wasserstein"},
}
LABELS = np.arange(24) % 2
EMPTY = np.empty((0, 2))


@pytest.fixture(params=RECIPES)
def model(request):
    return PalaceClassifier(input="diagrams", risk=None, n_jobs=1, **RECIPES[request.param])


def two_classes(seed=0):
    """The second class has one more long bar."""
    made = random_bars(seed, 24, 6, fewest=1)
    return [np.vstack([one, [[0, 20]] * label or EMPTY]) for one, label in zip(made, LABELS, strict=True)]


def test_a_class_of_empty_diagrams_is_learnt(model):
    diagrams = [np.array([[0, 1 + row / 100]]) if label else EMPTY for row, label in enumerate(LABELS)]
    assert model.fit(diagrams, LABELS).predict([EMPTY, [[0, 1.1]]]).tolist() == [0, 1]


def test_an_essential_bar_counts_and_its_end_is_learnt_in_training(model):
    finite, essential = np.array([[0, 1.0]]), np.array([[0, 1], [0, np.inf]])
    model.fit([finite, essential] * 12, LABELS)
    assert model.predict([finite, essential]).tolist() == [0, 1]
    beside_a_giant = model.decision_function([essential, [[0, 1e6]], [[50, np.inf]]])
    assert np.isfinite(beside_a_giant).all()
    assert beside_a_giant[0] == pytest.approx(model.decision_function([essential])[0])


def test_a_bar_of_length_zero_changes_nothing(model):
    plain, padded = model.fit(two_classes(), LABELS).decision_function([[[0, 1]], [[0, 1], [0.5, 0.5]]])
    assert plain == padded


def test_diagrams_with_equal_births_are_told_apart(model):
    diagrams = [np.array([[0, 1.0], [0, 2]]), np.array([[0, 1.0], [0, 3]])]
    assert model.fit(diagrams * 12, LABELS).predict(diagrams).tolist() == [0, 1]


@pytest.mark.parametrize("diagram", [EMPTY, np.array([[0, 1.0], [0, 2]])])
def test_the_user_is_told_when_all_diagrams_are_the_same(model, diagram):
    with pytest.warns(PalaceWarning, match="no signal"):
        model.fit([diagram] * 24, LABELS)
    assert np.isfinite(model.decision_function([diagram, [[0, 5]]])).all()


def test_a_diagram_scores_the_same_in_any_batch(model):
    new = [*two_classes(1)[:5], EMPTY, np.array([[-40.0, 90]])]
    together = model.fit(two_classes(), LABELS).decision_function(new)
    np.testing.assert_allclose([model.decision_function([one])[0] for one in new], together, atol=2e-8)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_scores_ignore_the_unit_and_the_order_of_bars(model, scale):
    expected = model.fit(two_classes(), LABELS).decision_function(two_classes(1))
    training, new = ([scale * one[::-1] for one in two_classes(seed)] for seed in (0, 1))
    np.testing.assert_allclose(model.fit(training, LABELS).decision_function(new), expected, atol=1e-4)


@pytest.mark.parametrize("names", [["ring", "disc"], [-1, 1], [2, 1]])
def test_labels_are_returned_as_given(names):
    model = PalaceClassifier(input="diagrams", risk=None, n_jobs=1)
    diagrams = [np.array([[0, 1.0]]), np.array([[0, 2.0]])]
    assert model.fit(diagrams * 12, names * 12).predict(diagrams).tolist() == names


@pytest.mark.parametrize(("labels", "cause"), [(np.zeros(24), "two classes"), (LABELS[1:], "24 samples")])
def test_unusable_labels_are_refused(labels, cause):
    with pytest.raises(PalaceError, match=cause):
        PalaceClassifier(input="diagrams").fit(two_classes(), labels)


def test_a_small_class_makes_fewer_folds():
    data = Dataset("few", Diagrams({"H1": random_bars(0, 24)}), np.arange(24) < 3)
    with pytest.warns(PalaceWarning, match="3 folds"):
        assert len(evaluate(data, risk=None, n_jobs=1).folds) == 3


@pytest.mark.parametrize("strategy", ["multiscale", "fps", "grid"])
def test_scores_ignore_rigid_motion_and_scale_even_on_a_lattice(strategy):
    data = load_dataset("shapes:size=24")
    clouds = [np.round(6 * cloud) for cloud in data.samples]
    turn = np.array([[0.6, 0.8], [-0.8, 0.6]])
    model = PalaceClassifier(filtration=["alpha", "density"], strategy=strategy, risk=None, n_jobs=1)
    expected = model.fit(clouds[:16], data.labels[:16]).decision_function(clouds[16:])
    for scale in (1e-6, 1e6):
        moved = [scale * (cloud[::-1] @ turn + 7) for cloud in clouds]
        found = model.fit(moved[:16], data.labels[:16]).decision_function(moved[16:])
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("strategy", ["multiscale", "fps", "grid"])
def test_scores_ignore_the_order_of_nodes(strategy):
    graphs = [nx.gnm_random_graph(12, 13 + 4 * label, seed=row) for row, label in enumerate(LABELS.tolist())]
    order = np.random.default_rng(0).permutation(12).tolist()
    shuffled = [nx.from_numpy_array(nx.to_numpy_array(graph, order), edge_attr=None) for graph in graphs]
    model = PalaceClassifier(filtration=["degree", "heat-kernel"], strategy=strategy, risk=None, n_jobs=1)
    expected = model.fit(graphs[:16], LABELS[:16]).decision_function(graphs[16:])
    found = model.fit(shuffled[:16], LABELS[:16]).decision_function(shuffled[16:])
    np.testing.assert_allclose(found, expected, atol=1e-5)
