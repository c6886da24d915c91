import pickle

import numpy as np
import pytest
from classifiers.toy_problems import blobs
from sklearn.datasets import load_digits, make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsOneClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from palace_core import PalaceError
from palace_plugins.classifiers import PairwiseNetworkClassifier, estimator

BLOCKS = ["neural", "nearest", "ridge", "svm"]
POINTS, LABELS = blobs([30, 25, 35, 20])
NEW = blobs([50] * 4, 2.0, seed=1)[0]


def network(*block, **options):
    return PairwiseNetworkClassifier(*block, n_jobs=1, **options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("block", ["neural", "svm"])
def test_scikit_learns_conventions_hold(block):
    check_estimator(network(block))


def test_neural_blocks_read_digits():
    train, test, labels, truth = train_test_split(*load_digits(return_X_y=True), random_state=0)
    fitted = network().fit(train, labels)
    strict = fitted.predict_strict(test)
    assert fitted.score(test, truth) >= 0.975
    assert strict.mask.mean() < 0.03
    assert (strict.mask == (fitted.votes(test).sum(axis=2).max(axis=1) < fitted.threshold_)).all()


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_neural_blocks_learn_a_curved_boundary_in_any_unit(unit):
    points, labels = make_circles(400, noise=0.08, factor=0.5, random_state=0)
    points = unit * (points + 1000)
    assert network().fit(points[:200], labels[:200]).score(points[200:], labels[200:]) > 0.97


def test_nearest_blocks_are_the_nearest_neighbour_rule():
    strict = network("nearest").fit(POINTS + 1e8, LABELS).predict_strict(NEW + 1e8)
    assert strict.tolist() == KNeighborsClassifier(1).fit(POINTS, LABELS).predict(NEW).tolist()


@pytest.mark.parametrize(
    ("ours", "peer"),
    [
        (network("svm", c=2.0, gamma=0.2), SVC(C=2.0, gamma=0.2)),
        (network("svm", c=2.0, kernel="linear"), SVC(C=2.0, kernel="linear")),
        (network(LogisticRegression()), OneVsOneClassifier(LogisticRegression())),
        (network(GaussianNB(), form="full"), OneVsOneClassifier(GaussianNB())),
    ],
)
def test_a_firing_neuron_is_the_winner_of_scikit_learns_vote(ours, peer):
    strict = ours.fit(POINTS, LABELS).predict_strict(NEW)
    assert strict.mask.mean() < 0.2
    assert (strict == peer.fit(POINTS, LABELS).predict(NEW)).all()


@pytest.mark.parametrize(("form", "n_classes"), [("full", 4), ("compressed", 21)])
def test_the_fallback_is_the_best_worst_margin(form, n_classes):
    fitted = network(form=form).fit(*blobs([10] * n_classes))
    assert fitted.predict_strict(NEW).mask.any()
    assert (fitted.predict(NEW) == fitted.decision_function(NEW).argmax(axis=1)).all()


@pytest.mark.parametrize(("form", "first", "added"), [("compressed", 3, 3), ("full", 6, 6)])
def test_a_new_class_trains_only_its_own_blocks(form, first, added):
    trained = []

    class Counted(GaussianNB):
        def fit(self, X, y):
            trained.append(len(X))
            return super().fit(X, y)

    fitted = network(Counted(), form=form).fit(POINTS[LABELS < 3], LABELS[LABELS < 3])
    assert (len(trained), fitted.threshold_) == (first, 2)
    fitted.add_class(POINTS[LABELS == 3], 3)
    assert (len(trained), fitted.threshold_) == (first + added, 3)
    assert set(trained[first:]) == {50, 45, 55}


@pytest.mark.parametrize("block", BLOCKS)
def test_classes_come_and_go_through_a_file(block, tmp_path):
    names, old = np.array(["d", "c", "b", "a long name"]), LABELS < 3
    fitted = network(block).fit(POINTS[old], names[LABELS[old]].astype("U1"))
    fitted.save(tmp_path / "network")
    grown = PairwiseNetworkClassifier.load(tmp_path / "network").add_class(POINTS[~old], names[3])
    assert grown.classes_.tolist() == ["b", "c", "d", "a long name"]
    assert (grown.votes(NEW)[:, :3, :3] == fitted.votes(NEW)).all()
    assert set(grown.predict(POINTS)) == set(names)
    assert (grown.remove_class(names[3]).decision_function(NEW) == fitted.decision_function(NEW)).all()


def test_foreign_blocks_are_seeded_and_pickle_but_are_refused_in_a_model_file(tmp_path):
    fitted, again = (network(ExtraTreeClassifier()).fit(POINTS, LABELS) for _ in range(2))
    assert (pickle.loads(pickle.dumps(fitted)).votes(NEW) == again.votes(NEW)).all()
    with pytest.raises(PalaceError, match="ExtraTreeClassifier"):
        fitted.save(tmp_path / "network")
    assert not list(tmp_path.glob("*network*"))


def test_a_refused_change_leaves_the_network_as_it_was():
    fitted = network().fit(POINTS[LABELS < 2], LABELS[LABELS < 2])
    before = fitted.decision_function(NEW)
    for change, message in [
        (lambda: fitted.add_class(POINTS, 1), "already has"),
        (lambda: fitted.add_class(POINTS[:, :3], 2), "3 features"),
        (lambda: fitted.remove_class(7), "no class 7"),
        (lambda: fitted.remove_class(0), "at least two"),
        (lambda: fitted.fit(POINTS[:, :3], 0 * LABELS), "one class"),
    ]:
        with pytest.raises(PalaceError, match=message):
            change()
        assert (fitted.decision_function(NEW) == before).all()


def test_columns_in_another_order_are_refused():
    table = pytest.importorskip("pandas").DataFrame(POINTS, columns=list("abcd"))
    with pytest.raises(PalaceError, match="'b' where the training data had 'a'"):
        network().fit(table, LABELS).predict(table[list("bacd")])


def test_a_kernel_matrix_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr(estimator, "memory_bytes", lambda: 10**5)
    with pytest.raises(PalaceError, match='block="neural"'):
        network("ridge").fit(POINTS, LABELS)
