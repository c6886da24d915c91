"""The baselines without topology: cheap features, standardised, under a Laplacian kernel."""

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.contracts import Channel
from palace_core.data import Batch, Graphs, Ragged, offsets_of
from palace_plugins.kernels.euclidean import Laplacian

ROUNDING = 1e-9
MAX_COUNTS = 256
EXACT_DEGREES = 16
AXES = 3
RINGS = np.linspace(0, 2.5, 26)


class Geometry(Channel):
    """A subclass turns descriptions into features without units."""

    def features(self, described: Ragged) -> Floats:
        raise NotImplementedError

    def fit(self, training: Ragged) -> None:
        features = self.features(training)
        deviations = features.std(axis=0)
        varies = deviations > ROUNDING
        self.scales_ = np.zeros(len(deviations))
        if varies.any():
            # The added share keeps a rare label or an almost empty ring from counting as much as the rest.
            self.scales_[varies] = 1 / (deviations[varies] + 0.3 * deviations[varies].mean())
        self.kernel_ = Laplacian()
        self.kernel_.fit(features * self.scales_, seed=0)

    def gram(self, left: Ragged, right: Ragged) -> Floats:
        rows = self.features(left) * self.scales_
        return self.kernel_.gram(rows, rows if left is right else self.features(right) * self.scales_)


class GraphGeometry(Geometry):
    """The baseline for graphs: their sizes, and their counts of degrees and node labels."""

    name = "graph-geometry"

    def describe(self, batch: Graphs) -> Ragged:
        """Rows of a key and a count. The nodes come first, then the edges."""
        graphs, nodes = np.arange(len(batch)), np.diff(batch.node_offsets)
        owners, degrees = np.repeat(graphs, nodes), batch.degrees()
        # High degrees fall in bins of half an octave.
        octaves = np.log2(np.maximum(degrees / EXACT_DEGREES, 1))
        bins = np.minimum(degrees, EXACT_DEGREES) + (2 * octaves).astype(np.int64)
        # A key's last two bits say what is counted.
        tables = [
            np.column_stack([graphs, np.full(len(batch), 0), nodes]),
            np.column_stack([graphs, np.full(len(batch), 1), np.diff(batch.edge_offsets)]),
            _counted(owners, 4 * bins + 2),
        ]
        if batch.node_labels is not None:
            tables.append(_counted(owners, 4 * batch.node_labels + 3))
        table = np.concatenate(tables)
        order = np.argsort(table[:, 0], kind="stable")
        return Ragged(table[order, 1:], offsets_of(np.bincount(table[:, 0], minlength=len(batch))))

    def fit(self, training: Ragged) -> None:
        keys, graphs = np.unique(training.values[:, 0], return_counts=True)
        self.keys_ = np.sort(keys[np.argsort(-graphs, kind="stable")[:MAX_COUNTS]])
        super().fit(training)

    def features(self, described: Ragged) -> Floats:
        keys, counts = described.values.T
        columns = np.minimum(np.searchsorted(self.keys_, keys), len(self.keys_) - 1)
        known = self.keys_[columns] == keys
        table = np.zeros((len(described), len(self.keys_)))
        table[described.owners()[known], columns[known]] = counts[known]
        nodes = np.maximum(counts[described.offsets[:-1]], 1)
        return np.hstack([np.log1p(table), 3 * np.sqrt(table / nodes[:, None])])


class CloudGeometry(Geometry):
    """The baseline for clouds: point count, spread, and a histogram of distances from the centroid."""

    name = "cloud-geometry"
    kinds = ("clouds", "distances")

    def describe(self, batch: Batch) -> Ragged:
        return Ragged.of(list(map(_of_distances if batch.kind == "distances" else _of_cloud, batch)))

    def fit(self, training: Ragged) -> None:
        self.unit_ = float(training.values[training.offsets[:-1]].mean()) or 1.0
        super().fit(training)

    def features(self, described: Ragged) -> Floats:
        features = described.values.reshape(len(described), -1).copy()
        features[:, 0] = np.log(features[:, 0] / self.unit_ + 1e-3)
        return features


def _counted(owners: Ints, keys: Ints) -> Ints:
    """Rows of owner, key and how often the two occur together."""
    distinct, codes = np.unique(keys, return_inverse=True)
    pairs, counts = np.unique(owners * len(distinct) + codes, return_counts=True)
    return np.column_stack([pairs // len(distinct), distinct[pairs % len(distinct)], counts])


def _of_cloud(cloud: Floats) -> Floats:
    centred = cloud - cloud[0]
    centred -= np.full(len(cloud), 1 / len(cloud)) @ centred
    axes = np.linalg.svd(centred, compute_uv=False)[:AXES] / np.sqrt(len(cloud))
    return _description(np.einsum("ij,ij->i", centred, centred), axes)


def _of_distances(distances: Floats) -> Floats:
    means = np.mean(distances**2, axis=1)
    return _description(np.maximum(means - means.mean() / 2, 0), np.empty(0))


def _description(squared_radii: Floats, axes: Floats) -> Floats:
    """The spread, then without units: the point count, the spread along each main axis, and the histogram."""
    count, spread = len(squared_radii), float(np.sqrt(squared_radii.mean()))
    unit = spread or 1.0
    # A point is shared between the two nearest rings, so that rounding cannot move it across a boundary.
    places = np.minimum(np.sqrt(squared_radii) / unit, RINGS[-1]) / RINGS[1]
    inner = places.astype(np.int64)
    outward = np.bincount(inner, places - inner, len(RINGS))
    histogram = np.bincount(inner, minlength=len(RINGS)) - outward
    histogram[1:] += outward[:-1]
    return np.concatenate(
        [[spread, np.log(count)], axes / unit, np.zeros(AXES - len(axes)), 5 * histogram / count]
    )
