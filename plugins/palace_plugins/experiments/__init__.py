"""The tables that `palace reproduce` makes."""

from palace_core.contracts import Experiment
from palace_core.hookspecs import hookimpl
from palace_plugins.experiments.budget import Budget
from palace_plugins.experiments.certificates import Certificates
from palace_plugins.experiments.graphs import GraphTable, Selectors
from palace_plugins.experiments.inflation import Inflation
from palace_plugins.experiments.orbit import Orbit
from palace_plugins.experiments.pairwise import Pairwise


@hookimpl
def palace_experiments() -> list[type[Experiment]]:
    return [Orbit, GraphTable, Selectors, Inflation, Budget, Certificates, Pairwise]
