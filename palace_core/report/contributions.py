"""What each filtration and channel adds: the recipe fitted again with it alone, and without it."""

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.figure import Figure

from palace_core.arrays import Ints
from palace_core.engine.extraction import Extracted, Extractor
from palace_core.engine.fitting import learner_for
from palace_core.evaluation import Evaluation
from palace_core.report.style import BLUE, GREY, ORANGE, WIDTH, accuracy_bars

ROWS = 800
FEWEST_OF_A_CLASS = 4
MOST_PARTS = 10
"""Beyond this, a filtration's variants count as one; if that does not help, none is left out in turn."""


@dataclass
class Part:
    """Some of the model's sources, or one channel, by position. The figures are held-out accuracies."""

    name: str
    sources: list[int]
    channels: list[int]
    alone: float = np.nan
    without: float | None = None


@dataclass
class Contributions:
    """The parts from the strongest down, and the accuracy of all together, on this many training samples."""

    parts: list[Part]
    together: float
    samples: int


def measure_contributions(evaluation: Evaluation) -> Contributions:
    """The classifier's own held-out accuracy on a sample of the data: a diagnostic, and a little flattering."""
    problem, model = evaluation.problem, evaluation.model
    extractor, rows = model.extractor, _sampled(problem.labels, model.seed)
    planned = problem.plan(replace(evaluation.settings, guarantee=None), rows)
    planned = replace(planned, extractor=extractor, selector=None, kernels=[model.representation.kernel])
    whole = learner_for(problem, planned, 1)

    def accuracy(parts: list[Part]) -> float:
        sources = sorted(source for part in parts for source in part.sources)
        channels = sorted(channel for part in parts for channel in part.channels)
        fewer = replace(  # type: ignore[type-var]
            extractor,
            sources=[extractor.sources[source] for source in sources],
            channels=[extractor.channels[channel] for channel in channels],
        )
        extracted = Extracted(
            [whole.extracted.diagrams[source] for source in sources],
            [whole.extracted.descriptions[channel] for channel in channels],
        )
        return replace(whole, plan=replace(planned, extractor=fewer), extracted=extracted).held_out_accuracy()

    parts = _parts(extractor)
    for part in parts:
        part.alone = accuracy([part])
        if 1 < len(parts) <= MOST_PARTS:
            part.without = accuracy([other for other in parts if other is not part])
    together = accuracy(parts) if len(parts) > 1 else parts[0].alone
    return Contributions(sorted(parts, key=lambda part: -part.alone), together, len(rows))


def plot_contributions(measured: Evaluation | Contributions) -> Figure:
    """Each part's accuracy alone, and the points of accuracy that the recipe loses without it."""
    found = measure_contributions(measured) if isinstance(measured, Evaluation) else measured
    parts = found.parts
    losses = [100 * (found.together - part.without) for part in parts if part.without is not None]
    names, shares = [part.name for part in parts], [part.alone for part in parts]
    if len(parts) > 1:
        names, shares = [*names, "All together"], [*shares, found.together]

    figure = Figure((WIDTH, 0.7 + 0.3 * len(names)), layout="constrained")
    panels = figure.subplots(1, 1 + bool(losses), squeeze=False, width_ratios=[3, 2][: 1 + bool(losses)])[0]
    accuracy_bars(panels[0], names, shares, [BLUE] * len(parts) + [GREY])
    panels[0].set_xlabel("Accuracy alone")
    if losses:
        bars = panels[1].barh(range(len(parts)), losses, 0.65, color=ORANGE)
        panels[1].bar_label(bars, [f"{loss:.1f}" for loss in losses], padding=4)
        panels[1].axvline(0, color="black", linewidth=0.8)
        reach = max(*np.abs(losses), 2)
        panels[1].set(xlim=(min(*losses, 0) - 0.3 * reach, 1.3 * reach), ylim=panels[0].get_ylim(), yticks=[])
        panels[1].set_xlabel("Points lost without it")
        panels[1].spines[["top", "right", "left"]].set_visible(False)
    return figure


def _sampled(labels: Ints, seed: int) -> Ints:
    """About `ROWS` rows, in the classes' proportions but with a few of each."""
    rng = np.random.default_rng(seed)
    classes = [rng.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels)]
    taken = [own[: max(len(own) * ROWS // len(labels), FEWEST_OF_A_CLASS)] for own in classes]
    return np.sort(np.concatenate(taken))


def _parts(extractor: Extractor) -> list[Part]:
    channels = [Part(f"{one.spec()} (channel)", [], [at]) for at, one in enumerate(extractor.channels)]
    specs = [source.spec() for source in extractor.sources]
    families: dict[str, list[int]] = {}
    for at, source in enumerate(extractor.sources):
        families.setdefault("+".join(member.name for member in source.members), []).append(at)
    if len(specs) + len(channels) <= MOST_PARTS or len(families) == 1:
        return [Part(spec, [at], []) for at, spec in enumerate(specs)] + channels
    return [
        Part(f"{name} × {len(members)}" if len(members) > 1 else specs[members[0]], members, [])
        for name, members in families.items()
    ] + channels
