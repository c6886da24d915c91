"""Point clouds, and distance matrices in their place."""

from collections.abc import Sequence
from statistics import mode
from typing import Any

import numpy as np

from palace_core.arrays import Floats
from palace_core.contracts import SampleKind
from palace_core.data import Clouds, Distances, offsets_of
from palace_core.errors import PalaceError, SampleError
from palace_plugins.kinds.objects import as_floats, converted, is_pyg, is_sparse, require_finite

ROUNDING = 1e-3
"""A distance matrix's flaws up to this share of its largest entry are rounding, as of float32 squares."""


class CloudKind(SampleKind):
    """Point clouds: (points, dimension) arrays, data frames, or PyTorch Geometric's `pos`."""

    name = "clouds"
    baseline = "cloud-geometry"

    def pack(self, samples: Sequence[Any]) -> Clouds:
        clouds = converted(_points, samples)
        dimension = mode(cloud.shape[1] for cloud in clouds)
        for index, cloud in enumerate(clouds):
            if cloud.shape[1] != dimension:
                raise SampleError(
                    index,
                    f"its points have dimension {cloud.shape[1]}, where other samples' have {dimension}",
                )
        offsets = offsets_of([len(cloud) for cloud in clouds])
        # Left to itself, concatenate keeps the column-major order of data frames.
        return Clouds(np.concatenate(clouds, out=np.empty((offsets[-1], dimension))), offsets)

    def signature(self, batch: Clouds) -> dict[str, Any]:
        return {"dimension": batch.dimension}

    def normalize(self, batch: Clouds) -> Clouds:
        """Centre each cloud, and divide it by its root mean square radius."""
        return Clouds.of([_unit_cloud(cloud) for cloud in batch])


class DistanceKind(SampleKind):
    """Square matrices of the distances between each sample's points."""

    name = "distances"
    filtrations = ("rips",)
    baseline = "cloud-geometry"

    def pack(self, samples: Sequence[Any]) -> Distances:
        return Distances.of([matrix.ravel() for matrix in converted(_distances, samples)])

    def normalize(self, batch: Distances) -> Distances:
        """Divide by the root mean square radius, whose square is half the mean squared distance."""
        return Distances.of([matrix.ravel() / (np.sqrt(np.mean(matrix**2) / 2) or 1) for matrix in batch])


def _points(sample: Any) -> Floats:
    if is_pyg(sample):
        if sample.pos is None:
            raise PalaceError("it has no `pos` to read as a point cloud")
        sample = sample.pos
    points = as_floats(sample, "coordinates")
    if points.size == 0:
        raise PalaceError("it has no points")
    if points.ndim != 2:
        hint = "; put a single cloud in a list" if points.ndim < 2 else ""
        raise PalaceError(f"a point cloud has shape (points, dimension), not {points.shape}{hint}")
    require_finite(points, "coordinates")
    return points


def _unit_cloud(cloud: Floats) -> Floats:
    moved = cloud - cloud[0]  # exact for map coordinates, whose mean is not
    moved -= moved.mean(axis=0)
    return moved / (np.sqrt(np.sum(moved**2) / len(moved)) or 1)


def _distances(sample: Any) -> Floats:
    if is_sparse(sample):
        raise PalaceError("a sparse matrix leaves distances out; give them all in a dense one")
    matrix = as_floats(sample, "distances")
    if matrix.size == 0:
        raise PalaceError("it has no points")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        hint = "; expand a condensed one with scipy.spatial.distance.squareform" if matrix.ndim == 1 else ""
        raise PalaceError(f"a distance matrix is square, not of shape {matrix.shape}{hint}")
    require_finite(matrix, "distances")
    slack = ROUNDING * np.abs(matrix).max()
    flaws = {
        "has no negative entry": matrix < -slack,
        "has zeros on its diagonal": np.diag(matrix.diagonal() > slack),
        "is symmetric": np.abs(matrix - matrix.T) > slack,
    }
    for rule, broken in flaws.items():
        if broken.any():
            row, column = np.argwhere(broken)[0]
            raise PalaceError(
                f"a distance matrix {rule}, and entry ({row}, {column}) is {matrix[row, column]:g}"
            )
    exact = np.maximum((matrix + matrix.T) / 2, 0)
    np.fill_diagonal(exact, 0)
    return exact
