import datetime
import pickle

import numpy as np
import pytest
from engine.toy import QUICK, loops, molecules
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from palace_core import DiagramTransformer, EmbeddingTransformer, PalaceClassifier, compute_diagrams

pytestmark = pytest.mark.filterwarnings("ignore::palace_core.PalaceWarning")


def test_clone_and_pickle_keep_the_model():
    clouds, labels = loops(40)
    model = PalaceClassifier(**QUICK).fit(clouds, labels)
    scores = model.decision_function(clouds)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).decision_function(clouds), scores)
    with pytest.raises(NotFittedError):
        clone(model).predict(clouds)
    np.testing.assert_array_equal(clone(model).fit(clouds, labels).decision_function(clouds), scores)


def test_scikit_learn_cross_validates_clouds_in_a_pipeline():
    doubled = FunctionTransformer(lambda clouds: [2 * cloud for cloud in clouds])
    pipeline = make_pipeline(doubled, PalaceClassifier(**QUICK))
    assert cross_val_score(pipeline, *loops(45), cv=3, scoring="roc_auc").mean() > 0.9


def test_scikit_learn_searches_over_specs_on_graphs():
    grid = {"filtration": ["degree", "heat-kernel:t=1/10"]}
    search = GridSearchCV(PalaceClassifier(n_jobs=1, risk=None), grid, cv=3).fit(*molecules(45))
    assert search.best_score_ > 0.85
    assert search.score(*molecules(20, seed=1)) > 0.8


def test_the_stages_are_transformers():
    stages = DiagramTransformer("alpha", n_jobs=1), EmbeddingTransformer(weighting="balanced")
    pipeline = make_pipeline(*stages, LogisticRegression()).fit(*loops(40))
    assert pipeline.score(*loops(20, seed=1)) > 0.85


def test_the_outputs_agree_with_each_other():
    clouds, labels = loops(120, classes=3, noise=0.3)
    model = PalaceClassifier(**QUICK).fit(clouds, np.array(["one", "two", "three"])[labels])
    new, _ = loops(30, classes=3, seed=1, noise=0.3)
    predicted, result = model.predict(new), model.certify(new)
    np.testing.assert_array_equal(result.labels, predicted)
    np.testing.assert_array_equal(model.classes_[model.predict_proba(new).argmax(axis=1)], predicted)
    np.testing.assert_array_equal(model.classes_[model.decision_function(new).argmax(axis=1)], predicted)
    np.testing.assert_allclose(model.predict_proba(new).sum(axis=1), 1)
    assert all(label in members for label, members in zip(predicted, result.sets, strict=True))


def test_votes_name_the_winner_of_each_pair():
    clouds, labels = loops(45, classes=3)
    model = PalaceClassifier(risk=None, **QUICK).fit(clouds, labels)
    votes = model.votes(clouds)
    np.testing.assert_array_equal(votes ^ votes.transpose(0, 2, 1), [~np.eye(3, dtype=bool)] * 45)
    np.testing.assert_array_equal(votes.sum(axis=2).argmax(axis=1), model.predict(clouds))


def test_naming_filtrations_drops_the_presets_channel():
    graphs, labels = molecules(30)
    assert PalaceClassifier(filtration="degree", n_jobs=1).fit(graphs, labels).recipe_["channel"] == []
    assert PalaceClassifier(filtration="none", n_jobs=1).fit(graphs, labels).recipe_["channel"] == ["wl"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"filtration": "alfa"}, "alpha"),
        ({"filtration": "degree"}, "takes graphs, not clouds"),
        ({"kernel": "gaussian:sigma=1"}, "gamma"),
        ({"risk": 2}, "risk"),
        ({"random_state": -1}, "seed"),
        ({"vectorizer": "betti", "strategy": "fps"}, "takes no strategy"),
    ],
)
def test_a_bad_recipe_says_what_is_allowed(options, message):
    with pytest.raises(ValueError, match=message):
        PalaceClassifier(**options).fit(*loops(10))


def test_another_dimension_than_in_training_is_refused():
    model = PalaceClassifier(**QUICK).fit(*loops(20))
    with pytest.raises(ValueError, match="3 here, 2 in training"):
        model.predict(loops(2, dimension=3)[0])


def test_slips_in_the_arguments_are_named():
    (clouds, labels), (graphs, _) = loops(10), molecules(10)
    of_clouds = PalaceClassifier(**QUICK).fit(clouds, labels)
    of_graphs = PalaceClassifier(filtration="degree", n_jobs=1).fit(graphs, labels)
    for slip, message in [
        (lambda: of_clouds.predict(graphs), "look like graphs, and are read as clouds"),
        (lambda: of_graphs.predict(graphs[0]), "one sample; put it in a list"),
        (lambda: of_clouds.fit(clouds, [object(), object()] * 5), "use text or numbers"),
        (lambda: compute_diagrams(clouds, []), "no filtration"),
    ]:
        with pytest.raises(ValueError, match=message):
            slip()


def test_none_may_be_written_in_any_case():
    recipe = PalaceClassifier(channel="None", selector="NONE", n_jobs=1).fit(*molecules(10)).recipe_
    assert (recipe["channel"], recipe["selector"]) == ([], None)


def test_a_model_with_dates_for_groups_is_saved_or_names_the_missing_folder(tmp_path):
    days = [datetime.date(2020, 1, 1 + row // 2) for row in range(12)]
    model = PalaceClassifier(**QUICK).fit(*loops(12), groups=days)
    model.save(tmp_path / "model")
    assert set(PalaceClassifier.load(tmp_path / "model").model_.rows.groups) == set(map(str, days))
    with pytest.raises(FileNotFoundError, match="missing/model'"):
        model.save(tmp_path / "missing" / "model")
