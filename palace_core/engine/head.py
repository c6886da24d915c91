"""A fitted classifier, with the rows and classes that it knows."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.certificates import ABSENT
from palace_core.contracts import Classifier, Training
from palace_core.engine.blame import blaming
from palace_core.errors import PalaceError
from palace_core.record import Record

DECIMALS = 8
"""Scores are rounded, so that a tie stays a tie in any batch and with any number of threads."""
COMPONENT_ROWS = 2000
MAX_COMPONENTS = 256


class Components(Record):
    """The kernel's leading principal components, for a classifier that takes vectors."""

    columns: Ints
    projection: Floats
    centre: Floats

    @classmethod
    def learn(cls, gram: Floats, seed: int) -> "Components":
        columns = np.sort(np.random.default_rng(seed).permutation(len(gram))[:COMPONENT_ROWS])
        sub = gram[np.ix_(columns, columns)]
        means = sub.mean(axis=0)
        values, vectors = np.linalg.eigh(sub - means - means[:, None] + means.mean())
        order = np.arange(len(values))[::-1][:MAX_COMPONENTS]
        order = order[values[order] > 1e-9 * np.trace(sub)]
        projection = vectors[:, order] / np.sqrt(values[order]) if len(order) else np.zeros((len(sub), 1))
        return cls(columns, projection, means @ projection)

    def apply(self, gram: Floats) -> Floats:
        return gram[:, self.columns] @ self.projection - self.centre


class Head(Record):
    """`columns` are the model's reference rows that it was trained on; `classes` the model's that it knows."""

    classifier: Classifier
    columns: Ints
    classes: Ints
    components: Components | None

    @classmethod
    def learn(cls, classifier: Classifier, training: Training, n_classes: int) -> tuple["Head", Floats]:
        """Fit on the first reference rows, given their Gram matrix. Also returns their held-out scores."""
        takes_vectors = classifier.takes == "vectors"
        components = Components.learn(training.inputs, training.seed) if takes_vectors else None
        head = cls(
            classifier.fresh(), np.arange(len(training.labels)), np.unique(training.labels), components
        )
        with blaming(classifier):
            held_out = head.classifier.fit(head.localised(training))
        return head, head.widened(held_out, n_classes)

    def refitted(self, training: Training, n_classes: int) -> "Head":
        """The same tuning, fitted on more of the reference rows."""
        if len(np.unique(training.labels)) != len(self.classes):
            return Head.learn(self.classifier, training, n_classes)[0]
        head = Head(deepcopy(self.classifier), np.arange(len(training.labels)), self.classes, self.components)
        with blaming(self.classifier):
            head.classifier.refit(head.localised(training))
        return head

    def inputs(self, gram: Floats) -> Floats:
        """What the classifier takes, from the kernel against all reference rows."""
        if self.components:
            return self.components.apply(gram)
        if self.columns[-1] == len(self.columns) - 1:
            return np.ascontiguousarray(gram[:, : len(self.columns)])
        return gram.take(self.columns, axis=1)

    def localised(self, training: Training) -> Training:
        """Training rows in the classifier's own terms."""
        labels = np.searchsorted(self.classes, training.labels)
        return replace(training, inputs=self.inputs(training.inputs), labels=labels)

    def scores(self, gram: Floats, n_classes: int) -> Floats:
        if not len(gram):
            return np.empty((0, n_classes))
        with blaming(self.classifier):
            return self.widened(self.classifier.scores(self.inputs(gram)), n_classes)

    def widened(self, scores: Floats, n_classes: int) -> Floats:
        """The classifier's scores, with a column for each of the model's classes."""
        if np.ndim(scores) != 2 or scores.shape[1] != len(self.classes) or not np.isfinite(scores).all():
            raise PalaceError(
                f"classifier {self.classifier.spec()!r} must give a finite score for each class"
            )
        wide = np.full((len(scores), n_classes), ABSENT)
        wide[:, self.classes] = np.round(scores, DECIMALS)
        return wide
