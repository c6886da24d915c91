import sys
from textwrap import dedent

import pytest
from authors.packages import HEADER, register
from click.testing import CliRunner

from palace_core.catalog import installed
from palace_core.cli import main


@pytest.fixture
def install(tmp_path, monkeypatch):
    """`install(module, source)` adds the distribution `palace-MODULE` 1.2 until the test ends."""
    site, modules = tmp_path / "site", []
    site.mkdir()

    def install(module, source):
        (site / f"{module}.py").write_text(HEADER + dedent(source))
        register(site, f"palace-{module}", module)
        modules.append(module)
        monkeypatch.syspath_prepend(site)
        installed.cache_clear()
        return site

    yield install
    for module in modules:
        sys.modules.pop(module, None)
    installed.cache_clear()


@pytest.fixture
def palace():
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
