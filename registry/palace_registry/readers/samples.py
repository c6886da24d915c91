"""From files that hold one sample each to a batch, through the installed readers."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from palace_core.arrays import Array
from palace_core.catalog import Catalog
from palace_core.contracts import Reader, SampleKind
from palace_core.data import Batch, Clouds, Lazy, ReadOptions
from palace_core.engine.blame import blaming
from palace_core.errors import PalaceError, SampleError
from palace_core.progress import Advance, track
from palace_registry.readers.tree import Tree

BYTES_IN_MEMORY = 2**30
"""Labelled files up to this total are read at once, so that a faulty one is reported before any work."""
BYTES_PER_POINT = 30


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Put a file's name before any refusal."""
    try:
        yield
    except PalaceError as error:
        raise PalaceError(f"{name}: {error}") from error.__cause__


def packed(kind: SampleKind, samples: Sequence[object], names: Sequence[str]) -> Batch:
    try:
        with blaming(kind):
            return kind.pack(samples)
    except SampleError as error:
        raise PalaceError(f"{names[error.index]}: {error.problem}") from error.__cause__


def suffix_of(name: str, known: Collection[str]) -> str | None:
    """The longest known ending, so that `.nii.gz` can be one."""
    name = name.rpartition("/")[2].lower()
    dot = name.find(".")
    while dot >= 0 and name[dot:] not in known:
        dot = name.find(".", dot + 1)
    return name[dot:] if dot >= 0 else None


@dataclass(frozen=True)
class SampleFiles:
    """Reads some of a tree's files. It pickles, so a worker can read its own."""

    tree: Tree
    kind: SampleKind
    readers: dict[str, list[type[Reader]]]
    options: ReadOptions

    @classmethod
    def of(cls, tree: Tree, names: Iterable[str], options: ReadOptions, catalog: Catalog) -> "SampleFiles":
        """For the kind that the user named, or else the one that reads the most files: clouds on a tie."""
        readers: dict[str, dict[str, list[type[Reader]]]] = {Clouds.kind: {}}
        for reader in catalog.classes("reader"):
            for suffix in reader.suffixes:
                readers.setdefault(reader.kind, {}).setdefault(suffix, []).append(reader)
        if not (spec := options.input):
            suffixes = {suffix for by_suffix in readers.values() for suffix in by_suffix}
            counts = Counter(suffix_of(name, suffixes) for name in names)
            spec = max(readers, key=lambda kind: sum(counts[suffix] for suffix in readers[kind]))
        kind = catalog.build("kind", spec)
        return cls(tree, kind, readers.get(kind.name, {}), options)

    def reads(self, name: str) -> bool:
        return suffix_of(name, self.readers) is not None

    def batch(self, names: Sequence[str], sizes: Sequence[int]) -> Batch:
        """Unless labels are needed and the files are few enough, they are read when a chunk is."""
        if self.options.labelled and sum(sizes) <= BYTES_IN_MEMORY:
            with track("Reading", len(names)) as advance:
                return self._read(names, advance)
        return Lazy(
            self.kind.name, np.array(names, dtype=object), self.load, np.array(sizes) // BYTES_PER_POINT + 1
        )

    def load(self, names: Array) -> Batch:
        return self._read(names.tolist(), lambda steps: None)

    def _read(self, names: Sequence[str], advance: Advance) -> Batch:
        samples, shown = [], [self.tree.shown(name) for name in names]
        for name, title in zip(names, shown, strict=True):
            content = self.tree.read(name)
            with reading(title):
                reader = self._reader(name)
                with blaming(reader):
                    samples.append(reader.read(content, name, self.options))
            advance(1)
        return packed(self.kind, samples, shown)

    def _reader(self, name: str) -> Reader:
        if (suffix := suffix_of(name, self.readers)) is None:
            raise PalaceError(
                f"{self.kind.name} are read from files ending in {', '.join(sorted(self.readers))}"
            )
        reader, *rivals = self.readers[suffix]
        if rivals:
            raise PalaceError(
                f"readers {reader.name!r} and {rivals[0].name!r} both claim {suffix}; uninstall one"
            )
        if problem := reader.unavailable():
            raise PalaceError(f"reader {reader.name!r} is unavailable: {problem}")
        return reader()
