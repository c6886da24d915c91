"""Which pairs of classes there are, which rows each sees, and how much those rows weigh."""

from typing import Literal, TypeAlias

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.contracts import Training
from palace_core.data import offsets_of

ClassWeight: TypeAlias = Literal["auto", "balanced"] | None

# The most that one class of a pair may outweigh the other, in total weight.
TOLERATED_IMBALANCE = {None: np.inf, "auto": 3.0, "balanced": 1.0}


def list_pairs(n_classes: int, since: int = 0, full: bool = False) -> Ints:
    """The (first, second) classes of each block in which a class from `since` on takes part.

    Blocks are ordered by their later class, so a new class appends its own and moves no other.
    """
    later, earlier = np.tril_indices(n_classes, -1)
    pairs = np.column_stack([earlier, later])[later >= since]
    return np.hstack([pairs, pairs[:, ::-1]]).reshape(-1, 2) if full else pairs


def position(first: Ints, second: Ints, full: bool) -> Ints:
    """Where `list_pairs` has these blocks."""
    later = np.maximum(first, second)
    place = later * (later - 1) // 2 + np.minimum(first, second)
    return 2 * place + (first > second) if full else place


def by_class(labels: Ints, n_classes: int = 0) -> tuple[Ints, Ints]:
    """The rows sorted by class, and where each class starts among them."""
    return np.argsort(labels, kind="stable"), offsets_of(np.bincount(labels, minlength=n_classes))


def class_rows(labels: Ints) -> list[Ints]:
    order, starts = by_class(labels)
    return np.split(order, starts[1:-1])


def pair_weights(counts: Floats, class_weight: ClassWeight) -> Floats:
    """[i, j] is the weight of a row of class i in its pair with class j. A pair's rows weigh 1 on average."""
    own, other = counts[:, None], counts[None, :]
    raised = np.maximum(1.0, other / (TOLERATED_IMBALANCE[class_weight] * own))
    return raised * (own + other) / (raised * own + raised.T * other)


def inner_folds(training: Training, count: int) -> Ints:
    """Each row's fold. Groups stay whole, and those of each class are dealt out evenly."""
    labels = training.labels
    groups = np.arange(len(labels)) if training.groups is None else training.groups
    _, first_rows, units, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    shuffled = np.random.default_rng(training.seed).permutation(len(sizes))
    # A group of several classes counts for that of its first row.
    ranks = np.lexsort((shuffled, -sizes, labels[first_rows])).argsort()
    return (ranks % count)[units]
