"""The paper's result on Orbit5k."""

from functools import partial

import numpy as np

from palace_core.contracts import Experiment, Step, Table
from palace_plugins.experiments.paper_folds import FOLDS, QUICK_FOLDS, OuterFold, outer_folds, percent

AUTHORS = {"additive": (90.9, 1.2), "linear": (None, None)}
NOTES = [
    "Stratified folds and no calibration part. C, and the additive kernel's bandwidth, are tuned inside each.",
    "The orbits are our own random draw. An accuracy near 90% on 5,000 of them has a standard error of 0.4 points.",
    "The authors report a linear SVM about 30 points below the additive kernel in one comparison, on data "
    "that we could not identify.",
]


class Orbit(Experiment):
    """The paper's recipe on Orbit5k, with a linear kernel on the same landmarks beside the additive one."""

    name = "orbit5k"

    def run(self, quick: bool, n_jobs: int, step: Step) -> list[Table]:
        dataset, count = ("orbit5k:size=100,points=200", QUICK_FOLDS) if quick else ("orbit5k", FOLDS)
        folds = outer_folds(dataset, count, n_jobs)
        done = [step(f"Fold {at} of {count}", partial(_accuracies, fold)) for at, fold in enumerate(folds, 1)]
        rows = [
            {
                "kernel": kernel,
                "accuracy": percent(np.mean([fold[kernel] for fold in done])),
                "spread": percent(np.std([fold[kernel] for fold in done])),
                "authors": accuracy,
                "authors' spread": deviation,
            }
            for kernel, (accuracy, deviation) in AUTHORS.items()
        ]
        return [Table(f"Accuracy in percent on {dataset}, over {count} folds", rows, NOTES)]


def _accuracies(fold: OuterFold) -> dict[str, float]:
    return {
        "additive": fold.accuracy(fold.learner().best()),
        "linear": fold.accuracy(fold.learner(kernel="linear").best()),
    }
