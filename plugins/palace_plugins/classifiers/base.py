"""The classifier contract on top of any kind of blocks."""

from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from palace_core.arrays import Bools, Floats, Ints, plain
from palace_core.contracts import Classifier, Training
from palace_core.errors import PalaceError
from palace_plugins.classifiers import voting
from palace_plugins.classifiers.blocks import Blocks
from palace_plugins.classifiers.pairs import TOLERATED_IMBALANCE


class PairwiseClassifier(Classifier):
    """A block for each pair of classes. A class's score is the smallest margin among its blocks."""

    if TYPE_CHECKING:
        # Fitted state, which a plain annotation would turn into an option.
        blocks_: Blocks = Blocks()

    def __post_init__(self) -> None:
        for option, value in self.options().items():
            if option == "class_weight":
                self.require(option, value in list(TOLERATED_IMBALANCE), "auto, balanced or none")
            elif option in ("c", "penalty"):
                self.require(option, value is None or 0 < value < np.inf, "positive, or none")
            elif option in ("folds", "hidden", "epochs"):
                least = 2 if option == "folds" else 1
                self.require(
                    option,
                    isinstance(value, int | np.integer) and int(value) >= least,
                    f"a whole number from {least}",
                )

    def new_blocks(self) -> Blocks:
        raise NotImplementedError

    def fit(self, training: Training) -> Floats:
        blocks = self.new_blocks()
        held_out = blocks.fit(_checked(training))
        self.blocks_ = blocks
        return held_out

    def refit(self, training: Training) -> None:
        if hasattr(self, "blocks_"):
            self._train(self.blocks_, training, 0)
        elif self.new_blocks().needs_tuning:
            self.fit(training)
        else:
            self._train(self.new_blocks(), training, 0)

    def add_class(self, training: Training) -> None:
        if training.n_classes != self.blocks_.n_classes + 1:
            raise PalaceError(f"the new class must be number {self.blocks_.n_classes}")
        self._train(self.blocks_, training, self.blocks_.n_classes)

    def remove_class(self, label: int) -> None:
        if not 0 <= label < self.blocks_.n_classes:
            raise PalaceError(f"there is no class number {label}")
        if self.blocks_.n_classes == 2:
            raise PalaceError("cannot remove a class: a classifier needs at least two")
        self.blocks_ = self.blocks_.without(label)

    def scores(self, inputs: Floats) -> Floats:
        return self.blocks_.scores(self._fitting(inputs))

    def votes(self, inputs: Floats) -> Bools:
        """[sample, i, j] is whether class i gets the vote of its block with class j."""
        return voting.votes(self.blocks_, self._fitting(inputs))

    def strict(self, inputs: Floats) -> Ints:
        """The one class that gets all its N - 1 votes, or -1 for an abstention."""
        return voting.strict(self.blocks_, self._fitting(inputs))

    def _train(self, blocks: Blocks, training: Training, since: int) -> None:
        blocks = copy(blocks)
        blocks.train(_checked(training), since)
        self.blocks_ = blocks

    def _fitting(self, inputs: Floats) -> Floats:
        # Compiled loops check no bounds.
        if inputs.shape[1:] != (self.blocks_.width,):
            raise PalaceError(
                f"classifier {self.name!r} takes {self.blocks_.width} columns, not {inputs.shape}"
            )
        return plain(inputs)


def _checked(training: Training) -> Training:
    if training.n_classes < 2:
        raise PalaceError("a classifier needs at least two classes, and there is only one class")
    if not np.isfinite(training.inputs.sum()):
        raise PalaceError("the kernel gave the classifier values that are not finite")
    return replace(training, inputs=plain(training.inputs), labels=training.labels.astype(np.int64))
