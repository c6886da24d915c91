"""The option that every built-in strategy has."""

from palace_core.contracts import Strategy

MAX_LANDMARKS = 5000


class Budgeted(Strategy):
    """A strategy that places at most `k` landmarks a block."""

    k: int = 100

    def __post_init__(self) -> None:
        self.require("k", 1 <= self.k <= MAX_LANDMARKS, f"between 1 and {MAX_LANDMARKS}")
