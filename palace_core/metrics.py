"""Scores of predictions against the truth. Shares lie between 0 and 1, and are None where nothing counts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from palace_core.arrays import Bools, Floats, Ints
from palace_core.certificates import Guarantee
from palace_core.engine.predictions import Predictions


def balanced_accuracy(truth: Ints, predictions: Predictions) -> float:
    codes = predictions.codes
    return float(np.mean([np.mean(codes[truth == label] == label) for label in np.unique(truth)]))


def mean_roc_auc(folds: Sequence[tuple[Ints, Predictions]]) -> float | None:
    """Each class against the rest, averaged over the classes and folds in which both occur."""
    areas = []
    for truth, predictions in folds:
        for label in np.unique(truth):
            scores = predictions.scores[:, label]
            own, rest = scores[truth == label], np.sort(scores[truth != label])
            if len(rest):
                beaten = np.searchsorted(rest, own, "left") + np.searchsorted(rest, own, "right")
                areas.append(beaten.mean() / (2 * len(rest)))
    return float(np.mean(areas)) if areas else None


def certificate(
    truth: Ints, predictions: Predictions, guarantee: Guarantee | None, weights: Floats | None = None
) -> dict[str, Any]:
    """The share certified and the error among those, overall and by predicted class."""
    codes, certified = predictions.codes, predictions.certified

    def among(rows: Bools) -> dict[str, Any]:
        return {
            "coverage": _share(certified, rows, weights),
            "error": _share(codes != truth, rows & certified, weights),
        }

    return {
        "risk": guarantee and guarantee.risk,
        "confidence": guarantee and guarantee.confidence,
        "per_class": bool(guarantee and guarantee.per_class),
        **among(np.ones(len(truth), dtype=bool)),
        "by_class": {
            str(label): {"predicted": int(np.sum(codes == code)), **among(codes == code)}
            for code, label in enumerate(predictions.classes.tolist())
        },
    }


def sets(
    truth: Ints, predictions: Predictions, guarantee: Guarantee | None, weights: Floats | None = None
) -> dict[str, Any]:
    if guarantee is None:
        return {"level": None, "coverage": None, "mean_size": None}
    return {
        "level": 1 - guarantee.risk,
        "coverage": float(np.average(predictions.members[np.arange(len(truth)), truth], weights=weights)),
        "mean_size": float(predictions.members.sum(axis=1).mean()),
    }


def _share(flags: Bools, rows: Bools, weights: Floats | None) -> float | None:
    if not rows.any():
        return None
    return float(np.average(flags[rows], weights=None if weights is None else weights[rows]))
