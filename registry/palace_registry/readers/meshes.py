"""The vertices of PLY and OFF files, through trimesh. Faces, colours and normals are not used."""

import io
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from palace_core.arrays import Floats
from palace_core.contracts import Reader
from palace_core.data import ReadOptions
from palace_core.errors import PalaceError


class Ply(Reader):
    """The vertices of a text or binary PLY file."""

    name = "ply"
    suffixes = (".ply",)

    def read(self, content: bytes, name: str, options: ReadOptions) -> Floats:
        from trimesh.exchange.ply import load_ply

        stated = re.search(rb"^element\s+vertex\s+(\d{1,12})\s", content[:65536], re.MULTILINE)
        if not stated:
            raise PalaceError("it has no PLY header that states its vertices")
        # fix_texture would repeat a vertex for each of its places on a texture.
        points = _vertices(lambda: load_ply(io.BytesIO(content), fix_texture=False, skip_materials=True))
        if len(points) != int(stated[1]):
            raise PalaceError(f"its header states {int(stated[1])} vertices, and it has {len(points)}")
        return points


class Off(Reader):
    """The vertices of an OFF file."""

    name = "off"
    suffixes = (".off",)

    def read(self, content: bytes, name: str, options: ReadOptions) -> Floats:
        from trimesh.exchange.off import load_off

        content = re.sub(rb"#[^\r\n]*", b"", content)
        header = re.match(rb"\W*(?:ST)?C?N?OFF\s*(\d{1,12})[ \t]+\d+[^\r\n]*", content)
        if not header:
            raise PalaceError("it does not start as a 3-D OFF text file does, with OFF and its counts")
        vertices_only = b"OFF\n%s 0 0%s" % (header[1], content[header.end() :])  # spares parsing the faces
        return _vertices(lambda: load_off(io.StringIO(vertices_only.decode("latin-1"))))


def _vertices(load: Callable[[], dict[str, Any]]) -> Floats:
    try:
        return np.asarray(load().get("vertices", np.empty((0, 3))), dtype=np.float64)
    except (ValueError, LookupError, TypeError, NameError) as error:  # trimesh has no error of its own
        raise PalaceError(
            f"it is cut off or damaged, lacks x, y or z, or mixes polygons in binary form ({error})"
        ) from error
