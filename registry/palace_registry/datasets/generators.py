"""One random cloud of a class, for each family of generated data sets."""

from collections.abc import Callable

import numpy as np

from palace_core.arrays import Floats
from palace_core.compiled import compiled

Generate = Callable[[np.random.Generator, str, int], Floats]

ANNULUS_NOISE = 0.08
SHAPE_NOISE = (0.04, 0.2)
LOOPS = {"arc": 1, "ring": 1, "eight": 2, "clover": 3}


def orbits(random: np.random.Generator, label: str, points: int) -> Floats:
    """An orbit of the linked twist map with r = `label`, from a uniform start."""
    cloud = np.empty((points, 2))
    _iterate(random.random(), random.random(), float(label), cloud)
    return cloud


@compiled
def _iterate(x: float, y: float, r: float, cloud: Floats) -> None:
    for step in range(len(cloud)):
        x += r * y * (1 - y)
        x -= np.floor(x)
        y += r * x * (1 - x)
        y -= np.floor(y)
        cloud[step, 0] = x
        cloud[step, 1] = y


def annuli(random: np.random.Generator, label: str, points: int) -> Floats:
    """Points uniform between the radii `label` and 1, with Gaussian noise."""
    radii = np.sqrt(random.uniform(float(label) ** 2, 1, points))
    return _blurred(random, radii * np.exp(2j * np.pi * random.random(points)), ANNULUS_NOISE)


def shapes(random: np.random.Generator, label: str, points: int) -> Floats:
    """Touching unit circles, or most of one, at a random size, angle and level of noise."""
    loops = LOOPS[label]
    span = random.uniform(0.7, 0.9) if label == "arc" else 1
    outline = np.exp(2j * np.pi * span * random.random(points))
    if loops > 1:
        outline += np.exp(2j * np.pi * np.arange(points) / loops) / np.sin(np.pi / loops)
    outline *= random.uniform(0.8, 1.2) * np.exp(2j * np.pi * random.random()) / np.abs(outline).max()
    return _blurred(random, outline, random.uniform(*SHAPE_NOISE) / loops**0.5)


def _blurred(random: np.random.Generator, points: Floats, noise: float) -> Floats:
    return np.column_stack([points.real, points.imag]) + random.normal(0, noise, (len(points), 2))


GENERATORS: dict[str, Generate] = {"orbits": orbits, "annuli": annuli, "shapes": shapes}
