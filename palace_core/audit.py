"""Whether the hypotheses of the paper's theorems hold for a fitted model and some labelled samples."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from palace_core.arrays import Ints
from palace_core.certificates.centroid import centroid_certificate
from palace_core.data import Batch
from palace_core.engine.extraction import Extracted
from palace_core.engine.model import Model, extracted_of
from palace_core.engine.representation import Block
from palace_core.engine.samples import as_batch, coded_labels
from palace_core.errors import PalaceError
from palace_core.landmarks.cover import audit_cover
from palace_core.landmarks.pairs import audit_pairs
from palace_core.landmarks.separation import Separation
from palace_core.parallel import blas_limit, spread

MAX_ROWS = 6000
MAX_PAIRS = 10_000


def audit(
    model: Any, samples: Any, labels: Any, tau: float | None = None, pairs: int = 200, n_jobs: int = -1
) -> dict[str, Any]:
    """What `palace audit --json` prints, for a fitted `PalaceClassifier`. A figure may be None.

    The theorems speak of the samples that the landmarks were placed on. `tau` is by default the strategy's
    own, or else the median height of each block's bars. `pairs` random cross-class pairs are examined.
    """
    check_options(tau, pairs)
    model = getattr(model, "model_", model)
    if not isinstance(model, Model):
        raise PalaceError("audit needs a fitted PalaceClassifier; call fit first")
    blocks = model.representation.blocks
    if not blocks or any(block.landmarks() is None for block in blocks):
        raise PalaceError(
            "an audit is of landmarks, and this recipe places none; use the vectorizer 'landmarks'"
        )
    batch = as_batch(samples, model.extractor.kind)[0]
    codes = coded_labels(labels, len(batch))[1]
    rows = _some_of_each_class(codes, model.seed)
    with blas_limit(n_jobs):
        extracted = extracted_of(model.extractor, rows, batch.take(rows), n_jobs)

        def of_block(block: Block) -> dict[str, Any]:
            bars, landmarks = block.bars(extracted.diagrams), block.landmarks()
            assert landmarks is not None
            cover = audit_cover(bars, landmarks, tau or landmarks.tau or "median")
            shares = audit_pairs(bars, codes[rows], landmarks, cover, pairs, model.seed)
            name = f"{model.extractor.sources[block.source].spec()} {block.part}"
            return {"name": name, "landmarks": len(landmarks), **asdict(cover), **asdict(shares)}

        return {
            "samples": len(rows),
            "recipe": model.recipe,
            "blocks": list(spread(of_block, blocks, n_jobs)),
            "kernel": _margin(model, extracted, codes[rows], np.bincount(codes)),
            "centroid": _centroid(model, batch.take(rows)),
        }


def check_options(tau: float | None, pairs: int) -> None:
    if tau is not None and not 0 < tau < math.inf:
        raise PalaceError(f"tau must be positive, not {tau}")
    if not 1 <= pairs <= MAX_PAIRS:
        raise PalaceError(f"pairs must be between 1 and {MAX_PAIRS}, not {pairs}")


def _some_of_each_class(labels: Ints, seed: int) -> Ints:
    """All the rows, or the same share of each class so that about `MAX_ROWS` are left."""
    order, share = np.random.default_rng(seed).permutation(len(labels)), MAX_ROWS / len(labels)
    members = (order[labels[order] == label] for label in np.unique(labels))
    return np.sort(np.concatenate([own[: max(round(share * len(own)), 2)] for own in members]))


def _margin(model: Model, extracted: Extracted, labels: Ints, sizes: Ints) -> dict[str, Any]:
    representation = model.representation
    operands = representation.operands(representation.encode(extracted))
    gram = representation.gram(operands, operands)
    # The paper's √K is the length of a sample in the additive kernel's space.
    margin, radius = Separation(gram, labels).margin(), math.sqrt(gram.diagonal().max())
    fewest = int(sizes.min())
    return {
        "margin": margin,
        "radius": radius,
        "smallest_class": fewest,
        "excess_risk_rate": (len(sizes) - 1) * radius / (margin * math.sqrt(fewest)) if margin else None,
        "class_size_rate": radius / margin if margin else None,
    }


def _centroid(model: Model, batch: Batch) -> dict[str, Any]:
    def finite(number: float) -> float | None:
        return float(number) if math.isfinite(number) else None

    return {
        name: {
            "guaranteed": form.guaranteed,
            "radius": finite(form.radius),
            "median_ratio": finite(np.median(form.ratios)),
            "fires": float(form.fires.mean()),
        }
        for name, form in centroid_certificate(model, batch).items()
    }
