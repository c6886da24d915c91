"""The landmark embedding as a vectorizer."""

from palace_core.arrays import Floats, Ints
from palace_core.contracts import Strategy, Vectorizer
from palace_core.data import Bars
from palace_core.errors import PalaceError
from palace_core.landmarks.configuration import Configuration
from palace_core.landmarks.embedding import embed


class Landmarks(Vectorizer):
    """One coordinate a landmark: the sum of its hat function over the bars."""

    name = "landmarks"
    uses_strategy = True

    def fit(self, bars: Bars, labels: Ints, strategy: Strategy | None, seed: int) -> None:
        if strategy is None:
            raise PalaceError("vectorizer 'landmarks' needs a strategy, such as 'multiscale'")
        configuration = strategy.place(bars, labels, seed)
        if not configuration.obeys_cap():
            raise PalaceError(
                f"strategy {strategy.spec()!r} broke the radius cap: every radius must be positive and at "
                "most half its landmark's length, which Configuration.capped(positions, radii) sees to"
            )
        self.configuration_ = configuration

    def transform(self, bars: Bars) -> Floats:
        return embed(bars, self.configuration_)

    def landmarks(self) -> Configuration:
        return self.configuration_
