"""The model file: a zip of one JSON document and NumPy arrays. Nothing in it is ever executed."""

import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import numpy as np

from palace_core.catalog import installed
from palace_core.environment import memory_bytes
from palace_core.errors import PalaceError
from palace_core.files import atomic, is_stream
from palace_core.plugin import Plugin
from palace_core.record import Record

FORMAT = 1
DOCUMENT = "palace.json"
MAX_DOCUMENT_BYTES = 256 * 2**20
# How damage shows: in the zip and its arrays, and in the document.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError)
_MALFORMED = (LookupError, ValueError, TypeError, AttributeError)


def save(value: Any, path: str | os.PathLike[str]) -> None:
    """Write a plugin, a record or plain data, whole or not at all."""
    if is_stream(path):  # it can be neither sought in nor synced
        Path(path).write_bytes(dumps(value))
        return
    with atomic(path) as partial, partial.open("wb") as file:
        _write(value, file)
        file.flush()
        os.fsync(file.fileno())


def load(path: str | os.PathLike[str], plugins: Iterable[Any] = ()) -> Any:
    """Read what `save` wrote. `plugins` supplies those that are in no installed package."""
    with open(path, "rb") as file:
        return _read(file, plugins, str(path))


def dumps(value: Any) -> bytes:
    buffer = io.BytesIO()
    _write(value, buffer)
    return buffer.getvalue()


def loads(content: bytes, plugins: Iterable[Any] = ()) -> Any:
    return _read(io.BytesIO(content), plugins, "the content")


class _Encoder:
    """Turns a value into JSON, setting its arrays aside. Every JSON object has one key, which is its tag."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self.numbers: dict[int, int] = {}
        self.providers: dict[str, str] = {}

    def encode(self, value: Any, where: str) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray):
            return self._array(value, where)
        if isinstance(value, list):
            return [self.encode(item, where) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value), where)}
        if isinstance(value, dict):
            return {"dict": [self.encode(list(pair), where) for pair in value.items()]}
        if isinstance(value, Record):
            content = {f.name: self.encode(getattr(value, f.name), where) for f in fields(value)}  # type: ignore[arg-type]
            return {"record": {"type": value.type_name(), "fields": content}}
        if isinstance(value, Plugin):
            return {"plugin": self._plugin(value)}
        raise PalaceError(
            f"cannot save {where}: it holds a {type(value).__name__}, "
            "and a model file takes only arrays, JSON values, records and plugins"
        )

    def _array(self, array: np.ndarray, where: str) -> Any:
        if array.dtype.hasobject:
            return {"objects": self.encode(array.tolist(), where)}
        if id(array) not in self.numbers:
            self.numbers[id(array)] = len(self.arrays)
            self.arrays.append(array)
        return {"array": self.numbers[id(array)]}

    def _plugin(self, plugin: Plugin) -> dict[str, Any]:
        title = f"{plugin.role} {plugin.name!r}"
        options, state = plugin.options(), plugin.state()
        for name in vars(plugin).keys() - options.keys() - state.keys():
            if not name.startswith("_") and name not in vars(plugin.fresh()):
                raise PalaceError(f"cannot save {title}: its attribute {name} would be lost; name it {name}_")
        entry = installed().entry_of(type(plugin))
        if entry:
            self.providers[entry.provider] = entry.version
        return {
            "role": plugin.role,
            "name": plugin.name,
            "provider": entry.provider if entry else None,
            "options": {key: self.encode(item, f"option {key} of {title}") for key, item in options.items()},
            "state": {key: self.encode(item, f"{key} of {title}") for key, item in state.items()},
        }


class _Decoder:
    def __init__(self, archive: zipfile.ZipFile, plugins: Iterable[Any], providers: dict[str, str]) -> None:
        self.archive = archive
        self.providers = providers
        self.given = {(p.role, p.name): p if isinstance(p, type) else type(p) for p in plugins}
        self.arrays: dict[int, np.ndarray] = {}

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        ((tag, content),) = node.items()
        match tag:
            case "float":
                return float(content)
            case "tuple":
                return tuple(self.decode(content))
            case "dict":
                return dict(self.decode(content))
            case "objects":
                return np.array(self.decode(content), dtype=object)
            case "array":
                return self._array(content)
            case "record":
                values = self._named(content["fields"])
                return Record.types[content["type"]](**values)
            case "plugin":
                plugin = self._plugin_class(content)(**self._named(content["options"]))
                vars(plugin).update(self._named(content["state"]))
                return plugin
        raise KeyError(tag)

    def _named(self, nodes: dict[str, Any]) -> dict[str, Any]:
        return {key: self.decode(node) for key, node in nodes.items()}

    def _array(self, number: int) -> np.ndarray:
        if number not in self.arrays:
            with self.archive.open(f"{number}.npy") as member:
                self.arrays[number] = np.lib.format.read_array(member, allow_pickle=False)
                member.read()  # the checksum is compared at the end of the member
        return self.arrays[number]

    def _plugin_class(self, node: dict[str, Any]) -> Any:
        role, name, provider = node["role"], node["name"], node["provider"]
        if (role, name) in self.given:
            return self.given[role, name]
        if provider is None:
            raise PalaceError(
                f"the model needs {role} {name!r}, which was passed as an object; "
                "give its class to load(path, plugins=[...])"
            )
        if not any(cls.name == name for cls in installed().classes(role)):
            raise PalaceError(
                f"the model needs {role} {name!r} from {provider} {self.providers[provider]}, "
                "which is not installed"
            )
        return installed().find(role, name)


def _write(value: Any, file: IO[bytes]) -> None:
    encoder = _Encoder()
    content = encoder.encode(value, "the model")
    document = {"format": FORMAT, "providers": encoder.providers, "content": content}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), json.dumps(document))
        for number, array in enumerate(encoder.arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _read(file: IO[bytes], plugins: Iterable[Any], name: str) -> Any:
    installed()  # plugins' record types are known once their modules are imported
    import_module("palace_core.engine.model")
    try:
        with zipfile.ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            if unpacked > memory_bytes() or archive.getinfo(DOCUMENT).file_size > MAX_DOCUMENT_BYTES:
                raise PalaceError(f"{name} unpacks to {unpacked / 2**30:.1f} GB, too much to open here")
            document = json.loads(archive.read(DOCUMENT))
            if document["format"] > FORMAT:
                raise PalaceError(
                    f"{name} has model format {document['format']}, and this PALACE reads up to {FORMAT}; "
                    "upgrade PALACE"
                )
            return _Decoder(archive, plugins, document["providers"]).decode(document["content"])
    except PalaceError:
        raise
    except (*_UNREADABLE, *_MALFORMED) as error:
        raise PalaceError(f"{name} is damaged or is not a PALACE model ({error!r})") from error
