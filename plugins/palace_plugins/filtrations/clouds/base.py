"""What the filtrations of a cloud's complex have in common."""

from collections.abc import Sequence
from typing import TypeVar

from palace_core.arrays import Floats
from palace_core.contracts import Filtration
from palace_core.data import Bars, Batch, Clouds, Diagrams
from palace_core.errors import PalaceError, SampleError
from palace_core.persistence.chunk import Shapes
from palace_core.persistence.shapes import Shape

MOST_POINTS = {4: 20_000, 5: 2_000, 6: 500}
"""By dimension. The Delaunay complex of so many points takes about a minute."""
WITHOUT_DELAUNAY = "rips, rips:points=200 or rips-sweep"
MAX_NEIGHBOURS = 1000

Member = TypeVar("Member", bound=Filtration)


def named(found: Sequence[Bars], top: int, count: int) -> Diagrams:
    """The diagrams of `count` samples as the parts H0 to H`top`. Missing ones are empty."""
    return Diagrams({f"H{q}": found[q] if q < len(found) else Bars.empty(count) for q in range(top + 1)})


def require_neighbours(filtration: Filtration, k: int) -> None:
    filtration.require("k", 1 <= k <= MAX_NEIGHBOURS, f"between 1 and {MAX_NEIGHBOURS}")


def with_signs(members: Sequence[Member], sign: int | None) -> list[Member]:
    return [member.fresh(sign=one) for member in members for one in ([sign] if sign else [1, -1])]


def family_diagrams(family: Filtration, batch: Batch) -> Diagrams:
    """The diagrams of all the members, for a caller that has not expanded the family."""
    parts = {member.spec(): member.diagrams(batch).parts for member in family.expand(batch)}
    return Diagrams({f"{spec}/{name}": bars for spec in parts for name, bars in parts[spec].items()})


def dimension_of(batch: Batch) -> int:
    """The dimension of a batch of clouds, which may not be in memory yet."""
    return int(batch[0].shape[1])


class ShapeFiltration(Filtration):
    """A filtration computed from each cloud's shared `Shape`."""

    releases_gil = True

    def bars(self, shapes: Shapes) -> list[Bars]:
        """The diagrams from H0 upwards."""
        raise NotImplementedError

    def check(self, batch: Batch) -> None:
        if (dimension := dimension_of(batch)) <= 3:
            return
        if dimension > max(MOST_POINTS):
            raise PalaceError(
                f"filtration {self.spec()!r} needs a Delaunay complex, which is too large in {dimension} "
                f"dimensions (the limit is {max(MOST_POINTS)}); use {WITHOUT_DELAUNAY}"
            )
        sizes = batch.sizes()
        if isinstance(batch, Clouds) and sizes.max() > MOST_POINTS[dimension]:
            raise SampleError(
                int(sizes.argmax()),
                f"filtration {self.spec()!r} takes at most {MOST_POINTS[dimension]} points in {dimension} "
                f"dimensions, not {sizes.max()}; use {WITHOUT_DELAUNAY}",
            )

    def diagrams(self, batch: Clouds) -> Diagrams:
        self.check(batch)
        top = 2 if batch.dimension > 2 else 1
        if not len(batch):
            return named([], top, 0)
        shapes = batch.shared("shapes", lambda: Shapes(self.each(_triangulated, batch)))
        return named(self.bars(shapes), top, len(batch))


def _triangulated(cloud: Floats) -> Shape:
    """Built here, so that an error names the sample."""
    shape = Shape(cloud)
    shape.delaunay()
    return shape
