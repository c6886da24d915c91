"""The experiments that the paper on the pairwise network (arXiv:2506.06322) lacks."""

import os
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

import palace_core
from palace_core.arrays import Array, Floats, Ints
from palace_core.contracts import Experiment, Step, Table
from palace_core.folds import Split, cross_validation
from palace_plugins.classifiers import voting
from palace_plugins.classifiers.blocks import Blocks

if TYPE_CHECKING:
    from palace_core.classifier import PalaceClassifier

SEED = 0
NETWORKS = {
    "compressed": "pairwise, compressed",
    "full": "pairwise, full",
    "single": "one network of the compressed form's size",
}


class Pairwise(Experiment):
    """The pairwise network: digits, growth by classes on mpeg7, its cost, and the firing rule."""

    name = "pairwise"

    def run(self, quick: bool, n_jobs: int, step: Step) -> list[Table]:
        from palace_core.loading import local_archive

        growing = [Table("mpeg7", [], ["Left out: it cannot be fetched, and PALACE_DATA has no mpeg7.zip."])]
        if local_archive("mpeg7"):
            shapes = _Shapes(quick, n_jobs)
            growing = [shapes.growth(step), shapes.cost(step)]
        return [_digits(quick, n_jobs, step), *growing, _firing(quick)]


def _digits(quick: bool, n_jobs: int, step: Step) -> Table:
    from sklearn.datasets import load_digits

    images, labels = (part[: 300 if quick else None] for part in load_digits(return_X_y=True))
    splits = cross_validation(np.arange(10), labels, None, 2 if quick else 10, SEED)
    rows = []
    for form, title in NETWORKS.items():
        fold = partial(_digits_fold, images / 16, labels, form, quick, n_jobs)
        folds = [
            step(f"digits, {form}, fold {at + 1}", partial(fold, split)) for at, split in enumerate(splits)
        ]
        right, abstains = (np.concatenate([one[key] for one in folds]) for key in ("right", "abstains"))
        rows.append(
            {
                "network": title,
                "weights": folds[0]["weights"],
                "accuracy %": 100 * right.mean(),
                "abstains %": 100 * abstains.mean(),
                "accuracy on the rest %": 100 * right[~abstains].mean(),
            }
        )
    note = "Accuracy counts the fallback's label where the network abstains."
    return Table(f"scikit-learn's digits, neural blocks, {len(splits)} folds", rows, [note])


def _digits_fold(images: Floats, labels: Ints, form: str, quick: bool, n_jobs: int, split: Split) -> Any:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    from palace_plugins.classifiers import PairwiseNetworkClassifier

    (train, test), pixels = split, images.shape[1]
    network = PairwiseNetworkClassifier(random_state=SEED, n_jobs=n_jobs)
    weights = (90 if form == "full" else 45) * (network.hidden * (pixels + 2) + 1)
    if form == "single":
        hidden = round((weights - 10) / (pixels + 11))
        single = MLPClassifier((hidden,), max_iter=30 if quick else 500, random_state=SEED)
        with warnings.catch_warnings(action="ignore" if quick else "default", category=ConvergenceWarning):
            predicted = single.fit(images[train], labels[train]).predict(images[test])
        weights, abstains = hidden * (pixels + 11) + 10, np.zeros(len(test), dtype=bool)
    else:
        network.set_params(form=form).fit(images[train], labels[train])
        predicted, abstains = (
            network.predict(images[test]),
            np.ma.getmaskarray(network.predict_strict(images[test])),
        )
    return {"weights": weights, "right": predicted == labels[test], "abstains": abstains}


class _Shapes:
    """mpeg7 under the default recipe, with its classes in a random order."""

    def __init__(self, quick: bool, n_jobs: int) -> None:
        data = palace_core.load_dataset("mpeg7")
        names, codes = np.unique(np.asarray(data.labels), return_inverse=True)
        labels = np.random.default_rng(SEED).permutation(len(names))[codes]
        self.n_classes, self.folds, self.n_jobs = (4, 2, n_jobs) if quick else (len(names), 5, n_jobs)
        rows = [np.flatnonzero(labels == label)[: 6 if quick else None] for label in range(self.n_classes)]
        self.samples = [data.samples[row] for row in np.concatenate(rows)]
        self.labels = labels[np.concatenate(rows)]

    def growth(self, step: Step) -> Table:
        splits = cross_validation(np.arange(self.n_classes), self.labels, None, self.folds, SEED)
        start, end, rows = self.n_classes // 2, self.n_classes, []
        for first, title in (
            (end, f"fitted on all {end}"),
            (start, f"grown from {start}, a class at a time"),
        ):
            accuracies = [
                step(f"mpeg7 from {first} classes, fold {at + 1}", partial(self._accuracy, first, *split))
                for at, split in enumerate(splits)
            ]
            rows.append(
                {"model": title, "accuracy %": 100 * np.mean(accuracies), "±": 100 * np.std(accuracies)}
            )
        gap = rows[0]["accuracy %"] - rows[1]["accuracy %"]
        note = f"Growing costs {gap:.1f} points. There is no calibration part."
        return Table(f"mpeg7, default recipe, normalised, {len(splits)} folds", rows, [note])

    def cost(self, step: Step) -> Table:
        adding, fitting = step("mpeg7, the time of the last class", self._seconds)
        row = {"adding, s": adding, "fitting again, s": fitting, "ratio": fitting / adding}
        note = "The faster of two runs, with a certificate and with the cache of diagrams off."
        return Table(f"Adding class {self.n_classes}", [row], [note])

    def _accuracy(self, first: int, train: Ints, test: Ints) -> float:
        model = self._fitted(train[self.labels[train] < first], risk=None)
        for label in range(first, self.n_classes):
            model.add_class(self._samples(train[self.labels[train] == label]), label)
        return float(np.mean(model.predict(self._samples(test)) == self.labels[test]))

    def _seconds(self) -> list[float]:
        rows, last = np.arange(len(self.labels)), self.n_classes - 1
        with _no_cache(), warnings.catch_warnings(action="ignore", category=palace_core.PalaceWarning):
            before, new = self._fitted(rows[self.labels < last]), self._samples(rows[self.labels == last])
            jobs = (lambda: copy(before).add_class(new, last), lambda: self._fitted(rows))
            return [min(_timed(job), _timed(job)) for job in jobs]

    def _fitted(self, rows: Ints, **options: Any) -> "PalaceClassifier":
        model = palace_core.PalaceClassifier(normalize=True, random_state=SEED, n_jobs=self.n_jobs, **options)
        return model.fit(self._samples(rows), self.labels[rows])

    def _samples(self, rows: Ints) -> list[Array]:
        return [self.samples[row] for row in rows]


def _timed(job: Callable[[], Any]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


@contextmanager
def _no_cache() -> Iterator[None]:
    limit = os.environ.get("PALACE_CACHE_GB", "")
    os.environ["PALACE_CACHE_GB"] = "0"
    try:
        yield
    finally:
        os.environ["PALACE_CACHE_GB"] = limit


class ScriptedBlocks(Blocks):
    """Blocks that read their margins off the input, a (samples, classes, classes) table."""

    eliminates_from: ClassVar[float] = 2

    def evaluate(self, inputs: Floats, first: Ints, second: Ints) -> Floats:
        return inputs[np.arange(len(inputs))[:, None], first, second]

    def margins(self, inputs: Floats, rows: Ints) -> Floats:
        upper = np.triu(inputs[rows], 1)
        margins = inputs[rows] if self.full else upper - upper.swapaxes(1, 2)
        return np.where(np.eye(self.n_classes, dtype=bool), np.inf, margins)


def _firing(quick: bool) -> Table:
    random, trials, rows = np.random.default_rng(SEED), 100 if quick else 2000, []
    every = np.arange(trials)
    for full in (False, True):
        for n_classes in (3, 10, 70):
            blocks = ScriptedBlocks(full=full, n_classes=n_classes)
            truth = random.integers(n_classes, size=trials)
            margins = random.choice([-1.0, 1.0], (trials, n_classes, n_classes))
            margins[every, truth], margins[every, :, truth] = 1, -1
            fires = voting.votes(blocks, margins).sum(axis=2) == n_classes - 1
            alone = (fires == np.eye(n_classes, dtype=bool)[truth]).all(axis=1)
            rival = (truth + random.integers(1, n_classes, size=trials)) % n_classes
            margins[every, truth, rival] = -1
            margins[every, rival, truth] = -1 if full else 1  # in the compressed form it is the same block
            strict = voting.strict(blocks, margins)
            rows.append(
                {
                    "form": "full" if full else "compressed",
                    "classes": n_classes,
                    "only the true class fires %": 100 * alone.mean(),
                    "one wrong block: abstains %": 100 * np.mean(strict == voting.ABSTAIN),
                    "wrong label %": 100 * np.mean((strict != voting.ABSTAIN) & (strict != truth)),
                }
            )
    note = (
        "The true class's blocks are right and all others vote at random. Then one of its blocks is inverted."
    )
    return Table(f"The firing rule, {trials} trials a row", rows, [note])
