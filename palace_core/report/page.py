"""The HTML page."""

import base64
import io
import os
import warnings
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure

from palace_core.evaluation import Evaluation
from palace_core.files import atomic
from palace_core.progress import track
from palace_core.report.contributions import measure_contributions, plot_contributions
from palace_core.report.results import confusion, plot_baselines, plot_certified, plot_confusion
from palace_core.report.style import MOST_CLASSES
from palace_core.report.topology import NothingToDraw, plot_examples, plot_landmarks

LISTED_MISTAKES = 10
RASTER_DPI = 170


def write_report(evaluation: Evaluation, path: str | os.PathLike[str], command: str | None = None) -> None:
    """Write one page that needs no other file, network or script. `command` is what repeats the run."""
    with track("Report", None):
        page = _render(evaluation, command)
    with atomic(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")


def _render(evaluation: Evaluation, command: str | None) -> str:
    contributions = measure_contributions(evaluation)
    # Each part's first filtration comes before any part's second.
    ranked = [(turn, source) for part in contributions.parts for turn, source in enumerate(part.sources)]
    strongest = [source for _, source in sorted(ranked, key=lambda pair: pair[0])]
    plots = {
        "baselines": _image(plot_baselines, evaluation),
        "certified": _image(plot_certified, evaluation),
        "confusion": _image(plot_confusion, evaluation),
        "contributions": _image(plot_contributions, contributions),
        "examples": _image(plot_examples, evaluation, *strongest[:1]),
        "landmarks": _image(plot_landmarks, evaluation, strongest),
    }
    names, counts = [str(label) for label in evaluation.classes.tolist()], confusion(evaluation)
    wrong = counts - np.diag(counts.diagonal())
    commonest = np.argsort(-wrong, axis=None, kind="stable")[: min(LISTED_MISTAKES, np.count_nonzero(wrong))]

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    template = environment.from_string(files(__package__).joinpath("page.html.jinja").read_text("utf-8"))
    return template.render(
        summary=evaluation.summary(),
        guarantee=evaluation.settings.guarantee,
        repeats=evaluation.folds[-1].repeat + 1,
        plots=plots,
        classes=list(zip(names, counts.sum(axis=1).tolist(), counts.diagonal().tolist(), strict=True)),
        mistakes=[(names[at // len(names)], names[at % len(names)], wrong.flat[at]) for at in commonest],
        contributions=contributions,
        most_classes=MOST_CLASSES,
        command=command,
    )


def _image(plot: Callable[..., Figure], *arguments: Any) -> str | None:
    """The plot as a data URL. Its text stays text, so that the browser finds a font for any script."""
    content = io.BytesIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "palace"})
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        try:
            figure = plot(*arguments)
        except NothingToDraw:
            return None
        figure.savefig(content, format="svg", dpi=RASTER_DPI, metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(content.getvalue()).decode()}"
