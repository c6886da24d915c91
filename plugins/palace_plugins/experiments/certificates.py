"""How often the paper's centroid certificate fires, and how often its distortion theorem applies."""

from functools import partial
from typing import Any

import numpy as np

from palace_core.contracts import Experiment, Step, Table
from palace_core.data import Clouds, Dataset
from palace_plugins.experiments.graphs import ACCURACIES, GENERATED, ringed_trees
from palace_plugins.experiments.paper_folds import percent

ORBIT, RINGS = "orbit5k", "easy rings"
PLUG_IN = ("pinelis", "gaussian", "bernstein")
AUTHORS_RATIOS = {ORBIT: dict(zip(PLUG_IN, (29, 10.7, 4.6), strict=True))}
AUTHORS_SHARES = {"non-interfering": "at most 0.2", "meet the floor": 99.9}
AUDITED_ROWS, PAIRS = 500, 300

GRAPH_RECIPE = {"filtration": "heat-kernel:t=10"}
RECIPES = {
    ORBIT: {"kernel": "additive:q=0.9"},
    RINGS: {
        "filtration": "alpha",
        "vectorizer": "landmarks:bars=1",
        "strategy": "multiscale:k=2",
        "kernel": "gaussian",
    },
}


class Certificates(Experiment):
    """The centroid certificate's firing rates and the audit's shares, on the paper's eleven sets and an easy one."""

    name = "certificates"

    def run(self, quick: bool, n_jobs: int, step: Step) -> list[Table]:
        names = [GENERATED, RINGS] if quick else [ORBIT, *ACCURACIES, RINGS]
        found = {name: step(name, partial(_measured, name, quick, n_jobs)) for name in names}
        return [_firing(found), _ratios(found), _shares(found)]


def rings(count: int, seed: int = 0) -> Dataset:
    """Twelve points on a circle of radius about 10 or about 30: a task that one bar settles."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % 2
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    points = (10 + 20 * labels[:, None, None]) * circle + rng.normal(0, 0.1, (count, *circle.shape))
    return Dataset(RINGS, Clouds.of(list(points)), labels)


def _measured(name: str, quick: bool, n_jobs: int) -> dict[str, Any]:
    from palace_core import evaluate
    from palace_core.audit import audit
    from palace_core.certificates.centroid import centroid_certificate
    from palace_plugins.experiments.paper_folds import load_named

    generators = {RINGS: partial(rings, 2400 if quick else 4000), GENERATED: partial(ringed_trees, 200)}
    data = generators[name]() if name in generators else load_named(name)
    recipe: dict[str, Any] = {"preset": "paper", "classifier": "pairwise-ridge"} | RECIPES.get(
        name, GRAPH_RECIPE
    )
    evaluation = evaluate(data, test_size=0.1, baseline=False, n_jobs=n_jobs, **recipe)
    fold, model, labels = evaluation.folds[0], evaluation.model, evaluation.problem.labels
    forms = centroid_certificate(model, data.samples.take(fold.rows))
    training = np.setdiff1d(np.arange(len(labels)), fold.rows)
    rows = np.sort(np.random.default_rng(0).permutation(training)[:AUDITED_ROWS])
    blocks = audit(model, data.samples.take(rows), labels[rows], pairs=PAIRS, n_jobs=n_jobs)["blocks"]
    return {
        "fires": {key: form.fires.mean() for key, form in forms.items()},
        "ratios": {
            key: (np.median if form.guaranteed else np.max)(form.ratios) for key, form in forms.items()
        },
        "certified": fold.predictions.certified.mean(),
        "blocks": blocks,
    }


def _firing(found: dict[str, Any]) -> Table:
    rows = [
        {
            "data": name,
            **{form: percent(share) for form, share in one["fires"].items()},
            "authors": None if name in (RINGS, GENERATED) else 0,
            "risk 0.1": percent(one["certified"]),
        }
        for name, one in found.items()
    ]
    notes = [
        "Only `valid` is a guarantee, and only of the nearest centroid. The other three forms are diagnostics.",
        "`risk 0.1` is PALACE's own certificate of the true label, on the same embedding with `pairwise-ridge`.",
        f"One split, with a tenth to test. Graphs use the paper's landmarks on {GRAPH_RECIPE['filtration']}, where "
        "the authors select a filtration; the default recipe certifies far more.",
    ]
    return Table("Test predictions on which each certificate fires, in percent", rows, notes)


def _ratios(found: dict[str, Any]) -> Table:
    rows = []
    for name, one in found.items():
        rows.append({"data": name, **{form: float(f"{ratio:.3g}") for form, ratio in one["ratios"].items()}})
        if name in AUTHORS_RATIOS:
            rows.append({"data": f"{name}, authors", **AUTHORS_RATIOS[name]})
    notes = [
        "A form fires below 1. The diagnostics' threshold is a quarter of the distance from the predicted class's "
        "mean to the next; under the paper's first rule, a half, their ratios are half as large."
    ]
    return Table(
        "Radius over threshold: the worst class's, and for `valid` the median test sample's", rows, notes
    )


def _shares(found: dict[str, Any]) -> Table:
    def mean(blocks: list[dict[str, Any]], key: str) -> float | None:
        shares = [block[key] for block in blocks if block[key] is not None]
        return percent(np.mean(shares)) if shares else None

    keys = {"τ apart": "separated", "non-interfering": "non_interfering", "meet the floor": "meet_floor"}
    rows: list[dict[str, Any]] = [
        {"data": name, **{column: mean(one["blocks"], key) for column, key in keys.items()}}
        for name, one in found.items()
        if name != RINGS
    ]
    notes = [
        f"{PAIRS} random pairs among up to {AUDITED_ROWS} training samples, averaged over the blocks. The floor is "
        "checked on the pairs that are at least τ apart.",
        "A pair with an empty diagram, as a complete graph has, is non-interfering by default.",
    ]
    return Table("Cross-class pairs, in percent", [*rows, {"data": "authors", **AUTHORS_SHARES}], notes)
