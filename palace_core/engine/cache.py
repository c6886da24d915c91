"""Costly diagrams on disk, keyed by content, options and plugin version. Any failure is only a miss."""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import joblib

from palace_core import storage
from palace_core.catalog import installed
from palace_core.environment import home
from palace_core.errors import PalaceError
from palace_core.files import atomic
from palace_core.plugin import Plugin

DEFAULT_LIMIT_GB = 2.0
WORTH_SECONDS = 0.05
WORTH_SECONDS_PER_BYTE = 4e-8
"""Work is costly when it takes far longer than writing and reading its outcome would."""


def folder() -> Path:
    return home() / "diagrams"


def limit_bytes() -> float:
    text = os.environ.get("PALACE_CACHE_GB") or DEFAULT_LIMIT_GB
    try:
        return float(text) * 2**30
    except ValueError:
        raise PalaceError(f"PALACE_CACHE_GB must be a number of gigabytes, not {text!r}") from None


def entries() -> list[tuple[float, int, str]]:
    """Each entry's time of last use, size and path."""
    found = []
    with suppress(OSError):
        for entry in list(os.scandir(folder())):
            with suppress(OSError):  # another run may have removed it
                found.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
    return found


def clear() -> None:
    if folder().exists():
        shutil.rmtree(folder())


def cached(plugins: Sequence[Plugin], key: Any, compute: Callable[[], tuple[Any, int]]) -> Any:
    """The outcome of `compute`, which also returns its size in bytes, for `key` and these plugins."""
    versions = [_version(type(plugin)) for plugin in plugins]
    if None in versions or limit_bytes() <= 0:
        return compute()[0]
    path = folder() / joblib.hash((key, versions, _code_stamp("palace_core")), hash_name="sha1")
    with suppress(OSError, PalaceError):
        outcome = storage.load(path)
        os.utime(path)
        return outcome
    start = time.thread_time()
    outcome, size = compute()
    if size < limit_bytes() and time.thread_time() - start > WORTH_SECONDS + WORTH_SECONDS_PER_BYTE * size:
        with suppress(OSError):
            folder().mkdir(parents=True, exist_ok=True, mode=0o700)
            with atomic(path) as partial:
                partial.write_bytes(storage.dumps(outcome))
            _evict()
    return outcome


def _version(plugin: type[Plugin]) -> tuple[str, str, str] | None:
    """None for a plugin in no installed package: nothing would tell when its code changes."""
    entry = installed().entry_of(plugin)
    return entry and (entry.provider, entry.version, _code_stamp(plugin.__module__.partition(".")[0]))


@cache
def _code_stamp(package: str) -> str:
    """Changes when a package's source does, since authors edit plugins without raising the version."""
    module = __import__(package)
    files = [file for root in getattr(module, "__path__", ()) for file in Path(root).rglob("*.py")]
    return joblib.hash([file.read_bytes() for file in sorted(files) or [Path(str(module.__file__))]])


def _evict() -> None:
    used = 0
    for _, size, path in sorted(entries(), reverse=True):
        used += size
        if used > limit_bytes():
            Path(path).unlink(missing_ok=True)
