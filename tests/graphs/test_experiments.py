"""The experiments share work between selectors, and must still be what `palace run` does."""

import networkx as nx
import numpy as np
import pytest
from graphs.graph_cases import pack

from palace_core import load_dataset
from palace_core.engine.diagrams import expand_sources
from palace_core.evaluation import evaluate
from palace_plugins.experiments import graphs as experiment
from palace_plugins.experiments.orbit import Orbit
from palace_plugins.experiments.paper_folds import outer_folds
from palace_plugins.presets.paper import Paper

pytestmark = pytest.mark.filterwarnings("ignore:the SVM stopped short")


def run(dataset, **recipe):
    return evaluate(dataset, folds=2, preset="paper", risk=None, baseline=False, n_jobs=1, **recipe)


def first_contest(data, screen, pickers=experiment.PICKERS):
    return experiment.contest(outer_folds(data, 2, n_jobs=1)[0], pickers, False, screen)


@pytest.mark.parametrize("persistence", ["extended", "union"])
def test_the_pool_drops_label_filtrations_where_there_are_no_labels(persistence):
    for graphs, size in [(experiment.ringed_trees().samples, 64), (pack([nx.path_graph(3)]), 54)]:
        sources = expand_sources(Paper(persistence).recipe(graphs).filtration, graphs)
        assert len({frozenset(source.identity()) for source in sources}) == size
        assert {member.persistence for source in sources for member in source.members} == {persistence}


def test_picks_and_accuracies_are_those_of_a_run():
    data = experiment.ringed_trees(count=60)
    for selector, pick in first_contest(data, screen=None)["picks"].items():
        fold = run(data, selector=selector).folds[0]
        assert ([pick["filtration"]], pick["accuracy"]) == (fold.recipe["filtration"], fold.accuracy)


def test_screening_with_every_candidate_a_finalist_changes_no_pick(monkeypatch):
    monkeypatch.setattr(experiment, "FINALISTS", 64)
    data = experiment.ringed_trees(count=100)
    screened, exact = (first_contest(data, screen, ["mahalanobis"]) for screen in (20, None))
    assert screened["screened"]
    assert screened["candidates"] != exact["candidates"]
    assert screened["picks"] == exact["picks"]


def test_a_screened_pick_does_not_see_the_test_labels():
    fold = outer_folds(experiment.ringed_trees(count=100), 2, n_jobs=1)[0]
    before = experiment.contest(fold, ["mahalanobis"], False, 20)["picks"]["mahalanobis"]
    fold.problem.labels[fold.test] ^= 1
    after = experiment.contest(fold, ["mahalanobis"], False, 20)["picks"]["mahalanobis"]
    assert after == {"filtration": before["filtration"], "accuracy": pytest.approx(1 - before["accuracy"])}


def test_the_full_tables_are_made_of_their_steps():
    def fold(accuracy):
        scores = [dict.fromkeys(experiment.CORRELATIONS, rank) | {"accuracy": -rank} for rank in range(3)]
        picks = {picker: {"filtration": "degree", "accuracy": accuracy} for picker in experiment.PICKERS}
        return {"candidates": scores, "picks": picks, "screened": False}

    class Finished(experiment.GraphTable):
        def results(self, *_):
            return {name: [fold(0.9)] if name == "DD" else [fold(0.5), fold(0.7)] for name in self.datasets}

    accuracies, correlations = Finished().run(False, 1, None)
    assert (accuracies.rows[0]["cv"], accuracies.rows[0]["cv spread"]) == (60, 10)
    assert (accuracies.rows[-1]["cv"], accuracies.rows[-1]["authors' cv"]) == (60, 69.3)
    assert list(correlations.rows[5].values()) == ["mahalanobis", "mean", 1, 0.72, -1]


def test_the_orbit_rows_are_those_of_a_run():
    (table,) = Orbit().run(True, 1, lambda _, compute: compute())
    data = load_dataset("orbit5k:size=100,points=200")
    expected = [run(data).accuracy, run(data, kernel="linear").accuracy]
    np.testing.assert_allclose([row["accuracy"] for row in table.rows], 100 * np.array(expected), atol=0.05)
