"""The second layer: a class's neuron fires when all its N - 1 blocks vote for it."""

import numpy as np

from palace_core.arrays import Bools, Floats, Ints
from palace_plugins.classifiers.blocks import Blocks

ABSTAIN = -1


def votes(blocks: Blocks, inputs: Floats) -> Bools:
    """[sample, i, j] is whether class i gets the vote of its block with class j."""
    classes = np.arange(blocks.n_classes)
    own, other = classes[:, None], classes[None, :]
    margins = (blocks.margins(inputs, rows) for rows in blocks.chunks(np.arange(len(inputs))))
    return np.concatenate([_won(blocks, chunk, own, other) & (own != other) for chunk in margins])


def strict(blocks: Blocks, inputs: Floats) -> Ints:
    """The one class whose neuron fires, or `ABSTAIN` when none or several do."""
    if eliminates(blocks):
        return _by_elimination(blocks, inputs)
    scores = blocks.scores(inputs)
    fires, tied = scores > 0, (scores == 0).any(axis=1)
    fires[tied] = votes(blocks, inputs[tied]).sum(axis=2) == blocks.n_classes - 1
    return np.where(fires.sum(axis=1) == 1, fires.argmax(axis=1), ABSTAIN)


def eliminates(blocks: Blocks) -> bool:
    """Whether strict labels come from a few of the blocks."""
    return not blocks.full and blocks.n_classes >= blocks.eliminates_from


def _won(blocks: Blocks, margins: Floats, own: Ints, other: Ints) -> Bools:
    # A block outputs 1 at a margin of exactly 0, so the class that gets its inverted output loses the tie.
    return (margins > 0) | ((margins == 0) & (blocks.full | (own < other)))


def _by_elimination(blocks: Blocks, inputs: Floats) -> Ints:
    """A class that loses one comparison cannot fire, so only the last survivor has to be verified."""
    survivor = np.zeros((len(inputs), 1), dtype=np.int64)
    for label in range(1, blocks.n_classes):
        rival = np.full_like(survivor, label)
        survivor = np.where(blocks.evaluate(inputs, survivor, rival) >= 0, survivor, rival)
    others = np.arange(blocks.n_classes - 1)[None, :]
    others = others + (others >= survivor)
    margins = blocks.evaluate(inputs, np.minimum(survivor, others), np.maximum(survivor, others))
    margins = np.where(survivor < others, margins, -margins)
    return np.where(_won(blocks, margins, survivor, others).all(axis=1), survivor[:, 0], ABSTAIN)
