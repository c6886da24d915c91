from itertools import combinations

import numpy as np
import pytest
from classifiers.toy_problems import blobs, gaussian
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC

from palace_core import PalaceWarning
from palace_core.contracts import Training
from palace_plugins.classifiers import Svm, svm_blocks
from palace_plugins.classifiers.pairs import inner_folds


def reference_scores(gram, labels, against, c, class_weight=None):
    scores = np.full((len(against), labels.max() + 1), np.inf)
    for i, j in combinations(range(labels.max() + 1), 2):
        rows = np.flatnonzero(np.isin(labels, [i, j]))
        svc = SVC(kernel="precomputed", C=c, class_weight=class_weight, tol=1e-6)
        margin = svc.fit(gram[np.ix_(rows, rows)], labels[rows] == i).decision_function(against[:, rows])
        scores[:, i], scores[:, j] = np.minimum(scores[:, i], margin), np.minimum(scores[:, j], -margin)
    return scores


@given(
    st.lists(st.integers(1, 60), min_size=2, max_size=4),
    st.sampled_from([0.01, 1.0, 1000.0]),
    st.sampled_from([None, "balanced"]),
)
def test_scores_are_those_of_libsvm(counts, c, class_weight):
    points, labels = blobs(counts)
    gram, against = gaussian(points, points, 0.3), gaussian(blobs([9, 9], seed=1)[0], points, 0.3)
    svm = Svm(c=c, class_weight=class_weight)
    svm.fit(Training(gram, labels))
    np.testing.assert_allclose(
        svm.scores(against), reference_scores(gram, labels, against, c, class_weight), atol=0.02
    )


def test_a_singular_kernel_with_conflicting_duplicates_reaches_the_optimum():
    random = np.random.default_rng(0)
    points = random.integers(0, 3, (600, 4)).astype(float)
    labels = (points.sum(axis=1) + random.normal(size=600) > 4).astype(int)
    gram, svm = 200 * gaussian(points, points, 0.02), Svm(c=1.0)
    svm.refit(Training(gram, labels))
    np.testing.assert_allclose(svm.scores(gram), reference_scores(gram, labels, gram, 1.0), atol=0.05)


@pytest.mark.parametrize("gamma", [0.003, 0.3])
def test_c_is_that_of_a_grid_search_on_the_same_folds(gamma):
    points, labels = blobs([90, 60], 1.3)
    training, svm = Training(gaussian(points, points, gamma), labels), Svm()
    held_out = svm.fit(training)
    grid = {"C": [0.01, 0.1, 1, 10, 100, 1000]}
    search = GridSearchCV(SVC(kernel="precomputed"), grid, cv=PredefinedSplit(inner_folds(training, 3)))
    search.fit(training.inputs, labels)
    assert svm.blocks_.cost == pytest.approx(search.best_params_["C"])
    assert np.mean(held_out.argmax(axis=1) == labels) == pytest.approx(search.best_score_)


def test_held_out_scores_are_those_of_a_fit_without_the_fold():
    points, labels = blobs([30, 20, 25])
    gram = gaussian(points, points)
    training = Training(gram, labels, np.arange(75) // 5)
    held_out, folds = Svm(c=3.0).fit(training), inner_folds(training, 3)
    for fold in range(3):
        seen = folds != fold
        expected = reference_scores(gram[np.ix_(seen, seen)], labels[seen], gram[np.ix_(~seen, seen)], 3.0)
        np.testing.assert_allclose(held_out[~seen], expected, atol=0.01)


@given(st.lists(st.integers(1, 20), min_size=2, max_size=5), st.integers(1, 4), st.integers(2, 5))
def test_inner_folds_keep_groups_whole_and_classes_even(counts, size, n_folds):
    labels = np.repeat(np.repeat(np.arange(len(counts)), counts), size)
    folds = inner_folds(Training(None, labels, 7 * (np.arange(len(labels)) // size)), n_folds)
    assert not np.ptp(folds.reshape(-1, size), axis=1).any()
    for label in range(len(counts)):
        assert np.ptp(np.bincount(folds[labels == label], minlength=n_folds)) <= size


def test_stopping_short_of_the_optimum_is_reported(monkeypatch):
    monkeypatch.setattr(svm_blocks, "FINAL_STEPS", 200)
    points, labels = blobs([100, 100], 3.0)
    with pytest.warns(PalaceWarning, match="stopped short"):
        Svm(c=1000.0).refit(Training(points @ points.T, labels))
