"""Whole recipes."""

from palace_core.contracts import Preset
from palace_core.hookspecs import hookimpl
from palace_plugins.presets.default import Default
from palace_plugins.presets.paper import Paper


@hookimpl
def palace_presets() -> list[type[Preset]]:
    return [Default, Paper]
