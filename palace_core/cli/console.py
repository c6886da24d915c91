"""What a running command shows and uses: progress on standard error, and a cluster if one is named."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from palace_core import progress
from palace_core.environment import import_extra
from palace_core.errors import PalaceError

if TYPE_CHECKING:
    from palace_core.engine.model import Model

CONNECT_SECONDS = 10


@contextmanager
def working(scheduler: str | None = None) -> Iterator[None]:
    """Show the progress of what runs inside, on a Dask cluster if `scheduler` is its address."""
    with ExitStack() as stack:
        if scheduler:
            stack.enter_context(_cluster(scheduler))
        display = stack.enter_context(_bars()) if sys.stderr.isatty() else _Lines()
        stack.callback(progress.display.reset, progress.display.set(display))
        yield


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    from joblib import parallel_config

    distributed = import_extra("distributed", "dask")
    if click.get_current_context().params.get("n_jobs") == 1:
        raise PalaceError(
            "--jobs 1 keeps all the work in this process, so leave out either it or --scheduler"
        )
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise PalaceError(
            f"no Dask scheduler answers at {address} ({error}); start `dask scheduler`"
        ) from error
    with client, parallel_config(backend="dask"):
        try:
            if not client.nthreads():
                client.submit(int).result(CONNECT_SECONDS)  # a task makes an adaptive cluster start a worker
        except TimeoutError:
            raise PalaceError(
                f"the Dask scheduler at {address} has no worker; start `dask worker {address}`"
            ) from None
        yield


@contextmanager
def _bars() -> Iterator[progress.Display]:
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        @contextmanager
        def show(description: str, total: int | None) -> Iterator[progress.Advance]:
            task = bars.add_task(description, total=total)
            try:
                yield lambda steps: bars.advance(task, steps)
            finally:
                bars.remove_task(task)

        yield show


class _Lines:
    """For a log file: a line every few seconds."""

    QUIET_SECONDS = 5.0

    def __init__(self) -> None:
        self.last = time.monotonic()

    @contextmanager
    def __call__(self, description: str, total: int | None) -> Iterator[Any]:
        done = 0

        def advance(steps: int) -> None:
            nonlocal done
            done += steps
            if time.monotonic() - self.last > self.QUIET_SECONDS:
                self.last = time.monotonic()
                print(f"{description}: {done}" + (f" of {total}" if total else ""), file=sys.stderr)

        yield advance


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def guarantee_of(model: "Model") -> str:
    """What the model promises, and any reason why it promises less than was asked."""
    return "\n".join([model.statement(), *(f"Note: {note}" for note in model.notes)])
