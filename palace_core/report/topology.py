"""Plots of what the model sees: samples with their diagrams, and landmarks over the bars."""

import math
import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from palace_core.arrays import Floats
from palace_core.data import Diagrams
from palace_core.engine.representation import Block
from palace_core.errors import PalaceError
from palace_core.evaluation import Evaluation
from palace_core.landmarks.configuration import Configuration
from palace_core.report.samples import painter, thinned
from palace_core.report.style import BLUE, COLOURS, GREY, LITERAL, MOST_CLASSES, ORANGE, WIDTH, shortened

EXAMPLE_COLUMNS = 4
LONG_BARS = 3
"""This many of each diagram set the examples' scale."""
MOST_BLOCKS, BLOCK_COLUMNS = 6, 3
BAR_ROWS, MOST_BARS = 200, 5000


class NothingToDraw(PalaceError):
    """The recipe or the kind of sample has no such picture."""


def plot_examples(evaluation: Evaluation, filtration: int = 0) -> Figure:
    """Samples of each of the first 80 classes, with their diagrams under one of the model's filtrations.

    `filtration` is a position in `evaluation.model.recipe["filtration"]`. All diagrams share one scale.
    """
    problem, model = evaluation.problem, evaluation.model
    classes = range(min(len(problem.classes), MOST_CLASSES))
    each = EXAMPLE_COLUMNS if len(classes) <= 8 else 2 if len(classes) <= 16 else 1
    members = (np.flatnonzero(problem.labels == label) for label in classes)
    rows = np.concatenate([own[thinned(len(own), each)] for own in members])
    samples = problem.samples.take(rows).load()
    paint = painter(problem.kind.name, samples[0])
    blocks = [block for block in model.representation.blocks if block.source == filtration]
    if not paint and not blocks:
        raise NothingToDraw(f"{problem.kind.name} cannot be drawn, and the recipe makes no diagrams of them")
    diagrams = problem.store.extract(model.extractor, rows, 1).diagrams
    parts = {block.part: block.bars(diagrams) for block in blocks}
    longest = [bars[np.ptp(bars, axis=1).argsort()[-LONG_BARS:]] for part in parts.values() for bars in part]
    limits = _limits(np.concatenate([np.empty((0, 2)), *longest]))

    # Placed by hand, in inches: automatic layout takes seconds for this many axes.
    cell, side, caption, top = WIDTH / EXAMPLE_COLUMNS, 1.08, 0.42, 0.35 * bool(blocks)
    height = top + math.ceil(len(rows) / EXAMPLE_COLUMNS) * (side + caption) + 0.05
    figure = Figure((WIDTH, height))

    def panel(left: float, bottom: float) -> Axes:
        return figure.add_axes(
            (left / WIDTH, bottom / height, side / WIDTH, side / height), xticks=[], yticks=[]
        )

    for at, row in enumerate(rows):
        left = at % EXAMPLE_COLUMNS * cell + 0.02
        bottom = height - top - (at // EXAMPLE_COLUMNS + 1) * (side + caption)
        label = problem.classes.tolist()[problem.labels[row]]
        name = shortened(label if isinstance(label, str) and len(label) > 2 else f"Class {label}", 26)
        figure.text(left / WIDTH, (bottom + side + 0.07) / height, name, weight="bold", fontsize=9, **LITERAL)
        if paint:
            paint(panel(left, bottom), samples[at])
            figure.axes[-1].set_axis_off()
        if blocks:
            draw_diagram(panel(left + (side + 0.04) * bool(paint), bottom), Diagrams(parts)[at], limits)
    if blocks:
        keys = [Line2D([], [], marker="o", linestyle="", color=_colour(at)) for at in range(len(parts))]
        style = {"frameon": False, "fontsize": 9, "handletextpad": 0, "columnspacing": 0.8}
        legend = figure.legend(keys, list(map(shortened, parts)), loc="upper right", ncols=len(keys), **style)
        for text in legend.get_texts():
            text.set(**LITERAL)
        spec = shortened(model.extractor.sources[filtration].spec(), 64)
        figure.text(0.002, 1 - 0.22 / height, f"Diagrams of {spec}", fontsize=9, **LITERAL)
    return figure


def draw_diagram(axes: Axes, parts: Mapping[str, Floats], limits: tuple[float, float]) -> None:
    """Finite bars as points, birth across and death up, with a colour for each part."""
    axes.plot(limits, limits, color=GREY, linewidth=0.6)
    for at, bars in enumerate(parts.values()):
        axes.scatter(
            bars[:, 0],
            bars[:, 1],
            s=9,
            color=_colour(at),
            alpha=0.75,
            linewidths=0,
            rasterized=True,
            zorder=2,
        )
    axes.set(xlim=limits, ylim=limits)
    axes.spines[:].set_color(GREY)


def plot_landmarks(evaluation: Evaluation, filtrations: Sequence[int] | None = None) -> Figure:
    """The first fold's landmarks, each with the square that it counts bars in, over some samples' bars.

    It shows up to six blocks, taking them in turn from `filtrations`: positions, as in `plot_examples`.
    """
    problem, model = evaluation.problem, evaluation.model
    order = list(range(len(model.extractor.sources)) if filtrations is None else filtrations)
    placed = [(block, block.landmarks()) for block in model.representation.blocks if block.source in order]
    turns: list[tuple[int, int, Block, Configuration]] = []
    for source in order:
        own = [(block, marks) for block, marks in placed if block.source == source and marks]
        # Landmarks that are all born together make a line, which shows least.
        own.sort(key=lambda pair: -len(np.unique(pair[1].positions[:, 0])))
        turns += [(turn, order.index(source), *pair) for turn, pair in enumerate(own)]
    if not turns:
        raise NothingToDraw("this recipe places no landmarks")
    shown = sorted(turns, key=lambda turn: turn[:2])[:MOST_BLOCKS]

    diagrams = problem.store.extract(model.extractor, thinned(len(problem.labels), BAR_ROWS), 1).diagrams
    columns = min(len(shown), BLOCK_COLUMNS)
    lines, side = math.ceil(len(shown) / columns), WIDTH / BLOCK_COLUMNS
    figure = Figure((side * columns, (side + 0.4) * lines), layout="constrained")
    for at, (_, _, block, landmarks) in enumerate(shown):
        axes = figure.add_subplot(lines, columns, at + 1)
        draw_landmarks(axes, block.bars(diagrams).values, landmarks)
        spec = shortened(model.extractor.sources[block.source].spec(), 70).replace(",", ", ")
        count = f"{len(landmarks)} landmark{'s' * (len(landmarks) > 1)}"
        axes.set_title(f"{textwrap.fill(spec, 38)}\n{shortened(block.part)}, {count}", fontsize=9, **LITERAL)
        axes.tick_params(labelsize=8)
    return figure


def draw_landmarks(axes: Axes, bars: Floats, landmarks: Configuration) -> None:
    """Landmarks as orange points in their squares, over `bars`."""
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    squares = list(landmarks.positions[:, None] + landmarks.radii[:, None, None] * corners)
    faint = float(np.clip(20 / len(landmarks), 0.25, 0.7))
    axes.add_collection(PolyCollection(squares, facecolors="none", edgecolors=ORANGE, alpha=faint, lw=0.5))
    longest = np.ptp(bars, axis=1).argsort()[-MOST_BARS // 5 :]  # few, and they matter most
    shown = bars[np.union1d(thinned(len(bars), MOST_BARS), longest)]
    axes.scatter(shown[:, 0], shown[:, 1], s=9, color=BLUE, alpha=0.45, linewidths=0, rasterized=True)
    axes.scatter(
        landmarks.positions[:, 0], landmarks.positions[:, 1], s=5, color=ORANGE, linewidths=0, zorder=3
    )
    low, high = limits = _limits(landmarks.positions)
    if beyond := np.count_nonzero(((landmarks.positions < low) | (landmarks.positions > high)).any(axis=1)):
        axes.text(1, 0.03, f"{beyond} beyond the frame", transform=axes.transAxes, ha="right", fontsize=8)
    axes.plot(limits, limits, color=GREY, linewidth=0.6)
    axes.set(xlim=limits, ylim=limits, aspect="equal", xlabel="Birth", ylabel="Death")
    axes.spines[["top", "right"]].set_visible(False)


def _colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _limits(values: Floats) -> tuple[float, float]:
    """A frame for these bars, without the few that lie far beyond the rest, as slivers on a cloud's hull do."""
    if not len(values):
        return 0, 1
    low, high = np.quantile(values[:, 0], 0.1), np.quantile(values[:, 1], 0.9)
    near = values[(values[:, 0] >= low - 2 * (high - low)) & (values[:, 1] <= high + 2 * (high - low))]
    low, high = near.min(), near.max()
    return float(low - 0.06 * (high - low)), float(high + 0.06 * (high - low))
