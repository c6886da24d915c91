"""The diagonal of a function of the normalised adjacency matrix S, without an eigendecomposition.

The function is expanded in Chebyshev polynomials down to rounding error. The diagonals of T_k(S), the
*moments*, come from sparse products that touch only the nodes within k / 2 steps, and serve every function.
"""

from collections.abc import Callable

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.bits import scrambled
from palace_core.compiled import compiled
from palace_core.data import Graph, Graphs, offsets_of

SAMPLE_POINTS = 2048
NEGLIGIBLE = 1e-14
WALKS_AT_ONCE = 64
CACHE_LINE = 64


def expect(graphs: Graphs, function: Callable[[Floats], Floats]) -> None:
    """Announce a function, so that the moments are computed once, as far as the most demanding one needs."""
    _expected_terms(graphs).append(len(_chebyshev(function)))


def diagonal(graphs: Graphs, function: Callable[[Floats], Floats]) -> Floats:
    """Σ_j function(μ_j) ψ_j(v)² over the eigenpairs of S, for each node v. An isolated node has μ = 1.

    The function's Chebyshev coefficients must be positive and decreasing.
    """
    return graphs.shared("spectra", lambda: _Spectra(graphs)).diagonal(function)


class _Spectra:
    """What all functions need of a batch.

    Twins, which have the same neighbours, are merged into one weighted node: their differences are
    eigenvectors with μ = 0. Only a graph so dense that it pays is decomposed.
    """

    def __init__(self, graphs: Graphs) -> None:
        starts, neighbours, _ = graphs.adjacency()
        nodes, edges = np.diff(graphs.node_offsets), np.diff(graphs.edge_offsets)
        is_dense = edges > 15 * nodes + nodes**2 / 40
        self.decomposed = [
            (slice(*graphs.node_offsets[index : index + 2]), *_eigenpairs(graphs.sample(index)))
            for index in np.flatnonzero(is_dense).tolist()
        ]

        degrees = np.diff(starts)
        self.n_nodes = len(degrees)
        self.walked = np.flatnonzero((degrees > 0) & ~np.repeat(is_dense, nodes))
        first_twins = _first_twins(starts, neighbours)[self.walked]
        twins = np.bincount(first_twins, minlength=self.n_nodes)
        is_kept = twins > 0
        renumbered = offsets_of(is_kept)
        self.merged, self.twins = renumbered[first_twins], twins[first_twins]

        sources = np.repeat(np.arange(self.n_nodes), degrees)
        stays = is_kept[sources] & is_kept[neighbours]
        scales = np.sqrt(twins / np.maximum(degrees, 1))
        self.matrix = (
            offsets_of(np.bincount(renumbered[sources[stays]], minlength=renumbered[-1])),
            renumbered[neighbours[stays]],
            (scales[sources] * scales[neighbours])[stays],
        )
        self.offsets = renumbered[graphs.node_offsets]
        self.moments = np.ones((1, renumbered[-1]))
        self.expected = _expected_terms(graphs)

    def diagonal(self, function: Callable[[Floats], Floats]) -> Floats:
        coefficients = _chebyshev(function)
        if len(coefficients) > len(self.moments):
            steps = max([len(coefficients), *self.expected]) // 2
            self.moments = np.ones((2 * steps + 1, self.offsets[-1]))
            largest = int(np.diff(self.offsets).max(initial=0))
            old, new, totals = map(_aligned_rows, (largest, largest, 2))
            _fill_moments(*self.matrix, self.offsets, old, new, totals, self.moments)
        # Term by term: a matrix product would round by a node's place in the batch.
        sums = np.zeros(self.offsets[-1])
        for coefficient, moment in zip(coefficients, self.moments, strict=False):
            sums += coefficient * moment
        at_zero, at_one = function(np.array([0.0, 1.0]))
        values = np.full(self.n_nodes, at_one)
        values[self.walked] = (sums[self.merged] + (self.twins - 1) * at_zero) / self.twins
        for nodes, eigenvalues, squares in self.decomposed:
            values[nodes] = squares @ function(eigenvalues)
        return values


def _expected_terms(graphs: Graphs) -> list[int]:
    return graphs.shared("expected terms", list)


def _chebyshev(function: Callable[[Floats], Floats]) -> Floats:
    around = np.cos(np.arange(2 * SAMPLE_POINTS) * (np.pi / SAMPLE_POINTS))
    coefficients = np.fft.rfft(function(around)).real / SAMPLE_POINTS
    coefficients[0] /= 2
    return coefficients[: np.argmax(coefficients < NEGLIGIBLE)]


def _aligned_rows(count: int) -> Floats:
    """Zeros, a column a walk. Rows that start on a cache line make the products about 1.5 times as fast."""
    room = np.zeros(count * WALKS_AT_ONCE + CACHE_LINE // 8)
    skipped = -room.ctypes.data % CACHE_LINE // 8
    return room[skipped : skipped + count * WALKS_AT_ONCE].reshape(count, WALKS_AT_ONCE)


def _eigenpairs(graph: Graph) -> tuple[Floats, Floats]:
    """The eigenvalues of S, and its eigenvectors squared."""
    degrees = graph.degrees()
    first, second = graph.edges.T
    lower_half = np.diag((degrees == 0).astype(np.float64))
    lower_half[second, first] = 1 / np.sqrt(degrees[first] * degrees[second])
    eigenvalues, vectors = np.linalg.eigh(lower_half)
    return eigenvalues, vectors**2


@compiled
def _first_twins(starts: Ints, neighbours: Ints) -> Ints:
    """For each node, the first one with the same neighbours, as told by a 64-bit hash of them."""
    count = len(starts) - 1
    hashes, firsts = np.empty(count, np.int64), np.empty(count, np.int64)
    # Twins share their first neighbour, so only the distinct nodes filed under that one are compared.
    latest, earlier = np.empty(count, np.int64), np.empty(count, np.int64)
    for node in range(count):
        hashes[node], firsts[node], latest[node] = 0, node, -1
        for slot in range(starts[node], starts[node + 1]):
            hashes[node] += scrambled(neighbours[slot])
    for node in range(count):
        if starts[node] < starts[node + 1]:
            shared = neighbours[starts[node]]
            other = latest[shared]
            while other >= 0 and hashes[other] != hashes[node]:
                other = earlier[other]
            if other >= 0:
                firsts[node] = other
            else:
                earlier[node], latest[shared] = latest[shared], node
    return firsts


@compiled
def _fill_moments(
    starts: Ints,
    neighbours: Ints,
    weights: Floats,
    offsets: Ints,
    old: Floats,
    new: Floats,
    sums: Floats,
    moments: Floats,
) -> None:
    """Row k of `moments` becomes the diagonal of T_k(S), two rows for each product."""
    ball, visits = np.empty(len(old), np.int64), np.empty(len(old), np.int64)
    for node in range(len(old)):
        visits[node] = -1
    for graph in range(len(offsets) - 1):
        base = offsets[graph]
        for block in range(base, offsets[graph + 1], WALKS_AT_ONCE):
            n_walks = min(WALKS_AT_ONCE, offsets[graph + 1] - block)
            width = (n_walks + 31) // 32 * 32  # vector instructions then leave no scalar tail
            for walk in range(n_walks):
                ball[walk] = block - base + walk
                visits[ball[walk]] = block
                new[ball[walk], walk] = 1.0
            expanded, reached = 0, n_walks
            for step in range(1, len(moments) // 2 + 1):
                frontier = reached
                for place in range(expanded, frontier):
                    for slot in range(starts[base + ball[place]], starts[base + ball[place] + 1]):
                        other = neighbours[slot] - base
                        if visits[other] != block:
                            visits[other], ball[reached] = block, other
                            reached += 1
                expanded = frontier
                old, new = new, old
                _advance(
                    starts, neighbours, weights, base, ball[:reached], width, min(step, 2), old, new, sums
                )
                for walk in range(n_walks):
                    moments[2 * step - 1, block + walk] = 2 * sums[0, walk]
                    moments[2 * step, block + walk] = 2 * sums[1, walk] - 1
                    sums[0, walk], sums[1, walk] = 0.0, 0.0
            for place in range(reached):
                for walk in range(width):
                    old[ball[place], walk], new[ball[place], walk] = 0.0, 0.0


@compiled
def _advance(
    starts: Ints,
    neighbours: Ints,
    weights: Floats,
    base: int,
    ball: Ints,
    width: int,
    factor: int,
    old: Floats,
    new: Floats,
    sums: Floats,
) -> None:
    """Set new = factor × S old - new on the ball, and add each walk's new · old and new · new to `sums`."""
    for member in ball:
        node, last, sign = np.uint64(member), starts[base + member + 1] - 1, -1.0
        # Three neighbours share each pass over the row. One past the last has the weight 0.
        for slot in range(starts[base + member], last + 1, 3):
            second, third = min(slot + 1, last), min(slot + 2, last)
            a, x = np.uint64(neighbours[slot] - base), factor * weights[slot]
            b, y = np.uint64(neighbours[second] - base), factor * weights[second] * (slot < second)
            c, z = np.uint64(neighbours[third] - base), factor * weights[third] * (second < third)
            for walk in range(width):
                new[node, walk] = (
                    sign * new[node, walk] + x * old[a, walk] + y * old[b, walk] + z * old[c, walk]
                )
            sign = 1.0
        for walk in range(width):
            value = new[node, walk]
            sums[0, walk] += value * old[node, walk]
            sums[1, walk] += value * value
