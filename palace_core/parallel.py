"""The one level of parallelism: joblib, on threads unless the caller chose another backend."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from joblib import Parallel, delayed

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def spread(
    function: Callable[[Item], Outcome], items: Iterable[Item], n_jobs: int, prefer: str = "threads"
) -> Iterator[Outcome]:
    """Map in parallel and in order, with few outcomes waiting at a time."""
    if n_jobs == 1:
        return map(function, items)
    run = Parallel(n_jobs=n_jobs, prefer=prefer, return_as="generator", batch_size=1)
    return run(delayed(function)(item) for item in items)
