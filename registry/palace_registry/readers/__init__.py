"""Users' files: the formats that hold one sample, and the layouts that hold a data set."""

from palace_core.contracts import Layout
from palace_core.hookspecs import hookimpl
from palace_registry.readers.folders import Folders
from palace_registry.readers.tu import TULayout


@hookimpl
def palace_layouts() -> list[type[Layout]]:
    return [TULayout, Folders]
