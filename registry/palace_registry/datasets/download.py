"""Finding a TU archive on this machine, or downloading it whole or not at all."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from palace_core.environment import home
from palace_core.errors import PalaceError
from palace_core.files import atomic
from palace_core.loading import local_archive
from palace_core.progress import Advance, track

HOST = "https://www.chrsmrrs.com/graphkerneldatasets"
MIRROR = "PALACE_TU_MIRROR"
MAX_DOWNLOAD_BYTES = 2 * 2**30
TIMEOUT_SECONDS = 30


def stored(name: str) -> Path:
    """Where a download goes."""
    return home() / "datasets" / f"{name}.zip"


def obtain(name: str, verify: Callable[[Path], object]) -> Path:
    """NAME.zip from PALACE_DATA, from an earlier download or from the host. `verify` raises if it is wrong."""
    target = stored(name)
    url = f"{(os.environ.get(MIRROR) or HOST).rstrip('/')}/{name}.zip"
    if archive := local_archive(name) or (target if target.is_file() else None):
        try:
            verify(archive)
        except PalaceError as error:
            raise PalaceError(
                f"{archive} is not usable: {error}. Delete it, or replace it with {url}"
            ) from error
        return archive
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic(target) as partial:
            _download(url, partial, name)
            try:
                verify(partial)
            except PalaceError as error:
                raise PalaceError(str(error).replace(partial.name, "the download")) from error
    except (OSError, PalaceError) as error:
        raise PalaceError(
            f"could not fetch {name}: {_cause(error)}. Download {url} by hand, and put it in {target.parent} "
            "or in the folder that PALACE_DATA names"
        ) from error
    return target


def _download(url: str, path: Path, name: str) -> None:
    import pooch

    with ExitStack() as stack:
        progress = _Progress(stack, f"Downloading {name}")
        download = pooch.HTTPDownloader(progressbar=progress, chunk_size=2**16, timeout=TIMEOUT_SECONDS)
        download(url, str(path), None)


def _cause(error: BaseException) -> str:
    """The HTTP library wraps the reason in several layers of its own."""
    while not isinstance(error, PalaceError) and (inner := error.__cause__ or error.__context__):
        error = inner
    return str(error)


class _Progress:
    """The little of tqdm that pooch calls. It also stops a download that passes the limit."""

    def __init__(self, stack: ExitStack, description: str) -> None:
        self.stack, self.description = stack, description
        self.total = self.received = 0
        self.advance: Advance | None = None

    def update(self, count: int) -> None:
        self.received += count
        if max(self.total, self.received) > MAX_DOWNLOAD_BYTES:
            raise PalaceError(f"it is larger than {MAX_DOWNLOAD_BYTES / 2**30:g} GB")
        if self.advance is None:
            self.advance = self.stack.enter_context(track(self.description, self.total or None))
        self.advance(count)

    def reset(self) -> None:
        """Called at the end, before one update by the total."""
        self.received, self.advance = 0, lambda steps: None

    def close(self) -> None:
        pass
