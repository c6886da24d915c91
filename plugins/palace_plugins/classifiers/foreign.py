"""Any scikit-learn binary classifier as a block. Such blocks can be pickled, but not saved as a model file."""

from dataclasses import field
from typing import Any

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_plugins.classifiers.feature_blocks import FeatureBlocks, Lesson

Trained = tuple[Any, Floats | None, Floats | None]


class EstimatorBlocks(FeatureBlocks):
    estimator: Any = None
    trained: list[Trained] = field(default_factory=list)

    def learn(self, lesson: Lesson) -> Trained:
        from sklearn.base import clone

        estimator = clone(self.estimator)
        options = estimator.get_params()
        unseeded = [key for key in options if key.endswith("random_state") and options[key] is None]
        estimator.set_params(**dict.fromkeys(unseeded, int(lesson.random.integers(2**31))))
        return (
            estimator.fit(lesson.features, (lesson.signs > 0).astype(int)),
            lesson.centre,
            lesson.projection,
        )

    def keep(self, places: Ints, added: list[Trained]) -> None:
        self.trained = [self.trained[place] for place in places] + added

    def margin(self, place: int, columns: Floats) -> Floats:
        estimator, centre, projection = self.trained[place]
        features = columns if projection is None else (columns - centre) @ projection
        if hasattr(estimator, "decision_function"):
            return np.ravel(estimator.decision_function(features))
        if hasattr(estimator, "predict_proba"):
            return 2 * estimator.predict_proba(features)[:, 1] - 1
        return 2.0 * estimator.predict(features) - 1
