"""Filtrations of point clouds and distance matrices."""

from palace_core.contracts import Filtration
from palace_core.hookspecs import hookimpl
from palace_plugins.filtrations.clouds.alpha import Alpha
from palace_plugins.filtrations.clouds.rips import Rips, RipsSweep
from palace_plugins.filtrations.clouds.sweep import Density, Sweep


@hookimpl
def palace_filtrations() -> list[type[Filtration]]:
    return [Alpha, Density, Rips, RipsSweep, Sweep]
