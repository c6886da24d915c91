"""What GUDHI computes: the Delaunay complex beyond three dimensions, and Rips homology beyond H1."""

from typing import Any

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.persistence.complexes import Hull
from palace_core.persistence.pairing import without_noise

TOP_HOMOLOGY = 2


def tree_bars(tree: Any, top: int, noise: float) -> list[Floats]:
    """The diagrams H0 to H`top` of a GUDHI simplex tree."""
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=tree.dimension() <= top)
    diagrams = [tree.persistence_intervals_in_dimension(degree).reshape(-1, 2) for degree in range(top + 1)]
    return [without_noise(bars, noise) for bars in diagrams]


def higher_rips_bars(distances: Floats, top: int, noise: float) -> list[Floats]:
    """The diagrams H2 to H`top`."""
    if top < 2:
        return []
    from gudhi.sklearn.rips_persistence import RipsPersistence

    degrees = list(range(2, top + 1))
    ripser = RipsPersistence(degrees, input_type="full distance matrix", homology_coeff_field=2)
    return [without_noise(bars.reshape(-1, 2), noise) for bars in ripser.fit_transform([distances])[0]]


class Simplicial:
    """The simplices that H0 to H2 need. Those on a common sphere are not merged."""

    def __init__(self, grid: Floats, unit: float) -> None:
        self.grid, self.unit = grid, unit
        self._levels: list[tuple[Ints, Floats]] = []

    def _tree(self, complex_: Any) -> Any:
        """In grid units. It is too large to keep for every cloud of a chunk."""
        tree = complex_(points=self.grid).create_simplex_tree(output_squared_values=False)
        tree.prune_above_dimension(TOP_HOMOLOGY + 1)
        return tree

    def levels(self) -> list[tuple[Ints, Floats]]:
        """For each dimension, the simplices as columns, and their radii."""
        import gudhi

        if not self._levels:
            tree = self._tree(gudhi.AlphaComplex)
            by_size: dict[int, list[tuple[list[int], float]]] = {}
            for pair in tree.get_simplices():
                by_size.setdefault(len(pair[0]), []).append(pair)
            for size in sorted(by_size):
                simplices, radii = zip(*by_size[size], strict=True)
                self._levels.append((np.array(simplices).T, np.array(radii) * self.unit))
        return self._levels

    def bars(self, heights: Floats, s: float, noise: float, cap: float = np.inf) -> list[Floats]:
        import gudhi

        if s == 1 and not heights.any():
            # Delaunay-Čech has the diagrams of alpha, and its radii cost less.
            found = tree_bars(self._tree(gudhi.DelaunayCechComplex), TOP_HOMOLOGY, noise / self.unit)
            return [bars[bars[:, 0] * self.unit < cap] * self.unit for bars in found]
        tree = gudhi.SimplexTree()
        for simplices, radii in self.levels():
            tree.insert_batch(simplices, heights[simplices].max(axis=0) + s * np.minimum(radii, cap))
        return tree_bars(tree, TOP_HOMOLOGY, noise)

    @property
    def hull(self) -> Hull:
        from scipy.spatial import ConvexHull

        scale = self.grid.max()
        found = ConvexHull(self.grid / scale)
        planes = np.column_stack([found.equations[:, :-1], -scale * found.equations[:, -1]])
        return Hull(planes, np.isin(np.arange(len(self.grid)), found.vertices))
