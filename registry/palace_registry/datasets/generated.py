"""Data sets that are computed, not stored."""

from functools import partial
from typing import Any, ClassVar

import numpy as np

from palace_core.arrays import Ints
from palace_core.contracts import DatasetSource
from palace_core.data import Clouds, Dataset, Lazy
from palace_registry.datasets.generators import GENERATORS

MAX_SIZE = 10_000_000
MAX_POINTS = 1_000_000
POINTS_IN_MEMORY = 10_000_000
"""A larger set is generated a chunk at a time, by the worker that needs it."""


class Generated(DatasetSource):
    """The classes take turns, and a cloud depends only on the seed and its index.

    `size` counts the clouds and `points` the points in each; left out, they are the entry's.
    """

    entry: ClassVar[dict[str, Any]]

    seed: int = 0
    size: int | None = None
    points: int | None = None

    def __post_init__(self) -> None:
        self.require("seed", self.seed >= 0, "at least 0")
        self.require("size", self.size is None or 1 <= self.size <= MAX_SIZE, f"from 1 to {MAX_SIZE:,}")
        self.require(
            "points", self.points is None or 1 <= self.points <= MAX_POINTS, f"from 1 to {MAX_POINTS:,}"
        )

    @classmethod
    def facts(cls) -> dict[str, Any]:
        stated = {fact: cls.entry[fact] for fact in ("samples", "points", "credit")}
        return {"kind": Clouds.kind, "classes": len(cls.entry["labels"]), **stated}

    def load(self) -> Dataset:
        size, points = self.size or self.entry["samples"], self.points or self.entry["points"]
        indices = np.arange(size)
        lazy = Lazy(
            Clouds.kind, indices, partial(_clouds, self.entry, self.seed, points), np.full(size, points)
        )
        labels = np.array(self.entry["labels"])[indices % len(self.entry["labels"])]
        return Dataset(self.spec(), lazy if size * points > POINTS_IN_MEMORY else lazy.load(), labels)


def _clouds(entry: dict[str, Any], seed: int, points: int, indices: Ints) -> Clouds:
    generate, labels = GENERATORS[entry["generator"]], entry["labels"]
    values = np.empty((len(indices), points, 2))
    for cloud, index in zip(values, indices.tolist(), strict=True):
        random = np.random.default_rng([entry["stream"], index, seed])
        cloud[:] = generate(random, labels[index % len(labels)], points)
    return Clouds(values.reshape(-1, 2), np.arange(len(indices) + 1) * points)
