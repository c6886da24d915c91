"""What the plots have in common."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

WIDTH = 9.6
"""In inches. The page shows a figure at its natural size, so that all text is equally large."""
MOST_CLASSES = 80
BLUE, ORANGE, GREEN, GREY = "#1f66a8", "#d9690a", "#2a8a5c", "#9aa3ad"
COLOURS = (BLUE, ORANGE, GREEN, "#a0489c", "#c9a400", "#5ab4d8", "#b03030", "#555555")
LITERAL: dict[str, Any] = {"parse_math": False}
"""For users' text, in which a dollar sign is no formula."""


def new_axes(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots()


def shortened(label: Any, room: int = 24) -> str:
    """A user's text on one line. The middle goes, since names often differ only at the end."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(label))
    return text if len(text) <= room else f"{text[: (room - 1) // 2]}…{text[-(room // 2) :]}"


def accuracy_bars(axes: Axes, names: Sequence[str], shares: Sequence[float], colours: Any) -> None:
    """Horizontal bars from the top down, each with its figure."""
    bars = axes.barh(range(len(names)), shares, 0.65, color=colours)
    axes.bar_label(bars, [f"{share:.1%}" for share in shares], padding=4)
    axes.set_yticks(range(len(names)), [shortened(name, 44) for name in names], **LITERAL)
    axes.set(xlim=(0, 1.12), xticks=[0, 0.25, 0.5, 0.75, 1], ylim=(len(names) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines["bottom"].set_bounds(0, 1)
    axes.tick_params(axis="y", length=0)
