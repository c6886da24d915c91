"""Declaring a benchmark, and timing it beside its peers."""

import math
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from threadpoolctl import threadpool_limits

ENOUGH_SECONDS = 1.0


@dataclass
class Work:
    """The same job done by us and by each peer. A job that returns a float reports its accuracy."""

    ours: Callable[[], object]
    peers: dict[str, Callable[[], object]] = field(default_factory=dict)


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


def best_time(job):
    """The fastest of up to five runs, and what the job returned. A long job runs once."""
    times = []
    while len(times) < 5 and (sum(times) < ENOUGH_SECONDS or (len(times) < 2 and times[0] < 3)):
        start = time.perf_counter()
        outcome = job()
        times.append(time.perf_counter() - start)
    return min(times), outcome if isinstance(outcome, float) else None


def peak_megabytes():
    return (
        max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        / 1024
    )


def measure(chosen):
    """One row of the table. It needs a process of its own, for the peak memory to be this case's."""
    row = {"name": chosen.name, "cores": chosen.cores}
    if chosen.grows:
        smaller = chosen.prepare(math.ceil(chosen.size / 10))
        with threadpool_limits(chosen.cores):
            smaller.ours()  # loads compiled code
            tenth, _ = best_time(smaller.ours)
    work = chosen.prepare(chosen.size)
    with threadpool_limits(chosen.cores):
        row["seconds"], row["accuracy"] = best_time(work.ours)
        row["megabytes"] = peak_megabytes()
        row["growth"] = row["seconds"] / tenth if chosen.grows else None
        row["peers"] = {peer: best_time(job) for peer, job in work.peers.items()}
    return row
