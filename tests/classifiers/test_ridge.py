from itertools import combinations

import numpy as np
import pytest
from classifiers.toy_problems import blobs, gaussian
from hypothesis import given
from hypothesis import strategies as st
from sklearn.kernel_ridge import KernelRidge
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import threadpool_limits

from palace_core import PalaceError
from palace_core.contracts import Training
from palace_plugins.classifiers import PairwiseRidge


def reference_scores(gram, labels, against, penalty, seen=None, class_weight=None):
    """scikit-learn's ridge for each pair, on the rows `seen`."""
    scale, n_classes = gram.diagonal().mean(), labels.max() + 1
    scores = np.full((len(against), n_classes), np.inf)
    for i, j in combinations(range(n_classes), 2):
        rows = np.flatnonzero(np.isin(labels, [i, j]))
        weights = compute_sample_weight(class_weight, labels[rows])
        if seen is not None:
            rows, weights = rows[seen[rows]], weights[seen[rows]]
        margin = np.zeros(len(against))
        if len(rows):
            ridge = KernelRidge(alpha=penalty, kernel="precomputed")
            ridge.fit(gram[np.ix_(rows, rows)] / scale + 1, np.where(labels[rows] == i, 1.0, -1.0), weights)
            margin = ridge.predict(against[:, rows] / scale + 1)
        scores[:, i], scores[:, j] = np.minimum(scores[:, i], margin), np.minimum(scores[:, j], -margin)
    return scores


@given(st.lists(st.integers(1, 45), min_size=2, max_size=4), st.sampled_from([None, "balanced"]))
def test_scores_are_those_of_kernel_ridge_on_each_pair(counts, class_weight):
    points, labels = blobs(counts)
    gram, against = 7 * gaussian(points, points), 7 * gaussian(blobs([5, 5], seed=1)[0], points)
    ridge = PairwiseRidge(penalty=0.05, class_weight=class_weight)
    ridge.fit(Training(gram, labels))
    expected = reference_scores(gram, labels, against, 0.05, class_weight=class_weight)
    np.testing.assert_allclose(ridge.scores(against), expected, atol=1e-9)
    ridge.refit(Training(gram, labels))
    np.testing.assert_allclose(ridge.scores(against), expected, atol=1e-9)


@pytest.mark.parametrize("counts", [[9, 6], [7, 1, 4, 5], [40, 25, 3]])
@pytest.mark.parametrize("grouping", ["none", "within classes", "across classes"])
def test_held_out_scores_equal_a_fit_without_the_group(counts, grouping):
    points, labels = blobs(counts)
    gram, rows = gaussian(points, points), np.arange(len(labels))
    groups = {"none": rows, "within classes": rows % 3 + 3 * labels, "across classes": rows % 5}[grouping]
    ridge = PairwiseRidge(penalty=0.1, class_weight="balanced")
    held_out = ridge.fit(Training(gram, labels, None if grouping == "none" else groups))
    for group in np.unique(groups)[:15]:
        left = groups == group
        expected = reference_scores(gram, labels, gram[left], 0.1, ~left, "balanced")
        np.testing.assert_allclose(held_out[left], expected, atol=1e-9)


@pytest.mark.parametrize("penalty", [1e-5, 7e-4, 0.1])
@pytest.mark.parametrize("size", [1, 3], ids=["rows", "groups"])
@pytest.mark.parametrize("counts", [[250, 250], [250, 200, 30]])
def test_large_blocks_keep_their_precision_on_any_number_of_cores(counts, size, penalty):
    points, labels = blobs(counts, 2.0)
    gram, groups = gaussian(points, points), np.arange(len(labels)) // size
    ridge, other = (PairwiseRidge(penalty=penalty, class_weight=None) for _ in range(2))
    with threadpool_limits(1):
        held_out = ridge.fit(Training(gram, labels, groups))
    np.testing.assert_allclose(other.fit(Training(gram, labels, groups, n_jobs=2)), held_out, atol=1e-7)
    for group in groups[::200]:
        left = groups == group
        expected = reference_scores(gram, labels, gram[left], penalty, ~left)
        np.testing.assert_allclose(held_out[left], expected, atol=2e-3)
    expected = reference_scores(gram, labels, gram, penalty)
    np.testing.assert_allclose(ridge.scores(gram), expected, atol=1e-12 / penalty + 1e-10)
    ridge.refit(Training(gram, labels))
    np.testing.assert_allclose(ridge.scores(gram), expected, atol=1e-12 / penalty + 1e-10)


@pytest.mark.parametrize(("spread", "gamma"), [(0.4, 0.1), (2.5, 0.1), (1.0, 1e-4)])
def test_the_tuned_penalty_is_nearly_as_accurate_as_the_best_of_a_grid(spread, gamma):
    (points, labels), (new, truth) = blobs([60] * 4, spread), blobs([500] * 4, spread, seed=1)
    training, against = Training(gaussian(points, points, gamma), labels), gaussian(new, points, gamma)

    def accuracy(ridge):
        ridge.fit(training)
        return np.mean(ridge.scores(against).argmax(axis=1) == truth)

    grid = [accuracy(PairwiseRidge(penalty=penalty)) for penalty in np.logspace(-7, 2, 10)]
    assert accuracy(PairwiseRidge()) >= max(grid) - 0.02


def test_refit_keeps_the_penalty():
    (few, few_labels), (points, labels) = blobs([20, 20], 3.0), blobs([80, 80], 0.1)
    ridge = PairwiseRidge()
    ridge.fit(Training(gaussian(few, few), few_labels))
    penalty, gram = ridge.blocks_.penalty, gaussian(points, points)
    ridge.refit(Training(gram, labels))
    np.testing.assert_allclose(ridge.scores(gram), reference_scores(gram, labels, gram, penalty), atol=1e-9)


def overlapping(counts, seed):
    labels = np.repeat([0, 1], counts)
    points = np.random.default_rng(seed).normal(size=(len(labels), 5))
    points[:, 0] += 1.5 * labels
    return points, labels


def recall_and_accuracy(counts, **options):
    (points, labels), (new, truth) = overlapping(counts, 0), overlapping(np.multiply(counts, 8), 1)
    ridge = PairwiseRidge(**options)
    ridge.fit(Training(gaussian(points, points, 0.06), labels))
    predicted = ridge.scores(gaussian(new, points, 0.06)).argmax(axis=1)
    return predicted[truth == 1].mean(), np.mean(predicted == truth)


def test_a_rare_class_is_found_by_default():
    recall = {
        mode: recall_and_accuracy([570, 30], class_weight=mode)[0] for mode in (None, "auto", "balanced")
    }
    assert recall[None] < 0.15 < 0.35 < recall["auto"] < recall["balanced"]


def test_mild_imbalance_costs_no_accuracy_by_default():
    assert recall_and_accuracy([390, 110])[1] > recall_and_accuracy([390, 110], class_weight=None)[1] - 0.005


def test_a_slightly_indefinite_kernel_raises_the_penalty():
    points, labels = blobs([40, 40], 0.3)
    gram = gaussian(points, points) - 1e-3 * np.eye(80)
    ridge = PairwiseRidge(penalty=1e-6)
    ridge.fit(Training(gram, labels))
    assert ridge.blocks_.penalty > 9e-4
    assert np.mean(ridge.scores(gram).argmax(axis=1) == labels) > 0.95


def test_a_kernel_that_is_not_finite_is_refused():
    with pytest.raises(PalaceError, match="not finite"):
        PairwiseRidge().fit(Training(np.full((6, 6), np.nan), np.arange(6) % 2))


def test_many_classes_and_a_weak_kernel_do_not_drive_the_penalty_up():
    points, labels = blobs([12] * 40, 1.2, dimension=12)
    held_out = PairwiseRidge().fit(Training(gaussian(points, points, 0.03), labels))
    fixed = PairwiseRidge(penalty=0.1).fit(Training(gaussian(points, points, 0.03), labels))
    assert np.mean(held_out.argmax(axis=1) == labels) > np.mean(fixed.argmax(axis=1) == labels) - 0.03


def streamed(ridge, points, labels, n_anchors, n_held):
    anchors, kept = points[:n_anchors], len(labels) - n_held
    parts = [
        ridge.statistics(gaussian(points[rows], anchors), labels[rows], labels[:n_anchors])
        for rows in np.array_split(np.arange(kept), 3)
    ]
    return ridge.fit_statistics(
        [sum(arrays) for arrays in zip(*parts, strict=True)],
        Training(gaussian(anchors, anchors), labels[:n_anchors]),
        Training(gaussian(points[kept:], anchors), labels[kept:]),
    )


def test_statistics_give_the_exact_fit_when_every_row_is_an_anchor():
    points, labels = blobs([25, 12, 20])
    gram, against = gaussian(points, points), gaussian(blobs([5, 5], seed=1)[0], points)
    ridge = PairwiseRidge(penalty=0.05)
    held_out = streamed(ridge, points, labels, len(labels), 10)
    np.testing.assert_allclose(
        ridge.scores(against), reference_scores(gram, labels, against, 0.05), atol=1e-4
    )
    assert np.abs(held_out - ridge.scores(gram[-10:])).max() > 0.01


def test_statistics_learn_from_rows_that_are_not_anchors():
    (points, labels), (new, truth) = blobs([400] * 3), blobs([600] * 3, seed=1)
    ridge, exact = PairwiseRidge(), PairwiseRidge()
    streamed(ridge, points, labels, 45, 150)
    exact.fit(Training(gaussian(points, points), labels))
    accuracy = np.mean(ridge.scores(gaussian(new, points[:45])).argmax(axis=1) == truth)
    assert accuracy > np.mean(exact.scores(gaussian(new, points)).argmax(axis=1) == truth) - 0.015
