"""What the user asks to be guaranteed."""

import math
from numbers import Real

from palace_core.errors import PalaceError
from palace_core.record import Record


class Guarantee(Record):
    """The error among certified labels is at most `risk`, for a share `confidence` of all training sets.

    With `per_class` that holds for all predicted classes at once, and sets cover each true class.
    """

    risk: float
    confidence: float
    per_class: bool = False

    def __post_init__(self) -> None:
        for option, example in (("risk", 0.1), ("confidence", 0.95)):
            share = getattr(self, option)
            if not isinstance(share, Real) or not 0 < float(share) < 1:
                raise PalaceError(f"{option} must be above 0 and below 1, such as {example}, not {share!r}")
            setattr(self, option, float(share))
        self.per_class = bool(self.per_class)

    def statement(self) -> str:
        """The promise as a sentence, without its full stop."""
        scope = " of each class" if self.per_class else ""
        return (
            f"With {100 * self.confidence:g}% confidence, at most {100 * self.risk:g}% of the certified "
            f"predictions{scope} are wrong, on new data from the same source"
        )

    def least_to_certify(self) -> int:
        """The fewest calibration samples that can certify anything, all of them predicted correctly."""
        return math.ceil(math.log1p(-self.confidence) / math.log1p(-self.risk))

    def least_for_sets(self) -> int:
        """The fewest calibration samples with which a prediction set can leave out a class."""
        return max(math.ceil(round(1 / self.risk, 9)) - 1, 1)
