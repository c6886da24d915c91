"""Each classifier beside scikit-learn, from the same kernel matrix or features to the labels of new rows."""

import warnings
from functools import partial
from itertools import combinations

import numpy as np
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeCV
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.multiclass import OneVsOneClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from benchmarks.harness import Work, case
from palace_core.contracts import Training
from palace_plugins.classifiers import PairwiseNetworkClassifier, PairwiseRidge, Svm
from palace_plugins.classifiers.svm_blocks import COSTS


def clusters(size, n_classes):
    """Training and test rows of overlapping classes, each of two Gaussian clusters in 32 dimensions."""
    random = np.random.default_rng(0)
    size = max(size, 3 * n_classes)
    centres, which = random.normal(size=(2 * n_classes, 32)), np.arange(size + size // 3) % (2 * n_classes)
    points = centres[which] + (2.5 if n_classes < 10 else 1.2) * random.normal(size=(len(which), 32))
    return points[:size], points[size:], which[:size] % n_classes, which[size:] % n_classes


def kernel_problem(size, n_classes):
    train, test, labels, truth = clusters(size, n_classes)
    gamma = 0.3 / train.var(axis=0).sum()
    return rbf_kernel(train, gamma=gamma), rbf_kernel(test, train, gamma=gamma), labels, truth


def ours(classifier, gram, against, labels, truth):
    classifier.fit(Training(gram, labels))
    return float(np.mean(classifier.scores(against).argmax(axis=1) == truth))


def scored(estimator, train, test, labels, truth):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return float(estimator.fit(train, labels).score(test, truth))


def ridge_cv(gram, against, labels, truth):
    """scikit-learn's only leave-one-out ridge takes features, so each pair's come from a Cholesky factor."""
    from scipy.linalg import cholesky, solve_triangular

    scores = np.full((len(truth), labels.max() + 1), np.inf)
    for i, j in combinations(range(labels.max() + 1), 2):
        rows = np.flatnonzero((labels == i) | (labels == j))
        features = cholesky(gram[np.ix_(rows, rows)] + 1e-9 * np.eye(len(rows)), lower=True)
        ridge = RidgeCV(np.logspace(-3, 0, 4)).fit(features, np.where(labels[rows] == i, 1.0, -1.0))
        margin = ridge.predict(solve_triangular(features, against[:, rows].T, lower=True).T)
        scores[:, i], scores[:, j] = np.minimum(scores[:, i], margin), np.minimum(scores[:, j], -margin)
    return float(np.mean(scores.argmax(axis=1) == truth))


def tuned_svm(n_classes, size):
    problem = kernel_problem(size, n_classes)
    search = GridSearchCV(SVC(kernel="precomputed"), {"C": COSTS}, cv=3)
    return Work(partial(ours, Svm(), *problem), {"SVC in GridSearchCV": partial(scored, search, *problem)})


def tuned_ridge(n_classes, size):
    problem = kernel_problem(size, n_classes)
    return Work(partial(ours, PairwiseRidge(), *problem), {"RidgeCV a pair": partial(ridge_cv, *problem)})


for n_classes, size in ((2, 3700), (5, 4500), (70, 1260)):
    for name, prepare in (("svm", tuned_svm), ("pairwise-ridge", tuned_ridge)):
        title = f"Classifier {name}, tuned, {size:,} rows in {n_classes} classes"
        case(title, size, grows=n_classes < 70)(partial(prepare, n_classes))


def neural(problem):
    # The same blocks, batches and number of passes.
    block = MLPClassifier((16,), batch_size=32, max_iter=40, learning_rate_init=0.01, random_state=0)
    peer = partial(scored, OneVsOneClassifier(block), *problem)
    return Work(partial(scored, PairwiseNetworkClassifier(n_jobs=1), *problem), {"one-against-one MLP": peer})


@case("Classifier pairwise-network, neural blocks, digits", 1797)
def neural_digits(size):
    images, labels = load_digits(return_X_y=True)
    return neural(train_test_split(images[:size] / 16, labels[:size], random_state=0))


@case("Classifier pairwise-network, neural blocks, 1,260 rows in 70 classes", 1260, grows=False)
def neural_many(size):
    return neural(clusters(size, 70))


@case("Classifier pairwise-network, nearest-sample blocks, 4,500 rows in 70 classes", 4500)
def nearest(size):
    problem = clusters(size, 70)
    network = PairwiseNetworkClassifier("nearest", n_jobs=1)
    peer = partial(scored, KNeighborsClassifier(1), *problem)
    return Work(partial(scored, network, *problem), {"KNeighborsClassifier": peer})


def strict_labels(block, size):
    train, _, labels, _ = clusters(1260, 70)
    network, new = PairwiseNetworkClassifier(block, n_jobs=1).fit(train, labels), clusters(size, 70)[0]
    return Work(partial(network.predict_strict, new), {"every block": partial(network.votes, new)})


for block in ("neural", "ridge"):
    case(f"Classifier elimination, {block} blocks, 70 classes, 5,000 rows", 5000)(
        partial(strict_labels, block)
    )
