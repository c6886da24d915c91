"""The paper's results on graphs: accuracy with a filtration selected in each fold, and the selectors' merit.

Each candidate of the pool is embedded once a fold. Its Gram matrix serves every selector and the SVM.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, ClassVar, Literal

import numpy as np

from palace_core.catalog import installed
from palace_core.contracts import Experiment, Step, Table
from palace_core.data import Dataset, Graphs, offsets_of
from palace_core.folds import hold_out
from palace_core.parallel import spread
from palace_plugins.experiments.paper_folds import FOLDS, QUICK_FOLDS, OuterFold, outer_folds, percent

PICKERS = ("cv", "mahalanobis")
# The authors' accuracies with each of these.
ACCURACIES = {
    "MUTAG": (86.4, 83.0),
    "PTC_MR": (57.0, 60.2),
    "COX2": (79.4, 79.8),
    "DHFR": (80.5, 75.7),
    "PROTEINS": (70.6, 71.4),
    "NCI1": (70.8, 71.4),
    "NCI109": (70.3, 71.3),
    "IMDB-BINARY": (65.3, 65.5),
    "IMDB-MULTI": (43.5, 43.2),
    "DD": (75.9, 75.8),
}
COLUMNS = (*PICKERS, *(f"authors' {picker}" for picker in PICKERS))
NINE = [name for name in ACCURACIES if name != "DD"]
CHEMICAL = ("COX2", "DHFR", "MUTAG", "NCI1", "PTC_MR")
CORRELATIONS = {
    "mahalanobis": dict(zip(CHEMICAL, (0.70, 0.82, 0.72, 0.81, 0.57), strict=True)),
    "fisher": dict(zip(CHEMICAL, (-0.53, 0.36, 0.75, 0.31, 0.39), strict=True)),
    "margin": dict(zip(CHEMICAL, (-0.43, -0.11, -0.24, -0.28, 0.01), strict=True)),
    "distortion": {},
    "cv": {},
}
FINALISTS = 4
GENERATED = "generated"

Results = dict[str, list[dict[str, Any]]]
"""For each data set, each fold's outcome."""


class OverThePool(Experiment):
    """`dataset` runs one set alone. A training part of more than twice `screen` graphs has the pool scored on
    that many of them, and only each selector's finalists on all; with none, everything is scored on all.
    """

    datasets: ClassVar[Sequence[str]] = ()

    dataset: str | None = None
    repeats: int = 1
    persistence: Literal["extended", "union"] = "extended"
    screen: int | None = 1000

    def __post_init__(self) -> None:
        self.require("dataset", self.dataset in (None, *self.datasets), f"one of {', '.join(self.datasets)}")
        self.require("repeats", 1 <= self.repeats <= 100, "from 1 to 100")
        self.require("screen", self.screen is None or self.screen >= 20, "at least 20, or none")

    def results(self, quick: bool, n_jobs: int, step: Step, pickers: Sequence[str]) -> Results:
        results = {}
        for name in [GENERATED] if quick else [self.dataset] if self.dataset else self.datasets:
            data, count = (ringed_trees(), QUICK_FOLDS) if quick else (name, FOLDS)
            folds = outer_folds(data, count, n_jobs, self.repeats, f"paper:persistence={self.persistence}")
            survey = quick or name in CHEMICAL
            results[name] = [
                step(
                    f"{name}, fold {at} of {len(folds)}",
                    partial(contest, fold, pickers, survey, self.screen),
                )
                for at, fold in enumerate(folds, 1)
            ]
        return results

    def screening(self, results: Results, consequence: str) -> list[str]:
        screened = [name for name, folds in results.items() if folds[0]["screened"]]
        note = (
            f"On {' and '.join(screened)} the pool is tried on about {self.screen:,} of each fold's training graphs, "
            f"{consequence}. `{self.name}:screen=none` uses them all, and takes far longer."
        )
        return [note] if screened else []

    def correlations(self, results: Results) -> Table:
        results = {name: folds for name, folds in results.items() if name in (*CHEMICAL, GENERATED)}
        rows = []
        for selector, authors in CORRELATIONS.items():
            own = {
                name: {
                    "inner accuracy": _spearman(folds, selector, "cv"),
                    "authors": authors.get(name),
                    "test accuracy": _spearman(folds, selector, "accuracy"),
                }
                for name, folds in results.items()
            }
            if len(own) == len(CHEMICAL):
                own["mean"] = _mean_row(list(own.values()), digits=2)
            rows += [{"selector": selector, "data": name, **row} for name, row in own.items()]
        notes = [
            "Each candidate's score and accuracies are averaged over the folds. The authors correlate with the inner "
            "accuracy, which comes from the same training graphs as the score; the test accuracy does not.",
            "The authors' figures are from their first version, which had no cap on the radii.",
            *self.screening(results, "for both the scores and the SVM"),
        ]
        return Table("Spearman correlation over the pool of each selector's score with accuracy", rows, notes)


class GraphTable(OverThePool):
    """The paper's recipe on ten graph sets, selecting by `cv` and by `mahalanobis`, and the selectors' table."""

    name = "graphs"
    datasets = tuple(ACCURACIES)

    def run(self, quick: bool, n_jobs: int, step: Step) -> list[Table]:
        results = self.results(quick, n_jobs, step, PICKERS)
        rows = {name: _row(name, folds) for name, folds in results.items()}
        if rows.keys() >= set(NINE):
            figures = [{key: rows[name][key] for key in COLUMNS} for name in NINE]
            rows["mean"] = {"data": "mean without DD", **_mean_row(figures, digits=1)}
        notes = [
            "Stratified folds and no calibration part. The filtration and C are chosen inside each fold.",
            "The authors' figures are means over 5 repeats, on the diagrams that `persistence=union` gives.",
            *self.screening(results, f"and each selector's best {FINALISTS} on all of them"),
        ]
        tables = [
            Table("Accuracy in percent, by selector", list(rows.values()), notes),
            self.correlations(results),
        ]
        return [table for table in tables if table.rows]


class Selectors(OverThePool):
    """How well each selector's score follows accuracy over the pool, on the five chemical sets."""

    name = "selectors"
    datasets = CHEMICAL

    def run(self, quick: bool, n_jobs: int, step: Step) -> list[Table]:
        return [self.correlations(self.results(quick, n_jobs, step, pickers=()))]


def contest(fold: OuterFold, pickers: Sequence[str], survey: bool, screen: int | None) -> dict[str, Any]:
    """What each of `pickers` picks, and its test accuracy. A `survey` has every candidate's, and all its scores."""
    scorers = {name: installed().build("selector", name) for name in (CORRELATIONS if survey else pickers)}
    whole = tried = fold.learner()
    if screen and len(fold.train) > 2 * screen:
        _, sample = hold_out(fold.problem.classes, whole.labels, None, screen / len(fold.train), whole.seed)
        tried = fold.learner(fold.train[sample])
    specs = [source.spec() for source in whole.plan.extractor.sources]

    def judge(source: int) -> dict[str, float]:
        candidate = tried.only(source, channels=False)
        scores = {name: float(scorer.score(candidate)) for name, scorer in scorers.items()}
        return scores | {"accuracy": fold.accuracy(candidate.best())} if survey else scores

    judged = list(spread(judge, range(len(specs)), fold.n_jobs))
    on_all = cache(partial(whole.only, channels=False))
    picks = {}
    for name in pickers:
        finalists, scores = list(range(len(specs))), [one[name] for one in judged]
        if tried is not whole:
            finalists = sorted(sorted(finalists, key=scores.__getitem__, reverse=True)[:FINALISTS])
            scores = list(spread(scorers[name].score, list(map(on_all, finalists)), fold.n_jobs))
        winner = finalists[np.isclose(scores, max(scores), rtol=1e-9, atol=0).argmax()]
        picks[name] = {"filtration": specs[winner], "accuracy": fold.accuracy(on_all(winner).best())}
    return {"candidates": judged, "picks": picks, "screened": tried is not whole}


def ringed_trees(count: int = 40, nodes: int = 12) -> Dataset:
    """Small labelled graphs for the quick mode: random trees, with one further edge or with three."""
    rng, classes = np.random.default_rng(0), np.arange(count) % 2
    links = []
    for index, label in enumerate(classes):
        tree = np.column_stack([np.arange(1, nodes), rng.integers(np.arange(1, nodes))])
        links.append(index * nodes + np.vstack([tree, rng.integers(nodes, size=(1 + 2 * label, 2))]))
    labels = rng.integers(3, size=count * nodes)
    return Dataset(
        GENERATED, Graphs.simplified(offsets_of([nodes] * count), np.vstack(links), labels), classes
    )


def _spearman(folds: list[dict[str, Any]], *keys: str) -> float:
    from scipy.stats import spearmanr

    table = [[[candidate[key] for key in keys] for candidate in fold["candidates"]] for fold in folds]
    return round(float(spearmanr(np.mean(table, axis=0).round(12))[0]), 2)  # rounded, so that equals tie


def _mean_row(rows: list[dict[str, Any]], digits: int) -> dict[str, Any]:
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    return {key: None if None in own else round(float(np.mean(own)), digits) for key, own in columns.items()}


def _row(name: str, folds: list[dict[str, Any]]) -> dict[str, Any]:
    row: dict[str, Any] = {"data": name}
    for picker, authors in zip(PICKERS, ACCURACIES.get(name, (None, None)), strict=True):
        accuracies = [fold["picks"][picker]["accuracy"] for fold in folds]
        row[picker], row[f"{picker} spread"] = percent(np.mean(accuracies)), percent(np.std(accuracies))
        row[f"authors' {picker}"] = authors
    picked = Counter(pick["filtration"] for fold in folds for pick in fold["picks"].values())
    return row | {"picked most": picked.most_common(1)[0][0]}
