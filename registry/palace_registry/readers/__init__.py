"""Users' files: the formats that hold one sample, and the layouts that hold a data set."""

from palace_core.contracts import Layout, Reader
from palace_core.hookspecs import hookimpl
from palace_registry.readers.arrays import ArrayCloud, ArrayDiagram, ArrayDistances, ArrayGraph
from palace_registry.readers.clouds import ParquetCloud, TextCloud
from palace_registry.readers.folders import Folders, OneFile
from palace_registry.readers.graphs import EdgeList, GraphML
from palace_registry.readers.matrices import TextDiagram, TextDistances
from palace_registry.readers.meshes import Off, Ply
from palace_registry.readers.stacks import Stack
from palace_registry.readers.table_layout import Tables
from palace_registry.readers.tu import TULayout


@hookimpl
def palace_readers() -> list[type[Reader]]:
    clouds = [TextCloud, ParquetCloud, ArrayCloud, Ply, Off]
    return [*clouds, EdgeList, GraphML, ArrayGraph, TextDiagram, ArrayDiagram, TextDistances, ArrayDistances]


@hookimpl
def palace_layouts() -> list[type[Layout]]:
    return [TULayout, Tables, Stack, Folders, OneFile]
