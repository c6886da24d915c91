"""What every kind of block owes to the pairwise mechanism."""

from copy import deepcopy

import numpy as np
import pytest
from classifiers.toy_problems import blobs, gaussian
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from sklearn.linear_model import LogisticRegression

from palace_core import PalaceClassifier, PalaceError, storage
from palace_core.catalog import installed
from palace_core.contracts import Training
from palace_plugins.classifiers import PairwiseNetwork, voting
from palace_plugins.experiments.pairwise import ScriptedBlocks

SPECS = [
    "pairwise-ridge",
    "svm",
    "pairwise-network",
    "pairwise-network:form=full",
    "pairwise-network:block=nearest",
    "pairwise-network:block=svm,form=full",
]
each_classifier = pytest.mark.parametrize(
    "spec", [*SPECS, PairwiseNetwork(block=LogisticRegression())], ids=[*SPECS, "logistic"]
)


def build(spec):
    return installed().build("classifier", spec)


def margins(classifier, inputs):
    return classifier.blocks_.margins(np.ascontiguousarray(inputs), np.arange(len(inputs)))


def sorted_blobs(counts, spread=0.2):
    points, labels = blobs(counts, spread)
    order = np.argsort(labels == len(counts) - 1, kind="stable")
    return gaussian(points[order], points[order]), labels[order]


@given(st.integers(2, 9), st.booleans(), st.integers(0, 2**32 - 1))
def test_perfect_blocks_fire_the_true_neuron_alone_and_one_wrong_block_silences_it(n_classes, full, seed):
    random, blocks = np.random.default_rng(seed), ScriptedBlocks(full=full, n_classes=n_classes)
    truth, rival = random.permutation(n_classes)[:2]
    table = random.integers(-1, 2, (20, n_classes, n_classes)).astype(float)
    table[:, truth], table[:, :, truth] = 1, -1
    fires = voting.votes(blocks, table).sum(axis=2) == n_classes - 1
    assert (fires == (np.arange(n_classes) == truth)).all()
    assert (voting.strict(blocks, table) == truth).all()
    table[:, truth, rival], table[:, rival, truth] = -1, -1 if full else 1
    assert (voting.votes(blocks, table)[:, truth].sum(axis=1) == n_classes - 2).all()
    assert set(voting.strict(blocks, table)) <= ({voting.ABSTAIN} if full else {voting.ABSTAIN, rival})


@given(st.integers(2, 7), st.integers(0, 2**32 - 1))
def test_elimination_finds_the_firing_neuron_in_few_comparisons(n_classes, seed):
    asked = []

    class Counted(ScriptedBlocks):
        def evaluate(self, inputs, first, second):
            asked.append(first.shape[1])
            return super().evaluate(inputs, first, second)

    table = np.random.default_rng(seed).integers(-1, 2, (100, n_classes, n_classes)).astype(float)
    expected = np.full(100, voting.ABSTAIN)
    for i in range(n_classes):
        expected[(table[:, i, i + 1 :] >= 0).all(axis=1) & (table[:, :i, i] < 0).all(axis=1)] = i
    assert (voting.strict(Counted(n_classes=n_classes), table) == expected).all()
    assert 0 < sum(asked) <= 2 * (n_classes - 1)


def test_two_firing_neurons_are_an_abstention():
    assert voting.strict(ScriptedBlocks(full=True, n_classes=2), np.ones((1, 2, 2))) == [voting.ABSTAIN]


@pytest.mark.parametrize("spec", SPECS)
def test_strict_labels_votes_and_scores_agree_with_many_classes(spec, monkeypatch):
    points, labels = blobs([6] * 13)
    classifier, against = build(spec), gaussian(blobs([8] * 13, 2.0, seed=1)[0], points)
    classifier.refit(Training(gaussian(points, points), labels))
    if "nearest" not in spec:
        monkeypatch.setattr(type(classifier.blocks_), "eliminates_from", 2)
    fires, strict = classifier.votes(against).sum(axis=2) == 12, classifier.strict(against)
    assert (strict == np.where(fires.sum(axis=1) == 1, fires.argmax(axis=1), -1)).all()
    assert (strict >= 0).any()
    assert (classifier.scores(against).argmax(axis=1) == strict)[strict >= 0].all()
    np.testing.assert_allclose(classifier.scores(against), margins(classifier, against).min(axis=2))


@each_classifier
def test_adding_and_removing_a_class_leaves_other_blocks_bit_identical(spec):
    gram, labels = sorted_blobs([14, 9, 12, 10])
    classifier = build(spec)
    classifier.fit(Training(gram[:35, :35], labels[:35]))
    before = margins(classifier, gram[:, :35])
    if isinstance(spec, str):
        classifier = storage.loads(storage.dumps(classifier))
    classifier.add_class(Training(gram, labels))
    if isinstance(spec, str):
        classifier = storage.loads(storage.dumps(classifier))
    grown = margins(classifier, gram)
    assert grown[:, :3, :3].tobytes() == before.tobytes()
    assert np.mean(classifier.scores(gram).argmax(axis=1)[35:] == 3) >= 0.8
    classifier.remove_class(1)
    assert (
        margins(classifier, gram[:, labels != 1]).tobytes() == grown[:, [0, 2, 3]][:, :, [0, 2, 3]].tobytes()
    )


@each_classifier
def test_held_out_scores_never_see_the_rows_group(spec):
    # Twins with random labels: a score that had seen the twin would be right every time.
    random = np.random.default_rng(0)
    points, labels = np.repeat(random.normal(size=(150, 20)), 2, axis=0), np.repeat(np.arange(150) % 3, 2)
    gram = 50 * gaussian(points, points)
    grouped = build(spec).fit(Training(gram, labels, np.arange(300) // 2))
    alone = build(spec).fit(Training(gram, labels))
    assert np.mean(grouped.argmax(axis=1) == labels) < 0.5 < np.mean(alone.argmax(axis=1) == labels)


def test_nearest_blocks_hold_a_row_out_by_skipping_it():
    points, labels = blobs([150, 100, 80])
    held_out = PairwiseNetwork(block="nearest").fit(Training(points @ points.T, labels))
    assert (held_out.argmax(axis=1) == labels[KDTree(points).query(points, 2)[1][:, 1]]).all()


@each_classifier
def test_results_do_not_depend_on_threads_or_the_batch(spec):
    gram, labels = sorted_blobs([10, 12, 8])
    one, two = build(spec), build(spec)
    assert (one.fit(Training(gram, labels)) == two.fit(Training(gram, labels, n_jobs=2))).all()
    assert (one.scores(gram) == two.scores(gram)).all()
    np.testing.assert_allclose(one.scores(gram[7:8]), one.scores(gram)[7:8], atol=1e-10)
    assert one.votes(gram[:0]).shape == (0, 3, 3)


@each_classifier
@pytest.mark.parametrize("case", ["single rows", "a constant kernel", "a zero kernel", "one group"])
def test_degenerate_training_gives_finite_scores(spec, case):
    gram, labels = sorted_blobs([1, 1] if case == "single rows" else [4, 1, 3])
    gram = {"a constant kernel": np.ones_like(gram), "a zero kernel": 0 * gram}.get(case, gram)
    classifier = build(spec)
    held_out = classifier.fit(Training(gram, labels, 0 * labels if case == "one group" else None))
    assert held_out.shape == (len(labels), labels.max() + 1)
    assert np.isfinite(held_out).all()
    assert np.isfinite(classifier.scores(gram)).all()


@pytest.mark.parametrize(
    "spec", ["svm:c=0", "svm:folds=1", "pairwise-network:block=tree", "pairwise-network:hidden=0"]
)
def test_a_bad_option_is_named(spec):
    with pytest.raises(PalaceError, match=f"{spec.partition(':')[2].partition('=')[0]} must be"):
        build(spec)


def test_the_network_grows_and_shrinks_inside_a_saved_model(tmp_path):
    random = np.random.default_rng(0)
    labels = np.repeat([1, 2, 3], 12)
    diagrams = [np.array([[0, label + random.normal(0, 0.05)]]) for label in labels]
    model = PalaceClassifier(input="diagrams", classifier="pairwise-network", risk=None, n_jobs=1)
    model.fit(diagrams[:12] + diagrams[24:], np.delete(labels, slice(12, 24))).save(tmp_path / "model")
    old = deepcopy(model.model_.head.classifier.blocks_.layers.values)
    model = PalaceClassifier.load(tmp_path / "model").add_class(diagrams[12:24], 2)
    assert (model.model_.head.classifier.blocks_.layers.sample(0) == old).all()
    assert (model.predict(diagrams) == labels).all()
    assert (model.remove_class(1).predict(diagrams[12:]) == labels[12:]).all()
