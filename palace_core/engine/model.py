"""A fitted model, as plain data, and how it predicts."""

import os
from collections.abc import Generator, Iterable
from typing import Any

import numpy as np

from palace_core import storage
from palace_core.arrays import Array, Bools, Floats, Ints
from palace_core.certificates import Certificate, Evidence, Guarantee, Novelty, novelty_signals, probabilities
from palace_core.certificates.novelty import nearest_squares
from palace_core.data import Batch
from palace_core.engine.blame import renumbering
from palace_core.engine.chunks import cut
from palace_core.engine.diagrams import releases_gil
from palace_core.engine.extraction import Extracted, Extractor, Store
from palace_core.engine.head import Head
from palace_core.engine.predictions import Predictions
from palace_core.engine.representation import Encoded, Representation
from palace_core.errors import PalaceError
from palace_core.parallel import distribute, is_local
from palace_core.progress import track
from palace_core.record import Record

FIT, CALIBRATION, SPARE = range(3)
TASK_ROWS = 256
REMOTE_TASK_ROWS = 2048
"""A task for another process carries the model, so there they are fewer and larger."""
TASK_SIZE_PER_ROW = 1000


class Rows(Record):
    """What a model knows of each reference row, besides its encoding."""

    labels: Ints
    parts: Ints
    """FIT, CALIBRATION or SPARE."""
    groups: Array | None
    norms: Floats
    """The kernel of the row with itself."""
    signals: Floats
    """Its novelty signals. The first is the distance to the nearest fit row of another group."""


class Model(Record):
    """`head` saw fit rows only, and stands behind every certified label. `final` saw all rows."""

    parameters: dict[str, Any]
    """What was asked for, as `PalaceClassifier`'s arguments."""
    recipe: dict[str, Any]
    """The specs of what took part."""
    seed: int
    classes: Array
    extractor: Extractor
    representation: Representation
    reference: Encoded
    rows: Rows
    fit_groups: Array | None
    """Every group that `head` or the representation ever learnt from, as text."""
    retired: Ints
    """Hashes of the fit rows of removed classes."""
    head: Head
    final: Head | None
    held_out: Evidence
    temperature: float
    novelty: Novelty
    guarantee: Guarantee | None
    certificate: Certificate | None
    notes: list[str]

    @classmethod
    def load(cls, path: str | os.PathLike[str], plugins: Iterable[Any] = ()) -> "Model":
        model = storage.load(path, plugins)
        if not isinstance(model, Model):
            raise PalaceError(f"{path} holds a {type(model).__name__}, not a PalaceClassifier's model")
        return model

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if not key.startswith("_")}

    def statement(self) -> str:
        """What the model promises."""
        if self.certificate is None:
            return "The model has no certificate."
        return self.certificate.statement(self.classes.tolist())

    def extract(self, batch: Batch, n_jobs: int = 1) -> Extracted:
        return self.extractor.extract(batch, n_jobs)

    def compare(self, extracted: Extracted) -> tuple[Floats, Floats]:
        """The samples' kernel against the reference rows that a classifier uses, and their novelty signals."""
        encoded = self.representation.encode(extracted)
        operands = self.representation.operands(encoded)
        gram = self.representation.gram(operands, self._reference_operands())
        norms = self.representation.diagonal(operands, len(encoded))
        is_fit = self.rows.parts[: gram.shape[1]] == FIT
        distances = nearest(gram, norms, np.where(is_fit, self.rows.norms[: len(is_fit)], np.inf))
        return gram, signals_of(self.representation, extracted, distances)

    def predict(self, batch: Batch, n_jobs: int = 1) -> Predictions:
        return Predictions.join(list(self.stream(Store(batch), np.arange(len(batch)), n_jobs)))

    def stream(self, store: Store, rows: Ints, n_jobs: int) -> Generator[Predictions, None, None]:
        """Predictions for `rows`, a few hundred at a time, in bounded memory."""
        count = TASK_ROWS if is_local() else REMOTE_TASK_ROWS
        chunks = [rows[chunk] for chunk in cut(store.samples.sizes()[rows], count * TASK_SIZE_PER_ROW, count)]
        known = store.has(self.extractor)
        whole_tasks = len(chunks) > 1 and (is_local() if known else releases_gil(self.extractor.sources))
        outer, inner = (n_jobs, 1) if whole_tasks else (1, n_jobs)
        self._reference_operands()  # once, before threads race for it
        tasks = ((chunk, store.portion(self.extractor, chunk), inner) for chunk in chunks)
        with track("Predicting", len(rows)) as advance:
            for predictions in distribute(self._predict_task, tasks, outer):
                advance(len(predictions))
                yield predictions

    def _predict_task(self, task: tuple[Ints, Extracted | Batch, int]) -> Predictions:
        gram, signals = self.compare(extracted_of(self.extractor, *task))
        novel = self.novelty.flags(signals)
        scores = self.head.scores(gram, len(self.classes))
        certified, members = np.zeros(len(scores), dtype=bool), np.ones(scores.shape, dtype=bool)
        if self.certificate:
            certified, members = self.certificate.apply(scores, novel), self.certificate.sets(scores)
        if self.final:
            better = self.final.scores(gram, len(self.classes))
            overruled = certified & (better.argmax(axis=1) != scores.argmax(axis=1))
            scores = np.where(overruled[:, None], scores, better)
        members[np.arange(len(scores)), scores.argmax(axis=1)] = True
        return Predictions(
            self.classes, scores, probabilities(scores, self.temperature), certified, novel, members
        )

    def votes(self, batch: Batch, n_jobs: int = 1) -> Bools:
        """[sample, i, j] is whether class i wins its block with class j, in the model that certifies."""
        votes = getattr(self.head.classifier, "votes", None)
        if votes is None:
            raise PalaceError(f"classifier {self.head.classifier.spec()!r} has no pairwise blocks to vote")
        won = np.zeros((len(batch), len(self.classes), len(self.classes)), dtype=bool)
        for rows in cut(batch.sizes(), TASK_ROWS * TASK_SIZE_PER_ROW, TASK_ROWS):
            gram, _ = self.compare(extracted_of(self.extractor, rows, batch.take(rows), n_jobs))
            won[np.ix_(rows, self.head.classes, self.head.classes)] = votes(self.head.inputs(gram))
        return won

    def _reference_operands(self) -> list[Any]:
        if "_operands" not in vars(self):
            used = (self.final or self.head).columns[-1] + 1
            reference = (
                self.reference if used == len(self.reference) else self.reference.take(np.arange(used))
            )
            self._operands = self.representation.operands(reference)
        return self._operands


def extracted_of(extractor: Extractor, rows: Ints, portion: Extracted | Batch, n_jobs: int = 1) -> Extracted:
    """Finish what `Store.portion` began."""
    with renumbering(rows):
        return portion if isinstance(portion, Extracted) else extractor.extract(portion, n_jobs)


def nearest(gram: Floats, norms: Floats, column_norms: Floats, groups: Ints | None = None) -> Floats:
    """Each row's distance, in the kernel's space, to the nearest column.

    With `groups`, rows and columns are the same samples, and a row's own group does not count.
    """
    squares = nearest_squares(gram, norms, column_norms, None if groups is None else (groups, groups))
    alone: Bools = np.isinf(squares)
    return np.sqrt(np.where(alone | (squares < 1e-10 * norms), 0, squares))


def signals_of(representation: Representation, extracted: Extracted, distances: Floats) -> Floats:
    blocks = representation.blocks
    bars = (block.bars(extracted.diagrams) for block in blocks)  # each may be a copy, so one at a time
    return novelty_signals(distances, bars, [block.landmarks() for block in blocks])
