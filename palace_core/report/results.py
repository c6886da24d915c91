"""Plots of how well the held-out samples were predicted."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from palace_core.arrays import Ints
from palace_core.certificates.boundary import cuts
from palace_core.evaluation import Evaluation
from palace_core.report.style import (
    BLUE,
    GREY,
    LITERAL,
    MOST_CLASSES,
    ORANGE,
    WIDTH,
    accuracy_bars,
    new_axes,
    shortened,
)

MOST_NUMBERED = 20
CURVE_POINTS = 400


def plot_baselines(evaluation: Evaluation) -> Figure:
    """The accuracy, beside that of simple geometry and of always naming the commonest class."""
    baselines = evaluation.summary()["baselines"]
    named = {
        "This recipe": evaluation.accuracy,
        "Geometry, without topology": baselines["geometry"],
        "Always the commonest class": baselines["majority"],
    }
    shown = {name: share for name, share in named.items() if share is not None}
    figure, axes = new_axes(WIDTH, 0.6 + 0.38 * len(shown))
    accuracy_bars(axes, list(shown), list(shown.values()), [BLUE, GREY, GREY])
    axes.set_xlabel("Accuracy")
    return figure


def confusion(evaluation: Evaluation) -> Ints:
    """[true class, predicted class] counts, over all folds."""
    truth, predictions = evaluation.pooled()
    count = len(evaluation.classes)
    return np.bincount(truth * count + predictions.codes, minlength=count**2).reshape(count, count)


def plot_confusion(evaluation: Evaluation) -> Figure:
    """What each true class was taken for. Of more than 80 classes, the 80 most confused are shown."""
    counts = confusion(evaluation)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    shown = np.sort(np.argsort(-mistakes, kind="stable")[:MOST_CLASSES])
    counts, shares = counts[np.ix_(shown, shown)], shares[np.ix_(shown, shown)]
    names = [shortened(label, 20) for label in evaluation.classes[shown].tolist()]
    longest, numbered = max(map(len, names)), len(names) <= MOST_NUMBERED

    side = min(1.7 + 0.5 * len(names) + 0.08 * longest, WIDTH)
    figure, axes = new_axes(side, side)
    # The root keeps a single mistake visible.
    image = axes.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1), interpolation="none")
    size = min(10, 520 / len(names))
    slant = 0 if longest <= 5 and numbered else 90
    axes.set_xticks(range(len(names)), names, fontsize=size, rotation=slant, **LITERAL)
    axes.set_yticks(range(len(names)), names, fontsize=size, **LITERAL)
    axes.set(xlabel="Predicted", ylabel="True class")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if numbered:
        for row, column in zip(*np.nonzero(counts), strict=True):
            ink = "white" if shares[row, column] > 0.4 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=ink, fontsize=9)
    else:
        for edge in np.arange(0, len(names) + 1, 5) - 0.5:  # rules lead the eye from a cell to its names
            axes.axhline(edge, color=GREY, linewidth=0.3)
            axes.axvline(edge, color=GREY, linewidth=0.3)
        bar = figure.colorbar(
            image, location="top", shrink=0.4, aspect=35, pad=0.01, format=PercentFormatter(1)
        )
        bar.set_ticks([0, 0.05, 0.25, 0.5, 1])
        bar.set_label("Share of the true class")
    return figure


def plot_certified(evaluation: Evaluation) -> Figure:
    """The error among the most confident predictions, against their share, and where the certificate stopped."""
    figure, axes = new_axes(WIDTH, 3.3)
    draw_certified(axes, evaluation)
    figure.legend(loc="outside right upper")
    return figure


def draw_certified(axes: Axes, evaluation: Evaluation) -> None:
    truth, predictions = evaluation.pooled()
    _, kept, errors = cuts(predictions.probabilities.max(axis=1), predictions.codes != truth)
    # The error of the first few predictions is mostly noise, and would set the scale.
    first = np.searchsorted(kept, len(truth) // 20)
    points = np.unique(np.linspace(first, len(kept) - 1, CURVE_POINTS).astype(int))
    shares, rates = kept[points] / len(truth), errors[points] / kept[points]

    marker = "o" if len(points) < 10 else ""
    axes.plot(shares, rates, color=BLUE, marker=marker, clip_on=False, label="Most confident first")
    certificate, top = evaluation.summary()["certificate"], max(rates.max(), 0.01)
    if certificate["risk"] is not None:
        axes.axhline(
            certificate["risk"], color=GREY, linestyle="--", label=f"Risk: {100 * certificate['risk']:g}%"
        )
        top = max(top, certificate["risk"], certificate["error"] or 0)
    if certificate["coverage"]:
        share, error = certificate["coverage"], certificate["error"]
        label = f"Certified: {share:.1%},\nof which {error:.1%} wrong"
        axes.plot(share, error, "o", color=ORANGE, markersize=9, clip_on=False, label=label)
    axes.set(xlim=(0, 1), ylim=(0, 1.12 * top), xlabel="Share of predictions kept", ylabel="Error among them")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(lambda error, _: f"{100 * error:.3g}%")
    axes.spines[["top", "right"]].set_visible(False)
