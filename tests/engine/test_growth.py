import numpy as np
import pytest
from engine.toy import QUICK, loops

from palace_core import PalaceClassifier, PalaceWarning, storage
from palace_core.engine import planning
from palace_core.engine.model import CALIBRATION

pytestmark = pytest.mark.filterwarnings("ignore::palace_core.PalaceWarning")
CLOUDS, LABELS = loops(360, classes=3)


def of(*classes):
    rows = np.flatnonzero(np.isin(LABELS, classes))
    return [CLOUDS[row] for row in rows], LABELS[rows]


@pytest.mark.parametrize("recipe", [QUICK, {"strategy": "multiscale:k=4", "n_jobs": 1}])
def test_a_saved_model_learns_a_class_and_keeps_the_rest(recipe, tmp_path):
    old = PalaceClassifier(**recipe).fit(*of(0, 1))
    old.save(tmp_path / "model")
    grown = PalaceClassifier.load(tmp_path / "model").add_class(of(2)[0], 2)
    new, labels = loops(30, classes=3, seed=1)
    assert storage.dumps(grown.model_.representation) == storage.dumps(old.model_.representation)
    np.testing.assert_array_equal(grown.votes(new)[:, :2, :2], old.votes(new))
    assert grown.score(new, labels) > 0.85
    assert "equally common" in grown.guarantee_
    np.testing.assert_array_equal(grown.remove_class(2).votes(new), old.votes(new))


def test_removing_a_class_assumes_no_new_mix():
    model = PalaceClassifier(**QUICK).fit(CLOUDS, LABELS).remove_class(1)
    assert model.classes_.tolist() == [0, 2]
    assert model.model_.certificate.class_mix is None
    assert model.certify(loops(20, classes=1, seed=1)[0]).certified.mean() > 0.5


def test_samples_that_shaped_the_model_never_calibrate_it():
    model = PalaceClassifier(**QUICK).fit(CLOUDS, LABELS).remove_class(2)
    with pytest.warns(PalaceWarning, match="withdrawn"):
        model.add_class(of(2)[0], 2)
    assert not model.certify(CLOUDS[:20]).certified.any()


def test_a_group_that_was_only_summed_never_calibrates(monkeypatch):
    monkeypatch.setattr(planning, "EXACT_ROWS", 40)
    model = PalaceClassifier(**QUICK).fit(*of(0, 1), groups=np.arange(240))
    before = model.model_.rows
    assert len(before.labels) < 200
    after = model.add_class(of(2)[0], 2, groups=np.arange(120)).model_.rows
    assert np.sum(after.parts == CALIBRATION) == np.sum(before.parts == CALIBRATION)


def test_a_refused_change_leaves_the_model_whole():
    model = PalaceClassifier(**QUICK).fit(*of(0, 1))
    before = storage.dumps(model.model_)
    for change, message in [
        (lambda: model.add_class(of(2)[0], 1), "already has"),
        (lambda: model.add_class([np.full((3, 2), np.nan)], 2), "(?i)nan|finite"),
        (lambda: model.add_class(of(2)[0], 2, class_mix={0: 1}), "a share"),
        (lambda: model.remove_class(0), "fewer than two"),
    ]:
        with pytest.raises(ValueError, match=message):
            change()
    assert storage.dumps(model.model_) == before
