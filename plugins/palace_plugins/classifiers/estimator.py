"""The pairwise network as a scikit-learn estimator, for any feature matrix."""

import os
from collections.abc import Callable
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y

from palace_core import storage
from palace_core.arrays import Array, Bools, Floats, Ints
from palace_core.classifier import seed_of
from palace_core.contracts import Training
from palace_core.engine.classes import position_of, with_label
from palace_core.engine.samples import coded
from palace_core.environment import memory_bytes
from palace_core.errors import PalaceError
from palace_core.parallel import blas_limit
from palace_plugins.classifiers.blocks import KernelBlocks
from palace_plugins.classifiers.network import PairwiseNetwork
from palace_plugins.classifiers.voting import ABSTAIN, eliminates

CHUNK_FLOATS = 2**22
GRAM_COPIES = 3


class PairwiseNetworkClassifier(ClassifierMixin, BaseEstimator):
    """A binary block for each pair of classes, so that a class can be added without retraining the rest.

    `block` is "neural", "nearest", "ridge", "svm" or a scikit-learn classifier. Ridge and SVM blocks use
    `kernel`: "rbf", which is exp(-gamma |x - y|²), or "linear". `gamma=None` takes one over the training
    rows' total variance. The other options are those of the `pairwise-network` plugin, whose `class_weight`
    is `balance` here: in scikit-learn that name promises a weight for each label.

    After `fit`: `classes_`; `network_`, the fitted plugin; `rows_` and `labels_`, the training data, against
    which a new class's blocks are trained.
    """

    classes_: Array
    rows_: Floats
    labels_: Ints

    def __init__(
        self,
        block: Any = "neural",
        *,
        form: str = "compressed",
        hidden: int = 16,
        epochs: int = 40,
        penalty: float | None = None,
        c: float | None = None,
        folds: int = 3,
        balance: str | None = "auto",
        kernel: str = "rbf",
        gamma: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.block = block
        self.form = form
        self.hidden = hidden
        self.epochs = epochs
        self.penalty = penalty
        self.c = c
        self.folds = folds
        self.balance = balance
        self.kernel = kernel
        self.gamma = gamma
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Train every block. Rows of one group are held out together when `penalty` or `c` is tuned."""
        options = self.get_params(deep=False) | {"class_weight": self.balance}
        network = PairwiseNetwork(**{option: options[option] for option in PairwiseNetwork.defaults()})
        if self.kernel not in ("rbf", "linear"):
            raise PalaceError(f"kernel must be rbf or linear, not {self.kernel!r}")
        if self.gamma is not None and not 0 < self.gamma < np.inf:
            raise PalaceError(f"gamma must be positive, or None, not {self.gamma!r}")
        rows, y = check_X_y(X, y, dtype=np.float64, order="C", copy=True)
        check_classification_targets(y)
        fitted = type(self)(**self.get_params(deep=False))  # a failure leaves this one as it was
        fitted.classes_, fitted.labels_ = np.unique(y, return_inverse=True)
        fitted.rows_, fitted.network_, fitted.seed_ = rows, network, seed_of(self.random_state)
        fitted.n_features_in_, fitted.columns_ = rows.shape[1], _column_names(X)
        fitted.centre_, fitted.gamma_ = None, None
        blocks = network.new_blocks()
        if isinstance(blocks, KernelBlocks):
            fitted.centre_ = rows.mean(axis=0)
            if self.kernel == "rbf":
                fitted.gamma_ = self.gamma or 1 / (float(rows.var(axis=0).sum()) or 1.0)
        else:
            blocks.on_kernel, network.blocks_ = False, blocks
        codes = None if groups is None else coded(groups, len(rows), "group")[1]
        return self._adopt(fitted._trained(network.refit, codes))

    def add_class(self, X: Any, label: Any) -> Self:
        """Train the new class's N blocks (2N in the full form) and no other. It comes last in `classes_`."""
        rows, grown = self._checked(X), copy(self)
        grown.classes_, grown.network_ = with_label(self.classes_, label), copy(self.network_)
        grown.rows_ = np.concatenate([self.rows_, rows])
        grown.labels_ = np.concatenate([self.labels_, np.full(len(rows), len(self.classes_))])
        return self._adopt(grown._trained(grown.network_.add_class))

    def remove_class(self, label: Any) -> Self:
        """Drop a class, its blocks and its rows."""
        check_is_fitted(self, "network_")
        gone = position_of(self.classes_, label)
        self.network_.remove_class(gone)
        stays = self.labels_ != gone
        self.classes_, self.rows_ = np.delete(self.classes_, gone), self.rows_[stays]
        self.labels_ = (self.labels_ - (self.labels_ > gone))[stays]
        return self

    def predict(self, X: Any) -> Array:
        """The class whose neuron fires. Where none or several do, the one whose worst margin is the best."""

        def decide(network: PairwiseNetwork, inputs: Floats) -> Ints:
            if not eliminates(network.blocks_):
                return network.scores(inputs).argmax(axis=1)
            codes = network.strict(inputs)
            codes[codes == ABSTAIN] = network.scores(inputs[codes == ABSTAIN]).argmax(axis=1)
            return codes

        codes = self._each_chunk(decide, X)
        return self.classes_[codes]

    def predict_strict(self, X: Any) -> np.ma.MaskedArray:
        """The labels, masked where the network abstains."""
        codes = self._each_chunk(PairwiseNetwork.strict, X)
        return np.ma.MaskedArray(self.classes_[codes], mask=codes == ABSTAIN)

    def decision_function(self, X: Any) -> Floats:
        """Each class's worst margin; with two classes, one number that is positive for the second."""
        scores = self._each_chunk(PairwiseNetwork.scores, X)
        return (scores[:, 1] - scores[:, 0]) / 2 if scores.shape[1] == 2 else scores

    def votes(self, X: Any) -> Bools:
        """[sample, i, j] is whether `classes_[i]` gets the vote of its block with `classes_[j]`."""
        return self._each_chunk(PairwiseNetwork.votes, X)

    @property
    def threshold_(self) -> int:
        """The votes at which a neuron fires."""
        return len(self.classes_) - 1

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file of arrays and JSON. It holds the training rows."""
        check_is_fitted(self, "network_")
        options = self.get_params(deep=False) | {"random_state": self.seed_}
        storage.save({type(self).__name__: (self._state(), options)}, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        content = storage.load(path)
        if not isinstance(content, dict) or cls.__name__ not in content:
            raise PalaceError(f"{path} does not hold a {cls.__name__}")
        state, options = content[cls.__name__]
        estimator = cls(**options)
        estimator.__dict__.update(state)
        return estimator

    def _state(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key.endswith("_")}

    def _adopt(self, other: Self) -> Self:
        self.__dict__.update(other._state())
        return self

    def _trained(self, train: Callable[[Training], None], groups: Ints | None = None) -> Self:
        if self.centre_ is not None and 8 * GRAM_COPIES * len(self.rows_) ** 2 > memory_bytes():
            raise PalaceError(
                f"{self.network_.block} blocks need the kernel matrix of all {len(self.rows_)} rows, which is "
                'too large for this machine; use block="neural" or a scikit-learn classifier'
            )
        with blas_limit(self.n_jobs or 1):
            train(Training(self._inputs(self.rows_), self.labels_, groups, self.seed_, self.n_jobs or 1))
        return self

    def _inputs(self, rows: Floats) -> Floats:
        """What the blocks read: the features, or their kernel against the training rows."""
        if self.centre_ is None:
            return rows
        right = self.rows_ - self.centre_
        left = right if rows is self.rows_ else rows - self.centre_
        if self.gamma_ is None:
            return left @ right.T
        gram = (2 * self.gamma_ * left) @ right.T
        gram -= self.gamma_ * np.square(left).sum(axis=1)[:, None]
        gram -= self.gamma_ * np.square(right).sum(axis=1)
        return np.exp(gram, out=gram)

    def _each_chunk(self, function: Callable[[PairwiseNetwork, Floats], Array], X: Any) -> Array:
        rows = self._checked(X)
        step = max(CHUNK_FLOATS // self.network_.blocks_.width, 256)
        chunks = np.split(rows, range(step, len(rows), step))
        return np.concatenate([function(self.network_, self._inputs(chunk)) for chunk in chunks])

    def _checked(self, X: Any) -> Floats:
        check_is_fitted(self, "network_")
        rows, names = check_array(X, dtype=np.float64, order="C"), _column_names(X)
        if rows.shape[1] != self.n_features_in_:
            raise PalaceError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        if names and self.columns_ and names != self.columns_:
            found, known = next(pair for pair in zip(names, self.columns_, strict=True) if pair[0] != pair[1])
            raise PalaceError(f"X has the column {found!r} where the training data had {known!r}")
        return rows


def _column_names(table: Any) -> list[str]:
    return [str(name) for name in getattr(table, "columns", ())]
