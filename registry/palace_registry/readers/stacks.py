"""A data set of equally large samples as one NumPy file."""

from pathlib import Path

import numpy as np

from palace_core.arrays import Array
from palace_core.catalog import Catalog
from palace_core.contracts import Layout
from palace_core.data import Clouds, Dataset, ReadOptions
from palace_core.errors import PalaceError
from palace_registry.readers import columns
from palace_registry.readers.arrays import ARRAY_SUFFIXES, arrays_of, cloud_columns, main_array
from palace_registry.readers.samples import packed, reading
from palace_registry.readers.tree import Tree


class Stack(Layout):
    """An NPZ with a (samples, points, dimension) array and labels; for predicting, such an NPY too."""

    name = "stack"
    priority = 10

    def read(self, path: Path, options: ReadOptions, catalog: Catalog) -> Dataset | None:
        if path.is_dir() or path.suffix.lower() not in ARRAY_SUFFIXES:
            return None
        kind = catalog.build("kind", options.input or Clouds.kind)
        if not any(
            cls.kind == kind.name and cls.suffixes == ARRAY_SUFFIXES for cls in catalog.classes("reader")
        ):
            return None
        content = Tree(path.absolute().parent, zipped=False).read(path.name)
        with reading(path):
            arrays = arrays_of(content)
            if not (stacks := {key: array for key, array in arrays.items() if array.ndim == 3}):
                return None
            stack = main_array(stacks, options)
            labels, groups, ids = (
                _one_each(arrays, given, usual, len(stack))
                for given, usual in (
                    (options.label_column, (*columns.LABELS, "y")),
                    (options.group_column, columns.GROUPS),
                    (options.id_column, ("ids", "names", *columns.NAMES)),
                )
            )
            if labels is None and options.labelled:
                raise PalaceError("it has no array called labels or y; name another with --label-column")
            stack = cloud_columns(stack, arrays, options) if kind.name == Clouds.kind else stack
            names = [f"sample {name}" for name in (range(len(stack)) if ids is None else ids)]
            return Dataset(path.stem, packed(kind, list(stack), names), labels, groups, ids)


def _one_each(
    arrays: dict[str, Array], given: str | None, usual: tuple[str, ...], count: int
) -> Array | None:
    key = given or next((key for name in usual for key in arrays if key.lower() == name), None)
    if key is None or (key == "none" and key not in arrays):
        return None
    if key not in arrays:
        raise PalaceError(f"it has no array {key!r}, only {', '.join(arrays)}")
    if arrays[key].shape not in ((count,), (count, 1)):
        raise PalaceError(f"it has {count} samples, and {key!r} has shape {arrays[key].shape}")
    values = arrays[key].ravel()
    return np.char.decode(values, errors="replace") if values.dtype.kind == "S" else values
