"""Nested cross-validation: every choice is made inside a fold, and each diagram is computed once."""

import platform
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from palace_core import metrics
from palace_core.arrays import Array, Floats, Ints
from palace_core.catalog import installed
from palace_core.contracts import Recipe
from palace_core.data import Dataset
from palace_core.engine.blame import naming
from palace_core.engine.extraction import Store
from palace_core.engine.fitting import Problem, fit_plan
from palace_core.engine.model import Model
from palace_core.engine.planning import Plan, Settings
from palace_core.engine.predictions import Predictions
from palace_core.engine.samples import as_batch, coded
from palace_core.environment import LIBRARIES, memory_bytes
from palace_core.errors import PalaceError, PalaceWarning
from palace_core.folds import Split, cross_validation, hold_out
from palace_core.parallel import blas_limit, cores, spread
from palace_core.progress import track

BASELINE_TUNING_ROWS = 1500


@dataclass(eq=False)
class Fold:
    """One model's results on the rows that it did not see. `truth` indexes the predictions' classes."""

    repeat: int
    rows: Ints
    truth: Ints
    predictions: Predictions
    recipe: dict[str, Any]
    notes: list[str]
    majority: float
    geometry: float | None

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.predictions.codes == self.truth))


@dataclass(eq=False)
class Evaluation:
    """The folds' rows index `tested`, which is `dataset` unless a test set was given."""

    dataset: Dataset
    tested: Dataset
    settings: Settings
    problem: Problem
    folds: list[Fold]
    model: Model
    """The first fold's."""
    seconds: dict[str, float]

    @property
    def classes(self) -> Array:
        return self.problem.classes

    @property
    def accuracy(self) -> float:
        return float(np.mean([fold.accuracy for fold in self.folds]))

    def pooled(self) -> tuple[Ints, Predictions]:
        """The true classes and the predictions of all folds, end to end."""
        truth = np.concatenate([fold.truth for fold in self.folds])
        return truth, Predictions.join([fold.predictions for fold in self.folds])

    def weights(self) -> Floats | None:
        """For `pooled` rows, one over the size of the row's group: the guarantee counts each group once."""
        if self.tested.groups is None:
            return None
        groups = np.unique(np.asarray(self.tested.groups), return_inverse=True)[1].ravel()
        return 1 / np.bincount(groups)[groups][np.concatenate([fold.rows for fold in self.folds])]

    def summary(self) -> dict[str, Any]:
        """What `palace run --json` prints."""
        truth, predictions = self.pooled()
        accuracies = [fold.accuracy for fold in self.folds]
        geometry = [fold.geometry for fold in self.folds if fold.geometry is not None]
        guarantee, weights = self.settings.guarantee, self.weights()
        providers = {entry.provider: entry.version for entry in installed().entries}
        return {
            "accuracy": self.accuracy,
            "accuracy_std": float(np.std(accuracies)),
            "balanced_accuracy": metrics.balanced_accuracy(truth, predictions),
            "roc_auc": metrics.mean_roc_auc([(fold.truth, fold.predictions) for fold in self.folds]),
            "fold_accuracies": accuracies,
            "baselines": {
                "majority": float(np.mean([fold.majority for fold in self.folds])),
                "geometry": float(np.mean(geometry)) if geometry else None,
            },
            "certificate": metrics.certificate(truth, predictions, guarantee, weights),
            "sets": metrics.sets(truth, predictions, guarantee, weights),
            "novel": float(predictions.novel.mean()),
            "dataset": {
                "name": self.dataset.name,
                "kind": self.problem.kind.name,
                "samples": len(self.problem.labels),
                "classes": len(self.classes),
                "groups": None if self.problem.group_names is None else len(self.problem.group_names),
                "left_out": len(self.dataset.left_out),
                "test": None if self.tested is self.dataset else self.tested.name,
            },
            "recipe": _over_folds([fold.recipe for fold in self.folds]),
            "seed": self.settings.seed,
            "notes": self.notes(),
            "seconds": self.seconds,
            "versions": {"python": platform.python_version(), **providers}
            | {name: version(name) for name in LIBRARIES},
        }

    def notes(self) -> list[str]:
        """The messages of the first fold that has any, since the other folds' differ only in their figures."""
        noted = [fold.notes for fold in self.folds if fold.notes]
        where = f"In {len(noted)} of {len(self.folds)} folds: " if len(noted) < len(self.folds) else ""
        return [where + note for note in noted[0]] if noted else []


def evaluate(
    dataset: Dataset,
    *,
    folds: int = 10,
    repeats: int = 1,
    test_size: float | None = None,
    test: Dataset | None = None,
    baseline: bool = True,
    n_jobs: int | None = -1,
    **recipe: Any,
) -> Evaluation:
    """What `palace run` does. `recipe` takes `PalaceClassifier`'s options, with `seed` for `random_state`."""
    for given in (dataset, dataset if test is None else test):
        if not isinstance(given, Dataset):
            raise PalaceError(f"evaluate takes a Dataset, as from load_dataset, not a {type(given).__name__}")
    if test is not None and test_size is not None:
        raise PalaceError("give a test set or a test size, not both")
    if repeats < 1:
        raise PalaceError(f"repeats must be at least 1, not {repeats}")
    kind, n_jobs = recipe.pop("input", None), n_jobs or 1
    settings, seconds = Settings.of(**recipe), dict[str, float]()
    with naming(dataset), blas_limit(n_jobs):
        problem = Problem.of(dataset.samples, dataset.labels, dataset.groups, kind)
        tested, truth = problem.store, problem.labels
        if test is not None:
            with naming(test):
                tested = Store(as_batch(test.samples, problem.kind)[0])
                truth = _test_labels(problem, dataset, test)
        splits = [
            (repeat, *split)
            for repeat in range(repeats)
            for split in _splits(problem, folds, test_size, test, (settings.seed + repeat) % 2**32)
        ]
        with _timed(seconds, "diagrams"):
            plans = [
                _plans(problem, settings, index, split[1], baseline) for index, split in enumerate(splits)
            ]
            extractors = [plan.extractor for pair in plans for plan in pair]
            streams = plans[0][0].streams
            if len(splits) > 1 or not streams:
                problem.store.keep(extractors, n_jobs, if_small=streams)
            if test is not None:
                with naming(test):
                    tested.keep(extractors, n_jobs, if_small=True)

        # Folds share the cores best. One large fit spreads its own chunks instead.
        affordable = max(memory_bytes() // (2 * plans[0][0].gram_bytes()), 1)
        outer = 1 if streams else min(cores(n_jobs), len(splits), affordable)
        inner = n_jobs if outer == 1 else 1

        def run(index: int) -> tuple[Fold, Model | None]:
            repeat, train, rows = splits[index]
            outcomes = []
            for plan in reversed(plans[index]):
                model = fit_plan(problem, plan, inner)
                with naming(test or dataset):
                    outcomes.append(Predictions.join(list(model.stream(tested, rows, inner))))
            *geometry, predictions = outcomes
            majority = float(np.mean(truth[rows] == np.bincount(problem.labels[train]).argmax()))
            simple = float(np.mean(geometry[0].codes == truth[rows])) if geometry else None
            fold = Fold(repeat, rows, truth[rows], predictions, model.recipe, model.notes, majority, simple)
            return fold, model if index == 0 else None

        done = []
        with _timed(seconds, "folds"), track("Folds", len(splits)) as advance:
            for outcome in spread(run, range(len(splits)), outer):
                done.append(outcome)
                advance(1)
    first = done[0][1]
    assert first is not None
    return Evaluation(dataset, test or dataset, settings, problem, [fold for fold, _ in done], first, seconds)


def _splits(
    problem: Problem, folds: int, test_size: float | None, test: Dataset | None, seed: int
) -> list[Split]:
    if test is not None:
        return [(np.arange(len(problem.labels)), np.arange(len(test.samples)))]
    if test_size is not None:
        return [hold_out(problem.classes, problem.labels, problem.groups, test_size, seed)]
    return cross_validation(problem.classes, problem.labels, problem.groups, folds, seed)


def _plans(problem: Problem, settings: Settings, index: int, rows: Ints, baseline: bool) -> list[Plan]:
    """The recipe's plan and, with the same classifier on all the training rows, the geometry baseline's."""
    # A seed for each fold, or all would draw nearly the same calibration rows.
    settings = replace(settings, seed=(settings.seed + index) % 2**32)
    plans = [problem.plan(settings, rows)]
    if baseline and problem.kind.baseline:
        recipe = Recipe(filtration=[], channel=[problem.kind.baseline], classifier=plans[0].classifier)
        plans.append(
            _tuned_on_a_part(problem, problem.plan(replace(settings, recipe=recipe, guarantee=None), rows))
        )
    return plans


def _tuned_on_a_part(problem: Problem, plan: Plan) -> Plan:
    """The baseline needs no held-out score of every row. It is tuned on some, and solved once on all."""
    rows = np.random.default_rng(plan.settings.seed).permutation(plan.fit_rows)
    tuning, rest = np.sort(rows[:BASELINE_TUNING_ROWS]), np.sort(rows[BASELINE_TUNING_ROWS:])
    if plan.streams or not np.isin(problem.labels[rest], problem.labels[tuning]).all():
        return plan
    return replace(plan, fit_rows=tuning, spare_rows=rest)


def _test_labels(problem: Problem, dataset: Dataset, test: Dataset) -> Ints:
    if test.labels is None:
        raise PalaceError(
            f"the test set {test.name} has no labels; `palace fit` and `palace predict` need none"
        )
    # By spelling, since one file's labels may be read as numbers and the other's as text.
    codes = {str(label): code for code, label in enumerate(problem.classes.tolist())}
    codes |= {label: code for code, label in enumerate(problem.classes.tolist())}
    distinct, positions = coded(test.labels, len(test.samples), "test label")
    labels = [label if label in codes else str(label) for label in distinct.tolist()]
    if unknown := sorted({label for label in labels if label not in codes}):
        raise PalaceError(f"the test set has labels that the training set lacks: {', '.join(unknown[:10])}")
    if dataset.groups is not None and test.groups is not None:
        shared = np.intersect1d(np.asarray(dataset.groups).astype(str), np.asarray(test.groups).astype(str))
        if len(shared):
            message = f"{len(shared)} groups, such as {shared[0]}, are in both the training and the test set"
            warnings.warn(f"{message}, which flatters the result", PalaceWarning, stacklevel=3)
    return np.array([codes[label] for label in labels])[positions]


def _over_folds(recipes: list[dict[str, Any]]) -> dict[str, Any]:
    """Each part's commonest choice, and under "varies" how often each was made where the folds differ."""
    common, varies = {}, {}
    for role in recipes[0]:
        spelled = [" ".join(r[role]) if isinstance(r[role], list) else r[role] for r in recipes]
        counts = Counter(spelled).most_common()
        common[role] = recipes[spelled.index(counts[0][0])][role]
        if len(counts) > 1:
            varies[role] = dict(counts)
    return common | {"varies": varies}


@contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[stage] = time.perf_counter() - start
