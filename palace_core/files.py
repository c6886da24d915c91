"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4


def is_stream(path: str | os.PathLike[str]) -> bool:
    """Whether it is a pipe or a device such as /dev/null, which is written to and never replaced."""
    return Path(path).is_fifo() or Path(path).is_char_device()


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to. It replaces `path` on success and is removed on failure."""
    if is_stream(path):
        yield Path(path)
        return
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name}.{uuid4().hex}.part")
    try:
        yield partial
        if target.is_file():
            shutil.copymode(target, partial)  # a private file stays private
        os.replace(partial, target)
    except OSError as error:
        if error.filename != str(partial):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        partial.unlink(missing_ok=True)
