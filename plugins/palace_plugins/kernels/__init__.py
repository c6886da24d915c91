"""Similarities between vectors or between diagrams."""

from palace_core.contracts import Kernel
from palace_core.hookspecs import hookimpl
from palace_plugins.kernels.euclidean import Gaussian, Laplacian, Linear


@hookimpl
def palace_kernels() -> list[type[Kernel]]:
    return [Gaussian, Laplacian, Linear]
