"""How well a configuration covers the training bars, at a scale τ."""

from dataclasses import dataclass

import numpy as np

from palace_core.data import Bars
from palace_core.landmarks.configuration import Configuration
from palace_core.landmarks.embedding import depths
from palace_core.landmarks.metric import TIE, heights


@dataclass(frozen=True)
class Cover:
    """The audit of one block. A figure is None where there is nothing to measure."""

    tau: float
    covering_radius: float | None
    """The farthest that a training bar lies from its nearest landmark."""
    lebesgue_number: float | None
    """λ₀: how deep the worst covered bar of height τ or more lies in a ball."""
    largest_radius: float | None
    deep_enough: bool
    """Whether λ₀ ≥ τ/4."""
    narrow_enough: bool
    """Whether every radius is at most (τ + λ₀)/2."""
    admissible: bool
    """Whether both hold."""
    floor: float | None
    """τ/4 times the least weight of a landmark whose radius is τ/4 or more."""
    concentration: float | None
    """L/D: the frame's side over the bars' diameter."""


def audit_cover(bars: Bars, configuration: Configuration, tau: float | str = "median") -> Cover:
    """The figures of the distortion theorem, for a configuration and the bars that it was placed on."""
    tau = resolve_tau(bars, tau)
    if not len(bars.values) or not len(configuration):
        return Cover(tau, None, None, None, False, False, False, None, None)
    deep = depths(tall(bars, tau).values, configuration.positions, configuration.radii)
    lebesgue = max(float(deep.min()), 0.0) if len(deep) else None
    largest, slack = float(configuration.radii.max()), TIE * tau
    weights = configuration.weights[configuration.radii >= tau / 4 - slack]
    deep_enough = lebesgue is not None and lebesgue >= tau / 4 - slack
    narrow_enough = largest <= (tau + (lebesgue or 0.0)) / 2 + slack
    width = diameter(bars)
    return Cover(
        tau,
        covering_radius(bars, configuration),
        lebesgue,
        largest,
        deep_enough,
        narrow_enough,
        deep_enough and narrow_enough,
        tau / 4 * float(weights.min()) if len(weights) else None,
        frame(bars)[1] / width if width > slack else None,
    )


def resolve_tau(bars: Bars, tau: float | str) -> float:
    """A number, the `median` height of the bars, or the mean of each diagram's `largest`. 0 without bars."""
    if not isinstance(tau, str):
        return float(tau)
    if not len(bars.values):
        return 0.0
    if tau == "median":
        return float(np.median(heights(bars.values), overwrite_input=True))
    return float(np.maximum.reduceat(heights(bars.values), bars.offsets[:-1][bars.sizes() > 0]).mean())


def tall(bars: Bars, tau: float) -> Bars:
    """The bars of height τ or more, which are all that the theorem needs covered."""
    return bars.where(heights(bars.values) >= tau * (1 - TIE))


def frame(bars: Bars) -> tuple[float, float]:
    """The origin and side of the square that holds the bars. It starts at 0 unless a birth is negative."""
    origin = min(float(bars.values.min()), 0.0)
    return origin, float(bars.values.max()) - origin


def covering_radius(bars: Bars, configuration: Configuration) -> float:
    """The largest distance from a bar to its nearest landmark."""
    nearest = np.abs(depths(bars.values, configuration.positions, np.zeros(len(configuration))))
    by_diagonal = np.maximum(heights(bars.values), heights(configuration.positions).min())
    return float(np.minimum(nearest, by_diagonal).max())


def diameter(bars: Bars) -> float:
    """The largest distance between two bars."""
    # A pair's distance is min(l∞, the taller one's height), so each bar only has to find its l∞-farthest.
    reach = [np.maximum(ends - ends.min(), ends.max() - ends) for ends in bars.values.T]
    return float(np.minimum(np.maximum(*reach), heights(bars.values)).max())
