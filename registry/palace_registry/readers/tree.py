"""The files of a folder or a zip, listed and read alike. Nothing is ever unpacked to disk."""

import os
import posixpath
import re
import stat
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from palace_core.errors import PalaceError

MAX_FILE_BYTES = 2 * 2**30
MAX_ARCHIVE_BYTES = 64 * 2**30
MAX_DEPTH = 32
MAX_RATIO = 200
"""How many times its own size an archive may unpack to, beyond `ALWAYS_ALLOWED_BYTES`."""
ALWAYS_ALLOWED_BYTES = 2**27
_CLUTTER = re.compile(
    r"\..*|__MACOSX|__pycache__|~\$.*|thumbs\.db|desktop\.ini|(read_?me|licen[cs]e|copying|citation)(\.\w+)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Tree:
    """A folder or zip. Its files have names relative to it, with `/` between folders."""

    path: Path
    zipped: bool

    @classmethod
    def at(cls, path: Path) -> "Tree | None":
        """None for a file other than a zip."""
        zipped = not path.is_dir()
        return None if zipped and path.suffix.lower() != ".zip" else cls(path.absolute(), zipped)

    def sizes(self, depth: int = MAX_DEPTH) -> dict[str, int]:
        """Each file's bytes, down to `depth` folders. Hidden files, READMEs and the like are skipped."""
        if not self.zipped:
            return dict(_walk(os.fspath(self.path), "", depth, ()))
        return {
            name: member.file_size
            for name, member in self._archive()[1].items()
            if name.count("/") <= depth and not any(map(_CLUTTER.fullmatch, name.split("/")))
        }

    def read(self, name: str, limit: int | None = None) -> bytes:
        """A file's content, or its first `limit` bytes."""
        try:
            if not self.zipped:
                return _read_file(os.path.join(self.path, name), limit)
            archive, members = self._archive()
            with archive.open(members[name]) as file:
                # Asked for no amount, zipfile would unpack all of a member that understates its size.
                return file.read(limit or members[name].file_size + 1)
        except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise PalaceError(f"{self.shown(name)} cannot be read: {cause}") from error

    def top_files(self) -> list[str]:
        """The files at the top, or in the one folder that holds everything."""
        names = list(self.sizes(2))
        return [name for name, short in zip(names, inside_wrappers(names), strict=True) if "/" not in short]

    def shown(self, name: str) -> str:
        """How a message calls one of the files."""
        return f"{name} in {self.path.name}" if self.zipped else os.path.join(self.path, name)

    def title(self) -> str:
        return self.path.stem if self.zipped else self.path.resolve().name

    def _archive(self) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
        status = self.path.stat()
        return _opened(self.path, status.st_size, status.st_mtime_ns, os.getpid())


def inside_wrappers(names: Sequence[str]) -> list[str]:
    """The names without the folders that all of them are in."""
    common = posixpath.commonpath(list({name.rpartition("/")[0] for name in names}) or [""])
    return [name[len(common) :].removeprefix("/") if common else name for name in names]


def _read_file(path: str, limit: int | None) -> bytes:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):  # a pipe could be read only once, or never end
        raise PalaceError(f"{path} is not a regular file")
    check_size(path, status.st_size)
    with open(path, "rb") as file:
        return file.read(limit)


def check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise PalaceError(
            f"{name} has {size / 2**30:.1f} GB, and a file may have {MAX_FILE_BYTES >> 30}; split it"
        )


def _walk(folder: str, prefix: str, depth: int, above: tuple[str, ...]) -> Iterator[tuple[str, int]]:
    real = os.path.realpath(folder)
    if real in above:  # a link back to a parent
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            if _CLUTTER.fullmatch(entry.name):
                continue
            if not entry.is_dir():
                # A broken link stays in the list, so that it is reported if it was meant as a sample.
                yield prefix + entry.name, entry.stat().st_size if entry.is_file() else 0
            elif depth:
                yield from _walk(entry.path, f"{prefix}{entry.name}/", depth - 1, (*above, real))


@lru_cache(maxsize=2)
def _opened(
    path: Path, size: int, modified: int, process: int
) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
    """Kept open, since every chunk would otherwise parse the whole directory again."""
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise PalaceError(f"{path.name} is not a zip, or is cut off or damaged") from error
    members: dict[str, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        place = PureWindowsPath(member.filename)  # which knows both separators, and drives
        if place.anchor or ".." in place.parts:
            raise PalaceError(f"{path.name} is refused: its member {member.filename!r} points outside it")
        if member.filename.endswith(("/", "\\")):
            continue
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
            raise PalaceError(
                f"{path.name} is encrypted or uses an unusual compression; unpack it and give the folder"
            )
        check_size(f"{member.filename} in {path.name}", member.file_size)
        if members.setdefault("/".join(place.parts), member) is not member:
            raise PalaceError(f"{path.name} holds {member.filename} twice; zip the folder again")
    check_unpacked(path.name, size, sum(member.file_size for member in members.values()))
    return archive, members


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    """Refuse compressed data from its stated size, before unpacking any."""
    limit = min(max(MAX_RATIO * packed, ALWAYS_ALLOWED_BYTES), MAX_ARCHIVE_BYTES)
    if unpacked > limit:
        raise PalaceError(
            f"{name} unpacks to {unpacked >> 20:,} MB, past the limit of {limit >> 20:,} MB for its size; "
            "if you trust it, unpack it yourself"
        )
