"""An image that resolves the crowd of short bars, where the radius cap leaves landmarks small and noisy."""

import numpy as np

from palace_core.arrays import Floats, Ints, plain
from palace_core.compiled import compiled
from palace_core.contracts import Strategy, Vectorizer
from palace_core.data import Bars
from palace_core.landmarks.embedding import bar_noise
from palace_plugins.vectorizers.baselines import MAX_FEATURES

OUTLIERS = 0.01
"""The share of the training diagrams that may reach beyond each edge of the frame."""
SLIVER = 1e-3
"""In pixels, an extent that is only rounding."""
REACH = 4.0
"""In bandwidths, where the blur is cut off."""


class RootImage(Vectorizer):
    """A blurred histogram of the bars, on axes of √birth and √length, with each bar weighing √length."""

    name = "root-image"

    resolution: int = 20
    bandwidth: float = 1.0
    """In pixels."""

    def __post_init__(self) -> None:
        self.require("resolution", 2 <= self.resolution <= MAX_FEATURES**0.5, "between 2 and 100")
        self.require("bandwidth", 0 < self.bandwidth < np.inf, "positive")

    def fit(self, bars: Bars, labels: Ints, strategy: Strategy | None, seed: int) -> None:
        self.origin_, self.span_, self.shape_ = 0.0, 1.0, np.zeros(2, np.int64)
        if not len(bars.values):
            return
        extremes = np.empty((3, len(bars)))
        _extremes(plain(bars.values), plain(bars.offsets, np.int64), extremes)
        first, last, longest = np.quantile(extremes[:, bars.sizes() > 0], 1 - OUTLIERS, axis=1).tolist()
        self.origin_, self.span_ = -first, max(last + first, longest)
        # Pixels are square, and those that only outliers would reach are left out.
        extents = np.array([longest, max(last + first, 0)]) / self.span_
        self.shape_ = np.ceil(np.sqrt(extents) * (self.resolution - 1) - SLIVER).astype(np.int64) + 1

    def transform(self, bars: Bars) -> Floats:
        images = np.zeros((len(bars), *self.shape_))
        if images.size:
            steps = np.arange(self.resolution)
            gaps = (steps[:, None] - steps) / self.bandwidth
            blur = np.exp(-0.5 * gaps**2) * (np.abs(gaps) <= REACH)
            _paint(plain(bars.values), plain(bars.offsets, np.int64), self.origin_, self.span_, blur, images)
        return images.reshape(len(bars), self.shape_.prod())


@compiled
def _extremes(values: Floats, offsets: Ints, extremes: Floats) -> None:
    """Each diagram's first birth, negated, its last birth, and its greatest length."""
    for row in range(len(offsets) - 1):
        first, last, longest = np.inf, -np.inf, 0.0
        for bar in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            birth, length = values[bar, 0], values[bar, 1] - values[bar, 0]
            first, last, longest = min(first, birth), max(last, birth), max(longest, length)
        extremes[0, row], extremes[1, row], extremes[2, row] = -first, last, longest


@compiled
def _paint(values: Floats, offsets: Ints, origin: float, span: float, blur: Floats, images: Floats) -> None:
    _, height, width = images.shape
    histogram, line = np.zeros((height + 1, width + 1)), np.empty(width)
    for row in range(len(images)):
        for bar in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            birth, death = values[bar, 0], values[bar, 1]
            # A root would turn rounding noise into signal.
            noise = bar_noise(birth, death)
            weight = np.sqrt(max(death - birth - noise, 0.0) / span)
            across = min(np.sqrt(max(birth - origin - noise, 0.0) / span) * (len(blur) - 1), width - 1)
            up = min(weight * (len(blur) - 1), height - 1)
            x, y = np.uint32(across), np.uint32(up)
            upper, right = weight * (up - y), across - x
            histogram[y, x] += (weight - upper) * (1 - right)
            histogram[y, x + 1] += (weight - upper) * right
            histogram[y + 1, x] += upper * (1 - right)
            histogram[y + 1, x + 1] += upper * right
        for level in range(height):
            filled = False
            for column in range(width):
                line[column] = 0.0
            for source in range(width):
                mass = histogram[level, source]
                if mass != 0:
                    filled, histogram[level, source] = True, 0.0
                    for column in range(width):
                        line[column] += mass * blur[source, column]
            for target in range(height if filled else 0):
                share = blur[level, target]
                for column in range(width if share else 0):
                    images[row, target, column] += share * line[column]
