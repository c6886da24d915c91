"""Kernels on the samples themselves, which use no diagram."""

from palace_core.contracts import Channel
from palace_core.hookspecs import hookimpl
from palace_plugins.channels.geometry import CloudGeometry, GraphGeometry
from palace_plugins.channels.weisfeiler_lehman import WeisfeilerLehman


@hookimpl
def palace_channels() -> list[type[Channel]]:
    return [WeisfeilerLehman, GraphGeometry, CloudGeometry]
