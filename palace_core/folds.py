"""Stratified splits that never part a group."""

import warnings

import numpy as np

from palace_core.arrays import Array, Ints
from palace_core.errors import PalaceError, PalaceWarning

Split = tuple[Ints, Ints]


def cross_validation(classes: Array, labels: Ints, groups: Ints | None, folds: int, seed: int) -> list[Split]:
    """Training and test rows of each fold. There are fewer folds, with a message, if a class is too small."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    if folds < 2:
        raise PalaceError(f"folds must be at least 2, not {folds}")
    size, smallest = _smallest_class(classes, labels, groups)
    if size < folds:
        warnings.warn(f"{smallest}, so there are {size} folds and not {folds}", PalaceWarning, stacklevel=2)
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    splits = splitter(min(folds, size), shuffle=True, random_state=seed).split(labels, labels, groups)
    return [(train, test) for train, test in splits if len(test)]


def hold_out(classes: Array, labels: Ints, groups: Ints | None, share: float, seed: int) -> Split:
    """One split with about `share` of each class to test. A group counts for its commonest class."""
    if not 0 < share < 1:
        raise PalaceError(f"the test size must be a share between 0 and 1, not {share}")
    _smallest_class(classes, labels, groups)
    units, unit_labels = np.arange(len(labels)), labels
    if groups is not None:
        counts = np.zeros((groups.max() + 1, len(classes)), dtype=np.int64)
        np.add.at(counts, (groups, labels), 1)
        units, unit_labels = groups, counts.argmax(axis=1)
    rng = np.random.default_rng(seed)
    chosen = []
    for label in np.unique(unit_labels):
        own = rng.permutation(np.flatnonzero(unit_labels == label))
        chosen.append(own[: min(max(round(share * len(own)), 1), len(own) - 1)])
    tested = np.isin(units, np.concatenate(chosen))
    if not tested.any():
        raise PalaceError("there are too few groups to set any aside for testing")
    if len(left := np.unique(labels[~tested])) < 2:
        raise PalaceError(
            f"the groups that are left for training hold only class {classes.tolist()[left[0]]!r}; "
            "test on a smaller share, or use folds"
        )
    return np.flatnonzero(~tested), np.flatnonzero(tested)


def _smallest_class(classes: Array, labels: Ints, groups: Ints | None) -> tuple[int, str]:
    sizes = np.bincount(
        labels if groups is None else np.unique(np.column_stack([labels, groups]), axis=0)[:, 0]
    )
    size, unit = int(sizes.min()), "sample" if groups is None else "group"
    described = f"class {classes.tolist()[sizes.argmin()]!r} has {size} {unit}{'s' * (size != 1)}"
    if size < 2:
        raise PalaceError(
            f"{described}, and evaluating needs two of each class; add more or leave the class out"
        )
    return size, described


def one_of_each(groups: Ints | None, count: int, seed: int) -> Ints:
    """One random row of each group, in random order."""
    rows = np.random.default_rng(seed).permutation(count)
    return rows if groups is None else rows[np.sort(np.unique(groups[rows], return_index=True)[1])]
