"""Installing plugin packages without pip: a module on the path, and the metadata that names it."""

import sys
import tomllib
from contextlib import contextmanager

import pytest

from palace_core.catalog import installed
from palace_core.scaffold import KINDS, write_package

HEADER = """\
import numpy as np
from palace_core import hookimpl
from palace_core.contracts import *
from palace_core.graph_filtrations import NodeFiltration
"""


def register(folder, distribution, module):
    metadata = folder / f"{module}-1.2.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1.2\n")
    (metadata / "entry_points.txt").write_text(f"[palace]\n{module} = {module}\n")


@contextmanager
def scaffolded(parent):
    """The plugin class of a new, installed package `my-KIND` for each kind."""
    scaffolds = {kind: write_package(f"my-{kind}", kind, parent) for kind in KINDS}
    with pytest.MonkeyPatch.context() as patch:
        for scaffold in scaffolds.values():
            project = tomllib.loads((scaffold.folder / "pyproject.toml").read_text())["project"]
            register(scaffold.folder, project["name"], *project["entry-points"]["palace"].values())
            patch.syspath_prepend(scaffold.folder)
        installed.cache_clear()
        yield {kind: installed().find(role_of(kind), f"my-{kind}") for kind in KINDS}
    for scaffold in scaffolds.values():
        del sys.modules[scaffold.module.stem]
    installed.cache_clear()


def role_of(kind):
    return kind.rpartition("-")[2]
