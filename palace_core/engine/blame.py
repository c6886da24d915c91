"""Errors that say whose fault it is: which plugin, and which sample."""

from collections.abc import Iterator
from contextlib import contextmanager

from palace_core.arrays import Ints
from palace_core.data import Dataset
from palace_core.errors import PalaceError, SampleError
from palace_core.plugin import Plugin


@contextmanager
def blaming(plugin: Plugin) -> Iterator[None]:
    """Name the plugin in any unexpected error."""
    try:
        yield
    except (PalaceError, MemoryError):
        raise
    except Exception as error:
        raise PalaceError(
            f"{plugin.role} {plugin.spec()!r} raised {type(error).__name__}: {error}"
        ) from error


@contextmanager
def renumbering(rows: Ints) -> Iterator[None]:
    """Count a faulty sample within the batch that `rows` were taken from."""
    try:
        yield
    except SampleError as error:
        raise SampleError(rows[error.index], error.problem) from error.__cause__


@contextmanager
def naming(dataset: Dataset) -> Iterator[None]:
    """Call a faulty sample by its file name or id."""
    try:
        yield
    except SampleError as error:
        raise PalaceError(f"sample {dataset.id_of(error.index)}: {error.problem}") from error.__cause__
