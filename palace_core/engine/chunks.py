"""Cutting a batch into chunks of similar cost, and working through them in parallel."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from palace_core.arrays import Ints
from palace_core.data import Batch, Diagrams
from palace_core.engine.blame import renumbering
from palace_core.parallel import distribute, is_local, spread
from palace_core.progress import track

Outcome = TypeVar("Outcome")

CHUNK_SIZE = 40_000
"""Points, or nodes and edges. Large enough to hide Python's overhead, small enough to share out evenly."""
CHUNK_SAMPLES = 512
SMALLEST_CHUNK, EVEN_COUNTS = 5_000, (8, 12, 16, 24, 32)
"""A small batch gets smaller chunks: under a costly filtration it too needs sharing out evenly, and resuming."""
WORTH_PROCESSES_SECONDS = 5.0
WORTH_THREADS_BYTES = 2**26


def cut(sizes: Ints, size: int = CHUNK_SIZE, samples: int = CHUNK_SAMPLES) -> list[Ints]:
    """Consecutive rows in chunks of about `size`. They depend on nothing else, so a cache can match them."""
    costs = np.maximum(sizes, size / samples)
    starts = (np.cumsum(costs) - costs) // size
    return np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(starts)) + 1)


def _even_chunks(sizes: Ints) -> list[Ints]:
    costs = np.maximum(sizes, CHUNK_SIZE // CHUNK_SAMPLES + 1)
    total, most = int(costs.sum()), max(-(-int(sizes.sum()) // SMALLEST_CHUNK), 1)
    shares = [total // min(count, most) + 1 for count in EVEN_COUNTS]
    return cut(costs, next((share for share in shares if share <= CHUNK_SIZE), CHUNK_SIZE))


def map_chunks(
    function: Callable[[Batch], Outcome], batch: Batch, n_jobs: int, releases_gil: bool
) -> list[Outcome]:
    """`function` of each loaded chunk, in order."""
    chunks = _even_chunks(batch.sizes())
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


def joined(chunks: Sequence[Diagrams], n_jobs: int) -> Diagrams:
    """`Diagrams.join`, on threads where touching so much new memory would keep the other cores waiting."""
    size = sum(bars.values.nbytes for chunk in chunks for bars in chunk.parts.values())
    return Diagrams.join(chunks, partial(spread, n_jobs=1 if size < WORTH_THREADS_BYTES else n_jobs))


def _loaded(function: Callable[[Batch], Outcome], task: tuple[Ints, Batch]) -> Outcome:
    rows, chunk = task
    with renumbering(rows):
        return function(chunk.load())
