"""The usual vectorizations, for comparison. Each gives GUDHI's numbers, without its Python loops."""

import numpy as np

from palace_core.arrays import Floats, Ints, plain
from palace_core.compiled import compiled
from palace_core.contracts import Strategy, Vectorizer
from palace_core.data import Bars
from palace_core.landmarks.metric import ROUNDING

MAX_FEATURES = 10_000


class PersistenceImage(Vectorizer):
    """Gaussians on the plane of birth and length, read off a square grid (Adams et al., 2017)."""

    name = "persistence-image"

    resolution: int = 20
    bandwidth: float = 0.05
    power: float = 1.0

    def __post_init__(self) -> None:
        self.require("resolution", 2 <= self.resolution <= MAX_FEATURES**0.5, "between 2 and 100")
        self.require("bandwidth", 0 < self.bandwidth < np.inf, "positive")
        self.require("power", 0 <= self.power <= 10, "between 0 and 10")

    def fit(self, bars: Bars, labels: Ints, strategy: Strategy | None, seed: int) -> None:
        self.axes_, self.sigma_ = np.empty((2, 0)), 1.0
        if len(bars.values):
            births, lengths = bars.values[:, 0], np.diff(bars.values)
            self.axes_ = np.array([np.linspace(x.min(), x.max(), self.resolution) for x in (births, lengths)])
            self.sigma_ = self.bandwidth * float(max(np.ptp(births), lengths.max()))

    def transform(self, bars: Bars) -> Floats:
        side = self.axes_.shape[1]
        images = np.empty((len(bars), side, side))
        for image, diagram in zip(images, bars, strict=True):
            # The Gaussian is a product of one along each axis, so an image is a small matrix product.
            points = np.array([diagram[:, 0], diagram[:, 1] - diagram[:, 0]])
            bells = np.square(self.axes_[:, :, None] - points[:, None])
            across, up = np.exp(bells * (-0.5 / self.sigma_**2), out=bells)
            np.matmul(up * points[1] ** self.power, across.T, out=image)
        images /= 2 * np.pi * self.sigma_**2
        return images.reshape(len(bars), side * side)


class Curve(Vectorizer):
    """Functions read off `resolution` evenly spaced values between the first birth and the last death."""

    resolution: int = 100

    def __post_init__(self) -> None:
        self.require("resolution", 1 <= self.resolution <= MAX_FEATURES, f"between 1 and {MAX_FEATURES}")

    def fit(self, bars: Bars, labels: Ints, strategy: Strategy | None, seed: int) -> None:
        self.grid_ = np.empty(0)
        if len(bars.values):
            self.grid_ = np.linspace(bars.values.min(), bars.values.max(), self.resolution + 2)[1:-1]


class Landscape(Curve):
    """The first `layers` persistence landscapes (Bubenik, 2015)."""

    name = "landscape"

    layers: int = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        most = MAX_FEATURES // self.resolution
        self.require("layers", 1 <= self.layers <= most, f"between 1 and {most} at this resolution")

    def transform(self, bars: Bars) -> Floats:
        values, grid = plain(bars.values), plain(self.grid_)
        layers = np.zeros((len(bars), self.layers, len(grid)))
        _stack_tents(values, bars.owners(), np.searchsorted(grid, values[:, 0]), grid, layers)
        layers *= np.sqrt(2)
        return layers.reshape(len(bars), self.layers * len(grid))


class Betti(Curve):
    """The Betti curve: how many bars are alive at each value."""

    name = "betti"

    def transform(self, bars: Bars) -> Floats:
        # A bar that starts or ends on a grid value does so whichever way it was rounded.
        grid = self.grid_ + ROUNDING * np.abs(self.grid_).max(initial=0)
        width = len(grid) + 1
        cells = np.searchsorted(grid, bars.values) + width * bars.owners()[:, None]
        born, died = (np.bincount(ends, minlength=len(bars) * width) for ends in cells.T)
        return np.cumsum((born - died).reshape(len(bars), width)[:, :-1], axis=1, dtype=np.float64)


@compiled
def _stack_tents(values: Floats, owners: Ints, firsts: Ints, grid: Floats, layers: Floats) -> None:
    """Insert each bar's tent into the sorted layers of its diagram."""
    for bar in range(len(values)):
        birth, death, row = values[bar, 0], values[bar, 1], owners[bar]
        for x in range(firsts[bar], len(grid)):
            if grid[x] >= death:
                break
            tent = min(grid[x] - birth, death - grid[x])
            if tent > layers[row, -1, x]:
                for layer in range(layers.shape[1]):
                    held = layers[row, layer, x]
                    layers[row, layer, x], tent = max(held, tent), min(held, tent)
