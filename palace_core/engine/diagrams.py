"""From users' objects and specs to checked diagrams."""

import re
from collections.abc import Hashable, Sequence
from itertools import product
from typing import Any

import numpy as np

from palace_core.arrays import Floats, plain
from palace_core.catalog import installed
from palace_core.compiled import compiled
from palace_core.contracts import Filtration
from palace_core.data import Bars, Batch, Diagrams
from palace_core.engine.blame import blaming
from palace_core.engine.chunks import joined, map_chunks
from palace_core.engine.samples import as_batch
from palace_core.errors import PalaceError, SampleError
from palace_core.plugin import Plugin
from palace_core.record import Record

PREVIEW_ROWS = 1000
"""How many of the fit rows a preset or a family of filtrations looks at."""


class Source(Record):
    """One filtration, or several (`a+b`) whose bars are pooled part by part."""

    members: list[Filtration]

    def spec(self) -> str:
        return "+".join(member.spec() for member in self.members)

    def identity(self) -> Hashable:
        return tuple(map(identity, self.members))

    def expand(self, training: Batch) -> list["Source"]:
        """The pure sources that this one stands for, once families have seen the training part."""
        families = []
        for member in self.members:
            if training.kind not in member.kinds:
                fitting = sorted(
                    c.name for c in installed().classes("filtration") if training.kind in c.kinds
                )
                raise PalaceError(
                    f"filtration {member.name!r} takes {' or '.join(member.kinds)}, not {training.kind}; "
                    f"choose from: {', '.join(fitting)}"
                )
            with blaming(member):
                families.append(member.expand(training))
        return [Source(list(members)) for members in product(*families)]

    def diagrams(self, chunk: Batch) -> Diagrams:
        if len(self.members) == 1:
            return _checked(self.members[0], chunk)
        # A member usually recurs in many pairs of a pool.
        found = [chunk.shared(identity(m), lambda m=m: _checked(m, chunk)) for m in self.members]  # type: ignore[misc]
        names = dict.fromkeys(name for diagrams in found for name in diagrams.parts)
        return Diagrams({name: Bars.pool([diagrams.part(name) for diagrams in found]) for name in names})


def identity(plugin: Plugin) -> tuple[Any, ...]:
    """Equal for plugins that compute the same thing."""
    options = plugin.options().values()
    return type(plugin), *(v if isinstance(v, int | float | str | None) else id(v) for v in options)


def as_list(specs: Any) -> list[Any]:
    """One spec or object, or a list of them, as a list."""
    return list(specs) if isinstance(specs, list | tuple) else [specs]


def parse_sources(specs: Any) -> list[Source]:
    sources = []
    for spec in as_list(specs):
        pooled = re.split(r"\+\s*(?=[A-Za-z])", spec) if isinstance(spec, str) else [spec]
        choices = [installed().variants("filtration", one) for one in pooled]
        sources += [Source(list(members)) for members in product(*choices)]
    return sources


def expand_sources(specs: Any, training: Batch) -> list[Source]:
    expanded = (pure for source in parse_sources(specs) for pure in source.expand(training))
    return list({source.identity(): source for source in expanded}.values())


def check_sources(sources: Sequence[Source], batch: Batch) -> None:
    for member in {identity(m): m for source in sources for m in source.members}.values():
        with blaming(member):
            member.check(batch)


def releases_gil(sources: Sequence[Source]) -> bool:
    return all(member.releases_gil for source in sources for member in source.members)


def compute_diagrams(samples: Any, filtration: Any, input: str | None = None, n_jobs: int = -1) -> Diagrams:
    """Each sample's diagrams: `compute_diagrams(samples, "alpha")[i]["H1"]` is an (n, 2) float64 array.

    An essential bar dies at inf. Where `filtration` stands for several, the keys are as in "alpha/H1".
    """
    batch, _ = as_batch(samples, input)
    return diagrams_of(batch, expand_sources(filtration, batch[:PREVIEW_ROWS].load()), n_jobs)


def diagrams_of(batch: Batch, sources: Sequence[Source], n_jobs: int) -> Diagrams:
    if not sources:
        raise PalaceError("there is no filtration; name one, such as alpha or degree")

    def compute(chunk: Batch) -> Diagrams:
        check_sources(sources, chunk)
        prefixes = [f"{source.spec()}/" if len(sources) > 1 else "" for source in sources]
        found = zip(prefixes, (source.diagrams(chunk) for source in sources), strict=True)
        return Diagrams({prefix + name: bars for prefix, one in found for name, bars in one.parts.items()})

    return joined(map_chunks(compute, batch, n_jobs, releases_gil(sources)), n_jobs)


def _checked(filtration: Filtration, chunk: Batch) -> Diagrams:
    with blaming(filtration):
        diagrams = filtration.diagrams(chunk)
        parts = diagrams.parts
    title = f"filtration {filtration.spec()!r}"
    for name, bars in parts.items():
        if len(bars) != len(chunk) or bars.values.ndim != 2 or bars.values.shape[1] != 2:
            raise PalaceError(f"{title} must give each sample its {name} bars as an (n, 2) array")
        if (bad := _first_invalid(plain(bars.values))) >= 0:
            bar = bars.values[bad].tolist()
            raise SampleError(bars.owners()[bad], f"{title} gave the invalid {name} bar {bar}")
    return diagrams if parts else Diagrams({"H0": Bars.empty(len(chunk))})


@compiled
def _first_invalid(bars: Floats) -> int:
    for bar in range(len(bars)):
        if not (abs(bars[bar, 0]) < np.inf and bars[bar, 1] > -np.inf):
            return bar
    return -1
