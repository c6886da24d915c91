"""Strategies, vectorizers, kernels and selectors. A size is a number of samples.

The plain definitions come from the tests. fpsample is a further peer where it is installed.
"""

from functools import partial
from importlib.util import find_spec
from types import SimpleNamespace

import gudhi
import numpy as np
from gudhi import representations, subsampling
from sklearn.metrics import pairwise
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from benchmarks.harness import Work, case
from palace_core import load_dataset
from palace_core.catalog import installed
from palace_core.engine.fitting import Problem, learner_for
from palace_core.engine.planning import Settings
from palace_core.landmarks.pairs import cross_class_pairs
from tests.landmarks import definitions

GRAPH_FILTRATION = "betweenness+heat-kernel"


def build(role, spec):
    return installed().build(role, spec)


def candidate(name, size, preset="paper", **recipe):
    """A recipe on some samples, as a selector sees it."""
    data = load_dataset(name)
    rows = np.random.default_rng(0).permutation(len(data.labels))[:size]
    problem = Problem.of(data.samples[rows], data.labels[rows])
    return learner_for(problem, problem.plan(Settings.of(preset=preset, risk=None, **recipe)), 1)


def orbit_holes(size):
    """Each orbit's 100 longest H1 bars, and the labels."""
    learner = candidate("orbit5k", size, filtration="alpha", vectorizer="landmarks:bars=100")
    return learner.extracted.diagrams[0].parts["H1"], learner.labels


def fit_and_transform(spec, bars, labels):
    vectorizer = build("vectorizer", spec)
    vectorizer.fit(bars, labels, None, 0)
    return vectorizer.transform(bars)


def fit_and_compare(spec, training):
    kernel = build("kernel", spec)
    kernel.fit(training, 0)
    return kernel.gram(training, training)


def sampling(spec, count, size):
    """The libraries sample under the Euclidean distance, which is no harder."""
    bars, labels = orbit_holes(size)
    peers = {
        "NumPy": partial(definitions.farthest_points, bars.values, count, "multiscale" in spec),
        "GUDHI": partial(
            subsampling.choose_n_farthest_points, bars.values, nb_points=count, starting_point=0
        ),
    }
    if find_spec("fpsample"):
        from fpsample import bucket_fps_kdline_sampling

        for depth in (3, 5, 7):
            peers[f"fpsample (h={depth})"] = partial(bucket_fps_kdline_sampling, bars.values, count, depth)
    return Work(
        partial(build("strategy", f"{spec}:k={count},class_aware=false").place, bars, labels, 0), peers
    )


case("strategy fps: 200 of 450,000 bars", 4500)(partial(sampling, "fps", 200))
case("strategy multiscale: 48 of 450,000 bars", 4500)(partial(sampling, "multiscale", 48))
case("strategy multiscale: 48 of 5,000 bars", 50)(partial(sampling, "multiscale", 48))


@case("strategy grid: 200 landmarks over 450,000 bars", 4500)
def grid(size):
    bars, labels = orbit_holes(size)
    return Work(partial(build("strategy", "grid").place, bars, labels, 0))


@case("vectorizer landmarks: 4,500 diagrams of 100 bars, 200 landmarks", 4500)
def embedding(size):
    bars, labels = orbit_holes(size)
    vectorizer = build("vectorizer", "landmarks")
    vectorizer.fit(bars, labels, build("strategy", "fps"), 0)
    return Work(
        partial(vectorizer.transform, bars),
        {"NumPy": partial(definitions.embedding, bars, vectorizer.landmarks())},
    )


def baseline(spec, theirs, size):
    bars, labels = orbit_holes(size)
    return Work(
        partial(fit_and_transform, spec, bars, labels), {"GUDHI": partial(theirs.fit_transform, list(bars))}
    )


for _spec, _theirs in {
    "persistence-image": representations.PersistenceImage(0.005, lambda point: point[1]),
    "root-image": representations.PersistenceImage(0.005, lambda point: point[1]),
    "landscape": representations.Landscape(5, 100),
    "betti": representations.BettiCurve(100),
}.items():
    case(f"vectorizer {_spec}: 2,000 diagrams of 100 bars", 2000)(partial(baseline, _spec, _theirs))


def additive(name, recipe, size):
    trial = candidate(name, size, **recipe).first
    vectors, kernel = trial.operands[0], trial.representation.kernel
    return Work(
        partial(fit_and_compare, f"additive:sigma={kernel.sigma_}", vectors),
        {"NumPy": partial(definitions.additive, vectors, vectors, kernel.sigma_)},
    )


case("kernel additive: 4,500 orbits, 600 landmarks", 4500, slow=True)(
    partial(additive, "orbit5k", {"kernel": "additive:q=0.9"})
)
case("kernel additive at small σ: 3,700 of NCI1, 200 landmarks", 3700, slow=True)(
    partial(additive, "NCI1", {"filtration": GRAPH_FILTRATION})
)


def euclidean(spec, theirs, size):
    vectors = np.random.default_rng(0).normal(0, 600**-0.5, (size, 600))
    return Work(partial(fit_and_compare, spec, vectors), {"scikit-learn": partial(theirs, vectors)})


for _spec, _theirs in {
    "gaussian": partial(pairwise.rbf_kernel, gamma=0.3),
    "laplacian": lambda vectors: np.exp(-0.7 * pairwise.euclidean_distances(vectors)),
    "cauchy": lambda vectors: 1 / (1 + 0.6 * pairwise.euclidean_distances(vectors, squared=True)),
    "linear": pairwise.linear_kernel,
}.items():
    case(f"kernel {_spec}: 4,500 vectors of 600", 4500)(partial(euclidean, _spec, _theirs))


@case("kernel cauchy: 3,700 of NCI1, default landmarks", 3700, slow=True)
def sparse_landmarks(size):
    vectors = candidate("NCI1", size, preset="default").first.operands[0]
    return Work(
        partial(fit_and_compare, "cauchy", vectors),
        {"scikit-learn": lambda: 1 / (1 + pairwise.euclidean_distances(vectors, squared=True))},
    )


@case("kernel sliced-wasserstein: 200 diagrams of 100 bars", 200)
def sliced(size):
    bars, _ = orbit_holes(size)
    theirs = representations.SlicedWassersteinKernel(num_directions=10)
    return Work(
        partial(fit_and_compare, "sliced-wasserstein", [bars]),
        {"GUDHI": partial(theirs.fit_transform, list(bars))},
    )


def kernel_selector(name, size):
    learner = candidate("NCI1", size, filtration=GRAPH_FILTRATION)
    plain = partial(getattr(definitions, name), learner.gram, learner.labels)
    # In a list, since the harness takes a bare float for an accuracy.
    return Work(lambda: [build("selector", name).score(learner)], {"NumPy": lambda: [plain()]})


for _name in ("mahalanobis", "margin", "fisher"):
    case(f"selector {_name}: 3,700 of NCI1", 3700)(partial(kernel_selector, _name))


@case("selector distortion: 50 pairs of orbits' 100 bars", 200, grows=False)
def distortion(size):
    bars, labels = orbit_holes(size)
    seen = SimpleNamespace(blocks=[bars], labels=labels, n_features=200, seed=0)
    pairs = cross_class_pairs(labels, 50, 0)
    return Work(
        lambda: [build("selector", "distortion").score(seen)],
        {"GUDHI": lambda: [gudhi.bottleneck_distance(bars[a], bars[b]) for a, b in pairs]},
    )


@case("selector cv: 1,000 of NCI1", 1000)
def cross_validated(size):
    learner = candidate("NCI1", size, filtration=GRAPH_FILTRATION)
    gram, search = (
        learner.gram,
        GridSearchCV(SVC(kernel="precomputed"), {"C": np.logspace(-2, 3, 6)}, cv=3, refit=False),
    )
    return Work(
        lambda: build("selector", "cv").score(learner.only(0, channels=False)),
        {"scikit-learn": lambda: float(search.fit(gram, learner.labels).best_score_)},
    )
