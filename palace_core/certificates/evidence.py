"""Scores of labelled samples, and what certificates read from scores."""

import numpy as np

from palace_core.arrays import Array, Bools, Floats, Ints
from palace_core.record import Record

ABSENT = -1e6
"""The score of a class that the fit part lacks."""


class Evidence(Record):
    """(n, classes) `scores` of a model that has not seen these samples, their true `labels`, and `novel`."""

    scores: Floats
    labels: Ints
    novel: Bools

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Array) -> "Evidence":
        return Evidence(self.scores[rows], self.labels[rows], self.novel[rows])

    def wrong(self) -> Bools:
        return self.scores.argmax(axis=1) != self.labels


def rounding(values: Floats) -> Floats:
    """How far apart scores may be and still count as tied. A score's last digits depend on its batch."""
    return 3e-8 * (1 + np.abs(values))


def shortfalls(scores: Floats) -> Floats:
    """How far each class's score is below the best."""
    return scores.max(axis=1, keepdims=True) - scores


def margins(scores: Floats, novel: Bools) -> Floats:
    """The lead of the best score over the second; -inf for a sample that may never be certified."""
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    lead = best - second
    return np.where((lead > rounding(best)) & (best > ABSENT) & ~novel, lead, -np.inf)
