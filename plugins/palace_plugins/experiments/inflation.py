"""Domain inflation: one far bar that says nothing of the class stretches the frame of the diagrams."""

from functools import cache, partial
from typing import Any

import numpy as np

from palace_core.arrays import Array, Floats, Ints
from palace_core.contracts import Experiment, Step, Strategy, Table
from palace_core.data import Bars, Dataset, Diagrams
from palace_core.landmarks.configuration import Configuration
from palace_core.landmarks.cover import resolve_tau
from palace_plugins.experiments.paper_folds import percent
from palace_plugins.strategies.grid import Grid
from palace_plugins.strategies.sampled import FarthestPoints, Multiscale

BUDGET, KEPT_BARS = 11, 30
AUTHORS_SAMPLING = 0.945
AUTHORS_GRID = {1: 0.95, 2: 0.67, 3: 0.32, 4: 0.49, 5: 0.49, 8: 0.25}
QUICK_LENGTHS = (1, 8)


class UninflatedScale(Strategy):
    """`fps` with the authors' τ, the mean largest height before inflation, from the training diagrams."""

    name = "fps"

    def place(self, bars: Bars, labels: Ints, seed: int) -> Configuration:
        tau = resolve_tau(bars.where(bars.values[:, 0] > 0), "largest")  # only the added bar is born at 0
        return FarthestPoints(k=BUDGET, class_aware=False, alpha=0.75, tau=tau).place(bars, labels, seed)


STRATEGIES = (UninflatedScale(), Multiscale(k=BUDGET, class_aware=False), Grid(k=BUDGET))


class Inflation(Experiment):
    """Accuracy of each landmark strategy as a useless bar (0, ℓ) is added to every diagram."""

    name = "inflation"

    def run(self, quick: bool, n_jobs: int, step: Step) -> list[Table]:
        holes, folds = cache(partial(annuli_holes, n_jobs)), 3 if quick else 10

        def accuracies(length: int, drawn: bool) -> dict[str, float]:
            bars, labels = holes()
            lowest = 1 if drawn else length
            lengths = np.random.default_rng(0).uniform(lowest, length, len(bars))
            return _accuracies(inflated(bars, lengths), labels, folds, n_jobs)

        same, drawn = [], []
        for length in QUICK_LENGTHS if quick else AUTHORS_GRID:
            ours = step(f"same-{length}-{folds}", partial(accuracies, length, False))
            authors = {"authors' fps": AUTHORS_SAMPLING, "authors' grid": AUTHORS_GRID[length]}
            same.append({"ℓ": length} | _percent(ours | authors))
            if length > 1:
                ours = step(f"drawn-{length}-{folds}", partial(accuracies, length, True))
                drawn.append({"ℓ up to": length} | _percent(ours))
        setting = (
            f"Accuracy in percent on the annuli: {folds} folds, {BUDGET} landmarks, additive kernel, SVM."
        )
        return [
            Table("Domain inflation: the same ℓ in every diagram", same, [setting]),
            Table("The harder variant: ℓ drawn for each diagram, uniformly from 1 up", drawn),
        ]


def annuli_holes(n_jobs: int) -> tuple[Bars, Array]:
    """The annuli's most persistent H1 bars in squared radii, as in the paper, and the labels."""
    from palace_core import compute_diagrams, load_dataset
    from palace_core.engine.preparation import prepare

    data = load_dataset("annuli")
    holes = compute_diagrams(data.samples, "alpha", n_jobs=n_jobs).parts["H1"]
    squared = Diagrams({"H1": Bars(holes.values**2, holes.offsets)})
    return prepare(squared, KEPT_BARS, pool=False).parts["H1"], np.asarray(data.labels)


def inflated(bars: Bars, lengths: Floats) -> Bars:
    """Each diagram with one more bar, from 0 to its own length."""
    added = Bars(np.column_stack([np.zeros(len(bars)), lengths]), np.arange(len(bars) + 1))
    return Bars.pool([bars, added])


def _accuracies(bars: Bars, labels: Array, folds: int, n_jobs: int) -> dict[str, float]:
    from palace_core import evaluate

    data = Dataset("annuli", Diagrams({"H1": bars}), labels)
    recipe: dict[str, Any] = {"preset": "paper", "kernel": "additive:q=0.25", "risk": None}
    return {
        strategy.name: evaluate(data, folds=folds, n_jobs=n_jobs, strategy=strategy, **recipe).accuracy
        for strategy in STRATEGIES
    }


def _percent(shares: dict[str, float]) -> dict[str, float]:
    return {name: percent(share) for name, share in shares.items()}
