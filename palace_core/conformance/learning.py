"""The checks of the roles between vectors and scores, and of presets."""

from copy import deepcopy
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.catalog import installed
from palace_core.conformance import examples
from palace_core.conformance.topology import KindsTrial
from palace_core.conformance.trial import (
    Case,
    Inapplicable,
    Refused,
    RunTrial,
    SampleTrial,
    check,
    expect,
    expect_array,
)
from palace_core.conformance.values import ROUNDING, agree, count, frozen
from palace_core.contracts import Recipe, StreamingClassifier, Training
from palace_core.data import Bars, Ragged
from palace_core.engine.diagrams import expand_sources
from palace_core.errors import PalaceError


class WeightingTrial(SampleTrial):
    def cases(self) -> list[Case]:
        return [self._case("two blocks", examples.vectors())]

    def degenerate_cases(self) -> list[Case]:
        return [self._case(f"a block of {k}", block) for k, block in examples.degenerate_vectors().items()]

    def _case(self, about: str, block: Floats) -> Case:
        new = (examples.vectors(6, seed=1)[:, : block.shape[1]], examples.vectors(6, seed=2))
        return Case(about, ([block, examples.vectors(seed=3)], examples.labels()), new)

    def fit(self, *training: Any) -> Any:
        weighting = self.plugin()
        weighting.fit(*training)
        return weighting

    def apply(self, fitted: Any, samples: Any) -> Any:
        return fitted.transform(list(samples))

    def validate(self, outcome: Any, case: Case) -> None:
        expect_array(outcome, (count(case.samples), None), "the output")

    @check("valid-vectors", "Scale each block, and join them with `np.hstack`.", basic=True)
    def valid_vectors(self) -> None:
        """Every sample gets one finite vector."""
        self.validate_ordinary()

    @check(
        "valid-mix", "Return a weight for each matrix, clipped at 0, and equal weights where all would be 0."
    )
    def valid_mix(self) -> None:
        """The kernels' weights are finite, none is negative, and one is positive."""
        useful, noise = examples.vectors(), examples.vectors()[np.random.default_rng(0).permutation(30)]
        for _, weighting in self.fitted(self.cases()):
            for self.about, terms in {
                "one kernel": [useful],
                "a useful and a useless kernel": [useful, noise],
                "two constant kernels": [0 * useful, 0 * useful],
            }.items():
                weights = weighting.mix([examples.gaussian(t, t) for t in terms], examples.labels(), None)
                expect_array(weights, (len(terms),), "the output of `mix`")
                expect(weights.min() >= 0 and weights.max() > 0, f"the weights are {weights}")


class GramTrial(SampleTrial):
    """For kernels and channels. A fit is the plugin and its training rows, and an outcome is a matrix."""

    def operand(self, plugin: Any, samples: Any) -> Any:
        """What `gram` takes for these samples."""
        raise NotImplementedError

    def apply(self, fitted: Any, samples: Any) -> Any:
        plugin, training = fitted
        return plugin.gram(self.operand(plugin, samples), training)

    def validate(self, outcome: Any, case: Case) -> None:
        expect_array(outcome, (count(case.samples), count(case.training[0])), "the matrix")

    @check("valid-matrix", "Return a row for each of `left` and a column for each of `right`.", basic=True)
    def valid_matrix(self) -> None:
        """`gram` gives a finite (left, right) matrix."""
        self.validate_ordinary()

    @check(
        "positive-semi-definite",
        "Use inner products of features, or exp(-d) or exp(-d²) of a Euclidean distance d. "
        "A distance itself is no kernel, nor is exp(-d) of the bottleneck distance.",
    )
    def positive_semi_definite(self) -> None:
        """The training matrix is symmetric, has no negative eigenvalue, and is the same for copied rows."""
        for case, (plugin, training) in self.fitted(self.cases()):
            gram = np.array(plugin.gram(training, training), dtype=float)
            expect(agree(gram, gram.T, ROUNDING), "the training matrix is not symmetric")
            lowest, highest = np.linalg.eigvalsh(gram)[[0, -1]]
            expect(lowest >= -ROUNDING * abs(highest), f"the training matrix has the eigenvalue {lowest:.3g}")
            copy = self.operand(plugin, deepcopy(case.training[0]))
            same = agree(gram, np.array(plugin.gram(copy, training), dtype=float), 10 * ROUNDING)
            expect(same, "a copy of the training rows gives another matrix than `left is right`")

    @check(
        "new-matrix", "Return a copy of any matrix that you keep: the engine overwrites what `gram` returns."
    )
    def new_matrix(self) -> None:
        """Overwriting a matrix does not change the next one."""
        for _, (plugin, training) in self.fitted(self.cases()):
            first = plugin.gram(training, training)
            kept = frozen(first)
            first += 1
            expect(agree(kept, plugin.gram(training, training), ROUNDING), "`gram` returned an array in use")


class KernelTrial(GramTrial):
    needs = ("gram",)

    def cases(self) -> list[Case]:
        if self.cls.takes == "diagrams":
            training, new = (
                (examples.bars(n, seed), examples.bars(n, seed + 1)) for n, seed in [(30, 0), (6, 2)]
            )
            return [Case("two blocks of diagrams", (training,), new)]
        return [Case("random vectors", (examples.vectors(),), examples.vectors(6, seed=1))]

    def degenerate_cases(self) -> list[Case]:
        if self.cls.takes == "diagrams":
            new = (Bars.join([examples.bars(2), Bars.empty(1)]),)
            return [Case(about, ((bars,),), new) for about, bars in examples.degenerate_bars().items()]
        return [
            Case(about, (vectors,), examples.vectors(6)[:, : vectors.shape[1]].copy())
            for about, vectors in examples.degenerate_vectors().items()
        ]

    def operand(self, plugin: Any, samples: Any) -> Any:
        return list(samples) if isinstance(samples, tuple) else samples

    def fit(self, *training: Any) -> Any:
        kernel = self.plugin()
        rows = self.operand(kernel, *training)
        kernel.fit(rows, 0)
        return kernel, rows

    @check("feature-map", "Make `feature_map` and `gram` agree, or return None from `feature_map`.")
    def feature_map(self) -> None:
        """The inner products of its feature map, if it has one, are the kernel."""
        if not self.overrides("feature_map"):
            raise Inapplicable
        for _, (kernel, training) in self.fitted(self.cases()):
            if (features := kernel.feature_map(training)) is not None:
                same = agree(kernel.gram(training, training), features @ features.T, 10 * ROUNDING)
                expect(same, "the features' inner products differ from `gram`")


class ChannelTrial(KindsTrial, GramTrial):
    needs = ("describe", "gram")

    def operand(self, plugin: Any, samples: Any) -> Any:
        described = plugin.describe(samples)
        expect(isinstance(described, Ragged), "`describe` must return `Ragged.of(arrays)`")
        return described

    def fit(self, *training: Any) -> Any:
        channel = self.plugin()
        rows = self.operand(channel, *training)
        channel.fit(rows)
        return channel, rows


@dataclass
class _Candidate:
    blocks: list[Bars]
    labels: Ints
    seed: int = 0
    n_features: int = 6

    @property
    def gram(self) -> Floats:
        longest = np.array([[np.diff(diagram).max(initial=0)] for diagram in self.blocks[0]])
        return examples.gaussian(2 * longest, 2 * longest)

    def held_out_accuracy(self) -> float:
        nearest = (self.gram - 2 * np.eye(len(self.labels))).argmax(axis=1)
        return float(np.mean(self.labels[nearest] == self.labels))


class SelectorTrial(RunTrial):
    needs = ("score",)

    def cases(self) -> list[Case]:
        return [Case("a useful filtration", (_Candidate([examples.bars()], examples.labels()),))]

    def degenerate_cases(self) -> list[Case]:
        return [Case(k, (_Candidate([v], examples.labels()),)) for k, v in examples.degenerate_bars().items()]

    def fit(self, *training: Any) -> Any:
        return self.plugin().score(*training)

    def validate(self, outcome: Any, case: Case) -> None:
        expect(isinstance(outcome, Real) and not np.isnan(float(outcome)), f"the score is {outcome!r}")

    @check("valid-score", "Return one float.", basic=True)
    def valid_score(self) -> None:
        """The score is a number."""
        self.validate_ordinary()

    @check("prefers-signal", "The highest score is picked, so negate a loss, and use `candidate.labels`.")
    def prefers_signal(self) -> None:
        """Diagrams that separate the classes score higher than they do with the labels shuffled."""
        shuffled = np.random.default_rng(0).permutation(examples.labels())
        useful, useless = (
            self.fit(_Candidate([examples.bars()], one)) for one in (examples.labels(), shuffled)
        )
        expect(useful > useless, f"true labels score {useful:.3g}, and shuffled ones {useless:.3g}")


class ClassifierTrial(SampleTrial):
    needs = ("fit", "scores")

    def _inputs(self, vectors: Floats, training: Floats) -> Floats:
        return examples.gaussian(vectors, training) if self.cls.takes == "gram" else vectors.copy()

    def _case(self, about: str, vectors: Floats, labels: Ints, groups: Ints | None = None) -> Case:
        training = Training(self._inputs(vectors, vectors), labels, groups)
        return Case(about, (training,), self._inputs(examples.vectors(9, seed=1), vectors))

    def cases(self) -> list[Case]:
        return [self._case("three separate classes", examples.vectors(), examples.labels())]

    def degenerate_cases(self) -> list[Case]:
        vectors, labels = examples.vectors(), examples.labels()
        return [
            self._case("two classes", vectors, labels % 2),
            self._case("a class of one sample", vectors, np.append(labels[:-1] % 2, 2)),
            self._case("a class in a single group", vectors, labels, np.where(labels, np.arange(30), 0)),
            self._case("samples that are all equal", np.ones((30, 6)), labels),
        ]

    def fit(self, *training: Any) -> Any:
        classifier = self.plugin()
        held_out = classifier.fit(*training)
        expect_array(held_out, (len(training[0].labels), training[0].n_classes), "what `fit` returns")
        return classifier

    def apply(self, fitted: Any, samples: Any) -> Any:
        return fitted.scores(samples)

    def validate(self, outcome: Any, case: Case) -> None:
        expect_array(outcome, (len(case.samples), case.training[0].n_classes), "what `scores` returns")

    @check(
        "valid-scores",
        "From both `fit` and `scores`, return a row a sample and a column a class, with two classes too.",
        basic=True,
    )
    def valid_scores(self) -> None:
        """Every sample gets a finite score for each class."""
        self.validate_ordinary()

    @check("learns", "Put the score of class c in column c, larger for the likelier class.")
    def learns(self) -> None:
        """It tells well separated classes apart."""
        for case, classifier in self.fitted(self.cases()):
            right = np.sum(classifier.scores(case.samples).argmax(axis=1) == examples.labels(9))
            expect(right >= 8, f"{right} of 9 easy samples got the right label")

    @check(
        "held-out-scores",
        "Score each training row by a model fitted without it and without the rows of its group, "
        "as cross-validation does. Certificates take their thresholds from these scores.",
    )
    def held_out_scores(self) -> None:
        """The scores that `fit` returns cannot predict random labels."""
        noise, labels = np.random.default_rng(0).normal(size=(60, 40)), examples.labels(60)
        pairs = np.arange(60) % 30
        for self.about, vectors, groups in [("random labels", noise, None), ("groups", noise[pairs], pairs)]:
            scores = self.plugin().fit(Training(self._inputs(vectors, vectors), labels, groups))
            right = np.mean(scores.argmax(axis=1) == labels)
            expect(right < 0.7, f"the training rows' scores are {right:.0%} right, where chance is 33%")

    @check(
        "add-class", "After `add_class`, give the new class a last column, and take its rows as inputs too."
    )
    def add_class(self) -> None:
        """If it can add a class, it then tells the new class from the old."""
        if not self.overrides("add_class"):
            raise Inapplicable
        order = np.argsort(examples.labels(), kind="stable")
        vectors, labels = examples.vectors()[order], examples.labels()[order]
        classifier = self.fit(*self._case("", vectors[:20], labels[:20]).training)
        grown = self._case("", vectors, labels)
        classifier.add_class(*grown.training)
        scores = classifier.scores(grown.samples)
        self.validate(scores, grown)
        expect(np.sum(scores.argmax(axis=1) == examples.labels(9)) >= 8, "easy samples get wrong labels")

    @check("remove-class", "After `remove_class`, drop that class's column, and take no input for its rows.")
    def remove_class(self) -> None:
        """If it can remove a class, it then tells the others apart."""
        if not self.overrides("remove_class"):
            raise Inapplicable
        kept = examples.labels() > 0
        shrunk = self._case("", examples.vectors()[kept], examples.labels()[kept] - 1)
        classifier = self.fit(*self.cases()[0].training)
        classifier.remove_class(0)
        scores = classifier.scores(shrunk.samples)
        self.validate(scores, shrunk)
        expect(np.sum(scores.argmax(axis=1) == examples.labels(9) - 1) >= 5, "easy samples get wrong labels")

    @check(
        "statistics-add-up", "Return sums over the rows, never means, with shapes set by the anchors alone."
    )
    def statistics_add_up(self) -> None:
        """A streaming classifier's statistics of two chunks add up to those of both."""
        if not issubclass(self.cls, StreamingClassifier):
            raise Inapplicable
        gram, labels = examples.gaussian(examples.vectors(), examples.vectors(9, seed=1)), examples.labels()
        both, first, second = (
            self.plugin().statistics(gram[rows], labels[rows], examples.labels(9))
            for rows in (slice(None), slice(2), slice(2, None))
        )
        summed = [one + other for one, other in zip(first, second, strict=True)]
        expect(agree(frozen(both), frozen(summed), ROUNDING), "two chunks' statistics do not add up")


class PresetTrial(RunTrial):
    needs = ("recipe",)

    def cases(self) -> list[Case]:
        return [
            Case(k, (batch,)) for k, batch in examples.batches(("clouds", "graphs"), self.examples).items()
        ]

    def degenerate_cases(self) -> list[Case]:
        batches = examples.batches(("clouds", "graphs"), self.examples, degenerate=True)
        return [Case(about, (batch,)) for about, batch in batches.items()]

    def fit(self, *training: Any) -> Any:
        try:
            return self.plugin().recipe(*training)
        except PalaceError as error:
            raise Refused from error

    def validate(self, outcome: Any, case: Case) -> None:
        expect(isinstance(outcome, Recipe), f"`recipe` returned a {type(outcome).__name__}")
        for role in ("vectorizer", "strategy", "weighting", "kernel", "classifier"):
            expect(getattr(outcome, role), f"the recipe names no {role}")
            installed().variants(role, getattr(outcome, role))
        expand_sources(outcome.filtration or (), *case.training)
        kind = case.training[0].kind
        usable = outcome.filtration or outcome.channel or installed().find("kind", kind).filtrations
        expect(usable, f"the recipe has no filtration and no channel for {kind}")
        for spec in outcome.channel or ():
            for channel in installed().variants("channel", spec):
                expect(kind in channel.kinds, f"the channel {channel.name!r} does not take {kind}")
        if outcome.selector not in (None, "none"):
            installed().build("selector", outcome.selector)

    @check(
        "valid-recipe",
        "Name a vectorizer, strategy, weighting, kernel and classifier from `palace plugins list`. "
        "Choose filtrations and channels by `training.kind`, or refuse a kind with a PalaceError.",
        basic=True,
    )
    def valid_recipe(self) -> None:
        """The recipe is complete, and its plugins exist and take this kind of sample."""
        self.validate_ordinary()
