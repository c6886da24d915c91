"""What a model says of some samples."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from palace_core.arrays import Array, Bools, Floats, Ints


@dataclass(eq=False)
class Predictions:
    """A row a sample. Columns follow `classes`."""

    classes: Array
    scores: Floats
    probabilities: Floats
    certified: Bools
    novel: Bools
    """Unlike the training data, and so never certified."""
    members: Bools
    """The prediction sets as a mask. Without a calibration part no class is ruled out."""

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def codes(self) -> Ints:
        return self.scores.argmax(axis=1)

    @property
    def labels(self) -> Array:
        return self.classes[self.codes]

    @property
    def sets(self) -> list[list[Any]]:
        """Each sample's prediction set. It always holds the predicted label."""
        return [self.classes[row].tolist() for row in self.members]

    @classmethod
    def join(cls, parts: Sequence["Predictions"]) -> "Predictions":
        columns = (np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)[1:])
        return cls(parts[0].classes, *columns)
