from collections import Counter

import numpy as np
import pytest
from engine.toy import QUICK, loops, molecules
from sklearn import metrics

from palace_core import evaluate, storage
from palace_core.contracts import Filtration
from palace_core.data import Dataset
from palace_core.engine.samples import as_batch


def dataset(samples, labels, groups=None):
    return Dataset("toy", as_batch(samples)[0], np.asarray(labels), groups)


@pytest.mark.parametrize(
    "recipe",
    [{}, {"filtration": ["degree", "heat-kernel:t=0.1/1/10", "pagerank", "closeness"], "selector": "cv"}],
)
def test_shuffled_labels_score_chance(recipe):
    graphs, labels = molecules(200)
    shuffled = np.random.default_rng(1).permutation(labels)
    found = evaluate(dataset(graphs, shuffled), folds=3, n_jobs=1, baseline=False, **recipe)
    assert abs(found.accuracy - 0.5) < 0.11  # three standard errors


@pytest.mark.parametrize(("make", "recipe"), [(molecules, {}), (loops, {}), (loops, {"preset": "paper"})])
def test_changing_the_test_fold_leaves_the_model_identical(make, recipe):
    samples, labels = make(60)
    options = {"test_size": 0.3, "n_jobs": 1, "baseline": False} | recipe
    first = evaluate(dataset(samples, labels), **options)
    others, _ = make(61, seed=1)
    for row in first.folds[0].rows:
        samples[row] = others[row + 1]  # of the other class
    second = evaluate(dataset(samples, labels), **options)
    assert storage.dumps(first.model) == storage.dumps(second.model)
    assert first.accuracy > 0.8 > 0.2 > second.accuracy


def test_each_diagram_is_computed_once():
    calls = Counter()

    class Counted(Filtration):
        def diagram(self, cloud):
            calls[cloud.tobytes()] += 1
            return {"H0": [(0, np.ptp(cloud[:, 0]))]}

    evaluate(dataset(*loops(40)), filtration=Counted(), folds=4, repeats=2, n_jobs=1)
    assert list(calls.values()) == [1] * 40


@pytest.mark.parametrize("make", [loops, molecules])
def test_the_number_of_jobs_changes_nothing(make):
    data = dataset(*make(48))
    one, two = (evaluate(data, folds=2, n_jobs=n_jobs).pooled()[1] for n_jobs in (1, 2))
    np.testing.assert_allclose(one.scores, two.scores, atol=2e-8)
    np.testing.assert_array_equal(one.members, two.members)


def test_groups_are_never_parted():
    clouds, _ = loops(60, classes=1)
    labels = np.random.default_rng(0).permutation(60) % 2
    copies = [cloud for cloud in clouds for _ in range(3)]
    groups = np.arange(180) // 3
    grouped = evaluate(dataset(copies, labels.repeat(3), groups), folds=3, **QUICK)
    assert all(set(np.bincount(groups[fold.rows])) <= {0, 3} for fold in grouped.folds)
    assert grouped.accuracy < 0.7
    assert evaluate(dataset(copies, labels.repeat(3)), folds=3, risk=None, **QUICK).accuracy > 0.8


def test_the_summary_equals_scikit_learns_metrics():
    clouds, labels = loops(150, classes=3, noise=0.9)
    found = evaluate(dataset(clouds[:-10], labels[:-10]), test_size=0.4, **QUICK)
    (truth, predictions), summary = found.pooled(), found.summary()
    assert summary["accuracy"] == pytest.approx(metrics.accuracy_score(truth, predictions.codes))
    assert summary["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(truth, predictions.codes)
    )
    assert summary["roc_auc"] == pytest.approx(metrics.roc_auc_score(np.eye(3)[truth], predictions.scores))
    assert 0.4 < summary["accuracy"] < 1


def test_a_test_set_with_an_unknown_label_is_refused():
    with pytest.raises(ValueError, match="training set lacks: 2"):
        evaluate(dataset(*loops(20)), test=dataset(*loops(9, classes=3)), **QUICK)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": dataset(loops(3)[0], [0, 1, 0, 1])}, "one test label each"),
        ({"test": Dataset("test", [np.empty((0, 2))], [0], ids=["theirs"])}, "sample theirs"),
        ({"test": "folder"}, "load_dataset"),
        ({"random_state": 1}, "no option 'random_state'.*seed"),
    ],
)
def test_slips_in_the_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(dataset(*loops(10)), **QUICK | {"n_jobs": None} | options)


def test_a_split_that_leaves_one_class_to_train_on_is_explained():
    labels = np.isin(np.arange(20), [0, 5]).astype(int)
    with pytest.raises(ValueError, match="left for training hold only class 0"):
        evaluate(dataset(loops(20)[0], labels, np.arange(20) // 5), test_size=0.6, seed=1, **QUICK)
