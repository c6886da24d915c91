"""Fitting on many rows with no n x n matrix: a few thousand anchors, and sums over chunks of the rest."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, cast

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.contracts import StreamingClassifier, Training
from palace_core.data import Batch
from palace_core.engine import planning
from palace_core.engine.blame import blaming
from palace_core.engine.extraction import Extracted, Extractor, Store
from palace_core.engine.head import Head
from palace_core.engine.learning import Trial
from palace_core.engine.model import extracted_of
from palace_core.engine.representation import Representation
from palace_core.parallel import distribute, is_local
from palace_core.progress import track

ANCHOR_SHARE_OF_EXACT = 5 / 6
TUNING_SHARE, TUNING_ROWS = 0.1, 4000
TASK_ROWS = 2048
REMOTE_STEPS = 4
"""Statistics are larger than their rows' kernel, so another process adds up several before it sends them."""
STEP_ROWS = 512


def split_for_streaming(plan: planning.Plan, labels: Ints, groups: Ints | None) -> tuple[Ints, Ints, Ints]:
    """The fit rows as anchors, rows that are only summed, and rows that tune before they are summed."""
    rng, rows = np.random.default_rng([plan.settings.seed, 1]), plan.fit_rows
    units = np.arange(len(rows)) if groups is None else np.unique(groups[rows], return_inverse=True)[1]
    order = rng.permutation(units.max() + 1)
    filled = np.cumsum(np.bincount(units)[order])
    held = np.isin(
        units, order[: max(np.searchsorted(filled, min(TUNING_SHARE * len(rows), TUNING_ROWS)), 1)]
    )
    held &= np.isin(labels[rows], labels[rows[~held]]) & ~held.all()
    others = rng.permutation(rows[~held])
    # A class's share of the anchors grows as the root of its size, so that rare ones have enough.
    ranks = np.empty(len(others))
    for label in np.unique(labels[others]):
        own = labels[others] == label
        ranks[own] = np.arange(own.sum()) / np.sqrt(own.sum())
    others = others[np.argsort(ranks, kind="stable")]
    count = int(ANCHOR_SHARE_OF_EXACT * planning.EXACT_ROWS)
    return np.sort(others[:count]), np.sort(others[count:]), rows[held]


@dataclass(eq=False)
class _Anchored:
    """What a worker needs to compare samples with the anchors."""

    extractor: Extractor
    representation: Representation
    operands: list[Any]
    labels: Ints
    classifier: StreamingClassifier

    def gram(self, task: tuple[Ints, Extracted | Batch]) -> Floats:
        rows, portion = task
        pieces = []
        for step in np.array_split(np.arange(len(rows)), -(-len(rows) // STEP_ROWS)):
            encoded = self.representation.encode(extracted_of(self.extractor, rows[step], portion.take(step)))
            pieces.append(self.representation.gram(self.representation.operands(encoded), self.operands))
        return np.concatenate(pieces)

    def statistics(self, task: tuple[Ints, Extracted | Batch, Ints]) -> list[Floats]:
        rows, portion, labels = task
        steps = np.array_split(np.arange(len(rows)), -(-len(rows) // TASK_ROWS))
        return reduce(
            _added, (self._statistics(rows[step], portion.take(step), labels[step]) for step in steps)
        )

    def _statistics(self, rows: Ints, portion: Extracted | Batch, labels: Ints) -> list[Floats]:
        gram = self.gram((rows, portion))
        with blaming(self.classifier):
            return self.classifier.statistics(gram, labels, self.labels)


def _added(total: list[Floats], statistics: list[Floats]) -> list[Floats]:
    for running, part in zip(total, statistics, strict=True):
        running += part
    return total


def fit_streaming(
    trial: Trial, store: Store, labels: Ints, summed: Ints, tuning: Ints
) -> tuple[Head, Floats]:
    """The head, and its held-out scores of the tuning rows. `labels` has one for each row of the store."""
    anchors, extractor = trial.training, trial.plan.extractor
    classifier = cast(StreamingClassifier, trial.plan.classifier.fresh())
    anchored = _Anchored(extractor, trial.representation, trial.operands, anchors.labels, classifier)
    with blaming(classifier):
        total = classifier.statistics(anchors.inputs, anchors.labels, anchors.labels)
    size = TASK_ROWS if is_local() else REMOTE_STEPS * TASK_ROWS
    chunks = [summed[start : start + size] for start in range(0, len(summed), size)]
    tasks = ((rows, store.portion(extractor, rows), labels[rows]) for rows in chunks)
    with track("Statistics", len(summed)) as advance:
        for statistics, rows in zip(
            distribute(anchored.statistics, tasks, anchors.n_jobs), chunks, strict=True
        ):
            _added(total, statistics)
            advance(len(rows))
    halves = ((rows, store.portion(extractor, rows)) for rows in np.array_split(tuning, 2) if len(rows))
    gram = np.concatenate([anchors.inputs[:0], *distribute(anchored.gram, halves, anchors.n_jobs)])
    held_out: Training = replace(anchors, inputs=gram, labels=labels[tuning], groups=None)
    head = Head(classifier, np.arange(len(anchors.labels)), np.arange(anchors.n_classes), None)
    with blaming(classifier):
        return head, head.widened(classifier.fit_statistics(total, anchors, held_out), anchors.n_classes)
