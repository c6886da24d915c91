"""The checks of weightings, kernels and channels: from vectors and samples to a Gram matrix."""

from copy import deepcopy
from typing import Any

import numpy as np

from palace_core.arrays import Floats
from palace_core.conformance import examples
from palace_core.conformance.topology import KindsTrial
from palace_core.conformance.trial import (
    Case,
    SampleTrial,
    check,
    expect,
    expect_array,
)
from palace_core.conformance.values import ROUNDING, agree, count, frozen
from palace_core.data import Bars, Ragged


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
