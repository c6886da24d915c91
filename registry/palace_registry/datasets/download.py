from palace_core.errors import PalaceError
from palace_core.loading import local_archive


def obtain(name, verify):
    if not (archive := local_archive(name)):
        raise PalaceError(f"put {name}.zip in PALACE_DATA")
    verify(archive)
    return archive
