"""Similarities between vectors or between diagrams."""

from palace_core.contracts import Kernel
from palace_core.hookspecs import hookimpl
from palace_plugins.kernels.additive import Additive
from palace_plugins.kernels.euclidean import Cauchy, Gaussian, Laplacian, Linear
from palace_plugins.kernels.sliced import SlicedWasserstein


@hookimpl
def palace_kernels() -> list[type[Kernel]]:
    return [Cauchy, Gaussian, Laplacian, Linear, Additive, SlicedWasserstein]
