"""What a check is, and the checks that roles share."""

import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import MISSING, dataclass
from typing import Any, ClassVar

import numpy as np

from palace_core import storage
from palace_core.catalog import ROLES, installed
from palace_core.conformance.values import ROUNDING, agree, count, frozen, take
from palace_core.plugin import Plugin


class Failure(Exception):
    """What a check found wrong."""


class Skipped(Exception):
    """Why a check that applies could not run."""


class Inapplicable(Exception):
    """The check concerns something optional that this plugin does not do."""


class Refused(Exception):
    """The plugin turned a case down, in the way that its contract allows."""


@dataclass(frozen=True)
class Check:
    """`method`'s docstring states the rule. The checks after a `basic` one run only if it passes."""

    name: str
    fix: str
    basic: bool
    method: Callable[[Any], None]


def check(name: str, fix: str, basic: bool = False) -> Callable[[Callable[[Any], None]], Check]:
    return lambda method: Check(name, fix, basic, method)


def expect(holds: Any, fault: str) -> None:
    if not holds:
        raise Failure(fault)


def expect_array(value: Any, shape: tuple[int | None, ...], what: str) -> None:
    """A finite array of numbers. None in `shape` is any length."""
    expect(isinstance(value, np.ndarray), f"{what} is a {type(value).__name__}, not a NumPy array")
    fits = value.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, value.shape, strict=True))
    expect(fits, f"{what} has shape {value.shape}, not {str(shape).replace('None', 'any')}")
    expect(np.isfinite(value).all(), f"{what} holds NaN or infinity")


class Trial:
    """The checks that read a plugin without running it."""

    needs: ClassVar[tuple[str, ...]] = ()
    """The methods to write. `a|b` is one of the two."""

    def __init__(self, plugin: Any, examples: Any) -> None:
        self.given = plugin
        self.cls: Any = plugin if isinstance(plugin, type) else type(plugin)
        self.examples = examples
        self.about = ""

    @classmethod
    def checks(cls) -> list[Check]:
        """The basic ones first. A subclass replaces a check by giving its own the same attribute."""
        members = {key: member for base in reversed(cls.__mro__) for key, member in vars(base).items()}
        return sorted((m for m in members.values() if isinstance(m, Check)), key=lambda one: not one.basic)

    def plugin(self) -> Any:
        """A fresh copy."""
        return self.given() if self.given is self.cls else self.given.fresh()

    def overrides(self, method: str) -> bool:
        return getattr(self.cls, method) is not getattr(ROLES[self.cls.role], method)

    def require_installed(self) -> None:
        """Plugins of one package name each other, and names are found only once it is installed."""
        if not installed().entry_of(self.cls):
            raise Skipped("the plugin is not installed, so the names that it uses cannot be looked up")

    @check(
        "declaration",
        'Set `name = "my-name"`, write a docstring, and give each option a default, as in `k: int = 5`.',
        basic=True,
    )
    def declaration(self) -> None:
        """The name can be written in a spec, there is a summary, and every option has a default."""
        name = self.cls.name
        expect(re.fullmatch(r"[A-Za-z][\w.-]*", name), f"the name {name!r} cannot be written in a spec")
        expect(self.cls.summary(), "the class has no docstring, so `palace plugins list` has no summary")
        for option, default in self.cls.defaults().items():
            expect(default is not MISSING, f"the option {option} has no plain default")
            expect(
                not hasattr(ROLES[self.cls.role], option) or option in ROLES[self.cls.role].defaults(),
                f"{option} belongs to the contract, so it is no option: drop its annotation, or rename it",
            )
        self.plugin().fresh()

    @check("methods", "Copy the method's signature from palace_core/contracts.py.", basic=True)
    def methods(self) -> None:
        """The methods that the role needs are written, and all take the contract's arguments."""
        for need in self.needs:
            choices = need.split("|")
            expect(any(map(self.overrides, choices)), f"it has no method {' or '.join(choices)}")
        for name, method in inspect.getmembers(ROLES[self.cls.role], inspect.isfunction):
            if not name.startswith("_") and self.overrides(name):
                arguments = list(inspect.signature(method).parameters)[1:]
                try:
                    inspect.signature(getattr(self.plugin(), name)).bind(*arguments)
                except TypeError:
                    raise Failure(f"{name} must take (self, {', '.join(arguments)})") from None


@dataclass
class Case:
    """The arguments of a fit, and the samples to apply it to."""

    about: str
    training: tuple[Any, ...]
    samples: Any = None


class RunTrial(Trial):
    """The checks of a plugin that computes something. A subclass says how to run it, and on what."""

    def cases(self) -> list[Case]:
        """Ordinary inputs, new at each call."""
        raise NotImplementedError

    def degenerate_cases(self) -> list[Case]:
        return []

    def fit(self, *training: Any) -> Any:
        """A fresh plugin's outcome, or whatever `apply` needs of it."""
        raise NotImplementedError

    def apply(self, fitted: Any, samples: Any) -> Any:
        return fitted

    def validate(self, outcome: Any, case: Case) -> None:
        raise NotImplementedError

    def comparable(self, outcome: Any) -> Any:
        """The outcome without what may differ between equal ones, such as the order of bars."""
        return frozen(outcome)

    def result(self, fitted: Any, samples: Any) -> Any:
        return self.comparable(self.apply(fitted, samples))

    def fitted(self, cases: list[Case]) -> Iterator[tuple[Case, Any]]:
        """Each case that the plugin accepts, with its fit."""
        for case in cases:
            self.about = case.about
            try:
                yield case, self.fit(*case.training)
            except Refused:
                continue

    def validate_all(self, cases: list[Case]) -> int:
        """How many of the cases were accepted."""
        accepted = 0
        for case, fitted in self.fitted(cases):
            self.validate(self.apply(fitted, case.samples), case)
            accepted += 1
        return accepted

    def validate_ordinary(self) -> None:
        if not self.validate_all(self.cases()):
            raise Skipped("it refuses every example; pass your own to check_plugin(..., examples=...)")

    @check(
        "determinism",
        "Draw random numbers from `np.random.default_rng(seed)`, with the seed given or a fixed one, "
        "and keep nothing in globals or on the class.",
    )
    def determinism(self) -> None:
        """The same input and seed give the same output."""
        for (case, first), (again, second) in zip(*(self.fitted(self.cases()) for _ in "12"), strict=True):
            same = agree(self.result(first, case.samples), self.result(second, again.samples), 1e-12)
            expect(same, "two runs gave different results")

    @check(
        "inputs-unchanged",
        "Work on a copy: write `x = x - mean` for `x -= mean`, and `np.sort(x)` for `x.sort()`.",
    )
    def inputs_unchanged(self) -> None:
        """No method changes its arguments."""
        cases = self.cases()
        before = {case.about: frozen(case) for case in cases}
        for case, fitted in self.fitted(cases):
            self.apply(fitted, case.samples)
            expect(agree(before[case.about], frozen(case)), "an argument was changed in place")

    @check(
        "degenerate-input",
        "Handle this case: guard divisions by zero and reductions of empty arrays. "
        "A filtration may instead refuse it in `check`, with a PalaceError.",
    )
    def degenerate_input(self) -> None:
        """Empty, tiny and constant inputs give valid output."""
        if not (cases := self.degenerate_cases()):
            raise Inapplicable
        self.validate_all(cases)


class SampleTrial(RunTrial):
    """For a plugin that a model keeps and applies to new samples. An outcome has a row for each."""

    @check(
        "batch-independence",
        "Use nothing of the other samples at hand, such as their mean or maximum. "
        "Learn such figures from the training data, in `fit` or in a filtration's `expand`.",
    )
    def batch_independence(self) -> None:
        """A sample's result is the same alone and in any batch."""
        for case, fitted in self.fitted(self.cases()):
            rows = list(range(count(case.samples)))
            together = self.result(fitted, case.samples)
            alone = [self.result(fitted, take(case.samples, [row]))[0] for row in rows]
            backwards = self.result(fitted, take(case.samples, rows[::-1]))[::-1]
            for row in rows:
                expect(agree(together[row], alone[row], ROUNDING), f"sample {row} has another result alone")
            expect(agree(together, backwards, ROUNDING), "the order of the samples changes their results")

    @check(
        "state-survives-saving",
        "Keep all that `fit` learns in attributes whose names end in `_`, as arrays, JSON values or Records.",
    )
    def state_survives_saving(self) -> None:
        """Saved and loaded, it gives the same output."""
        for case, fitted in self.fitted(self.cases()):
            loaded = storage.loads(storage.dumps(fitted), [self.cls, *_plugins_in(fitted)])
            same = agree(self.result(fitted, case.samples), self.result(loaded, case.samples), 1e-12)
            expect(same, "the loaded plugin gives other results")


def _plugins_in(value: Any) -> Iterator[Plugin]:
    """Those that loading needs if the package is not installed yet."""
    if isinstance(value, Plugin):
        yield value
        value = [*value.options().values(), *value.state().values()]
    if isinstance(value, list | tuple):
        for item in value:
            yield from _plugins_in(item)
