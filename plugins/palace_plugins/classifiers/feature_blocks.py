"""Blocks that a binary learner trains one by one, on feature vectors or on a pair's own part of a kernel."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.contracts import Training
from palace_core.parallel import spread
from palace_plugins.classifiers.blocks import Blocks, unfitted
from palace_plugins.classifiers.pairs import class_rows, inner_folds, list_pairs, pair_weights, position

ANCHORS = 128
"""The most rows of a class against which its blocks read the kernel."""
COMPONENTS = 64


@dataclass(eq=False)
class Lesson:
    """What one block learns from. Its features are `(columns - centre) @ projection`, or just the columns."""

    features: Floats
    signs: Floats
    """+1 for the block's first class and -1 for its second."""
    weights: Floats
    random: np.random.Generator
    centre: Floats | None = None
    projection: Floats | None = None


class FeatureBlocks(Blocks):
    """On a kernel, a block's features are the principal components of its own two classes. No block then
    depends on a third class, so classes can come and go.
    """

    chunk_margins: ClassVar[int] = 2**22  # each block costs a call for each chunk

    folds: int = 3
    anchors: Ints = unfitted()
    """[class] lists its anchor rows, padded with -1."""

    def learn(self, lesson: Lesson) -> Any:
        """One trained block."""
        raise NotImplementedError

    def keep(self, places: Ints, added: list[Any]) -> None:
        """Hold the present blocks at `places`, and then `added`."""
        raise NotImplementedError

    def margin(self, place: int, columns: Floats) -> Floats:
        raise NotImplementedError

    def fit(self, training: Training) -> Floats:
        folds, labels = inner_folds(training, self.folds), training.labels
        scores = np.full((len(labels), training.n_classes), -1.0)
        for fold in np.unique(folds):
            seen, left = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            known, codes = np.unique(labels[seen], return_inverse=True)
            lowest = np.ones((len(left), len(known)))
            if len(known) > 1:
                inputs = training.inputs.take(seen, axis=1) if self.on_kernel else training.inputs
                self.train(replace(training, inputs=inputs[seen], labels=codes, groups=None))
                lowest = self.scores(inputs, left)
            scores[left] = lowest.min(axis=1, keepdims=True, initial=0) - 1  # for a class that the fold lacks
            scores[np.ix_(left, known)] = lowest
        self.train(training)
        return scores

    def train(self, training: Training, since: int = 0) -> None:
        rows = class_rows(training.labels)
        weights = pair_weights(np.bincount(training.labels), self.class_weight)
        anchors = np.full((len(rows), ANCHORS * self.on_kernel), -1)
        for label, own in enumerate(rows):
            drawn = np.random.default_rng([training.seed, label]).permutation(own)[: anchors.shape[1]]
            anchors[label, : len(drawn)] = self.anchors[label, : len(drawn)] if label < since else drawn
        self.labels, self.anchors = training.labels, anchors
        self.n_classes, self.width = len(rows), training.inputs.shape[1]

        def learn(pair: Ints) -> Any:
            i, j = pair
            both, counts = np.concatenate([rows[i], rows[j]]), [len(rows[i]), len(rows[j])]
            lesson = Lesson(
                self._columns(training.inputs, both, i, j),
                np.repeat([1.0, -1.0], counts),
                np.repeat([weights[i, j], weights[j, i]], counts),
                np.random.default_rng([training.seed, i, j]),
            )
            if self.on_kernel:
                _to_components(lesson, self._columns(training.inputs, self._anchors(i, j), i, j))
            return self.learn(lesson)

        added = list(spread(learn, list_pairs(self.n_classes, since, self.full), training.n_jobs))
        self.keep(np.arange(len(list_pairs(since, full=self.full))), added)

    def evaluate(self, inputs: Floats, first: Ints, second: Ints) -> Floats:
        places = position(first, second, self.full).ravel()
        order = np.argsort(places, kind="stable")
        margins = np.empty(first.shape)
        for cells in np.split(order, np.flatnonzero(np.diff(places[order])) + 1) if len(order) else []:
            columns = self._columns(
                inputs, cells // first.shape[1], first.flat[cells[0]], second.flat[cells[0]]
            )
            margins.flat[cells] = self.margin(places[cells[0]], columns)
        return margins

    def margins(self, inputs: Floats, rows: Ints) -> Floats:
        margins, inputs = np.full((self.n_classes, self.n_classes, len(rows)), np.inf), inputs[rows]
        for place, (i, j) in enumerate(list_pairs(self.n_classes, full=self.full) if len(rows) else []):
            margins[i, j] = self.margin(place, inputs[:, self._anchors(i, j)] if self.on_kernel else inputs)
            if not self.full:
                margins[j, i] = -margins[i, j]
        return margins.transpose(2, 0, 1)

    def without(self, label: int) -> Self:
        smaller, anchors = self._renumbered(label), np.delete(self.anchors, label, axis=0)
        smaller.anchors = np.where(anchors < 0, -1, np.cumsum(self.labels != label)[anchors] - 1)
        smaller.keep(np.flatnonzero((list_pairs(self.n_classes, full=self.full) != label).all(axis=1)), [])
        return smaller

    def _anchors(self, i: int, j: int) -> Ints:
        both = np.concatenate([self.anchors[i], self.anchors[j]])
        return both[both >= 0]

    def _columns(self, inputs: Floats, rows: Ints, i: int, j: int) -> Floats:
        return inputs[rows[:, None], self._anchors(i, j)] if self.on_kernel else inputs[rows]


def _to_components(lesson: Lesson, gram: Floats) -> None:
    """Turn the kernel against the anchors, whose own matrix is `gram`, into its leading components."""
    means = gram.mean(axis=0)
    values, vectors = np.linalg.eigh(gram - means - means[:, None] + means.mean())
    values, vectors = values[-COMPONENTS:], vectors[:, -COMPONENTS:]
    real = values > 1e-10 * abs(gram.trace())
    projection = vectors[:, real] / np.sqrt(values[real]) if real.any() else np.zeros((len(gram), 1))
    projection -= projection.mean(axis=0)
    features = (lesson.features - means) @ projection
    scale = features.std() or 1.0  # what scikit-learn's defaults expect
    lesson.features, lesson.centre, lesson.projection = features / scale, means, projection / scale
