"""Ridge blocks from sums over chunks of rows. Block (i, j) is a function of the anchors of i and j alone."""

from dataclasses import dataclass

import numpy as np

from palace_core import linalg
from palace_core.arrays import Floats, Ints
from palace_core.contracts import Training
from palace_core.parallel import spread
from palace_plugins.classifiers.pairs import class_rows, list_pairs, pair_weights
from palace_plugins.classifiers.penalty import first_guess, kernel_scale, search, shortfall, solvable
from palace_plugins.classifiers.ridge_blocks import RidgeBlocks

ANCHOR_JITTER = 1e-9
"""Added to the anchors' kernel, which duplicate anchors make singular."""


@dataclass(eq=False)
class Moments:
    """Sums, over the rows of each class c, of the kernel against the anchors and of its products."""

    counts: Floats
    sums: Floats
    """[c, anchor]."""
    squares: list[Floats]
    """[j][c] is the anchors of j against themselves."""
    crosses: list[Floats]
    """[c] is the anchors of c against every anchor, and 0 against its own."""

    @classmethod
    def of(cls, gram: Floats, labels: Ints, anchor_labels: Ints) -> "Moments":
        anchors = class_rows(anchor_labels)
        moments = cls(
            np.bincount(labels, minlength=len(anchors)).astype(float),
            np.zeros((len(anchors), len(anchor_labels))),
            [np.zeros((len(anchors), len(columns), len(columns))) for columns in anchors],
            [np.zeros((len(columns), len(anchor_labels))) for columns in anchors],
        )
        for label in np.unique(labels):
            rows = gram[labels == label]
            moments.sums[label] = rows.sum(axis=0)
            own = rows.take(anchors[label], axis=1)
            others = np.flatnonzero(anchor_labels != label)
            moments.crosses[label][:, others] = own.T @ rows.take(others, axis=1)
            for squares, columns in zip(moments.squares, anchors, strict=True):
                part = rows.take(columns, axis=1)
                np.matmul(part.T, part, out=squares[label])
        return moments

    @classmethod
    def unpack(cls, arrays: list[Floats]) -> "Moments":
        counts, sums, *rest = arrays
        return cls(counts, sums, rest[: len(counts)], rest[len(counts) :])

    def pack(self) -> list[Floats]:
        return [self.counts, self.sums, *self.squares, *self.crosses]


def fit_moments(blocks: RidgeBlocks, moments: Moments, anchors: Training, held_out: Training) -> Floats:
    """Tune on `held_out`, then fit on everything. Returns its scores from before it was added."""
    blocks.scale = kernel_scale(anchors.inputs)
    inputs, labels = held_out.inputs, held_out.labels
    weights = pair_weights(np.maximum(moments.counts, 1), blocks.class_weight)
    scores: dict[float, Floats] = {}

    def loss(penalty: float) -> float:
        _solve(blocks, moments, anchors, penalty)
        scores[penalty] = blocks.scores(inputs)
        others = np.arange(anchors.n_classes - 1)[None, :]
        others = others + (others >= labels[:, None])
        own = np.repeat(labels[:, None], others.shape[1], axis=1)
        return shortfall(blocks.evaluate(inputs, own, others), weights[own, others])

    penalty = blocks.penalty or search(loss, first_guess(anchors.inputs))
    if penalty not in scores:
        penalty, _ = solvable(loss, penalty)
    added = Moments.of(inputs, labels, anchors.labels)
    for total, part in zip(added.pack(), moments.pack(), strict=True):
        total += part
    blocks.penalty, _ = solvable(lambda penalty: _solve(blocks, added, anchors, penalty), penalty)
    return scores[penalty]


def _solve(blocks: RidgeBlocks, moments: Moments, anchors: Training, penalty: float) -> None:
    columns, scale = class_rows(anchors.labels), blocks.scale
    weights = pair_weights(np.maximum(moments.counts, 1), blocks.class_weight)

    def coefficients(pair: Ints) -> Floats:
        """Minimise Σ w (y - φ·β)² + penalty βᵀ (anchors' φ) β, where φ = kernel / scale + 1."""
        i, j = pair
        both, split = np.concatenate([columns[i], columns[j]]), len(columns[i])
        weight = np.array([weights[i, j], weights[j, i]])
        counts, sums = (
            weight * moments.counts[pair],
            weight[:, None] * moments.sums[np.ix_(pair, both)] / scale,
        )
        system = anchors.inputs[np.ix_(both, both)]
        system *= penalty / scale
        on_i, on_j = weight / scale**2
        system[:split, :split] += on_i * moments.squares[i][i] + on_j * moments.squares[i][j]
        system[split:, split:] += on_i * moments.squares[j][i] + on_j * moments.squares[j][j]
        system[split:, :split] += on_i * moments.crosses[i][:, columns[j]].T
        system[split:, :split] += on_j * moments.crosses[j][:, columns[i]]
        # The terms of φφᵀ that the + 1 brings.
        edge = sums.sum(axis=0) + (counts.sum() + penalty) / 2
        system += edge
        system += edge[:, None]
        # Normal equations square the condition number: stay above the sums' rounding error.
        system.flat[:: len(both) + 1] += np.finfo(float).eps * system.trace() + penalty * ANCHOR_JITTER
        return linalg.solve_cholesky(linalg.cholesky(system), sums[0] - sums[1] + counts[0] - counts[1])

    pairs = list_pairs(len(columns))
    dual, bias = np.zeros((len(anchors.labels), len(columns))), np.zeros((len(columns), len(columns)))
    for (i, j), beta in zip(pairs, spread(coefficients, pairs, anchors.n_jobs), strict=True):
        dual[columns[i], j], dual[columns[j], i] = np.split(beta / scale, [len(columns[i])])
        dual[columns[j], i] *= -1
        bias[i, j] = beta.sum()
    blocks.install(anchors.labels, dual, bias - bias.T, 0)
