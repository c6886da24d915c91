"""How well a configuration covers the training bars, at a scale τ."""

import numpy as np

from palace_core.data import Bars
from palace_core.landmarks.metric import heights


def resolve_tau(bars: Bars, tau: float | str) -> float:
    """A number, the `median` height of the bars, or the mean of each diagram's `largest`. 0 without bars."""
    if not isinstance(tau, str):
        return float(tau)
    if not len(bars.values):
        return 0.0
    if tau == "median":
        return float(np.median(heights(bars.values), overwrite_input=True))
    return float(np.maximum.reduceat(heights(bars.values), bars.offsets[:-1][bars.sizes() > 0]).mean())
