"""Finding the installed plugins, and turning specs into plugin objects."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

from palace_core import contracts, hookspecs
from palace_core.errors import PalaceError, PalaceWarning
from palace_core.plugin import Plugin
from palace_core.specs import instantiate

HOOKS: dict[str, type[Plugin]] = {
    "palace_filtrations": contracts.Filtration,
    "palace_vectorizers": contracts.Vectorizer,
    "palace_strategies": contracts.Strategy,
    "palace_weightings": contracts.Weighting,
    "palace_kernels": contracts.Kernel,
    "palace_channels": contracts.Channel,
    "palace_selectors": contracts.Selector,
    "palace_classifiers": contracts.Classifier,
    "palace_presets": contracts.Preset,
    "palace_kinds": contracts.SampleKind,
    "palace_readers": contracts.Reader,
    "palace_layouts": contracts.Layout,
    "palace_datasets": contracts.DatasetSource,
    "palace_experiments": contracts.Experiment,
}
ROLES = {contract.role: contract for contract in HOOKS.values()}


@dataclass(frozen=True)
class Entry:
    """A plugin class, and the distribution that provides it."""

    plugin: Any
    provider: str
    version: str


class Catalog:
    """The plugins of some entry points. One that fails to load lands in `failures`, and the rest work."""

    def __init__(self, points: Iterable[EntryPoint]) -> None:
        self.entries: list[Entry] = []
        self.failures: dict[str, str] = {}
        self._named: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        for point in points:
            provider, version = _provider(point)
            try:
                classes = _classes(point.load())
            except (Exception, SystemExit) as error:
                self.failures[f"{point.value} ({provider})"] = f"{type(error).__name__}: {error}"
                continue
            for cls in classes:
                self.add(Entry(cls, provider, version))

    def add(self, entry: Entry) -> None:
        if self.entry_of(entry.plugin):
            return  # one class that is offered twice is no clash
        self.entries.append(entry)
        for name in {_folded(name) for name in (entry.plugin.name, *getattr(entry.plugin, "aliases", ()))}:
            self._named[entry.plugin.role, name].append(entry)

    def classes(self, role: str) -> list[Any]:
        """Every plugin class of a role, available or not."""
        return [entry.plugin for entry in self.entries if entry.plugin.role == role]

    def named(self, role: str, name: str) -> list[Entry]:
        """The entries with this name or alias. Case, `-` and `_` do not matter. Several are a clash."""
        return self._named.get((role, _folded(name)), [])

    def entry_of(self, cls: type[Plugin]) -> Entry | None:
        """Where a class comes from, unless it is in no installed package."""
        return next((e for e in self.named(cls.role, cls.name) if e.plugin is cls), None)

    def problem(self, entry: Entry) -> str | None:
        """Why a plugin cannot be used by name, if it cannot."""
        return _clash(self.named(entry.plugin.role, entry.plugin.name)) or entry.plugin.unavailable()

    def find(self, role: str, name: str) -> Any:
        """The usable class of this name."""
        found = self.named(role, name)
        if not found:
            names = sorted(cls.name for cls in self.classes(role))
            folded = {_folded(known): known for known in names}
            near = " or ".join(repr(folded[match]) for match in get_close_matches(_folded(name), folded))
            hint = f" Did you mean {near}?" if near else ""
            raise PalaceError(f"unknown {role} {name!r}.{hint} Choose from: {', '.join(names)}")
        if problem := _clash(found) or found[0].plugin.unavailable():
            raise PalaceError(f"{role} {name!r} is unavailable: {problem}")
        return found[0].plugin

    def variants(self, role: str, spec: Any) -> list[Any]:
        """The unfitted plugins that a spec, a plugin object or a plugin class stands for."""
        if isinstance(spec, str):
            name, _, settings = spec.partition(":")
            return instantiate(self.find(role, name), settings)
        if isinstance(spec, ROLES[role]):
            return [spec.fresh()]
        if isinstance(spec, type) and issubclass(spec, ROLES[role]):
            return [spec()]
        raise PalaceError(f"a {role} is a spec or a {ROLES[role].__name__} object, not {spec!r}")

    def build(self, role: str, spec: Any) -> Any:
        """The one plugin that a spec stands for."""
        plugin, *others = self.variants(role, spec)
        if others:
            raise PalaceError(f"a {role} takes one value for each option, and {spec!r} lists several")
        return plugin


@cache
def installed() -> Catalog:
    """The catalog of this environment, discovered on first use."""
    catalog = Catalog(sorted(entry_points(group="palace"), key=lambda point: point.value))
    for source, reason in catalog.failures.items():
        warnings.warn(f"plugin {source} failed to load: {reason}", PalaceWarning, stacklevel=2)
    return catalog


def _clash(rivals: list[Entry]) -> str | None:
    if len(rivals) < 2:
        return None
    providers = " and ".join(f"{rival.provider} ({rival.plugin.__module__})" for rival in rivals)
    return f"both {providers} provide this name; uninstall or rename one"


def _provider(point: EntryPoint) -> tuple[str, str]:
    if point.dist is None:
        return point.module, "unknown"
    metadata = point.dist.metadata
    return metadata["Name"], metadata["Version"]


def _classes(module: object) -> list[type[Plugin]]:
    # A manager for each module keeps a faulty one apart, and tells whose classes these are.
    manager = pluggy.PluginManager("palace")
    manager.add_hookspecs(hookspecs)
    manager.register(module)
    manager.check_pending()
    hooks = [hook for hook in HOOKS if hasattr(module, hook) or getattr(manager.hook, hook).get_hookimpls()]
    if not hooks:
        raise TypeError(f"it has none of the hooks {', '.join(HOOKS)}")
    return [cls for hook in hooks for cls in _offered(getattr(manager.hook, hook), HOOKS[hook])]


def _offered(hook: pluggy.HookCaller, contract: type[Plugin]) -> Iterator[type[Plugin]]:
    if not hook.get_hookimpls():
        raise TypeError(f"{hook.name} lacks the decorator @hookimpl")
    for offered in hook():
        if not isinstance(offered, Iterable):
            raise TypeError(f"{hook.name} must return a list of classes, not {offered!r}")
        for cls in offered:
            if not (isinstance(cls, type) and issubclass(cls, contract)):
                raise TypeError(f"{hook.name} must return subclasses of {contract.__name__}, not {cls!r}")
            yield cls


def _folded(name: str) -> str:
    return re.sub(r"[-_\s]", "", name.lower())
