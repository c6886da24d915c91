"""Integer codes for node and edge labels. A label's code depends on that label alone."""

import re
from enum import Enum
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np

from palace_core.arrays import Ints
from palace_core.errors import PalaceError
from palace_plugins.kinds.objects import as_array

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def label_codes(labels: Any) -> Ints:
    """Whole numbers, also as floats or text, stay as they are. Other labels, and rows, are hashed."""
    if not isinstance(labels, list | tuple):
        array = as_array(labels, "labels")
        if array.ndim == 0:
            raise PalaceError(f"labels come as a list or an array, not a {type(labels).__name__}")
        if array.ndim == 1 and array.dtype.kind in "bi":
            return array.astype(np.int64, copy=False)
        labels = array.tolist()
    try:
        return np.fromiter(map(_code, labels), np.int64, len(labels))
    except TypeError:  # lists and arrays cannot be cached
        return np.fromiter((_code(_hashable(label)) for label in labels), np.int64, len(labels))


def _hashable(label: Any) -> Any:
    plain = label.tolist() if hasattr(label, "tolist") else label
    if isinstance(plain, list | tuple):
        return tuple(map(_hashable, plain))
    return plain if plain.__hash__ else _refuse(plain)


@lru_cache(maxsize=1 << 16, typed=True)
def _code(label: Any) -> int:
    if isinstance(label, Enum):
        return _code(_hashable(label.value))
    if isinstance(label, str):
        return int(label) if INTEGER.fullmatch(label) else _hashed(f"text {label}")
    if isinstance(label, bytes):
        return _code(label.decode(errors="surrogateescape"))
    if isinstance(label, tuple):
        return _code(label[0]) if len(label) == 1 else _hashed(f"row {list(map(_code, label))}")
    if hasattr(label, "tolist"):
        return _code(_hashable(label))
    if not isinstance(label, int | float) or label != label:
        return _refuse(label)
    if label % 1 == 0 and -(2**63) <= label < 2**63:
        return int(label)
    return _hashed(f"number {label!r}")


def _hashed(text: str) -> int:
    digest = blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def _refuse(label: Any) -> int:
    raise PalaceError(f"a label is text, a number or a tuple of these, not {label!r}")
