"""Scaling blocks, and weighing blocks and channels."""

from palace_core.contracts import Weighting
from palace_core.hookspecs import hookimpl
from palace_plugins.weightings.balanced import Balanced


class Unweighted(Weighting):
    """Concatenate the blocks as they are, as the paper does. Channels count equally."""

    name = "none"


@hookimpl
def palace_weightings() -> list[type[Weighting]]:
    return [Unweighted, Balanced]
