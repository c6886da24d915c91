"""The checks of selectors and presets, which choose what is fitted."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.catalog import installed
from palace_core.conformance import examples
from palace_core.conformance.trial import (
    Case,
    Refused,
    RunTrial,
    check,
    expect,
)
from palace_core.contracts import Recipe
from palace_core.data import Bars
from palace_core.engine.diagrams import expand_sources
from palace_core.errors import PalaceError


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
