"""Small seeded problems for the engine's tests."""

import networkx as nx
import numpy as np

QUICK = {"filtration": "alpha", "strategy": "multiscale:k=12", "n_jobs": 1}


def loops(count, classes=2, seed=0, points=30, noise=0.08, dimension=2):
    """Clouds of label + 1 touching circles."""
    rng = np.random.default_rng(seed)
    labels, clouds = np.arange(count) % classes, []
    for label in labels:
        size = points + rng.integers(5)
        angles = rng.uniform(0, 2 * np.pi, size)
        cloud = rng.normal(0, noise, (size, dimension))
        cloud[:, 0] += np.cos(angles) + 2 * rng.integers(label + 1, size=size)
        cloud[:, 1] += np.sin(angles)
        clouds.append(cloud)
    return clouds, labels


def pixels(count, seed=0):
    """Filled and hollow patches of a lattice, where every four neighbours are cocircular."""
    rng = np.random.default_rng(seed)
    labels, clouds = np.arange(count) % 2, []
    for label in labels:
        grid = np.argwhere(rng.random(rng.integers(6, 9, 2)) < 0.9)
        clouds.append(grid[np.abs(grid - 3).max(axis=1) > 1] if label else grid)
    return clouds, labels


def molecules(count, seed=0):
    """Labelled trees, with a few edges added to those of class 1."""
    rng = np.random.default_rng(seed)
    labels, graphs = np.arange(count) % 2, []
    for label in labels:
        size = int(rng.integers(8, 14))
        graph = nx.Graph((node, int(rng.integers(node))) for node in range(1, size))
        graph.add_edges_from(rng.choice(size, 2, replace=False).tolist() for _ in range(3 * label))
        nx.set_node_attributes(graph, {node: "CNO"[rng.integers(3)] for node in sorted(graph)}, "label")
        graphs.append(graph)
    return graphs, labels
