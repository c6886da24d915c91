"""The tables that `palace reproduce` makes."""

from palace_core.contracts import Experiment
from palace_core.hookspecs import hookimpl


@hookimpl
def palace_experiments() -> list[type[Experiment]]:
    return []
