"""Where the landmark embedding puts its landmarks."""

from palace_core.contracts import Strategy
from palace_core.hookspecs import hookimpl
from palace_plugins.strategies.grid import Grid
from palace_plugins.strategies.sampled import FarthestPoints, Multiscale


@hookimpl
def palace_strategies() -> list[type[Strategy]]:
    return [Multiscale, FarthestPoints, Grid]
