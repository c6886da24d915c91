"""Costly diagrams on disk, keyed by content, options and plugin version. Any failure is only a miss."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import joblib

from palace_core import storage
from palace_core.catalog import installed
from palace_core.environment import home
from palace_core.errors import PalaceError
from palace_core.files import atomic
from palace_core.plugin import Plugin

SUFFIX = ".palace-cache"
"""Only files with this in their names are ever deleted: the folder may hold a user's own diagrams."""
DEFAULT_LIMIT_GB = 2.0
WORTH_SECONDS = 0.05
WORTH_SECONDS_PER_BYTE = 4e-8
"""Work is costly when it takes far longer than writing and reading its outcome would."""
SLACK = 1 / 32
"""The share of the limit that a process may write between two looks at the whole folder."""
HOUR = 3600
LOADED = time.time()

_room: dict[Path, float] = {}


def folder() -> Path:
    return home() / "diagrams"


def limit_bytes() -> float:
    text = os.environ.get("PALACE_CACHE_GB") or DEFAULT_LIMIT_GB
    try:
        return float(text) * 2**30
    except ValueError:
        raise PalaceError(f"PALACE_CACHE_GB must be a number of gigabytes, not {text!r}") from None


def entries() -> list[tuple[float, int, str]]:
    """The time of last use, size and path of each entry, and of any that a killed run left half written."""
    found = []
    with suppress(OSError):
        for entry in list(os.scandir(folder())):
            with suppress(OSError):  # another run may have removed it
                if SUFFIX in entry.name:
                    found.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
    return found


def clear() -> None:
    for *_, path in entries():
        Path(path).unlink(missing_ok=True)


def cached(plugins: Sequence[Plugin], key: Any, compute: Callable[[], tuple[Any, int]]) -> Any:
    """The outcome of `compute`, which also returns its size in bytes, for `key` and these plugins."""
    digest = _digest(plugins, key) if limit_bytes() > 0 else None
    if digest is None:
        return compute()[0]
    path = folder() / f"{digest}{SUFFIX}"
    with suppress(Exception):  # damage shows in many ways
        outcome = storage.load(path)[digest]
        with suppress(OSError):
            os.utime(path)
        return outcome
    start = time.perf_counter()
    outcome, size = compute()
    if size < limit_bytes() and time.perf_counter() - start > WORTH_SECONDS + WORTH_SECONDS_PER_BYTE * size:
        with suppress(OSError):
            folder().mkdir(parents=True, exist_ok=True, mode=0o700)
            with atomic(path) as partial:
                written = partial.write_bytes(storage.dumps({digest: outcome}))
            _keep_within_limit(written)
    return outcome


def _digest(plugins: Sequence[Plugin], key: Any) -> str | None:
    """None where nothing would tell when the outcome changes, as for a plugin in no installed package."""
    known = [installed().entry_of(cls) for cls in dict.fromkeys(map(type, plugins))]
    if None in known:
        return None
    versions = [(entry.provider, entry.version, entry.plugin.name) for entry in known if entry]
    packages = sorted({"palace_core", *(type(plugin).__module__.partition(".")[0] for plugin in plugins)})
    try:
        if any(_edited(package, int(time.monotonic())) for package in packages):
            return None
        return joblib.hash((key, repr((versions, list(map(code_stamp, packages))))), hash_name="sha1")
    except Exception:  # a plugin's samples or options need not pickle
        return None


@cache
def _source_files(package: str) -> list[Path]:
    module = __import__(package)
    files = [file for root in getattr(module, "__path__", ()) for file in Path(root).rglob("*.py")]
    return sorted(files) or [Path(str(module.__file__))]


@cache
def code_stamp(package: str) -> str:
    """Changes when a package's source does, since authors edit plugins without raising the version."""
    return joblib.hash([file.read_bytes() for file in _source_files(package)])


@lru_cache(maxsize=16)
def _edited(package: str, second: int) -> bool:
    """Whether the code that runs may differ from its source, as in a notebook. Looked up once a `second`."""
    return any(LOADED < file.stat().st_mtime <= time.time() for file in _source_files(package))


def _keep_within_limit(written: int) -> None:
    _room[folder()] = _room.get(folder(), 0) - written
    if _room[folder()] >= 0:
        return
    _room[folder()] = SLACK * limit_bytes()
    # Within an hour the name decides. By age alone, a job larger than the cache would, on resuming,
    # push out each entry just before it needs it.
    now, used = time.time(), 0
    for _, size, path in sorted(entries(), key=lambda entry: (int((now - entry[0]) / HOUR), entry[2])):
        used += size
        if used > (1 - SLACK) * limit_bytes():
            Path(path).unlink(missing_ok=True)
