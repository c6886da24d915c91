"""The method's definitions in plain NumPy, with no thought for speed. The benchmarks use them too."""

from itertools import combinations

import numpy as np

from palace_core.data import Bars


def height(bars):
    return (bars[..., 1] - bars[..., 0]) / 2


def dist(left, right):
    apart = np.abs(left[:, None] - right[None]).max(axis=2)
    return np.minimum(apart, np.maximum(height(left)[:, None], height(right)[None]))


def hats(bars, configuration):
    return np.maximum(configuration.radii - dist(bars, configuration.positions), 0)


def embedding(diagrams, configuration):
    return np.array(
        [configuration.weights * hats(diagram, configuration).sum(axis=0) for diagram in diagrams]
    )


def farthest_points(bars, count, diagonal=False):
    """Landmarks and their gaps. Ties go to the longer bar, then to the earlier birth."""
    bars = bars[np.lexsort([bars[:, 0], -height(bars)])]
    gaps, chosen, inserted = height(bars), [], []
    while len(chosen) < count and gaps.max(initial=0) > 0:
        chosen.append(gaps.argmax())
        inserted.append(gaps.max())
        to_newest = dist(bars, bars[chosen[-1:]])[:, 0]
        gaps = np.minimum(gaps, to_newest) if diagonal or len(chosen) > 1 else to_newest
    return bars[chosen], np.array(inserted)


def grid(origin, side, budget):
    """The finest lattice within the budget, and its step."""
    for steps in range(2 * budget + 4, 0, -2):
        cells = [(i, j) for i in range(1, steps, 2) for j in range(i + 3, steps + 1, 2)]
        if len(cells) <= budget:
            return origin + np.array(cells) * side / steps, side / steps


def additive(left, right, sigma):
    return np.array([np.exp(-((row - right) ** 2) / (2 * sigma**2)).sum(axis=1) for row in left])


def _class_pairs(labels):
    return combinations([labels == label for label in np.unique(labels)], 2)


def margin(gram, labels):
    def off_diagonal_mean(members):
        own = gram[np.ix_(members, members)]
        return (own.sum() - own.trace()) / (len(own) * (len(own) - 1))

    squares = [
        off_diagonal_mean(a) + off_diagonal_mean(b) - 2 * gram[np.ix_(a, b)].mean()
        for a, b in _class_pairs(labels)
    ]
    return np.sqrt(max(min(squares), 0)) / 2


def fisher(gram, labels):
    blocks = [gram[np.ix_(labels == label, labels == label)] for label in np.unique(labels)]
    pooled = sum(len(own) * (own.diagonal().mean() - own.mean()) for own in blocks) / len(gram)
    contrasts = [a / a.sum() - b / b.sum() for a, b in _class_pairs(labels)]
    return min(contrast @ gram @ contrast for contrast in contrasts) / (2 * pooled)


def mahalanobis(gram, labels):
    columns = [gram[:, labels == label] for label in np.unique(labels)]
    centred = np.hstack([own - own.mean(axis=1, keepdims=True) for own in columns])
    scatter = centred @ centred.T
    scatter += 0.1 * scatter.trace() / len(gram) * np.eye(len(gram))
    gaps = np.array([a.mean(axis=1) - b.mean(axis=1) for a, b in combinations(columns, 2)]).T
    return np.sqrt((gaps * np.linalg.solve(scatter, gaps)).sum(axis=0).min())


def random_bars(seed, diagrams=12, most=15, whole=False, fewest=0):
    """Mostly short bars, some born below 0. Whole numbers make many ties."""
    rng = np.random.default_rng(seed)
    made = []
    for size in rng.integers(fewest, most + 1, diagrams):
        births, lengths = rng.normal(3, 3, size), rng.exponential(3, size) + 1e-3
        if whole:
            births, lengths = births.round(), np.ceil(lengths)
        made.append(np.column_stack([births, births + lengths]))
    return Bars.of(made)
