"""Cutting a batch into chunks of similar cost, and working through them in parallel."""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np

from palace_core.arrays import Ints
from palace_core.data import Batch
from palace_core.engine.blame import renumbering
from palace_core.parallel import distribute, is_local
from palace_core.progress import track

Outcome = TypeVar("Outcome")

CHUNK_SIZE = 40_000
"""Points, or nodes and edges. Large enough to hide Python's overhead, small enough to share out evenly."""
CHUNK_SAMPLES = 512
SMALLEST_CHUNK, FEWEST_CHUNKS = 5_000, 8
"""A small batch gets smaller chunks: under a costly filtration it too needs sharing out and resuming."""
WORTH_PROCESSES_SECONDS = 5.0


def cut(sizes: Ints, size: int = CHUNK_SIZE, samples: int = CHUNK_SAMPLES) -> list[Ints]:
    """Consecutive rows in chunks of about `size`. They depend on nothing else, so a cache can match them."""
    costs = np.maximum(sizes, size / samples)
    starts = (np.cumsum(costs) - costs) // size
    return np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(starts)) + 1)


def map_chunks(
    function: Callable[[Batch], Outcome], batch: Batch, n_jobs: int, releases_gil: bool
) -> list[Outcome]:
    """`function` of each loaded chunk, in order."""
    sizes = batch.sizes()
    chunks = cut(sizes, min(max(int(sizes.sum()) // FEWEST_CHUNKS, SMALLEST_CHUNK), CHUNK_SIZE))
    work = partial(_loaded, function)
    outcomes = []
    with track("Diagrams", len(batch)) as advance:
        prefer = "threads"
        if not releases_gil and is_local():
            # Plain Python gains only from processes, and starting them pays only for a long job.
            rows, start = chunks.pop(0), time.perf_counter()
            outcomes.append(work((rows, batch.take(rows))))
            advance(len(rows))
            if (time.perf_counter() - start) * len(chunks) > WORTH_PROCESSES_SECONDS:
                prefer = "processes"
        tasks = ((rows, batch.take(rows)) for rows in chunks)
        done = distribute(work, tasks, n_jobs if len(chunks) > 1 else 1, prefer)
        for outcome, rows in zip(done, chunks, strict=True):
            outcomes.append(outcome)
            advance(len(rows))
    return outcomes


def _loaded(function: Callable[[Batch], Outcome], task: tuple[Ints, Batch]) -> Outcome:
    rows, chunk = task
    with renumbering(rows):
        return function(chunk.load())
