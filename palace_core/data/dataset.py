"""Samples with their labels, and the options for reading them."""

from dataclasses import dataclass, field

from palace_core.arrays import Array
from palace_core.data.batch import Batch


@dataclass(eq=False)
class Dataset:
    """`labels`, `groups` and `ids` have one entry a sample, where the source gives them."""

    name: str
    samples: Batch
    labels: Array | None = None
    groups: Array | None = None
    ids: Array | None = None
    left_out: dict[int, tuple[str, str]] = field(default_factory=dict)
    """Entries that could not be read: position among all the source's entries -> (id, reason)."""

    def id_of(self, row: int) -> str:
        return str(row if self.ids is None else self.ids[row])


@dataclass(frozen=True)
class ReadOptions:
    """What a user can say about their files, where it is not evident."""

    input: str | None = None
    """The kind of sample."""
    label_column: str | None = None
    group_column: str | None = None
    id_column: str | None = None
    columns: tuple[str, ...] | None = None
    """The columns that hold the sample itself: coordinates, SMILES or file names."""
    attributes: bool = True
    """Whether to read graphs' node attributes."""
    labelled: bool = True
    """Whether labels are needed. They are not for predicting."""
