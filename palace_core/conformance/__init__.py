"""Named checks that a plugin keeps its contract. Each role has a `Trial`, whose methods are its checks."""

import traceback
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from inspect import getmodule
from typing import Any, Literal
from unittest.mock import patch

from palace_core.conformance import choices, classifiers, inputs, kernels, topology
from palace_core.conformance.trial import Check, Failure, Inapplicable, Skipped, Trial
from palace_core.errors import PalaceWarning
from palace_core.plugin import Plugin

TRIALS: dict[str, type[Trial]] = {
    "filtration": topology.FiltrationTrial,
    "vectorizer": topology.VectorizerTrial,
    "strategy": topology.StrategyTrial,
    "weighting": kernels.WeightingTrial,
    "kernel": kernels.KernelTrial,
    "channel": kernels.ChannelTrial,
    "selector": choices.SelectorTrial,
    "classifier": classifiers.ClassifierTrial,
    "preset": choices.PresetTrial,
    "kind": inputs.KindTrial,
    "reader": inputs.ReaderTrial,
    "layout": inputs.LayoutTrial,
    "dataset": inputs.DatasetTrial,
    "experiment": inputs.ExperimentTrial,
}


@dataclass(frozen=True)
class Outcome:
    """How one check went. `found` is the fault, or the reason for skipping."""

    check: str
    status: Literal["passed", "failed", "skipped"]
    found: str = ""
    fix: str = ""

    def __str__(self) -> str:
        lines = [f"{self.check} {self.status}" + (f": {self.found}" if self.found else "")]
        return "\n".join([*lines, f"  Fix: {self.fix}"] if self.fix else lines)


def run_checks(plugin: Plugin | type[Plugin], examples: Any = None) -> Iterator[Outcome]:
    """Run each check that applies, up to a basic one that does not pass: the rest build on it."""
    trial = TRIALS[plugin.role](plugin, examples)
    for check in trial.checks():
        try:
            outcome = _run(check, trial)
        except Inapplicable:
            continue
        yield outcome
        if check.basic and outcome.status != "passed":
            return


def _run(check: Check, trial: Trial) -> Outcome:
    trial.about = ""
    try:
        with (
            warnings.catch_warnings(),
            patch("socket.getaddrinfo", _offline),
            patch("socket.socket.connect", _offline),
        ):
            warnings.simplefilter("ignore", PalaceWarning)  # the examples are awkward on purpose
            check.method(trial)
    except Inapplicable:
        raise
    except Skipped as reason:
        return Outcome(check.name, "skipped", str(reason))
    except Failure as failure:
        found = str(failure)
    except Exception as error:
        found = f"{type(error).__name__}: {error}{_place(error, trial.cls)}"
    else:
        return Outcome(check.name, "passed")
    return Outcome(check.name, "failed", f"on {trial.about}, {found}" if trial.about else found, check.fix)


def _offline(*args: Any, **kwargs: Any) -> None:
    raise Skipped("it needs the network, which the checks never use")


def _place(error: BaseException, plugin: type[Plugin]) -> str:
    """The line of the plugin's own file that led to an error."""
    frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
    own = [frame for frame in frames if frame.filename == getattr(getmodule(plugin), "__file__", None)]
    return f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
