"""The learnt stages between diagrams and the kernel matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from palace_core.arrays import Floats, Ints, plain
from palace_core.contracts import Channel, Kernel, Strategy, Vectorizer, Weighting
from palace_core.data import Bars, Diagrams, Ragged
from palace_core.engine.blame import blaming
from palace_core.engine.extraction import Extracted
from palace_core.engine.preparation import Cap
from palace_core.errors import PalaceError
from palace_core.landmarks.configuration import Configuration
from palace_core.record import Record

DIAGONAL_CHUNK = 128


class Block(Record):
    """One named diagram of one source, with what was learnt of it. A kernel on diagrams needs no vectorizer."""

    source: int
    part: str
    cap: Cap
    vectorizer: Vectorizer | None

    @classmethod
    def learn(
        cls,
        diagrams: Sequence[Diagrams],
        source: int,
        part: str,
        embedding: tuple[Vectorizer, Strategy | None] | None,
        labels: Ints,
        seed: int,
    ) -> tuple["Block", Floats | Bars]:
        """The block, and its encoding of these diagrams."""
        block = cls(source, part, Cap.learn(diagrams[source].part(part)), None)
        bars = block.bars(diagrams)
        if embedding:
            vectorizer, strategy = embedding
            block.vectorizer = vectorizer.fresh()
            with blaming(vectorizer):
                block.vectorizer.fit(bars, labels, strategy and _Blamed(strategy), seed)
        return block, block._encoded(bars)

    def bars(self, diagrams: Sequence[Diagrams]) -> Bars:
        """The diagrams as they are embedded."""
        return self.cap.apply(diagrams[self.source].part(self.part))

    def encode(self, diagrams: Sequence[Diagrams]) -> Floats | Bars:
        return self._encoded(self.bars(diagrams))

    def _encoded(self, bars: Bars) -> Floats | Bars:
        if self.vectorizer is None:
            return bars
        with blaming(self.vectorizer):
            vectors = np.asarray(self.vectorizer.transform(bars), dtype=np.float64)
        if vectors.ndim != 2 or len(vectors) != len(bars) or not np.isfinite(vectors.sum()):
            raise PalaceError(
                f"vectorizer {self.vectorizer.spec()!r} must give each diagram one finite vector"
            )
        return vectors

    def landmarks(self) -> Configuration | None:
        return self.vectorizer.landmarks() if self.vectorizer else None


class _Blamed(Strategy):
    """A strategy whose errors are its own, and not those of the vectorizer that calls it."""

    strategy: Any = None

    def place(self, bars: Bars, labels: Ints, seed: int) -> Configuration:
        with blaming(self.strategy):
            return self.strategy.fresh().place(bars, labels, seed)


class Encoded(Record):
    """Samples as the kernels compare them: each block's vectors before weighting, or its bars, and each
    channel's descriptions.
    """

    blocks: list[Any]
    descriptions: list[Ragged]

    def __len__(self) -> int:
        return len((self.blocks or self.descriptions)[0])

    def take(self, rows: Ints) -> "Encoded":
        return Encoded([block[rows] for block in self.blocks], [one.take(rows) for one in self.descriptions])

    @classmethod
    def join(cls, parts: Sequence["Encoded"]) -> "Encoded":
        def joined(pieces: Sequence[Any]) -> Any:
            return type(pieces[0]).join(pieces) if isinstance(pieces[0], Ragged) else np.concatenate(pieces)

        return cls(
            [joined(pieces) for pieces in zip(*(part.blocks for part in parts), strict=True)],
            [joined(pieces) for pieces in zip(*(part.descriptions for part in parts), strict=True)],
        )


class Representation(Record):
    """From extracted samples to their similarities. `mix` weighs the terms: the kernel, then each channel."""

    blocks: list[Block]
    weighting: Weighting
    kernel: Kernel
    channels: list[Channel]
    mix: Floats

    def encode(self, extracted: Extracted) -> Encoded:
        return Encoded([block.encode(extracted.diagrams) for block in self.blocks], extracted.descriptions)

    def terms(self) -> list[Kernel | Channel]:
        return [self.kernel, *self.channels] if self.blocks else [*self.channels]

    def operands(self, encoded: Encoded) -> list[Any]:
        """What each term compares."""
        if not self.blocks:
            return encoded.descriptions
        if self.kernel.takes == "diagrams":
            return [encoded.blocks, *encoded.descriptions]
        with blaming(self.weighting):
            return [self.weighting.transform(encoded.blocks), *encoded.descriptions]

    def gram(self, left: list[Any], right: list[Any]) -> Floats:
        """The mixed kernel between two sets of `operands`."""
        used = [term for term in zip(self.terms(), left, right, self.mix, strict=True) if term[-1] > 0]
        return mixed([term_gram(term, a, b) for term, a, b, _ in used], self.mix[self.mix > 0])

    def diagonal(self, operands: list[Any], count: int) -> Floats:
        """Each sample's kernel with itself."""
        pieces = []
        for start in range(0, count, DIAGONAL_CHUNK):
            piece = _sliced(operands, slice(start, start + DIAGONAL_CHUNK))
            pieces.append(self.gram(piece, piece).diagonal())
        return np.concatenate(pieces)


def term_gram(term: Kernel | Channel, left: Any, right: Any) -> Floats:
    with blaming(term):
        gram = plain(term.gram(left, right))
    if gram.ndim != 2 or not np.isfinite(gram.sum()):
        raise PalaceError(f"{term.role} {term.spec()!r} must give a finite matrix")
    return gram


def mixed(grams: Sequence[Floats], weights: Floats) -> Floats:
    """The weighted sum. It overwrites the matrices, which are large."""
    total = grams[0]
    for gram, weight in zip(grams, weights, strict=True):
        if weight != 1:
            gram *= weight
        if gram is not total:
            total += gram
    return total


def _sliced(operand: Any, rows: slice) -> Any:
    return [_sliced(one, rows) for one in operand] if isinstance(operand, list) else operand[rows]
