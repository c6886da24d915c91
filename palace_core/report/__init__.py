"""An evaluation as one HTML page, and the page's plots as functions that return matplotlib figures."""

from palace_core.report.contributions import Contributions, measure_contributions, plot_contributions
from palace_core.report.page import write_report
from palace_core.report.results import plot_baselines, plot_certified, plot_confusion
from palace_core.report.topology import plot_examples, plot_landmarks

__all__ = [
    "Contributions",
    "measure_contributions",
    "plot_baselines",
    "plot_certified",
    "plot_confusion",
    "plot_contributions",
    "plot_examples",
    "plot_landmarks",
    "write_report",
]
