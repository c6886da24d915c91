"""The outer folds of `palace run --preset paper --risk none`, opened up so that recipes can share work."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from palace_core import load_dataset
from palace_core.arrays import Ints
from palace_core.catalog import installed
from palace_core.data import Dataset
from palace_core.engine.fitting import Problem, learner_for
from palace_core.engine.learning import Learner, Trial
from palace_core.engine.planning import Settings
from palace_core.folds import cross_validation

FOLDS, QUICK_FOLDS = 10, 2


@dataclass(eq=False)
class OuterFold:
    problem: Problem
    train: Ints
    test: Ints
    preset: str
    seed: int
    n_jobs: int

    def learner(self, rows: Ints | None = None, **recipe: Any) -> Learner:
        """The paper's recipe, with some parts replaced, on the training rows or some of them."""
        plan = self.problem.plan(Settings.of(self.preset, risk=None, seed=self.seed, **recipe), self.train)
        self.problem.store.keep([plan.extractor], self.n_jobs)  # once for all folds
        return learner_for(self.problem, plan, self.n_jobs, rows)

    def accuracy(self, trial: Trial) -> float:
        """On the test rows."""
        representation = trial.representation
        tested = self.problem.store.extract(trial.plan.extractor, self.test, 1)
        gram = representation.gram(representation.operands(representation.encode(tested)), trial.operands)
        scores = trial.head.scores(gram, trial.training.n_classes)
        return float(np.mean(scores.argmax(axis=1) == self.problem.labels[self.test]))


def outer_folds(
    dataset: str | Dataset, count: int, n_jobs: int, repeats: int = 1, preset: str = "paper"
) -> list[OuterFold]:
    data = load_named(dataset) if isinstance(dataset, str) else dataset
    problem = Problem.of(data.samples, data.labels)
    return [
        OuterFold(problem, train, test, preset, seed, n_jobs)
        for seed in range(repeats)
        for train, test in cross_validation(problem.classes, problem.labels, None, count, seed)
    ]


def percent(share: float) -> float:
    return round(100 * float(share), 1)


def load_named(spec: str) -> Dataset:
    """The registry pins the smaller TU sets by their hashes, and knows the others only as `tu:NAME`."""
    return load_dataset(spec if installed().named("dataset", spec.partition(":")[0]) else f"tu:{spec}")
