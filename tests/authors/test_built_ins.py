"""Every built-in plugin keeps its contract."""

import pytest

from palace_core.catalog import installed
from palace_core.conformance import run_checks

BUILT_INS = [entry.plugin for entry in installed().entries if entry.provider == "palace-tda"]


@pytest.mark.parametrize("plugin", BUILT_INS, ids=lambda cls: f"{cls.role}-{cls.name}")
def test_built_in(plugin):
    if reason := plugin.unavailable():
        pytest.skip(reason)
    outcomes = list(run_checks(plugin))
    assert [str(outcome) for outcome in outcomes if outcome.status == "failed"] == []
