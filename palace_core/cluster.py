"""Mapping on the Dask cluster that joblib's backend names.

The backend's own way of submitting waits for ever once a task has killed its workers, sends the function
anew with every task, and leaves a cluster of one thread idle. So only its client and settings are used.
"""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

import dask
import distributed
from distributed.protocol.pickle import dumps

from palace_core.catalog import installed
from palace_core.errors import PalaceError

TASKS_PER_THREAD = 2


def in_worker() -> bool:
    try:
        distributed.get_worker()
    except ValueError:
        return False
    return True


def mapped(backend: Any, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """Map in order, with a bounded number of tasks under way."""
    submit = partial(_submit, backend)
    ahead = TASKS_PER_THREAD * backend.effective_n_jobs(-1)
    # A task, unlike scattered data, is made again when the worker that holds it dies.
    shared, versions = submit(_unpacked, dumps(function)), _versions()
    pending: deque[Any] = deque()
    try:
        for item in items:
            pending.append(submit(_apply, shared, dumps(item), versions))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except distributed.KilledWorker as error:
        raise PalaceError(
            "one task ended several Dask workers in turn; they probably ran out of memory, so see their logs"
        ) from error
    except CancelledError as error:
        raise PalaceError(
            "the Dask scheduler went away or cancelled the work; start it and run again"
        ) from error
    finally:
        for future in [*pending, shared]:
            future.release()


def _submit(backend: Any, *call: Any) -> Any:
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        return backend.client.submit(*call, **{"pure": False} | backend.submit_kwargs)


def _versions() -> dict[str, str]:
    return {entry.provider: entry.version for entry in installed().entries}


def _unpacked(content: bytes) -> Any:
    try:
        return pickle.loads(content)
    except (ImportError, AttributeError) as error:
        raise PalaceError(
            f"a Dask worker lacks some code ({error}); install the same packages on it"
        ) from error


def _apply(function: Callable[[Any], Any], item: bytes, versions: dict[str, str]) -> Any:
    for provider, version in _versions().items():
        if versions.get(provider, version) != version:
            raise PalaceError(
                f"a Dask worker has {provider} {version} and this machine {versions[provider]}; "
                "install the same version on both"
            )
    return function(_unpacked(item))
