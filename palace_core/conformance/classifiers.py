"""The checks of classifiers."""

from typing import Any

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.conformance import examples
from palace_core.conformance.trial import (
    Case,
    Inapplicable,
    SampleTrial,
    check,
    expect,
    expect_array,
)
from palace_core.conformance.values import ROUNDING, agree, frozen
from palace_core.contracts import StreamingClassifier, Training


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
