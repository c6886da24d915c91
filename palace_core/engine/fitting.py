"""From a plan to a fitted model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from palace_core.arrays import Array, Floats, Ints
from palace_core.certificates import ABSENT, Evidence, Novelty, fit_temperature
from palace_core.contracts import SampleKind, Training
from palace_core.data import Batch
from palace_core.engine.calibration import calibrate
from palace_core.engine.extraction import Store
from palace_core.engine.learning import Learner, Trial
from palace_core.engine.model import CALIBRATION, FIT, SPARE, Model, Rows, nearest, signals_of
from palace_core.engine.planning import Plan, Settings, groups_of, plan
from palace_core.engine.representation import Encoded
from palace_core.engine.samples import as_batch, coded, coded_labels
from palace_core.engine.streaming import fit_streaming, split_for_streaming
from palace_core.folds import one_of_each
from palace_core.parallel import blas_limit, spread
from palace_core.progress import track

BLOCK_ROWS = 1024


@dataclass(eq=False)
class Problem:
    """Checked samples, labels and groups. `labels` and `groups` index `classes` and `group_names`."""

    store: Store
    kind: SampleKind
    classes: Array
    labels: Ints
    group_names: Array | None
    groups: Ints | None

    @classmethod
    def of(cls, samples: Any, labels: Any, groups: Any = None, input: Any = None) -> "Problem":
        batch, kind = as_batch(samples, input)
        names, codes = (None, None) if groups is None else coded(groups, len(batch), "group")
        if names is not None and not all(isinstance(name, str | int | float) for name in names.tolist()):
            names = names.astype(str)  # such as dates, which a model file cannot hold
        return cls(Store(batch), kind, *coded_labels(labels, len(batch)), names, codes)

    @property
    def samples(self) -> Batch:
        return self.store.samples

    def plan(self, settings: Settings, rows: Ints | None = None) -> Plan:
        rows = np.arange(len(self.labels)) if rows is None else rows
        return plan(self.samples, self.kind, rows, self.labels, self.groups, settings)


def fit(problem: Problem, settings: Settings, n_jobs: int) -> Model:
    """A model of all the problem's samples."""
    planned = problem.plan(settings)
    with blas_limit(n_jobs):
        if not planned.streams:
            problem.store.keep([planned.extractor], n_jobs)
        with track("Fitting", None):
            return fit_plan(problem, planned, n_jobs)


def learner_for(problem: Problem, planned: Plan, n_jobs: int, rows: Ints | None = None) -> Learner:
    """A learner that sees `rows`, by default the plan's fit rows, and nothing else."""
    rows = planned.fit_rows if rows is None else rows
    labels = np.unique(problem.labels[rows], return_inverse=True)[1]
    extracted = problem.store.extract(planned.extractor, rows, n_jobs)
    return Learner(planned, extracted, labels, groups_of(problem.groups, rows), n_jobs)


def fit_plan(problem: Problem, planned: Plan, n_jobs: int) -> Model:
    anchors, summed, tuning = planned.fit_rows, planned.fit_rows[:0], planned.fit_rows[:0]
    if planned.streams:
        anchors, summed, tuning = split_for_streaming(planned, problem.labels, problem.groups)
    learner = learner_for(problem, planned, n_jobs, anchors).selected()
    trial = learner.best()
    n_classes, known = len(problem.classes), np.unique(problem.labels[anchors])

    # Among the fit rows: their norms, and how far each lies from the others.
    gram = trial.training.inputs
    norms = gram.diagonal().copy()
    units = np.arange(len(anchors)) if learner.groups is None else learner.groups
    signals = signals_of(trial.representation, learner.extracted, nearest(gram, norms, norms, units))
    novelty, novel = Novelty.fit(signals, units)
    notes = _silence(learner)
    del learner  # its copy of the diagrams is as large as all that follows

    if planned.streams:
        head, scores = fit_streaming(
            trial, problem.store, np.searchsorted(known, problem.labels), summed, tuning
        )
        scored, novel = tuning, np.zeros(len(tuning), dtype=bool)
    else:
        head, scores, scored = trial.head, trial.held_out, anchors
    head = replace(head, classes=known)  # type: ignore[type-var]
    wide = np.full((len(scored), n_classes), ABSENT)
    wide[:, known] = scores
    each = np.sort(one_of_each(groups_of(problem.groups, scored), len(scored), planned.settings.seed))
    held_out = Evidence(wide[each], problem.labels[scored[each]], novel[each])

    # From here on nothing that the head or the novelty rule depends on may change.
    spare = planned.spare_rows[:0] if planned.streams else planned.spare_rows
    rest = np.concatenate([planned.calibration_rows, spare])
    reference = np.concatenate([anchors, rest])
    parts = np.repeat([FIT, CALIBRATION, SPARE], [len(anchors), len(planned.calibration_rows), len(spare)])
    names = None if problem.group_names is None else problem.group_names[problem.groups]
    model = Model(
        parameters=planned.settings.parameters() | {"input": problem.kind.spec()},
        recipe=_described(trial),
        seed=planned.settings.seed,
        classes=problem.classes,
        extractor=trial.plan.extractor,
        representation=trial.representation,
        reference=trial.encoded,
        rows=Rows(
            problem.labels[reference], parts, None if names is None else names[reference], norms, signals
        ),
        fit_groups=None if names is None else np.unique(names[planned.fit_rows].astype(str)),
        retired=np.empty(0, dtype=np.int64),
        head=head,
        final=None,
        held_out=held_out,
        temperature=fit_temperature(held_out.scores, held_out.labels),
        novelty=novelty,
        guarantee=planned.settings.guarantee,
        certificate=None,
        notes=notes,
    )
    cross = _admit(model, trial, problem.store, rest, n_jobs)
    calibrate(model, cross[: len(planned.calibration_rows)])
    if len(rest) and not planned.streams:
        whole = _whole_gram(model, gram, cross)
        training = Training(
            whole, model.rows.labels, groups_of(problem.groups, reference), model.seed, n_jobs
        )
        model.final = head.refitted(training, n_classes)
    return model


def _whole_gram(model: Model, gram: Floats, cross: Floats) -> Floats:
    """The kernel among all the reference rows, given that of the fit rows and the others' against them."""
    known = len(gram) if len(gram) > len(cross) else 0  # copying a small part would cost more than it saves
    operands = model.representation.operands(model.reference.take(np.arange(known, len(model.reference))))
    rest = model.representation.gram(operands, operands)
    return np.block([[gram, cross.T], [cross, rest]]) if known else rest


def _admit(model: Model, trial: Trial, store: Store, rows: Ints, n_jobs: int) -> Floats:
    """Append `rows` to the model's reference rows. Returns their kernel against the fit rows."""
    representation, fit_norms = model.representation, model.rows.norms

    def compare(chunk: Ints) -> tuple[Encoded, Floats, Floats, Floats]:
        extracted = all_extracted.take(chunk)
        encoded = representation.encode(extracted)
        operands = representation.operands(encoded)
        cross, norms = (
            representation.gram(operands, trial.operands),
            representation.diagonal(operands, len(chunk)),
        )
        return encoded, cross, norms, signals_of(representation, extracted, nearest(cross, norms, fit_norms))

    if not len(rows):
        return np.empty((0, len(fit_norms)))
    all_extracted = store.extract(model.extractor, rows, n_jobs)
    chunks = np.array_split(np.arange(len(rows)), -(-len(rows) // BLOCK_ROWS))
    encoded, cross, norms, signals = zip(
        *spread(compare, chunks, n_jobs if len(chunks) > 1 else 1), strict=True
    )
    model.reference = Encoded.join([model.reference, *encoded])
    model.rows.norms = np.concatenate([fit_norms, *norms])
    model.rows.signals = np.concatenate([model.rows.signals, *signals])
    return np.concatenate(cross)


def _silence(learner: Learner) -> list[str]:
    silent = learner.silent_sources()
    # A preset's pool may hold some that do not suit this data; that is news only if all are silent.
    if not learner.plan.settings.recipe.filtration and len(silent) < len(learner.plan.extractor.sources):
        return []
    named = ", ".join(silent[:5]) + (f" and {len(silent) - 5} more" if len(silent) > 5 else "")
    return [f"no signal in {named}: every training sample has the same diagram"] if silent else []


def _described(trial: Trial) -> dict[str, Any]:
    """The specs of what took part."""
    planned = trial.plan
    representation, preset = trial.representation, planned.settings.preset
    vectorizer = representation.blocks[0].vectorizer if representation.blocks else None
    channel_weights = representation.mix[len(representation.mix) - len(representation.channels) :]
    return {
        "preset": preset if isinstance(preset, str) else preset.name,
        "input": planned.extractor.kind.spec(),
        "normalize": planned.extractor.normalize,
        "filtration": [source.spec() for source in planned.extractor.sources],
        "selector": planned.selector and planned.selector.spec(),
        "vectorizer": vectorizer and vectorizer.spec(),
        "strategy": trial.strategy,
        "weighting": representation.weighting.spec(),
        "kernel": representation.kernel.spec() if representation.blocks else None,
        "channel": [
            c.spec() for c, weight in zip(representation.channels, channel_weights, strict=True) if weight
        ],
        "classifier": planned.classifier.spec(),
    }
