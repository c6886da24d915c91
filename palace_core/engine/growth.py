"""Adding and removing classes. Landmarks, scaling and old blocks stay as they are."""

import hashlib
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from palace_core.arrays import Array, Floats, Ints
from palace_core.certificates import ABSENT, Evidence, Novelty, split_calibration
from palace_core.certificates.sampling import LARGEST_SHARE, USUAL_SHARE
from palace_core.contracts import Training
from palace_core.engine.blame import blaming
from palace_core.engine.calibration import calibrate
from palace_core.engine.classes import ClassMix, declared_shares, position_of, with_label
from palace_core.engine.head import Head
from palace_core.engine.model import CALIBRATION, FIT, SPARE, Model, Rows, nearest, signals_of
from palace_core.engine.planning import GRAM_COPIES, groups_of
from palace_core.engine.representation import Encoded
from palace_core.engine.samples import as_batch, coded
from palace_core.environment import memory_bytes
from palace_core.errors import PalaceError


def add_class(model: Model, samples: Any, label: Any, groups: Any, class_mix: ClassMix, n_jobs: int) -> Model:
    """A new model that also knows `label`. The old one is left as it was."""
    classes = with_label(model.classes, label)
    mix = declared_shares(classes, class_mix)
    batch, _ = as_batch(samples, model.extractor.kind)
    if 8 * GRAM_COPIES * (len(batch) + len(model.reference)) ** 2 > memory_bytes():
        raise PalaceError(
            f"{len(batch)} samples are too many to add at once; add a few thousand, or fit again"
        )
    extracted = model.extract(batch, n_jobs)
    encoded = model.representation.encode(extracted)
    # Samples that shaped the model before their class was removed cannot calibrate it.
    seen = len(model.retired) > 0 and bool(np.isin(_fingerprints(encoded), model.retired).any())
    names, parts = _placed(model, groups, len(batch), calibrates=not seen)
    old = model.rows
    rows = Rows(
        np.concatenate([old.labels, np.full(len(batch), len(model.classes))]),
        np.concatenate([old.parts, parts]),
        names,
        old.norms,
        np.concatenate([old.signals, signals_of(model.representation, extracted, np.zeros(len(batch)))]),
    )
    reference = Encoded.join([model.reference, encoded])
    scores = np.pad(model.held_out.scores, [(0, 0), (0, 1)], constant_values=ABSENT)
    held_out = Evidence(scores, model.held_out.labels, model.held_out.novel)
    grown = replace(model, classes=classes, reference=reference, rows=rows, held_out=held_out)  # type: ignore[type-var]
    if names is not None and model.fit_groups is not None:
        grown.fit_groups = np.union1d(model.fit_groups, names[rows.parts == FIT])
    gram = _gram(grown)
    new_rows = len(model.reference) + np.arange(len(batch))
    grown.head = _grown(grown, model.head, new_rows[parts == FIT], gram, n_jobs)
    grown.final = model.final and _grown(grown, model.final, new_rows, gram, n_jobs)
    return _recalibrated(grown, gram, mix)


def remove_class(model: Model, label: Any, class_mix: ClassMix) -> Model:
    """A new model without `label`, its blocks and its rows."""
    gone = position_of(model.classes, label)
    if len(np.setdiff1d(model.head.classes, gone)) < 2:
        raise PalaceError(f"removing {label!r} would leave fewer than two trained classes")
    classes = np.delete(model.classes, gone)
    # Without one class the other rows are still independent draws, so no mix has to be declared.
    assumed = model.certificate.class_mix if model.certificate else None
    mix = None if assumed is None else np.delete(assumed, gone)
    if class_mix is not None or (mix is not None and not mix.any()):
        mix = declared_shares(classes, class_mix)
    old, keep = model.rows, model.rows.labels != gone

    def renumbered(labels: Ints) -> Ints:
        return labels[labels != gone] - (labels[labels != gone] > gone)

    def shrunk(head: Head) -> Head:
        if head.components:
            raise PalaceError(
                f"classifier {head.classifier.spec()!r} takes principal components that rest on every class's "
                "rows, so it cannot drop a class; fit again without it"
            )
        classifier = deepcopy(head.classifier)
        if gone in head.classes:
            with blaming(classifier):
                classifier.remove_class(int(np.searchsorted(head.classes, gone)))
        return Head(
            classifier,
            (np.cumsum(keep) - 1)[head.columns[keep[head.columns]]],
            renumbered(head.classes),
            None,
        )

    scored = model.held_out.labels != gone
    groups = None if old.groups is None else old.groups[keep]
    smaller = replace(  # type: ignore[type-var]
        model,
        classes=classes,
        reference=model.reference.take(np.flatnonzero(keep)),
        rows=Rows(renumbered(old.labels), old.parts[keep], groups, old.norms[keep], old.signals[keep]),
        retired=np.union1d(
            model.retired, _fingerprints(model.reference.take(np.flatnonzero(~keep & (old.parts == FIT))))
        ),
        head=shrunk(model.head),
        final=model.final and shrunk(model.final),
        held_out=Evidence(
            np.delete(model.held_out.scores[scored], gone, axis=1),
            renumbered(model.held_out.labels),
            model.held_out.novel[scored],
        ),
    )
    return _recalibrated(smaller, _gram(smaller), mix)


def _fingerprints(encoded: Encoded) -> Ints:
    """A hash of each row, in single precision so that another machine's rounding seldom changes it."""
    hashes = []
    for row in range(len(encoded)):
        content = b"".join(
            np.float32(part[row]).tobytes() for part in [*encoded.blocks, *encoded.descriptions]
        )
        hashes.append(hashlib.blake2b(content, digest_size=8).digest())
    return np.frombuffer(b"".join(hashes), dtype=np.int64)


def _gram(model: Model) -> Floats:
    operands = model.representation.operands(model.reference)
    return model.representation.gram(operands, operands)


def _grown(model: Model, head: Head, new_rows: Ints, gram: Floats, n_jobs: int) -> Head:
    columns = np.concatenate([head.columns, new_rows])
    grown = Head(
        deepcopy(head.classifier), columns, np.append(head.classes, len(model.classes) - 1), head.components
    )
    training = Training(
        gram[columns], model.rows.labels[columns], groups_of(model.rows.groups, columns), model.seed, n_jobs
    )
    with blaming(grown.classifier):
        grown.classifier.add_class(grown.localised(training))
    return grown


def _recalibrated(model: Model, gram: Floats, mix: Floats | None) -> Model:
    rows = model.rows
    rows.norms = gram.diagonal().copy()
    fit = np.flatnonzero(rows.parts == FIT)
    units = groups_of(rows.groups, fit)
    rows.signals[:, 0] = nearest(gram, rows.norms, np.where(rows.parts == FIT, rows.norms, np.inf))
    rows.signals[fit, 0] = nearest(
        gram[np.ix_(fit, fit)],
        rows.norms[fit],
        rows.norms[fit],
        np.arange(len(fit)) if units is None else units,
    )
    model.novelty, _ = Novelty.fit(rows.signals[fit], units)
    model.notes = []
    calibrate(model, gram[rows.parts == CALIBRATION], mix)
    return model


def _placed(model: Model, groups: Any, count: int, calibrates: bool) -> tuple[Array | None, Ints]:
    """Every row's group, and the part that each new row joins. A known group stays on its side."""
    old = model.rows
    if (groups is None) != (old.groups is None):
        fitted = "without" if old.groups is None else "with"
        how = "--group-column none" if old.groups is None else "a table with a column of groups"
        raise PalaceError(
            f"the model was fitted {fitted} groups, so a class is added {fitted} them too; for files, give {how}"
        )
    parts, fresh, names, codes = np.full(count, SPARE), np.arange(count), None, None
    if old.groups is not None and model.fit_groups is not None:
        distinct, codes = coded(groups, count, "group")
        known, new = old.groups.astype(str), distinct[codes].astype(str)
        parts[np.isin(new, model.fit_groups)] = FIT
        fresh, names = np.flatnonzero((parts != FIT) & ~np.isin(new, known)), np.concatenate([known, new])
    if len(fresh) and model.guarantee and calibrates:
        # The new class gets about the share of calibration rows that the others have.
        units = len(old.labels) if old.groups is None else len(np.unique(old.groups))
        share = float(np.clip(np.sum(old.parts == CALIBRATION) / units, USUAL_SHARE, LARGEST_SHARE))
        rng = np.random.default_rng([model.seed, len(old.labels)])
        fit, calibration = split_calibration(len(fresh), groups_of(codes, fresh), model.guarantee, rng, share)
        parts[fresh[fit]], parts[fresh[calibration]] = FIT, CALIBRATION
    else:
        parts[fresh] = FIT
    if not (parts == FIT).any():
        raise PalaceError(
            "every new sample belongs to a group of the calibration part; add others, or fit again"
        )
    return names, parts
