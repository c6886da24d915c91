"""Images for PALACE: a kind of sample, a reader, a filtration and a data set."""

from palace_core import hookimpl
from palace_core.contracts import DatasetSource, Filtration, Reader, SampleKind
from palace_cubical.cubical import Cubical
from palace_cubical.digits import Digits
from palace_cubical.images import ImageReader, Images


@hookimpl
def palace_kinds() -> list[type[SampleKind]]:
    return [Images]


@hookimpl
def palace_readers() -> list[type[Reader]]:
    return [ImageReader]


@hookimpl
def palace_filtrations() -> list[type[Filtration]]:
    return [Cubical]


@hookimpl
def palace_datasets() -> list[type[DatasetSource]]:
    return [Digits]
