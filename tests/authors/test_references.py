"""The reference pages say what the code does."""

import runpy
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["command.md", "hooks.md"])
def test_a_reference_is_current(page):
    current = runpy.run_path(str(DOCS / "references.py"))["pages"]()[DOCS / page]
    assert (DOCS / page).read_text("utf-8") == current, "run `python docs/references.py`"
