"""For plugin authors' tests."""

import warnings
from collections.abc import Collection
from typing import Any

from palace_core.conformance import TRIALS, run_checks
from palace_core.errors import PalaceError, PalaceWarning
from palace_core.plugin import Plugin


def check_plugin(plugin: Plugin | type[Plugin], examples: Any = None, skip: Collection[str] = ()) -> None:
    """Assert that a plugin class, or an object with its options, passes the conformance checks of its role.

    `examples` replaces the samples that a filtration, channel, preset or kind runs on. For a reader or a
    layout it maps file names to their bytes. `skip` names checks whose failure is intended. A check that
    cannot run gives a warning.
    """
    __tracebackhide__ = True
    known = [check.name for check in TRIALS[plugin.role].checks() if not check.basic]
    if unknown := sorted(set(skip) - set(known)):
        raise PalaceError(f"{unknown[0]!r} is no check to skip. Choose from: {', '.join(known)}")
    title = f"{plugin.role} {plugin.name!r}"
    if reason := plugin.unavailable():
        raise AssertionError(f"{title} is unavailable: {reason}")
    outcomes = [outcome for outcome in run_checks(plugin, examples) if outcome.check not in skip]
    for outcome in outcomes:
        if outcome.status == "skipped":
            warnings.warn(f"{title}: {outcome}", PalaceWarning, stacklevel=2)
    if failures := [str(outcome) for outcome in outcomes if outcome.status == "failed"]:
        raise AssertionError("\n".join([f"{title} breaks its contract:", *failures]))
