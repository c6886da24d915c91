"""The landmark budget: what sampling saves over a grid when the bars fill only a part of the frame."""

from functools import cache, partial
from itertools import count

import numpy as np

from palace_core.contracts import Experiment, Step, Table
from palace_core.data import Bars
from palace_core.landmarks.cover import covering_radius, diameter, frame
from palace_core.landmarks.sampling import farthest_bars
from palace_plugins.experiments.inflation import annuli_holes
from palace_plugins.strategies.grid import lattice

CONCENTRATIONS = (4, 8, 16, 32, 64)
PARTS = 8
"""The covering radius asked of both is the bars' diameter over this."""


class Budget(Experiment):
    """The landmarks that sampling and the grid need for the same cover, as the frame outgrows the bars."""

    name = "budget"

    def run(self, quick: bool, n_jobs: int, step: Step) -> list[Table]:
        holes = cache(partial(annuli_holes, n_jobs))

        def measure(concentration: int) -> tuple[int, int]:
            return needed_landmarks(holes()[0], concentration)

        concentrations = CONCENTRATIONS[:3] if quick else CONCENTRATIONS
        counts = [step(f"concentration-{ratio}", partial(measure, ratio)) for ratio in concentrations]
        rows = [
            {
                "L/D": ratio,
                "sampling": sampled,
                "grid": grid,
                "sampling / grid": float(f"{sampled / grid:.3g}"),
                "authors' (D/L)²": float(f"{ratio**-2:.3g}"),
            }
            for ratio, (sampled, grid) in zip(concentrations, counts, strict=True)
        ]
        slope = np.polyfit(np.log(concentrations), np.log([sampled / grid for sampled, grid in counts]), 1)[0]
        notes = [
            f"The annuli's H1 bars, moved along the diagonal, are covered to within D/{PARTS}.",
            f"Sampling over grid falls as (L/D)^{slope:.2f}. The authors' rate has the power -2 and no constant.",
        ]
        return [Table("Landmarks needed for the same cover", rows, notes)]


def needed_landmarks(bars: Bars, concentration: float) -> tuple[int, int]:
    """How many sampling takes, and the coarsest grid that does as well, in a frame of this many diameters."""
    width = diameter(bars)
    moved = Bars(bars.values + (concentration * width - bars.values.max()), bars.offsets)
    radius = width / PARTS
    sampled = farthest_bars(moved.values, len(moved.values), diagonal=False, until=radius)[0]
    # A few bars rule out most grids cheaply.
    few = Bars.of([sampled])
    grids = (lattice(*frame(moved), rows) for rows in count(2))
    grid = next(one for one in grids if all(covering_radius(some, one) <= radius for some in (few, moved)))
    return len(sampled), len(grid)
