"""What calibrating gives and costs under the default recipe, in ten folds.

    python -m benchmarks.calibration_cost [--seed 0] [--jobs -1] [NAME ...]

The time is the folds' processor time with a calibration part over that without. Diagrams are left out of both.
"""

import argparse
import time
import warnings

import numpy as np

from palace_core import PalaceWarning, load_dataset, metrics
from palace_core.engine.fitting import Problem, fit_plan
from palace_core.engine.planning import Settings
from palace_core.engine.predictions import Predictions
from palace_core.folds import cross_validation
from palace_core.parallel import blas_limit
from palace_plugins.experiments.graphs import NINE

RISK = 0.1


def cross_validated(problem, risk, seed, n_jobs):
    """The true labels, the predictions, and the seconds spent fitting."""
    splits = cross_validation(problem.classes, problem.labels, None, 10, seed)
    plans = [
        problem.plan(Settings.of(risk=risk, seed=seed + at), train) for at, (train, _) in enumerate(splits)
    ]
    problem.store.keep([plan.extractor for plan in plans], n_jobs)
    predictions, seconds = [], []
    with blas_limit(1):
        for plan, (_, test) in zip(plans, splits, strict=True):
            start = time.process_time()
            model = fit_plan(problem, plan, 1)
            seconds.append(time.process_time() - start)
            predictions += model.stream(problem.store, test, 1)
    truth = problem.labels[np.concatenate([test for _, test in splits])]
    return truth, Predictions.join(predictions), np.median(seconds)  # the first fit also loads compiled code


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=NINE)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    warnings.simplefilter("ignore", PalaceWarning)
    print("| Data | Accuracy | Points lost | Time | Certified | Error among them | Set coverage | Set size |")
    print("|---" * 8 + "|")
    costs = []
    for name in options.names:
        data = load_dataset(name)
        problem = Problem.of(data.samples, data.labels)
        truth, plain, plain_seconds = cross_validated(problem, None, options.seed, options.jobs)
        _, found, seconds = cross_validated(problem, RISK, options.seed, options.jobs)
        accuracy, guarantee = np.mean(found.codes == truth), Settings.of(risk=RISK).guarantee
        costs.append((100 * (np.mean(plain.codes == truth) - accuracy), seconds / plain_seconds))
        certificate, sets = (
            metrics.certificate(truth, found, guarantee),
            metrics.sets(truth, found, guarantee),
        )
        error = "-" if certificate["error"] is None else f"{certificate['error']:.1%}"
        print(
            f"| {name} | {accuracy:.1%} | {costs[-1][0]:.1f} | {costs[-1][1]:.2f}× | {certificate['coverage']:.0%} "
            f"| {error} | {sets['coverage']:.1%} | {sets['mean_size']:.2f} |",
            flush=True,
        )
    print("| Mean | | {:.2f} | {:.2f}× | | | | |".format(*np.mean(costs, axis=0)))


if __name__ == "__main__":
    main()
