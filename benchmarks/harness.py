"""Declaring a benchmark, and timing it beside its peers."""

import math
import os
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from palace_core.engine import cache

ENOUGH_SECONDS = 1.0
ROOT = Path(__file__).parent.parent


@dataclass
class Work:
    """The same job done by us and by each peer. A job that returns a float reports its accuracy."""

    ours: Callable[[], object]
    peers: dict[str, Callable[[], object]] = field(default_factory=dict)
    is_command: bool = False
    """A command gets no peak memory: the system would report that of the process that starts it."""


class Timing(NamedTuple):
    """A job returns one if it times itself, to leave out the start of another Python."""

    seconds: float
    accuracy: float | None = None


@dataclass
class Case:
    name: str
    prepare: Callable[[int], Work]
    size: int
    cores: int
    grows: bool
    slow: bool


CASES: dict[str, Case] = {}


def case(name, size, cores=1, grows=True, slow=False):
    """Register `prepare(size) -> Work`. If it `grows`, our side is timed at a tenth of the size too."""

    def register(prepare):
        CASES[name] = Case(name, prepare, size, cores, grows, slow)
        return prepare

    return register


def peer_python():
    """The Python that has giotto-tda and GraKeL, which need an old NumPy."""
    python = Path(os.environ.get("BENCHMARK_PEERS") or ROOT / ".tox/peers/bin/python")
    if not python.exists():
        raise SystemExit(f"{python} is missing; run `tox -e peers`, or name another in BENCHMARK_PEERS")
    return python


def timed(job):
    cache.clear()
    start = time.perf_counter()
    outcome = job()
    seconds = time.perf_counter() - start
    if isinstance(outcome, Timing):
        return outcome
    return Timing(seconds, outcome if isinstance(outcome, float) else None)


def best_time(job):
    """The fastest of up to five runs, each with a cold cache. A long job runs once."""
    runs = [timed(job)]
    while len(runs) < 5 and sum(run.seconds for run in runs) < (3 if len(runs) == 1 else ENOUGH_SECONDS):
        runs.append(timed(job))
    return min(runs, key=lambda run: run.seconds)


def peak_megabytes():
    return (
        max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        / 1024
    )


def measure(chosen, scale=1.0):
    """One row of the table. It needs a process of its own, for the peak memory to be this case's."""
    row, size = {"name": chosen.name, "cores": chosen.cores}, math.ceil(chosen.size * scale)
    if chosen.grows:
        smaller = chosen.prepare(math.ceil(size / 10))
        with threadpool_limits(chosen.cores):
            smaller.ours()  # loads compiled code
            tenth, _ = best_time(smaller.ours)
    work = chosen.prepare(size)
    with threadpool_limits(chosen.cores):
        row["seconds"], row["accuracy"] = best_time(work.ours)
        row["megabytes"] = None if work.is_command else peak_megabytes()
        row["growth"] = row["seconds"] / tenth if chosen.grows else None
        row["peers"] = {peer: best_time(job) for peer, job in work.peers.items()}
    return row
