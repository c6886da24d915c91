"""NumPy's NPY and NPZ files. Pickled objects are never loaded."""

import io
import zipfile
import zlib
from tokenize import TokenError
from typing import Any

import numpy as np

from palace_core.arrays import Array
from palace_core.contracts import Reader
from palace_core.data import ReadOptions
from palace_core.errors import PalaceError
from palace_registry.readers.clouds import plausible
from palace_registry.readers.tree import check_size, check_unpacked

ARRAY_SUFFIXES = (".npy", ".npz")
SAMPLE_KEYS = ("points", "clouds", "samples", "pos", "xyz", "distances", "adjacency", "data", "x")
UNNAMED = ""


def arrays_of(content: bytes) -> dict[str, Array]:
    """An NPZ's arrays by name, or an NPY's one array under `UNNAMED`."""
    if not content.startswith((b"\x93NUMPY", b"PK")):
        raise PalaceError("it is not a NumPy file")
    try:
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {UNNAMED: loaded}
        unpacked = sum(member.file_size for member in loaded.zip.infolist())
        check_size("its content", unpacked)
        check_unpacked("it", len(content), unpacked)
        return {key: np.asarray(loaded[key]) for key in loaded.files}
    except PalaceError:
        raise
    except (ValueError, OSError, EOFError, MemoryError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        if "allow_pickle" in str(error):
            raise PalaceError("it holds pickled objects, which can run code; save plain arrays") from error
        raise PalaceError(f"it is cut off or damaged ({error})") from error


def main_array(arrays: dict[str, Array], options: ReadOptions) -> Array:
    """The only array, the one that --columns names, or the one with a usual name."""
    named = [key for key in options.columns or () if key in arrays]
    usual = [key for name in SAMPLE_KEYS for key in arrays if key.lower() == name]
    keys = named or (list(arrays) if len(arrays) == 1 else usual[:1])
    if len(keys) != 1:
        raise PalaceError(f"it holds the arrays {', '.join(arrays) or 'none'}; name one with --columns")
    return arrays[keys[0]]


def cloud_columns(array: Array, arrays: dict[str, Array], options: ReadOptions) -> Array:
    """The coordinates that --columns numbers from 1, or all."""
    numbers = [name for name in options.columns or () if name not in arrays]
    if not numbers:
        return plausible(array, options) if array.dtype.kind in "iuf" else array
    if array.ndim < 2 or not all(name.isdecimal() and 1 <= int(name) <= array.shape[-1] for name in numbers):
        raise PalaceError(
            f"its shape is {array.shape}, and it has no columns {','.join(numbers)}; they count from 1"
        )
    return array[..., [int(name) - 1 for name in numbers]]


class ArrayCloud(Reader):
    """A (points, dimension) array."""

    name = "cloud-array"
    suffixes = ARRAY_SUFFIXES

    def read(self, content: bytes, name: str, options: ReadOptions) -> Array:
        arrays = arrays_of(content)
        return cloud_columns(main_array(arrays, options), arrays, options)


class ArrayDistances(Reader):
    """A square array of distances."""

    name = "distances-array"
    kind = "distances"
    suffixes = ARRAY_SUFFIXES

    def read(self, content: bytes, name: str, options: ReadOptions) -> Array:
        return main_array(arrays_of(content), options)


class ArrayGraph(ArrayDistances):
    """A square adjacency matrix."""

    name = "graph-array"
    kind = "graphs"


class ArrayDiagram(Reader):
    """Bars as (birth, death) or (birth, death, dimension) rows; in an NPZ, an array for each dimension."""

    name = "diagram-array"
    kind = "diagrams"
    suffixes = ARRAY_SUFFIXES

    def read(self, content: bytes, name: str, options: ReadOptions) -> Any:
        arrays = arrays_of(content)
        if UNNAMED in arrays or options.columns or any(a.shape[1:] == (3,) for a in arrays.values()):
            return main_array(arrays, options)
        # np.savez(path, *diagrams) calls them arr_0, arr_1 and so on.
        return {key.replace("arr_", "H"): bars for key, bars in arrays.items()}
