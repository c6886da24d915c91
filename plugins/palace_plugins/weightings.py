"""Scaling blocks, and weighing blocks and channels."""

from collections.abc import Sequence

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.contracts import Weighting
from palace_core.hookspecs import hookimpl


class Unweighted(Weighting):
    """Concatenate the blocks as they are, as the paper does. Channels count equally."""

    name = "none"


class Balanced(Weighting):
    """Put all blocks on one scale."""

    name = "balanced"

    def fit(self, blocks: Sequence[Floats], labels: Ints) -> None:
        self.scales_ = []
        self.centres_ = []
        for block in blocks:
            root = np.sqrt(np.abs(block))
            spread = root.std(axis=0)
            self.centres_.append(root.mean(axis=0))
            self.scales_.append(1 / (spread + 0.3 * spread.mean() + 1e-300) if spread.any() else spread)

    def transform(self, blocks: Sequence[Floats]) -> Floats:
        return np.hstack(
            [
                (np.sqrt(np.abs(b)) - c) * s
                for b, c, s in zip(blocks, self.centres_, self.scales_, strict=True)
            ]
        )


@hookimpl
def palace_weightings() -> list[type[Weighting]]:
    return [Unweighted, Balanced]
