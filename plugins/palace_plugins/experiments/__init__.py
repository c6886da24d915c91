"""The tables that `palace reproduce` makes."""

from palace_core.contracts import Experiment
from palace_core.hookspecs import hookimpl
from palace_plugins.experiments.graphs import GraphTable, Selectors
from palace_plugins.experiments.orbit import Orbit


@hookimpl
def palace_experiments() -> list[type[Experiment]]:
    return [Orbit, GraphTable, Selectors]
