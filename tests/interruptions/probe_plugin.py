"""A lazy data set and filtrations that log which process did what, and misbehave when a test asks.

The log and the requests are files in the folder PROBE_FOLDER, so that they are no part of a cache key.
"""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from palace_core import hookimpl
from palace_core.contracts import DatasetSource, Filtration
from palace_core.data import Clouds, Dataset, Diagrams, Lazy

SAMPLES = 240


def folder():
    return Path(os.environ["PROBE_FOLDER"])


def log(name, count):
    with (folder() / name).open("a") as file:
        file.write(f"{os.getpid()} {count}\n")


def logged(name):
    """The process and the number of samples of each call."""
    path = folder() / name
    return [tuple(map(int, line.split())) for line in path.read_text().splitlines()] if path.exists() else []


def ask(request, value=0):
    (folder() / request).write_text(str(value))


def asked(request):
    with suppress(FileNotFoundError):
        return float((folder() / request).read_text())
    return None


def reached(request, name):
    return (calls := asked(request)) is not None and len(logged(name)) >= calls


def read_clouds(seeds):
    """Two classes that overlap, so that a wrong diagram changes the scores."""
    log("read", len(seeds))
    return Clouds.of([np.random.default_rng(s).normal(0, 1 + s % 2 / 3, (20, 2)) for s in seeds.tolist()])


class ProbeData(DatasetSource):
    name = "probe"

    def load(self):
        seeds = np.arange(SAMPLES)
        return Dataset("probe", Lazy("clouds", seeds, read_clouds), seeds % 2)


class Probe(Filtration):
    name = "probe"
    releases_gil = True

    def diagrams(self, batch):
        if reached("always-die-after", "computed"):
            os.kill(os.getpid(), signal.SIGKILL)
        if reached("die-after", "computed"):
            with suppress(FileNotFoundError):  # only the process that takes the request
                (folder() / "die-after").unlink()
                log("died", len(batch))
                os.kill(os.getpid(), signal.SIGKILL)
        if reached("stall-after", "computed"):
            log("stalled", len(batch))
            time.sleep(120)
        time.sleep(asked("seconds") or 0)
        log("computed", len(batch))
        return Diagrams.of([{"H0": np.sort(np.abs(cloud), axis=1)} for cloud in batch])


class PythonProbe(Probe):
    name = "python-probe"
    releases_gil = False


@hookimpl
def palace_filtrations():
    return [Probe, PythonProbe]


@hookimpl
def palace_datasets():
    return [ProbeData]
