"""Everything that is learnt from the fit rows: the choice of filtration, the representation, the classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.contracts import Kernel, Selector, Training
from palace_core.data import Bars
from palace_core.engine.blame import blaming
from palace_core.engine.extraction import Extracted
from palace_core.engine.head import Head
from palace_core.engine.planning import Plan
from palace_core.engine.representation import Block, Encoded, Representation, mixed, term_gram
from palace_core.errors import PalaceError
from palace_core.parallel import spread


@dataclass(eq=False)
class Trial:
    """One choice of embedding and kernel, fitted. The classifier is fitted when first asked for."""

    plan: Plan
    representation: Representation
    strategy: str | None
    encoded: Encoded
    operands: list[Any]
    training: Training
    # Not `cached_property`: on Python 3.11 its lock would let only one thread work at a time.
    _fitted: tuple[Head, Floats] | None = None

    def _classified(self) -> tuple[Head, Floats]:
        self._fitted = self._fitted or Head.learn(
            self.plan.classifier, self.training, self.training.n_classes
        )
        return self._fitted

    @property
    def head(self) -> Head:
        return self._classified()[0]

    @property
    def held_out(self) -> Floats:
        return self._classified()[1]

    def accuracy(self) -> float:
        return float(np.mean(self.held_out.argmax(axis=1) == self.training.labels))


@dataclass(eq=False)
class Learner:
    """Fits a plan's stages on some extracted rows. For one source of a pool, it is a selector's `Candidate`."""

    plan: Plan
    extracted: Extracted
    labels: Ints
    """Numbered from 0, with no class missing."""
    groups: Ints | None
    n_jobs: int = 1
    _first: Trial | None = None

    @property
    def seed(self) -> int:
        return self.plan.settings.seed

    def trials(self) -> Iterator[Trial]:
        """One for each embedding and kernel that the recipe lists."""
        plan, diagrams = self.plan, self.extracted.diagrams
        embeds = bool(diagrams) and plan.kernels[0].takes == "vectors"
        parts = [(source, part) for source, one in enumerate(diagrams) for part in one.parts]
        for embedding in plan.embeddings if embeds else [None]:

            def learn(part: tuple[int, str], embedding=embedding) -> tuple[Block, Floats | Bars]:  # type: ignore[no-untyped-def]
                return Block.learn(diagrams, *part, embedding, self.labels, self.seed)

            learnt = list(spread(learn, parts, self.n_jobs))
            encoded = Encoded([encoding for _, encoding in learnt], self.extracted.descriptions)
            weighting = plan.weighting.fresh()
            if embeds:
                with blaming(weighting):
                    weighting.fit(encoded.blocks, self.labels)
            channels = [channel.fresh() for channel in plan.extractor.channels]
            for channel, described in zip(channels, encoded.descriptions, strict=True):
                with blaming(channel):
                    channel.fit(described)
            base = Representation(
                [block for block, _ in learnt], weighting, plan.kernels[0], channels, np.ones(1)
            )
            operands = base.operands(encoded)
            strategy = embedding[1].spec() if embedding and embedding[1] else None
            for kernel in plan.kernels if diagrams else plan.kernels[:1]:
                representation, gram = self._compared(base, kernel.fresh(), operands)
                training = Training(gram, self.labels, self.groups, self.seed, self.n_jobs)
                yield Trial(plan, representation, strategy, encoded, operands, training)

    def _compared(
        self, base: Representation, kernel: Kernel, operands: list[Any]
    ) -> tuple[Representation, Floats]:
        if base.blocks:
            with blaming(kernel):
                kernel.fit(operands[0], self.seed)
        representation = replace(base, kernel=kernel)  # type: ignore[type-var]
        grams = [term_gram(term, x, x) for term, x in zip(representation.terms(), operands, strict=True)]
        if len(grams) > 1:
            with blaming(base.weighting):
                representation.mix = np.asarray(base.weighting.mix(grams, self.labels, self.groups), float)
        return representation, mixed(grams, representation.mix)

    def best(self) -> Trial:
        """The trial with the highest held-out accuracy, the first on a tie."""
        if len(self.plan.embeddings) * len(self.plan.kernels) == 1:
            return self.first
        return max(self.trials(), key=Trial.accuracy)

    @property
    def first(self) -> Trial:
        self._first = self._first or next(self.trials())
        return self._first

    @property
    def blocks(self) -> Sequence[Bars]:
        return [block.bars(self.extracted.diagrams) for block in self.first.representation.blocks]

    @property
    def n_features(self) -> int:
        return sum(block.shape[1] for block in self.first.encoded.blocks if isinstance(block, np.ndarray))

    @property
    def gram(self) -> Floats:
        return self.first.training.inputs

    def held_out_accuracy(self) -> float:
        return self.best().accuracy()

    def only(self, source: int, channels: bool, n_jobs: int = 1) -> "Learner":
        """The same with one source, and with or without the channels."""
        extractor = self.plan.extractor
        extractor = replace(  # type: ignore[type-var]
            extractor, sources=[extractor.sources[source]], channels=extractor.channels if channels else []
        )
        extracted = Extracted(
            [self.extracted.diagrams[source]], self.extracted.descriptions if channels else []
        )
        return Learner(replace(self.plan, extractor=extractor), extracted, self.labels, self.groups, n_jobs)

    def rank(self, selector: Selector) -> list[float]:
        """Each source's score."""

        def score(source: int) -> float:
            with blaming(selector):
                value = float(selector.fresh().score(self.only(source, channels=False)))
            if np.isnan(value):
                spec = self.plan.extractor.sources[source].spec()
                raise PalaceError(f"selector {selector.spec()!r} gave NaN for {spec!r}")
            return value

        return list(spread(score, range(len(self.extracted.diagrams)), self.n_jobs))

    def selected(self) -> "Learner":
        """With the source that the plan's selector picks, if it has one."""
        if self.plan.selector is None or len(self.extracted.diagrams) < 2:
            return self
        scores = np.array(self.rank(self.plan.selector))
        best = np.isclose(
            scores, scores.max(), rtol=1e-9, atol=0
        ).argmax()  # the first, whatever the rounding
        return self.only(int(best), channels=True, n_jobs=self.n_jobs)

    def silent_sources(self) -> list[str]:
        """The sources that give every sample the same diagram."""
        sources = zip(self.plan.extractor.sources, self.extracted.diagrams, strict=True)
        return [source.spec() for source, one in sources if all(map(_constant, one.parts.values()))]


def _constant(bars: Bars) -> bool:
    if np.ptp(bars.sizes()) or (len(bars) > 2 and not _constant(bars[:2])):  # two usually settle it
        return False
    values = np.sort(bars.values.reshape(len(bars), int(bars.sizes()[0]), 2), axis=1)
    return bool(np.allclose(values, values[0], rtol=1e-9, atol=0))
