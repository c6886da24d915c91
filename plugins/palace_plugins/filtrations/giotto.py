"""giotto-tda's homology transformers as filtrations.

Two are left out. Its sparse Rips starts from a random point, so a sample's diagrams vary between runs. Its Čech
diagrams are wrong above H0: they should equal alpha's, and have bars that alpha's lack.
"""

from math import comb
from typing import Any, ClassVar

import numpy as np

from palace_core.arrays import Floats
from palace_core.contracts import Filtration
from palace_core.data import Diagrams, Graph
from palace_core.environment import memory_bytes
from palace_core.errors import PalaceError, SampleError
from palace_core.hookspecs import hookimpl
from palace_plugins.kinds.diagrams import named_bars

SIMPLEX_BYTES = 64
FLAT = 1e-10
"""A direction with this share of the largest spread, or less, is rounding."""
DELAUNAY_DIMENSIONS = 6


class GiottoFiltration(Filtration):
    """Runs a transformer on one sample at a time."""

    requires: ClassVar[dict[str, str | None]] = {"gtda": "giotto"}

    max_dim: int = 1

    def __post_init__(self) -> None:
        self.require("max_dim", 0 <= self.max_dim <= 3, "from 0 to 3")

    def run(self, transformer: str, sample: Any, **options: Any) -> dict[str, Floats]:
        """The diagrams without padding, and with the essential bar that giotto-tda drops by default."""
        import gtda.homology

        options |= {"homology_dimensions": tuple(range(self.max_dim + 1)), "reduced_homology": False}
        return named_bars(getattr(gtda.homology, transformer)(**options).fit_transform([sample])[0])


class GiottoRips(GiottoFiltration):
    """giotto-tda's Vietoris-Rips persistence, in single precision."""

    name = "giotto-rips"
    kinds = ("clouds", "distances")

    def check(self, batch: Any) -> None:
        points = batch.sizes() if batch.kind == "clouds" else np.sqrt(batch.sizes())
        most = int(points.max())
        needed = comb(most, max(self.max_dim + 1, 2)) * SIMPLEX_BYTES
        if needed > memory_bytes() / 2:
            raise SampleError(
                points.argmax(),
                f"{self.name} would need about {needed / 2**30:,.0f} GB for its {most:,} points; "
                "thin the sample, lower max_dim, or use alpha",
            )

    def diagrams(self, batch: Any) -> Diagrams:
        matrix = _distances if batch.kind == "clouds" else np.array
        return Diagrams.of(self.each(lambda sample: self.of_distances(matrix(sample)), batch))

    def of_distances(self, matrix: Floats) -> dict[str, Floats]:
        return self.run("VietorisRipsPersistence", matrix, metric="precomputed")


class GiottoWeightedRips(GiottoRips):
    """giotto-tda's Rips persistence weighted by the distance to measure of `k` neighbours."""

    name = "giotto-weighted-rips"

    k: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("k", self.k >= 1, "at least 1")

    def of_distances(self, matrix: Floats) -> dict[str, Floats]:
        if len(matrix) == 1:
            return super().of_distances(matrix)
        weights = {"n_neighbors": min(self.k, len(matrix) - 1)}
        return self.run("WeightedRipsPersistence", matrix, metric="precomputed", weight_params=weights)


class GiottoWeakAlpha(GiottoFiltration):
    """giotto-tda's weak alpha: Rips on the Delaunay edges, in edge lengths. It is not `alpha`."""

    name = "giotto-weak-alpha"

    def check(self, batch: Any) -> None:
        if batch.dimension > DELAUNAY_DIMENSIONS:
            raise PalaceError(
                f"{self.name} takes at most {DELAUNAY_DIMENSIONS} dimensions, not {batch.dimension}; use rips"
            )

    def diagram(self, sample: Floats) -> dict[str, Floats]:
        points = _in_own_span(sample)
        if points.shape[1] == 1:  # which Qhull refuses: its Delaunay edges join neighbours on the line
            return self.run("VietorisRipsPersistence", _path(points[:, 0]), metric="precomputed")
        return self.run("WeakAlphaPersistence", points)


class GiottoFlagser(GiottoFiltration):
    """giotto-tda's flag persistence of a graph by degree, in which cliques are filled in."""

    name = "giotto-flagser"
    kinds = ("graphs",)

    def diagram(self, sample: Graph) -> dict[str, Floats]:
        from scipy.sparse import coo_matrix

        nodes = np.arange(sample.n_nodes)
        rows, columns = np.vstack([np.column_stack([nodes, nodes]), sample.edges]).T
        degrees = sample.degrees().astype(np.float64)
        values = coo_matrix((np.maximum(degrees[rows], degrees[columns]), (rows, columns)))
        return self.run("FlagserPersistence", values, directed=False)


def _distances(points: Floats) -> Floats:
    """giotto-tda's own go through inner products, which lose clouds that are far from the origin."""
    from scipy.spatial.distance import pdist, squareform

    return squareform(pdist(points))


def _in_own_span(cloud: Floats) -> Floats:
    """The distinct points, centred, with only as many coordinates as they need."""
    points = np.unique(cloud - cloud[0], axis=0)
    points -= points.mean(axis=0)
    _, spreads, axes = np.linalg.svd(points, full_matrices=False)
    rank = max(1, int(np.sum(spreads > FLAT * spreads[0])))
    return points if rank == points.shape[1] else points @ axes[:rank].T


def _path(positions: Floats) -> Any:
    from scipy.sparse import coo_matrix

    starts = np.arange(len(positions) - 1)
    return coo_matrix((np.diff(np.sort(positions)), (starts, starts + 1)), shape=(len(positions),) * 2)


@hookimpl
def palace_filtrations() -> list[type[Filtration]]:
    return [GiottoRips, GiottoWeightedRips, GiottoWeakAlpha, GiottoFlagser]
