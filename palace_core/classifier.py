"""`PalaceClassifier`: the engine as a scikit-learn estimator."""

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from palace_core import storage
from palace_core.arrays import Array, Bools, Floats
from palace_core.engine import fitting, growth
from palace_core.engine.model import Model
from palace_core.engine.planning import Settings
from palace_core.engine.predictions import Predictions
from palace_core.engine.samples import as_batch
from palace_core.errors import PalaceWarning
from palace_core.parallel import blas_limit


class PalaceClassifier(ClassifierMixin, BaseEstimator):
    """Classifies point clouds or graphs by their topology, and certifies predictions.

    Each stage is a spec such as `"heat-kernel:t=10"` or a plugin object, and replaces that part of `preset`.
    `filtration` and `channel` also take lists, and `"none"`. `input` says what bare arrays are, if not clouds.

    Certified predictions err at a rate of `risk` or less, unless the training set was among the unluckiest
    1 - `confidence`. `per_class` promises that for each predicted class; `risk=None` certifies nothing.

    After `fit`: `classes_`; `recipe_`, the specs of what took part; `guarantee_`, what is promised, with any class
    mix that it assumes; `model_`, all that was learnt.
    """

    def __init__(
        self,
        preset: Any = "default",
        input: Any = None,
        filtration: Any = None,
        vectorizer: Any = None,
        strategy: Any = None,
        kernel: Any = None,
        selector: Any = None,
        classifier: Any = None,
        channel: Any = None,
        normalize: bool = False,
        risk: float | None = 0.1,
        confidence: float = 0.95,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        *,
        weighting: Any = None,
        per_class: bool = False,
    ) -> None:
        self.preset = preset
        self.input = input
        self.filtration = filtration
        self.vectorizer = vectorizer
        self.strategy = strategy
        self.kernel = kernel
        self.selector = selector
        self.classifier = classifier
        self.channel = channel
        self.normalize = normalize
        self.risk = risk
        self.confidence = confidence
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.weighting = weighting
        self.per_class = per_class

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from a sequence of samples. Samples of one group (a patient, say) are never parted."""
        options = self.get_params(deep=False)
        del options["input"], options["n_jobs"], options["random_state"]
        settings = Settings.of(seed=seed_of(self.random_state), **options)
        return self._adopt(fitting.fit(fitting.Problem.of(X, y, groups, self.input), settings, self._jobs))

    def certify(self, X: Any) -> Predictions:
        """Each sample's `labels`, `certified`, `sets` and `novel`."""
        check_is_fitted(self, "model_")
        with blas_limit(self._jobs):
            return self.model_.predict(as_batch(X, self.model_.extractor.kind)[0], self._jobs)

    def predict(self, X: Any) -> Array:
        return self.certify(X).labels

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities calibrated on held-out scores. They carry no guarantee."""
        return self.certify(X).probabilities

    def decision_function(self, X: Any) -> Floats:
        """A score for each class; with two classes, one number that is positive for the second."""
        scores = self.certify(X).scores
        return (scores[:, 1] - scores[:, 0]) / 2 if scores.shape[1] == 2 else scores

    def votes(self, X: Any) -> Bools:
        """[sample, i, j] is whether class i wins its block with class j. A class fires when it wins them all."""
        check_is_fitted(self, "model_")
        return self.model_.votes(as_batch(X, self.model_.extractor.kind)[0], self._jobs)

    def centroid_certificate(self, X: Any) -> Any:
        """The paper's certificate of the nearest centroid. It says nothing of the true label."""
        from palace_core.certificates.centroid import centroid_certificate

        check_is_fitted(self, "model_")
        return centroid_certificate(self.model_, as_batch(X, self.model_.extractor.kind)[0])

    def add_class(
        self, samples: Any, label: Any, groups: Any = None, class_mix: Mapping[Any, float] | None = None
    ) -> Self:
        """Train the new class's blocks only. It comes last in `classes_`.

        The certificate is calibrated again, for data with the shares of `class_mix` (by default, equal).
        """
        check_is_fitted(self, "model_")
        return self._adopt(growth.add_class(self.model_, samples, label, groups, class_mix, self._jobs))

    def remove_class(self, label: Any, class_mix: Mapping[Any, float] | None = None) -> Self:
        """Drop a class and its blocks. The certificate is calibrated again, by default for the same mix without it."""
        check_is_fitted(self, "model_")
        return self._adopt(growth.remove_class(self.model_, label, class_mix))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file of arrays and JSON, whole or not at all."""
        check_is_fitted(self, "model_")
        storage.save(self.model_, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], plugins: Iterable[Any] = ()) -> Self:
        """Open a saved model. `plugins` supplies the classes of those that are in no installed package."""
        model = Model.load(path, plugins)
        estimator = cls(**model.parameters)
        estimator.model_ = model
        return estimator

    @property
    def classes_(self) -> Array:
        return self.model_.classes

    @property
    def recipe_(self) -> dict[str, Any]:
        return self.model_.recipe

    @property
    def guarantee_(self) -> str:
        return self.model_.statement()

    @property
    def _jobs(self) -> int:
        return self.n_jobs or 1

    def _adopt(self, model: Model) -> Self:
        self.model_ = model
        for note in model.notes:
            warnings.warn(note, PalaceWarning, stacklevel=3)
        return self


def seed_of(random_state: Any) -> Any:
    """An integer as it is, and a drawn one for None or a `RandomState`."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31))
    return random_state
