"""The paper's certificate: is the nearest class mean in the embedding also the nearest population mean?

It says nothing of the true label, nor of the model's own classifier.
"""

import math
from dataclasses import dataclass

import numpy as np

from palace_core.arrays import Array, Bools, Floats, Ints
from palace_core.data import Batch
from palace_core.engine.model import CALIBRATION, TASK_ROWS, Model, extracted_of
from palace_core.engine.representation import Encoded
from palace_core.errors import PalaceError

USUAL_CONFIDENCE = 0.95


@dataclass(eq=False)
class CentroidForm:
    """One form's verdict on some samples. Only a `guaranteed` one is more than a diagnostic."""

    guaranteed: bool
    radius: float
    """How far a class mean may be from its estimate; inf where the form's hypotheses fail."""
    labels: Array
    """Each sample's nearest centroid."""
    ratios: Floats
    """The radius over the sample's threshold."""

    @property
    def fires(self) -> Bools:
        return self.ratios < 1


def centroid_certificate(model: Model, batch: Batch | None = None) -> dict[str, CentroidForm]:
    """The forms "valid", "pinelis", "gaussian" and "bernstein", for `batch` or else for the model's own rows.

    The valid form's threshold is half the gap between a sample's two nearest centroids. The others' is a
    quarter of the distance from its centroid to the next one; the paper's first rule, a half, is a ratio of 2.
    """
    if not model.representation.blocks or model.representation.kernel.takes != "vectors":
        raise PalaceError("the centroid certificate needs a recipe that turns diagrams into vectors")
    vectors, labels, n_classes = np.hstack(model.reference.blocks), model.rows.labels, len(model.classes)
    delta = 1 - (model.guarantee.confidence if model.guarantee else USUAL_CONFIDENCE)
    # Only the calibration rows are independent of the landmarks, and of each other.
    fresh = model.rows.parts == CALIBRATION
    means, fresh_means = _means(vectors, labels, n_classes), _means(vectors[fresh], labels[fresh], n_classes)
    distances = _distances_of(model, batch, np.vstack([means, fresh_means]))

    fewest = int(np.bincount(labels[fresh], minlength=n_classes).min())
    radius = pinelis_radius(_sure_norm(model), fewest, n_classes, delta)
    nearest, second = np.sort(distances[:, n_classes:], axis=1)[:, :2].T
    # With no rows to estimate the valid form's means from, the others' name the nearest centroid.
    closest = distances[:, :n_classes].argmin(axis=1)
    named = distances[:, n_classes:].argmin(axis=1) if fewest else closest
    forms = {
        "valid": CentroidForm(True, radius, model.classes[named], _ratios(radius, (second - nearest) / 2))
    }

    thresholds = np.sort(_distances(means, means), axis=1)[:, 1] / 4
    for name, radius in plug_in_radii(vectors, labels, delta).items():
        forms[name] = CentroidForm(
            False, radius, model.classes[closest], _ratios(radius, thresholds[closest])
        )
    return forms


def pinelis_radius(norm: float, fewest: int, n_classes: int, delta: float) -> float:
    """For vectors no longer than `norm`, and at least `fewest` of them in each class."""
    return 2 * norm * math.sqrt(2 * math.log(2 * n_classes / delta) / fewest) if fewest else math.inf


def plug_in_radii(vectors: Floats, labels: Ints, delta: float) -> dict[str, float]:
    """The paper's three radii, with the norm bound and the worst covariance read off the vectors."""
    from scipy.special import chdtri

    classes, sizes = np.unique(labels, return_counts=True)
    spectra = [_spectrum(vectors[labels == label]) for label in classes]
    trace, largest = max(values.sum() for values in spectra), max(values.max(initial=0) for values in spectra)
    norm, fewest = float(np.linalg.norm(vectors, axis=1).max()), int(sizes.min())
    log = math.log(2 * len(classes) / delta)
    return {
        "pinelis": pinelis_radius(norm, fewest, len(classes), delta),
        "gaussian": math.sqrt(largest * chdtri(max(vectors.shape[1], 1), delta / len(classes)) / fewest),
        "bernstein": math.sqrt(2 * trace * log / fewest) + 4 * norm * log / (3 * fewest),
    }


def _sure_norm(model: Model) -> float:
    """A bound on the norm of any sample's embedding. It needs landmarks, and a limit on a diagram's bars."""
    peaks = []
    for block in model.representation.blocks:
        landmarks = block.landmarks()
        if landmarks is None or not model.extractor.bars:
            return math.inf
        peaks.append(landmarks.weights * landmarks.radii)
    return model.extractor.bars * float(np.linalg.norm(np.concatenate(peaks)))


def _means(vectors: Floats, labels: Ints, n_classes: int) -> Floats:
    members = labels == np.arange(n_classes)[:, None]
    return members @ vectors / np.maximum(members.sum(axis=1, keepdims=True), 1)


def _spectrum(vectors: Floats) -> Floats:
    """The eigenvalues of the covariance, from the smaller of the two products that have them."""
    centred = vectors - vectors.mean(axis=0)
    wide = centred if len(centred) < centred.shape[1] else centred.T
    return np.linalg.eigvalsh(wide @ wide.T) / max(len(vectors) - 1, 1)


def _distances(vectors: Floats, means: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    return cdist(vectors, means)


def _distances_of(model: Model, batch: Batch | None, means: Floats) -> Floats:
    def encoded(rows: Ints) -> Encoded:
        if batch is None:
            return model.reference.take(rows)
        return model.representation.encode(extracted_of(model.extractor, rows, batch.take(rows)))

    count = len(model.reference if batch is None else batch)
    chunks = np.array_split(np.arange(count), math.ceil(count / TASK_ROWS))
    return np.concatenate([_distances(np.hstack(encoded(rows).blocks), means) for rows in chunks])


def _ratios(radius: float, thresholds: Floats) -> Floats:
    return np.divide(radius, thresholds, out=np.full(len(thresholds), np.inf), where=thresholds > 0)
