"""Parallel maps, on joblib. They never nest: work that is handed out runs with `n_jobs=1` inside."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits

from palace_core.errors import PalaceError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def cores(n_jobs: int) -> int:
    """How many of this machine's cores `n_jobs` stands for: -1 is all, -2 all but one."""
    return n_jobs if n_jobs > 0 else max(cpu_count() + 1 + n_jobs, 1)


def blas_limit(n_jobs: int) -> AbstractContextManager[Any]:
    """Hold BLAS to the cores that the user allowed."""
    if n_jobs == -1:
        return nullcontext()
    import scipy.linalg  # noqa: F401  only a loaded BLAS can be limited

    return threadpool_limits(cores(n_jobs), user_api="blas")


def spread(function: Callable[[Item], Outcome], items: Iterable[Item], n_jobs: int) -> Iterator[Outcome]:
    """Map in order, on this machine's threads."""
    return _mapped(function, items, cores(n_jobs), require="sharedmem")


def distribute(
    function: Callable[[Item], Outcome], items: Iterable[Item], n_jobs: int, prefer: str = "threads"
) -> Iterator[Outcome]:
    """Map in order, on the joblib backend that the caller chose, such as Dask. Everything must pickle."""
    backend = get_active_backend()[0]
    if n_jobs == 1 or type(backend).__name__ != "DaskDistributedBackend":
        return _mapped(function, items, n_jobs, prefer=prefer)
    from palace_core import cluster

    # Under a parallel search we are a task ourselves, and waiting for others could block every worker.
    return map(function, items) if cluster.in_worker() else cluster.mapped(backend, function, items)


def _mapped(function: Any, items: Iterable[Any], n_jobs: int, **hints: str) -> Iterator[Any]:
    if n_jobs == 1:
        yield from map(function, items)
        return
    with threadpool_limits(1, user_api="blas"):
        run = Parallel(n_jobs=n_jobs, return_as="generator", batch_size=1, max_nbytes=None, **hints)
        try:
            yield from run(delayed(function)(item) for item in items)
        except BrokenExecutor as error:
            raise PalaceError(
                "a worker process died: a plugin crashed, or memory ran out; --jobs 1 needs the least memory"
            ) from error


def is_local() -> bool:
    """Whether `distribute` stays in this process, where handing over a large object costs nothing."""
    return bool(getattr(get_active_backend(prefer="threads")[0], "uses_threads", False))
