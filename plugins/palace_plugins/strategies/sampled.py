"""Strategies that pick their landmarks among the training bars, farthest first."""

from typing import Literal

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.data import Bars
from palace_core.errors import PalaceError
from palace_core.landmarks.configuration import Configuration
from palace_core.landmarks.cover import resolve_tau, tall
from palace_core.landmarks.metric import TIE, chebyshev, heights, noise
from palace_core.landmarks.sampling import farthest_bars
from palace_plugins.strategies.budgeted import Budgeted

FEWEST_PER_CLASS = 8
"""With a smaller share of the budget, every class would spend its own on the same few long bars."""


class Sampled(Budgeted):
    """What the sampling strategies share: a budget of `k` landmarks, split among the classes."""

    class_aware: bool = True

    def sample(self, bars: Bars, labels: Ints, diagonal: bool) -> tuple[Floats, Floats]:
        """Distinct landmarks, and each one's gap at insertion: the largest, if several classes chose it."""
        classes = np.unique(labels[bars.sizes() > 0]) if self.class_aware else ()
        if len(classes) < 2 or self.k < FEWEST_PER_CLASS * len(classes):
            return farthest_bars(bars.values, self.k, diagonal)
        share, owners = self.k // len(classes), np.repeat(labels, bars.sizes())
        picks = [
            farthest_bars(bars.values.compress(owners == own, axis=0), share, diagonal) for own in classes
        ]
        positions, gaps = (np.concatenate(parts) for parts in zip(*picks, strict=True))
        if not len(positions):
            return positions, gaps
        same = chebyshev(positions, positions) <= TIE * heights(positions) + noise(positions)
        first = same.argmax(axis=1)
        np.maximum.at(gaps, first, gaps.copy())
        distinct = first == np.arange(len(first))
        return positions[distinct], gaps[distinct]


class Multiscale(Sampled):
    """Farthest-point sampling from the diagonal outwards, with radii that shrink as it goes on."""

    name = "multiscale"

    def place(self, bars: Bars, labels: Ints, seed: int) -> Configuration:
        positions, gaps = self.sample(bars, labels, diagonal=True)
        return Configuration.capped(positions, 2 * gaps)


class FarthestPoints(Sampled):
    """The paper's farthest-point sampling, with radii from the spacing of the landmarks."""

    name = "fps"

    k: int = 200
    alpha: float = 4.0
    tau: float | Literal["median", "largest"] = "median"
    admissible: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("alpha", 0 < self.alpha < np.inf, "positive")
        named = self.tau in ("median", "largest")
        self.require("tau", named or 0 < float(self.tau) < np.inf, "positive, median or largest")

    def place(self, bars: Bars, labels: Ints, seed: int) -> Configuration:
        tau = resolve_tau(bars, self.tau)
        if self.admissible:
            return self.admissible_cover(bars, tau)
        positions, _ = self.sample(bars, labels, diagonal=False)
        spacing = chebyshev(positions, positions)
        np.fill_diagonal(spacing, np.inf)
        radii = self.alpha * spacing.min(axis=1, initial=np.inf)
        return Configuration.capped(positions, np.clip(radii, tau / 2, 4 * tau), tau)

    def admissible_cover(self, bars: Bars, tau: float) -> Configuration:
        """Balls of radius 5τ/8 that hold every tall bar τ/4 deep: the widest that are surely admissible."""
        within = 3 / 8 * tau * (1 - 1e-3)
        positions, _ = farthest_bars(tall(bars, tau).values, self.k + 1, diagonal=False, until=within)
        if len(positions) > self.k:
            raise PalaceError(
                f"strategy 'fps': an admissible cover at tau={tau:.3g} needs more than k={self.k} landmarks; "
                "raise k or tau, or try tau=largest"
            )
        return Configuration.capped(positions, 5 / 8 * tau, tau)
