"""The pure stage: everything that depends on one sample alone, computed once for all folds."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from palace_core.arrays import Ints
from palace_core.contracts import Channel, SampleKind
from palace_core.data import Batch, Diagrams, Lazy, Ragged
from palace_core.engine import cache
from palace_core.engine.blame import blaming, renumbering
from palace_core.engine.chunks import joined, map_chunks
from palace_core.engine.diagrams import Source, check_sources, identity, releases_gil
from palace_core.engine.preparation import prepare
from palace_core.errors import SampleError
from palace_core.record import Record


@dataclass(eq=False)
class Extracted:
    """Some samples' prepared diagrams, one batch a source, and their descriptions, one a channel."""

    diagrams: list[Diagrams]
    descriptions: list[Ragged]

    def take(self, rows: Ints) -> "Extracted":
        return Extracted([d.take(rows) for d in self.diagrams], [d.take(rows) for d in self.descriptions])

    def nbytes(self) -> int:
        packed = [bars for diagrams in self.diagrams for bars in diagrams.parts.values()]
        return sum(one.values.nbytes + one.offsets.nbytes for one in [*packed, *self.descriptions])


class Extractor(Record):
    """What to compute of each sample. `bars` and `pool` are the vectorizer's options of those names."""

    kind: SampleKind
    signature: dict[str, Any]
    normalize: bool
    sources: list[Source]
    bars: int
    pool: bool
    channels: list[Channel]

    def source_keys(self) -> list[Hashable]:
        return [(source.identity(), self.bars, self.pool) for source in self.sources]

    def channel_keys(self) -> list[Hashable]:
        return [identity(channel) for channel in self.channels]

    def extract(self, batch: Batch, n_jobs: int) -> Extracted:
        if not isinstance(batch, Lazy):  # a hopeless sample is refused before any work
            self._check(batch)
        chunks = map_chunks(self._extract_chunk, batch, n_jobs, releases_gil(self.sources))
        # Joined one at a time and released, so that memory is not doubled.
        diagrams = [joined([chunk.diagrams.pop(0) for chunk in chunks], n_jobs) for _ in self.sources]
        described = [Ragged.join([chunk.descriptions.pop(0) for chunk in chunks]) for _ in self.channels]
        return Extracted(diagrams, described)

    def _check(self, batch: Batch) -> None:
        found = self.kind.signature(batch)
        for fact, expected in self.signature.items():
            if found.get(fact, expected) != expected:  # a kind omits what a batch cannot tell
                raise SampleError(
                    0,  # a batch's samples all share these facts
                    f"it differs from the training data in {fact.replace('_', ' ')}: "
                    f"{found.get(fact)} here, {expected} in training",
                )
        check_sources(self.sources, batch)

    def _extract_chunk(self, chunk: Batch) -> Extracted:
        self._check(chunk)
        content = [v for k, v in sorted(vars(chunk).items()) if not k.startswith("_")]
        if self.normalize:
            chunk = self.kind.normalize(chunk)
        members = [member for source in self.sources for member in source.members]

        def compute() -> tuple[list[Any], int]:
            diagrams = [prepare(source.diagrams(chunk), self.bars, self.pool) for source in self.sources]
            return [one.parts for one in diagrams], Extracted(diagrams, []).nbytes()

        options = [[(m.name, m.options()) for m in source.members] for source in self.sources]
        key = (content, self.normalize, options, self.bars, self.pool)
        parts = cache.cached([self.kind, *members], key, compute) if members else []
        descriptions = []
        for channel in self.channels:
            with blaming(channel):
                descriptions.append(channel.describe(chunk))
        return Extracted([Diagrams(one) for one in parts], descriptions)


class Store:
    """A data set's samples, with what has been extracted from all of them."""

    BUDGET_BYTES = 4 * 2**30
    PROBE = 64

    def __init__(self, samples: Batch) -> None:
        self.samples = samples
        self._diagrams: dict[Hashable, Diagrams] = {}
        self._descriptions: dict[Hashable, Ragged] = {}

    def keep(self, extractors: Sequence[Extractor], n_jobs: int, if_small: bool = False) -> None:
        """Extract from every sample, in one pass, what any of the extractors needs."""
        for bars, pool in dict.fromkeys((e.bars, e.pool) for e in extractors):
            alike = [e for e in extractors if (e.bars, e.pool) == (bars, pool)]
            sources = {k: s for e in alike for k, s in zip(e.source_keys(), e.sources, strict=True)}
            channels = {k: c for e in alike for k, c in zip(e.channel_keys(), e.channels, strict=True)}
            union = replace(  # type: ignore[type-var]
                alike[0],
                sources=[source for key, source in sources.items() if key not in self._diagrams],
                channels=[channel for key, channel in channels.items() if key not in self._descriptions],
            )
            if (union.sources or union.channels) and not (if_small and self._too_large(union)):
                self._remember(union, union.extract(self.samples, n_jobs))

    def has(self, extractor: Extractor) -> bool:
        return all(key in self._diagrams for key in extractor.source_keys()) and all(
            key in self._descriptions for key in extractor.channel_keys()
        )

    def extract(self, extractor: Extractor, rows: Ints, n_jobs: int) -> Extracted:
        if not self.has(extractor):
            with renumbering(rows):
                return extractor.extract(self.samples.take(rows), n_jobs)
        return Extracted(
            [self._diagrams[key] for key in extractor.source_keys()],
            [self._descriptions[key] for key in extractor.channel_keys()],
        ).take(rows)

    def portion(self, extractor: Extractor, rows: Ints) -> Extracted | Batch:
        """The least that another worker needs for these rows: what was extracted, or else the samples."""
        return self.extract(extractor, rows, 1) if self.has(extractor) else self.samples.take(rows)

    def _remember(self, extractor: Extractor, extracted: Extracted) -> None:
        self._diagrams.update(zip(extractor.source_keys(), extracted.diagrams, strict=True))
        self._descriptions.update(zip(extractor.channel_keys(), extracted.descriptions, strict=True))

    def _too_large(self, extractor: Extractor) -> bool:
        rows = np.linspace(0, len(self.samples) - 1, self.PROBE).astype(np.int64)
        return self.extract(extractor, rows, 1).nbytes() * len(self.samples) / self.PROBE > self.BUDGET_BYTES
