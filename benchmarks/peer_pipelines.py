"""Whole pipelines as a practised user of each peer library writes them. It imports nothing of PALACE.

Shortcuts all favour the peers: features and kernel matrices are made once for all folds, the images' range
and the WL depth are not tuned, and they give no certificate and no baseline.

As a script, it times the named function on the arguments that are pickled on standard input.
"""

import json
import pickle
import sys
import time
from importlib import import_module

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

INNER_FOLDS = 3
PENALTIES = (1, 10, 100)
GAMMAS = (0.1, 0.3, 1)
"""In units of one over the mean squared distance."""
PIXELS, LARGEST_RADIUS, BANDWIDTH = 20, 0.1, 0.005
"""For clouds in the unit square."""


def on_threads(function, items, cores):
    with threadpool_limits(1):
        return Parallel(cores, prefer="threads")(map(delayed(function), items))


def tuned_svc(grams, labels):
    """The best of the training Gram matrices, by position, and its fitted SVC."""
    searches = [
        GridSearchCV(SVC(kernel="precomputed"), {"C": PENALTIES}, cv=INNER_FOLDS, refit=False).fit(
            gram, labels
        )
        for gram in grams
    ]
    best = int(np.argmax([search.best_score_ for search in searches]))
    return best, SVC(kernel="precomputed", **searches[best].best_params_).fit(grams[best], labels)


def cross_validated(grams, labels, splits, cores):
    def accuracy(split):
        train, test = split
        best, svc = tuned_svc([gram[np.ix_(train, train)] for gram in grams], labels[train])
        return svc.score(grams[best][np.ix_(test, train)], labels[test])

    return float(np.mean(on_threads(accuracy, splits, cores)))


def gaussian_grams(features, training):
    squares = euclidean_distances(features, training, squared=True) / (2 * training.var(axis=0).sum())
    return [np.exp(-gamma * squares) for gamma in GAMMAS]


def gudhi_images(clouds, cores):
    """A line of pixels for H0, whose births are all 0, and a square for H1."""
    from gudhi import DelaunayCechComplex
    from gudhi.representations import PersistenceImage

    def imager(width):
        extent = [0, LARGEST_RADIUS] * 2
        return PersistenceImage(BANDWIDTH, lambda bar: bar[1], [width, PIXELS], extent).fit([np.ones((1, 2))])

    imagers = imager(1), imager(PIXELS)

    def images(cloud):
        complex_ = DelaunayCechComplex(points=cloud, precision="fast")  # the diagrams of alpha, sooner
        tree = complex_.create_simplex_tree(output_squared_values=False)
        tree.compute_persistence(homology_coeff_field=2)
        diagrams = (tree.persistence_intervals_in_dimension(dimension) for dimension in (0, 1))
        return np.hstack(
            [
                one.transform([bars[np.isfinite(bars[:, 1])]])[0]
                for one, bars in zip(imagers, diagrams, strict=True)
            ]
        )

    # Processes, since the images are weighted in a Python loop.
    return np.sqrt(Parallel(cores)(map(delayed(images), clouds)))


def gudhi(clouds, labels, splits, cores):
    features = gudhi_images(clouds, cores)
    return cross_validated(gaussian_grams(features, features), labels, splits, cores)


def gudhi_fit(clouds, labels, cores):
    """Returns the function that predicts."""
    training = gudhi_images(clouds, cores)
    best, svc = tuned_svc(gaussian_grams(training, training), labels)
    return lambda new: svc.predict(gaussian_grams(gudhi_images(new, cores), training)[best])


def giotto(clouds, labels, splits, cores):
    """Weak alpha is its fastest filtration, and is in edge lengths where alpha is in radii."""
    from gtda.diagrams import PersistenceImage
    from gtda.homology import WeakAlphaPersistence

    diagrams = WeakAlphaPersistence(n_jobs=cores).fit_transform(clouds)
    imager = PersistenceImage(2 * BANDWIDTH, PIXELS, weight_function=np.abs, n_jobs=cores)
    images = np.sqrt(imager.fit_transform(diagrams))
    images /= np.sqrt(images.var(axis=0).sum(axis=(1, 2), keepdims=True))  # H0 and H1 count alike
    features = images.reshape(len(images), -1)
    return cross_validated(gaussian_grams(features, features), labels, splits, cores)


def grakel(graphs, labels, splits, cores, depth):
    """`graphs` are pairs of neighbour lists and node labels. GraKeL makes this kernel on one core."""
    from grakel import WeisfeilerLehmanOptimalAssignment

    gram = WeisfeilerLehmanOptimalAssignment(n_iter=depth, normalize=True).fit_transform(graphs)
    return cross_validated([gram], labels, splits, cores)


def grakel_by_hand(graphs, labels, splits, cores, depth):
    """The same kernel from GraKeL's histograms, with one sparse product for its loop over pairs."""
    from grakel import WeisfeilerLehmanOptimalAssignment

    counts = WeisfeilerLehmanOptimalAssignment(n_iter=depth, sparse=True).fit(graphs).X.tocsr()
    # min(a, b) counts the levels that both reach.
    levels = sparse.hstack([counts > level for level in range(int(counts.max()))], "csr", float)
    gram = (levels @ levels.T).toarray()
    norms = np.sqrt(gram.diagonal())
    return cross_validated([gram / norms / norms[:, None]], labels, splits, cores)


if __name__ == "__main__":
    function = globals()[sys.argv[1]]
    samples, labels, splits, *options = pickle.load(sys.stdin.buffer)
    if function is giotto:
        samples = np.array(samples)
    import_module("gtda.diagrams" if function is giotto else "grakel")
    start = time.perf_counter()
    found = function(samples, np.array(labels), splits, *options)
    print(json.dumps([time.perf_counter() - start, found]))
