"""The checks of filtrations, vectorizers and strategies."""

from typing import Any

import numpy as np

from palace_core.catalog import installed
from palace_core.conformance import examples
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
from palace_core.conformance.values import ROUNDING, agree
from palace_core.contracts import Strategy
from palace_core.data import Bars, Batch, Diagrams, Graphs
from palace_core.errors import PalaceError
from palace_core.landmarks.configuration import Configuration

CAP_FIX = (
    "Return `Configuration.capped(positions, radii)`, with radii above 0 and positions above the diagonal."
)


class KindsTrial(SampleTrial):
    """For the roles that take samples, and say which kinds."""

    def batches(self, degenerate: bool = False) -> dict[str, Batch]:
        kinds = self.cls.kinds
        expect(kinds and not isinstance(kinds, str), f'kinds is {kinds!r}, not a tuple such as ("clouds",)')
        if not isinstance(self.examples, Batch) and not all(installed().named("kind", k) for k in kinds):
            self.require_installed()
        return examples.batches(kinds, self.examples, degenerate)

    def cases(self) -> list[Case]:
        # One sample more than in training tells a matrix from its transpose.
        return [Case(about, (one,), one[[*range(len(one)), 0]]) for about, one in self.batches().items()]

    def degenerate_cases(self) -> list[Case]:
        return [Case(about, (batch,), batch) for about, batch in self.batches(degenerate=True).items()]


class FiltrationTrial(KindsTrial):
    needs = ("diagram|diagrams",)

    def fit(self, *training: Any) -> Any:
        try:
            members = list(self.plugin().expand(*training))
            for member in members:
                member.check(*training)
        except PalaceError as error:
            raise Refused from error
        if not members:
            raise Refused
        return members

    def apply(self, fitted: Any, samples: Any) -> list[Diagrams]:
        return [member.diagrams(samples) for member in fitted]

    def validate(self, outcome: Any, case: Case) -> None:
        for diagrams in outcome:
            expect(isinstance(diagrams, Diagrams), f"`diagrams` returned a {type(diagrams).__name__}")
            expect(diagrams.parts, "there is no named diagram")
            for name, bars in diagrams.parts.items():
                expect(isinstance(name, str), f"the diagram name {name!r} is not text")
                expect(len(bars) == len(case.samples), f"{len(case.samples)} samples got {len(bars)} {name}")
                expect(bars.values.shape[1:] == (2,), f"the {name} bars have shape {bars.values.shape}")
                expect(np.isfinite(bars.values[:, 0]).all(), f"a birth in {name} is NaN or infinite")
                expect((bars.values[:, 1] > -np.inf).all(), f"a death in {name} is NaN or -inf")

    def comparable(self, outcome: Any) -> Any:
        return [[_unordered(one) for one in sample] for sample in zip(*outcome, strict=True)]

    @check(
        "valid-diagrams",
        'Return (birth, death) rows by name, as in `{"H0": [(0, inf)], "H1": []}`. '
        "From `node_values` or `edge_values`, return one finite number for each node or edge.",
        basic=True,
    )
    def valid_diagrams(self) -> None:
        """Every sample gets named (n, 2) arrays of bars, with finite births and no NaN."""
        self.validate_ordinary()

    @check(
        "node-order",
        "Compute values from structure, labels and attributes. Use no node number, not even to break a tie.",
    )
    def node_order(self) -> None:
        """A graph's diagrams do not depend on how its nodes are numbered."""
        cases = [case for case in self.cases() if isinstance(case.samples, Graphs)]
        if not cases:
            raise Inapplicable
        for case, members in self.fitted(cases):
            before, after = (self.result(members, one) for one in (case.samples, _renumbered(case.samples)))
            expect(agree(before, after, ROUNDING), "numbering the nodes anew changes the diagrams")


def _unordered(diagrams: dict[str, Any]) -> dict[str, Any]:
    """Sorted births, deaths and lengths, which rounding cannot reorder, of the bars that are not noise."""
    summary = {}
    for name, bars in diagrams.items():
        lengths = bars[:, 1] - bars[:, 0]
        real = np.abs(lengths) > 1e-9 * np.abs(bars[np.isfinite(bars)]).max(initial=0)
        if real.any():
            summary[name] = np.sort(np.column_stack([bars, lengths])[real], axis=0)
    return summary


def _renumbered(graphs: Graphs) -> Graphs:
    owners = np.repeat(np.arange(len(graphs)), np.diff(graphs.node_offsets))
    order = np.lexsort((np.random.default_rng(0).random(len(owners)), owners))
    labels, attributes = (
        None if v is None else v[order] for v in (graphs.node_labels, graphs.node_attributes)
    )
    links = np.argsort(order)[graphs.links()]
    return Graphs.simplified(graphs.node_offsets, links, labels, graphs.edge_labels, attributes)


class BarsTrial(RunTrial):
    """For the roles that learn from one block's diagrams."""

    def cases(self) -> list[Case]:
        return [Case("random diagrams", (examples.bars(), examples.labels()), examples.bars(6, seed=1))]

    def degenerate_cases(self) -> list[Case]:
        new = Bars.join([Bars.empty(1), examples.bars(2, seed=1), Bars.empty(1)])
        return [
            Case("new diagrams that are all empty", (examples.bars(), examples.labels()), Bars.empty(2)),
            *(Case(k, (bars, examples.labels()), new) for k, bars in examples.degenerate_bars().items()),
        ]

    def expect_cap(self, landmarks: Configuration) -> None:
        expect(landmarks.obeys_cap(), "a radius is 0 or less, or is more than half its landmark's length")


class StrategyTrial(BarsTrial):
    needs = ("place",)

    def fit(self, *training: Any) -> Any:
        return self.plugin().place(*training, 0)

    def validate(self, outcome: Any, case: Case) -> None:
        expect(isinstance(outcome, Configuration), f"`place` returned a {type(outcome).__name__}")
        expect_array(outcome.radii, (None,), "radii")
        expect_array(outcome.positions, (len(outcome), 2), "positions")
        expect_array(outcome.weights, (len(outcome),), "weights")
        distinct = np.unique(np.column_stack([outcome.positions, outcome.radii]), axis=0)
        expect(len(distinct) == len(outcome), "a landmark is repeated")

    @check(
        "valid-landmarks",
        "Return `Configuration.capped(positions, radii)`, with distinct positions in a (K, 2) array.",
        basic=True,
    )
    def valid_landmarks(self) -> None:
        """The landmarks are finite and distinct, each with a radius and a weight."""
        self.validate_ordinary()

    @check("radius-cap", CAP_FIX)
    def radius_cap(self) -> None:
        """Every radius is positive and at most half its landmark's length, on which stability rests."""
        for _, landmarks in self.fitted(self.cases() + self.degenerate_cases()):
            self.expect_cap(landmarks)


class _SomeBars(Strategy):
    """A landmark at each of a few bars."""

    def place(self, bars: Bars, labels: Any, seed: int) -> Configuration:
        return Configuration.capped(np.unique(bars.values[:20], axis=0), np.inf)


class VectorizerTrial(BarsTrial, SampleTrial):
    needs = ("transform",)

    def fit(self, *training: Any) -> Any:
        vectorizer = self.plugin()
        vectorizer.fit(*training, _SomeBars() if vectorizer.uses_strategy else None, 0)
        return vectorizer

    def apply(self, fitted: Any, samples: Any) -> Any:
        return fitted.transform(samples)

    def validate(self, outcome: Any, case: Case) -> None:
        expect_array(outcome, (len(case.samples), None), "the output")
        width = self.apply(self.fit(*case.training), case.training[0]).shape[1]
        expect(outcome.shape[1] == width, f"training has {width} features, new samples {outcome.shape[1]}")

    @check("valid-vectors", "Fix the features in `fit`, and return a row for each diagram.", basic=True)
    def valid_vectors(self) -> None:
        """Every diagram gets a finite vector of the same length."""
        self.validate_ordinary()

    @check("radius-cap", CAP_FIX)
    def radius_cap(self) -> None:
        """Its landmarks, if it has any, have positive radii of at most half their length."""
        if not self.overrides("landmarks"):
            raise Inapplicable
        for _, vectorizer in self.fitted(self.cases()):
            if (landmarks := vectorizer.landmarks()) is not None:
                self.expect_cap(landmarks)
