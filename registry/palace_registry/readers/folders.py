"""A file for each sample: in a folder for each class or, without labels, anywhere."""

import re
import unicodedata
import warnings
from collections import Counter
from pathlib import Path, PurePosixPath

import numpy as np

from palace_core.catalog import Catalog
from palace_core.contracts import Layout
from palace_core.data import Dataset, ReadOptions
from palace_core.errors import PalaceError, PalaceWarning
from palace_registry.readers.labels import typed
from palace_registry.readers.samples import SampleFiles, suffix_of
from palace_registry.readers.tree import Tree, inside_wrappers

SPLITS = frozenset({"train", "training", "test", "testing", "val", "valid", "validation"})
LAYOUTS = (
    "a subfolder of files for each class, a table of files and labels, or one table with a sample column"
)


class Folders(Layout):
    """A folder or zip with a subfolder of files for each class; for predicting, any folder or zip of files."""

    name = "folders"
    priority = -10

    def read(self, path: Path, options: ReadOptions, catalog: Catalog) -> Dataset | None:
        if not (tree := Tree.at(path)):
            return None
        sizes = tree.sizes()
        files = SampleFiles.of(tree, sizes, options, catalog)
        if not (names := sorted(filter(files.reads, sizes), key=_natural)):
            return None
        names = _without_loose_files(names, files)
        ids = inside_wrappers(names)
        labels = None
        try:
            labels = typed(_classes(ids))
        except PalaceError as error:
            if options.labelled:
                raise PalaceError(f"{path}: {error}") from None
        if options.labelled:
            _refuse_two_formats(names, tree)
            if options.label_column:
                note = f"the labels of {path} are its folders' names, not a column {options.label_column!r}"
                warnings.warn(note, PalaceWarning, stacklevel=2)
        note_skipped(sizes.keys() - set(names), "that are not samples")
        samples = files.batch(names, [sizes[name] for name in names])
        return Dataset(tree.title(), samples, labels, ids=np.array(ids))


class OneFile(Layout):
    """For predicting, a file that holds one sample."""

    name = "file"
    priority = -10

    def read(self, path: Path, options: ReadOptions, catalog: Catalog) -> Dataset | None:
        files = SampleFiles.of(Tree(path.absolute().parent, zipped=False), [path.name], options, catalog)
        if path.is_dir() or not files.reads(path.name):
            return None
        ids = np.array([path.name])
        samples = files.load(ids)
        if options.labelled:
            raise PalaceError(
                f"{path} reads as one sample without a label; a data set is {LAYOUTS} (--id-column)"
            )
        return Dataset(path.stem, samples, ids=ids)


def note_skipped(names: set[str], why: str) -> None:
    if names:
        counts = Counter(PurePosixPath(name).suffix.lower() or "other" for name in names).most_common(5)
        kinds = ", ".join(f"{count} {suffix}" for suffix, count in sorted(counts))
        warnings.warn(f"skipped files {why} ({kinds}), such as {min(names)}", PalaceWarning, stacklevel=2)


def _natural(name: str) -> tuple[str, str]:
    """2.csv comes before 10.csv."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def _without_loose_files(names: list[str], files: SampleFiles) -> list[str]:
    """Beside class folders, notes.txt is no sample. For predicting, a file like those in the folders is one."""
    inner = names
    while True:
        ids = inside_wrappers(inner)
        nested = [name for name, short in zip(inner, ids, strict=True) if "/" in short]
        if len(nested) == len(inner) or not nested:
            return inner
        if not files.options.labelled:
            suffixes = {suffix_of(name, files.readers) for name in nested}
            loose = {suffix_of(short, files.readers) for short in ids if "/" not in short}
            if 2 * len(nested) <= len(inner) or loose & suffixes:
                return inner
        inner = nested


def _classes(ids: list[str]) -> list[str]:
    folders = [name.split("/")[:-1] for name in ids]
    if not all(folders):
        raise PalaceError(f"its files have no labels, or just one; a data set is {LAYOUTS}")
    classes = [unicodedata.normalize("NFC", parts[0]) for parts in folders]
    if len(splits := SPLITS & {name.lower() for name in classes}) > 1:
        raise PalaceError(
            f"its folders {', '.join(sorted(splits))} are splits, not classes; "
            "give one of them as --dataset and another as --test"
        )
    for name, parts in zip(ids, folders, strict=True):
        if not SPLITS.issuperset(part.lower() for part in parts[1:]):
            raise PalaceError(
                f"{name} lies in nested folders, and which is its class, or a group to keep in one fold, is not "
                "evident; list the files in a table with the columns file, label and group"
            )
    return classes


def _refuse_two_formats(names: list[str], tree: Tree) -> None:
    """One sample saved twice would be trained on and tested on."""
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(name.rpartition(".")[0], name)) != name:
            raise PalaceError(f"{tree.shown(name)} and {other} look like one sample in two formats; keep one")
