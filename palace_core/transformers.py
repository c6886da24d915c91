"""The diagram and embedding stages as scikit-learn transformers."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from palace_core.arrays import Floats
from palace_core.catalog import installed
from palace_core.classifier import seed_of
from palace_core.data import Diagrams
from palace_core.engine.diagrams import PREVIEW_ROWS, diagrams_of, expand_sources
from palace_core.engine.preparation import prepare
from palace_core.engine.representation import Block
from palace_core.engine.samples import as_batch, coded


class DiagramTransformer(TransformerMixin, BaseEstimator):
    """From samples to what `compute_diagrams` returns. `fit` only settles the members of a family."""

    def __init__(self, filtration: Any = "alpha", input: Any = None, n_jobs: int | None = -1) -> None:
        self.filtration = filtration
        self.input = input
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        batch, self.kind_ = as_batch(X, self.input)
        self.sources_ = expand_sources(self.filtration, batch[:PREVIEW_ROWS].load())
        return self

    def transform(self, X: Any) -> Diagrams:
        check_is_fitted(self, "sources_")
        return diagrams_of(as_batch(X, self.kind_)[0], self.sources_, self.n_jobs or 1)


class EmbeddingTransformer(TransformerMixin, BaseEstimator):
    """From diagrams (ours, GUDHI's, ripser's or giotto-tda's) to a (samples, features) array."""

    def __init__(
        self,
        vectorizer: Any = "landmarks",
        strategy: Any = "multiscale",
        weighting: Any = "none",
        random_state: Any = 0,
    ) -> None:
        self.vectorizer = vectorizer
        self.strategy = strategy
        self.weighting = weighting
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        catalog = installed()
        self.vectorizer_ = catalog.build("vectorizer", self.vectorizer)
        strategy = catalog.build("strategy", self.strategy) if self.vectorizer_.uses_strategy else None
        diagrams, seed = self._prepared(X), seed_of(self.random_state)
        labels = np.zeros(len(diagrams), dtype=np.int64) if y is None else coded(y, len(diagrams), "label")[1]
        embedding = (self.vectorizer_, strategy)
        learnt = [Block.learn([diagrams], 0, part, embedding, labels, seed) for part in diagrams.parts]
        self.blocks_ = [block for block, _ in learnt]
        self.weighting_ = catalog.build("weighting", self.weighting)
        self.weighting_.fit([vectors for _, vectors in learnt], labels)
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self, "weighting_")
        diagrams = self._prepared(X)
        return self.weighting_.transform([block.encode([diagrams]) for block in self.blocks_])

    def _prepared(self, X: Any) -> Diagrams:
        diagrams: Any = as_batch(X, "diagrams")[0].load()
        return prepare(diagrams, self.vectorizer_.bars, self.vectorizer_.pool)
