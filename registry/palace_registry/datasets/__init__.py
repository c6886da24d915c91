"""The data sets known by name: a plugin class for each entry of datasets.toml."""

import tomllib
from importlib.resources import files

from palace_core.contracts import DatasetSource
from palace_core.hookspecs import hookimpl
from palace_registry.datasets.generated import Generated
from palace_registry.datasets.tu import AnyTU, PinnedTU


def _source(base: type[DatasetSource], name: str, entry: dict) -> type[DatasetSource]:
    members = {
        "__doc__": entry["summary"],
        "__module__": __name__,
        "name": name,
        "entry": entry,
        "aliases": tuple(entry.get("aliases", ())),
        "default": entry.get("default", False),
    }
    return type(name, (base,), members)


_ENTRIES = tomllib.loads(files("palace_registry").joinpath("datasets.toml").read_text(encoding="utf-8"))
_SOURCES = {
    name: _source(base, name, entry)
    for section, base in (("generated", Generated), ("tu", PinnedTU))
    for name, entry in _ENTRIES[section].items()
}
globals().update(_SOURCES)  # pickle finds a class by its module and name


@hookimpl
def palace_datasets() -> list[type[DatasetSource]]:
    return [*_SOURCES.values(), AnyTU]
