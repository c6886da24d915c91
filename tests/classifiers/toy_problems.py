"""Small labelled problems, and kernels on them."""

import numpy as np
from scipy.spatial.distance import cdist


def blobs(counts, spread=1.0, dimension=4, seed=0):
    """Gaussian classes of these sizes, in shuffled order. Their centres do not depend on the seed."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.repeat(np.arange(len(counts)), counts))
    centres = np.random.default_rng(99).normal(size=(len(counts), dimension))
    return centres[labels] + spread * random.normal(size=(len(labels), dimension)), labels


def gaussian(left, right, gamma=0.1):
    return np.exp(-gamma * cdist(left, right, "sqeuclidean"))
