"""Checking what users hand over: samples, labels and groups."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from palace_core.arrays import Array, Ints
from palace_core.catalog import installed
from palace_core.contracts import SampleKind
from palace_core.data import Batch
from palace_core.engine.blame import blaming
from palace_core.errors import PalaceError, SampleError

BARE_ARRAYS = "clouds"


def as_batch(samples: Any, input: Any = None) -> tuple[Batch, SampleKind]:
    """The samples packed, and their kind."""
    if isinstance(samples, str | Mapping) or not (
        isinstance(samples, Iterable) or hasattr(samples, "__getitem__")
    ):
        raise PalaceError(
            f"samples must be a sequence of samples, not a {type(samples).__name__}; "
            "load_dataset(path).samples reads files"
        )
    given = samples
    if not isinstance(samples, Batch | np.ndarray):
        samples = list(samples)
    if len(samples) == 0:
        raise PalaceError("there are no samples")
    kind = _kind_of(samples) if input is None else installed().build("kind", input)
    if isinstance(samples, Batch):
        if samples.kind != kind.name:
            raise PalaceError(f"these samples are {samples.kind}, where {kind.name} are needed")
        return samples, kind
    try:
        with blaming(kind):
            return kind.pack(samples), kind
    except SampleError as error:
        if error.index == 0 and (slip := _slip(given, samples, kind)):
            raise SampleError(0, f"{slip} ({error.problem})") from error.__cause__
        raise


def _slip(given: Any, samples: Any, kind: SampleKind) -> str | None:
    """A likely cause that the kind cannot see when it refuses the first sample."""
    if not isinstance(given, list | tuple | np.ndarray) and _kind_of([given]).name != BARE_ARRAYS:
        return f"this {type(given).__name__} looks like one sample; put it in a list"
    found = _kind_of(samples).name
    return (
        None if found in (BARE_ARRAYS, kind.name) else f"these look like {found}, and are read as {kind.name}"
    )


def _kind_of(samples: Any) -> SampleKind:
    catalog = installed()
    if isinstance(samples, Batch):
        return catalog.build("kind", samples.kind)
    kinds = (cls() for cls in catalog.classes("kind") if not cls.unavailable())
    return next((kind for kind in kinds if kind.recognises(samples)), None) or catalog.build(
        "kind", BARE_ARRAYS
    )


def coded(values: Any, count: int, what: str) -> tuple[Array, Ints]:
    """The distinct labels or groups in order, and each sample's position among them."""
    if values is None:
        raise PalaceError(f"the samples have no {what}s")
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.shape != (count,):
        raise PalaceError(f"there are {count} samples, so one {what} each is needed; got shape {array.shape}")
    # NumPy turns a list of numbers and text into text, which would return the numbers changed.
    items = values if isinstance(values, list | tuple) and np.ndim(values) == 1 else array.tolist()
    for row, item in enumerate(items):
        if item is None or str(item != item) != "False":  # NaN, and pandas' NA
            raise SampleError(row, f"its {what} is missing")
    if len({isinstance(item, str) for item in items}) > 1:
        raise PalaceError(f"the {what}s mix text and numbers; use one or the other")
    try:
        return np.unique(array, return_inverse=True)
    except TypeError as error:
        raise PalaceError(f"the {what}s cannot be put in order ({error}); use text or numbers") from None


def coded_labels(labels: Any, count: int) -> tuple[Array, Ints]:
    classes, codes = coded(labels, count, "label")
    if len(classes) < 2:
        raise PalaceError(
            f"every sample has the label {classes.tolist()[0]!r}; at least two classes are needed"
        )
    if count > 20 and len(classes) > count / 2:
        raise PalaceError(
            f"{count} samples have {len(classes)} different labels, so most classes have a single sample; "
            "these look like ids or measurements, not classes"
        )
    return classes, codes
