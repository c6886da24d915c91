"""From a data set's name or path to its samples, through the installed sources and layouts."""

import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from palace_core.arrays import Array
from palace_core.catalog import installed
from palace_core.contracts import DatasetSource
from palace_core.data import Batch, Dataset, Graphs, Lazy, ReadOptions
from palace_core.engine.blame import blaming
from palace_core.errors import PalaceError, PalaceWarning

SHOWN_LEFT_OUT = 20


def load_dataset(source: str | os.PathLike[str] | None = None, **reading: Any) -> Dataset:
    """A data set by its name or spec (`"MUTAG"`, `"orbit5k:seed=1"`) or by its path; by default, a small one.

    The keywords are the fields of `ReadOptions`. A path that holds samples comes before a name.
    """
    dataset = read_dataset(source, **reading)
    column = reading.get("group_column") or "none"
    if dataset.groups is None and column.lower() != "none" and reading.get("labelled", True):
        raise PalaceError(
            f"{dataset.name} has no table from which to read the groups {column!r}, so they would be split; "
            "list the files in a table with the columns file, label and group"
        )
    return dataset


def read_dataset(source: str | os.PathLike[str] | None, **reading: Any) -> Dataset:
    """The same, where a source that cannot hold groups may lack them."""
    if isinstance(columns := reading.get("columns"), str):
        columns = [name.strip() for name in columns.split(",")]
    reading["columns"] = tuple(map(str, columns)) if columns is not None and len(columns) else None
    options = ReadOptions(**reading)
    found = locate(source)
    dataset = _read_path(found, options) if isinstance(found, Path) else _loaded(found)
    if dataset is None:
        if not (isinstance(source, str) and installed().named("dataset", source)):
            raise PalaceError(_nothing_in(found, options))
        dataset = _loaded(installed().build("dataset", source))  # a folder that only shares the name
    if options.input and dataset.samples.kind != (kind := installed().build("kind", options.input).name):
        raise PalaceError(f"{dataset.name} holds {dataset.samples.kind}, where {kind} are needed")
    if not options.attributes:
        dataset.samples = _without_attributes(dataset.samples)
    if dataset.left_out:
        warnings.warn(_left_out(dataset), PalaceWarning, stacklevel=2)
    return dataset


def locate(source: str | os.PathLike[str] | None) -> Path | DatasetSource:
    """The path or the plugin that `source` stands for."""
    catalog = installed()
    if source is None:
        for cls in catalog.classes("dataset"):
            if cls.default:
                return cls()
        raise PalaceError("no default data set is installed; name one")
    text = os.fspath(source)
    if not text:
        raise PalaceError("the data set's name is empty")
    if os.path.exists(path := os.path.expanduser(text)):
        return Path(path)
    name = text.partition(":")[0]
    if not isinstance(source, str) or not catalog.named("dataset", name):
        if Path(text).name != text or Path(name).suffix or not isinstance(source, str):
            raise PalaceError(f"there is no file or folder {text}")
        if archive := local_archive(text):
            return archive
        try:
            catalog.find("dataset", name)
        except PalaceError as error:
            local = [path.stem for path in other_archives()]
            raise PalaceError(f"{', '.join([str(error), *local])}; or give a path") from None
    return catalog.build("dataset", text)


def _local_archives() -> list[Path]:
    """The zips in the folder that PALACE_DATA names."""
    folder = os.environ.get("PALACE_DATA")
    return sorted(Path(folder).expanduser().glob("*.[zZ][iI][pP]")) if folder else []


def other_archives() -> list[Path]:
    """The zips in PALACE_DATA that no installed data set stands for."""
    return [path for path in _local_archives() if not installed().named("dataset", path.stem)]


def local_archive(name: str) -> Path | None:
    """PALACE_DATA/NAME.zip. Case, `-` and `_` matter only if no zip has the exact name."""
    loose = name.lower().replace("_", "-")
    matches = [path for path in _local_archives() if path.stem.lower().replace("_", "-") == loose]
    return min(matches, key=lambda path: path.stem != name, default=None)


def _loaded(source: DatasetSource) -> Dataset:
    with blaming(source):
        return source.load()


def _read_path(path: Path, options: ReadOptions) -> Dataset | None:
    """The data set of the first layout that recognises `path`."""
    catalog = installed()
    layouts = (cls for cls in catalog.classes("layout") if not cls.unavailable())
    for cls in sorted(layouts, key=lambda cls: -cls.priority):
        with blaming(layout := cls()):
            if (dataset := layout.read(path, options, catalog)) is not None:
                return dataset
    return None


def _nothing_in(path: object, options: ReadOptions) -> str:
    catalog = installed()
    kind = options.input and catalog.build("kind", options.input).name
    readers = [cls for cls in catalog.classes("reader") if kind in (None, cls.kind)]
    suffixes = ", ".join(sorted({suffix for cls in readers for suffix in cls.suffixes}))
    return f"found no {kind or 'samples'} in {path}; they are read from files ending in {suffixes}"


def _without_attributes(samples: Batch) -> Batch:
    if isinstance(samples, Lazy):
        return Lazy(
            samples.kind, samples.keys, partial(_read_without_attributes, samples.read), samples.estimates
        )
    return replace(samples, node_attributes=None) if isinstance(samples, Graphs) else samples


def _read_without_attributes(read: Callable[[Array], Batch], keys: Array) -> Batch:
    return _without_attributes(read(keys))


def _left_out(dataset: Dataset) -> str:
    reasons = [reason for _, reason in dataset.left_out.values()]
    more = ["..."] * (len(reasons) > SHOWN_LEFT_OUT)
    count = f"{len(reasons)} of the {len(reasons) + len(dataset.samples)} entries"
    return "\n  ".join([f"left out {count} of {dataset.name}:", *reasons[:SHOWN_LEFT_OUT], *more])
