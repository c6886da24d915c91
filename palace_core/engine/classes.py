"""A model's list of classes, and the mix of them that a user declares."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from palace_core.arrays import Array, Floats
from palace_core.errors import PalaceError

ClassMix = Mapping[Any, float] | None


def with_label(classes: Array, label: Any) -> Array:
    label = label.item() if isinstance(label, np.generic) else label
    if not isinstance(label, str | int | float) or label != label or label == "":
        raise PalaceError(f"a label is a number or some text, not {label!r}")
    if label in classes.tolist():
        raise PalaceError(f"the model already has the class {label!r}")
    alike = all(type(known) is type(label) for known in classes.tolist())
    return np.array([*classes.tolist(), label], dtype=None if alike else object)


def position_of(classes: Array, label: Any) -> int:
    if label not in classes.tolist():
        raise PalaceError(
            f"the model has no class {label!r}; it has {', '.join(map(repr, classes.tolist()))}"
        )
    return classes.tolist().index(label)


def declared_shares(classes: Array, class_mix: ClassMix) -> Floats:
    """The declared mix of classes, equal shares by default. It must not be read off the calibration rows."""
    if class_mix is None:
        return np.full(len(classes), 1 / len(classes))
    shares = np.full(len(classes), np.nan)
    for label, share in class_mix.items():
        shares[position_of(classes, label)] = share
    if not (np.isfinite(shares).all() and (shares >= 0).all() and shares.sum() > 0):
        raise PalaceError(f"the class mix needs a share of 0 or more for each of {classes.tolist()}")
    return shares / shares.sum()
