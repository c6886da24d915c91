import json

import gudhi
import numpy as np
import pytest
from click.testing import CliRunner
from landmarks import definitions

from palace_core import PalaceClassifier, PalaceError, load_dataset
from palace_core import audit as auditing
from palace_core.audit import audit
from palace_core.cli import main
from palace_core.landmarks.pairs import cross_class_pairs

LABELS = np.arange(40) % 2
SMALL = ["--dataset", "annuli:size=60", "--jobs", "1"]


def far_apart_bars():
    """Two bars a diagram, far from each other. The second class's first bar dies about 2 later."""
    jitter = np.random.default_rng(0).uniform(0, 0.2, (40, 2, 2))
    return [
        np.array([[0, 20 + 2 * label], [50, 90]]) + own for label, own in zip(LABELS, jitter, strict=True)
    ]


def fitted(diagrams, **recipe):
    recipe = {"preset": "paper", "kernel": "additive:sigma=0.1", "risk": None} | recipe
    return PalaceClassifier(input="diagrams", n_jobs=1, **recipe).fit(diagrams, LABELS)


def run(*words):
    result = CliRunner().invoke(main, words)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_theorem_is_seen_to_apply_to_an_admissible_cover():
    diagrams = far_apart_bars()
    (block,) = audit(fitted(diagrams, strategy="fps:admissible=true,tau=1"), diagrams, LABELS)["blocks"]
    assert block["tau"] == 1 and block["admissible"]
    assert block["separated"] == block["non_interfering"] == block["promised"] == block["meet_floor"] == 1


def test_nothing_is_promised_under_a_cover_that_is_not_admissible():
    diagrams = far_apart_bars()
    (block,) = audit(fitted(diagrams, strategy="grid"), diagrams, LABELS, tau=1)["blocks"]
    assert block["non_interfering"] == 1 and not block["narrow_enough"] and block["promised"] == 0


def test_shares_and_rates_are_their_definitions():
    made = definitions.random_bars(0, 40, 4, fewest=1)
    diagrams = [one + np.array([0, 3 * label]) for one, label in zip(made, LABELS, strict=True)]
    model = fitted(diagrams, strategy="fps:k=3")
    found = audit(model, diagrams, LABELS, tau=3.0, pairs=100)
    (block,), kernel = found["blocks"], found["kernel"]
    vectors = definitions.embedding(diagrams, model.model_.representation.blocks[0].landmarks())
    pairs = cross_class_pairs(LABELS, 100, 0)
    gaps = [
        np.linalg.norm(vectors[a] - vectors[b])
        for a, b in pairs
        if gudhi.bottleneck_distance(diagrams[a], diagrams[b]) >= 3
    ]
    assert 0 < block["separated"] == len(gaps) / 100 < 1
    assert 0 < block["meet_floor"] == np.mean(np.array(gaps) >= 3 / 4 / np.sqrt(3)) < 1
    margin = definitions.margin(definitions.additive(vectors, vectors, 0.1), LABELS)
    assert kernel["margin"] == pytest.approx(margin, rel=1e-4)
    assert kernel["excess_risk_rate"] == pytest.approx(np.sqrt(3) / (margin * np.sqrt(20)), rel=1e-4)
    assert kernel["class_size_rate"] == pytest.approx(np.sqrt(3) / margin, rel=1e-4)
    ratios = model.centroid_certificate(diagrams)["bernstein"].ratios
    assert found["centroid"]["bernstein"]["median_ratio"] == pytest.approx(np.median(ratios))


def test_a_large_set_is_audited_on_a_part_that_keeps_every_class(monkeypatch):
    monkeypatch.setattr(auditing, "MAX_ROWS", 10)
    diagrams = far_apart_bars()
    found = audit(fitted(diagrams), diagrams, np.arange(40) < 2)
    assert found["samples"] == 12 and found["kernel"]["smallest_class"] == 2


@pytest.mark.filterwarnings("ignore:no signal")
def test_empty_diagrams_give_an_audit_in_strict_json():
    diagrams = [np.empty((0, 2))] * 40
    found = json.loads(json.dumps(audit(fitted(diagrams), diagrams, LABELS), allow_nan=False))
    assert found["blocks"][0]["covering_radius"] is None and found["kernel"]["margin"] == 0


def test_what_cannot_be_audited_is_refused():
    diagrams = far_apart_bars()
    for model, options, cause in [
        (PalaceClassifier(), {}, "call fit first"),
        (fitted(diagrams, vectorizer="betti"), {}, "places none"),
        (fitted(diagrams), {"tau": -1}, "tau must be positive"),
        (fitted(diagrams), {"pairs": 0}, "pairs must be"),
    ]:
        with pytest.raises(PalaceError, match=cause):
            audit(model, diagrams, LABELS, **options)


def test_the_command_places_landmarks_where_the_default_would_not():
    found = json.loads(run("audit", *SMALL, "--filtration", "alpha", "--json"))
    assert found["recipe"]["vectorizer"] == "landmarks:bars=1000"
    assert all(block["landmarks"] for block in found["blocks"])


def test_the_command_audits_the_samples_that_placed_the_landmarks():
    words = [
        "audit",
        *SMALL,
        "--filtration",
        "alpha",
        "--strategy",
        "fps:admissible=true,tau=largest",
        "--risk",
        "0.3",
    ]
    found = json.loads(run(*words, "--json"))
    assert found["samples"] < 60
    assert [(block["name"], block["admissible"]) for block in found["blocks"]] == [
        ("alpha H0", True),
        ("alpha H1", True),
    ]
    assert "λ₀ ≥ τ/4 holds" in run(*words)


@pytest.mark.parametrize("selector", ["mahalanobis", "cv", "margin", "fisher", "distortion"])
def test_select_ranks_first_what_a_fit_picks(selector):
    pool = ["density:k=3", "alpha", "density:k=20"]
    words = ["select", *SMALL, "--selector", selector, *(f"--filtration={spec}" for spec in pool)]
    ranking = json.loads(run(*words, "--json"))["ranking"]
    scores = [row["score"] for row in ranking]
    assert len(scores) == 3 and scores == sorted(scores, reverse=True)
    data = load_dataset("annuli:size=60")
    model = PalaceClassifier(filtration=pool, selector=selector, risk=None, n_jobs=1)
    assert model.fit(data.samples, data.labels).recipe_["filtration"] == [ranking[0]["filtration"]]


def test_select_says_which_filtration_has_no_signal(data_folder):
    lines = run(
        "select",
        "--dataset",
        str(data_folder / "MUTAG.zip"),
        "--filtration=clustering",
        "--filtration=degree",
    )
    assert "degree\n" in lines and "clustering  (no signal" in lines
