"""What PALACE asks of the machine: its folders, its memory and its optional packages."""

import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import platformdirs

from palace_core.errors import PalaceError

LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "gudhi")
"""Those whose versions can change a result."""


def home() -> Path:
    """The folder for downloads and caches."""
    return Path(os.environ.get("PALACE_HOME") or platformdirs.user_cache_dir("palace"))


def memory_bytes() -> int:
    """The machine's memory, against which a job's estimate is checked."""
    import psutil

    return int(psutil.virtual_memory().total)


def missing_package(module: str, extra: str | None) -> str | None:
    """How to install `module`, or None if it is there."""
    if find_spec(module) is not None:
        return None
    command = f'in the PALACE clone, run: pip install ".[{extra}]"' if extra else "install it with pip"
    return f"{module} is not installed; {command}"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional package, or say which command installs it."""
    if advice := missing_package(module.partition(".")[0], extra):
        raise PalaceError(advice)
    return import_module(module)
