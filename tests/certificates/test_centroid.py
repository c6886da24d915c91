"""The paper's centroid certificate, and the experiment that shows it."""

import numpy as np
import pytest
from scipy.stats import chi2

from palace_core import PalaceClassifier, PalaceError
from palace_core.certificates.centroid import plug_in_radii
from palace_core.engine.model import CALIBRATION
from palace_plugins.experiments.certificates import RECIPES, RINGS, Certificates, rings

pytestmark = pytest.mark.filterwarnings("ignore::palace_core.PalaceWarning")


def fitted(count, **changes):
    data = rings(count)
    return PalaceClassifier(**RECIPES[RINGS] | {"n_jobs": 1} | changes).fit(data.samples, data.labels)


def embedded(model, samples):
    return np.hstack(model.representation.encode(model.extract(samples)).blocks)


@pytest.fixture(scope="module")
def easy():
    return fitted(2000)


@pytest.mark.parametrize("width", [3, 50])
def test_the_plug_in_radii_follow_their_definitions(width):
    labels = np.repeat([0, 1, 2], [20, 30, 40])
    vectors = np.random.default_rng(0).normal(size=(90, width)) * (1 + labels[:, None])
    covariance, norm, log = (
        np.cov(vectors[labels == 2].T),
        np.linalg.norm(vectors, axis=1).max(),
        np.log(6 / 0.05),
    )
    assert plug_in_radii(vectors, labels, 0.05) == pytest.approx(
        {
            "pinelis": 2 * norm * np.sqrt(2 * log / 20),
            "gaussian": np.sqrt(np.linalg.norm(covariance, 2) * chi2.ppf(1 - 0.05 / 3, width) / 20),
            "bernstein": np.sqrt(2 * np.trace(covariance) * log / 20) + 4 * norm * log / 60,
        }
    )


def test_every_form_fires_on_an_easy_large_task_and_only_one_is_a_guarantee(easy):
    new = rings(50, seed=1)
    forms = easy.centroid_certificate(new.samples)
    assert [name for name, form in forms.items() if form.guaranteed] == ["valid"]
    for form in forms.values():
        assert form.fires.all()
        assert np.array_equal(form.labels, new.labels)


def test_the_valid_form_rests_on_a_sure_norm_and_on_rows_that_placed_no_landmark(easy):
    model, new = easy.model_, rings(50, seed=1)
    fresh = model.rows.parts == CALIBRATION
    vectors, labels = np.hstack(model.reference.blocks)[fresh], model.rows.labels[fresh]
    marks = [block.landmarks() for block in model.representation.blocks]
    norm = np.linalg.norm(np.concatenate([one.weights * one.radii for one in marks]))
    radius = 2 * norm * np.sqrt(2 * np.log(4 / 0.05) / np.bincount(labels).min())
    first, second = (
        np.linalg.norm(embedded(model, new.samples) - vectors[labels == label].mean(axis=0), axis=1)
        for label in (0, 1)
    )
    assert np.linalg.norm(vectors, axis=1).max() <= norm
    assert easy.centroid_certificate(new.samples)["valid"].ratios == pytest.approx(
        2 * radius / abs(first - second)
    )


def test_only_the_valid_form_notices_a_sample_between_the_classes(easy):
    between = [scale * rings(1).samples[0] for scale in np.linspace(1, 3, 60)]
    forms = easy.centroid_certificate(between)
    assert 0 < forms["valid"].fires.mean() < 0.9
    assert forms["bernstein"].fires.all()


@pytest.mark.parametrize("changes", [{"risk": None}, {"vectorizer": "landmarks:bars=0"}])
def test_the_valid_form_is_silent_without_its_hypotheses(changes):
    valid = fitted(200, **changes).centroid_certificate(rings(4).samples)["valid"]
    assert valid.radius == np.inf
    assert not valid.fires.any()


def test_a_recipe_without_vectors_is_refused():
    model = fitted(20, kernel="sliced-wasserstein", strategy=None)
    with pytest.raises(PalaceError, match="turns diagrams into vectors"):
        model.centroid_certificate(rings(2).samples)


def test_the_quick_experiment_fires_on_the_easy_task_alone():
    firing, ratios, shares = Certificates().run(True, 1, lambda _, compute: compute())
    assert [row["valid"] for row in firing.rows] == [0, 100]
    assert ratios.rows[0]["pinelis"] > 1 > ratios.rows[1]["pinelis"]
    assert shares.rows[0]["meet the floor"] > 90
