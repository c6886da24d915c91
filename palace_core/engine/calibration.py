"""The one step that sees the calibration part."""

import numpy as np

from palace_core.arrays import Floats
from palace_core.certificates import Certificate, Evidence
from palace_core.engine.model import CALIBRATION, Model


def calibrate(model: Model, gram: Floats, class_mix: Floats | None = None) -> None:
    """Give the model its certificate, from the calibration rows' kernel against the reference rows."""
    rows = model.rows.parts == CALIBRATION
    model.certificate = None
    if model.guarantee is None:
        return
    scores = model.head.scores(gram, len(model.classes))
    evidence = Evidence(scores, model.rows.labels[rows], model.novelty.flags(model.rows.signals[rows]))
    rng = np.random.default_rng([model.seed, len(model.rows.labels)])
    model.certificate = Certificate.calibrate(model.guarantee, model.held_out, evidence, class_mix, rng)
    if shortfall := model.certificate.shortfall(model.classes.tolist()):
        model.notes.append(shortfall)
