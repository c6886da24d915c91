"""Writing a new plugin package.

`package/` has a template for each file. Each template in `kinds/` fills them in for one kind of plugin.
"""

import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import jinja2

from palace_core.catalog import HOOKS, ROLES, installed
from palace_core.errors import PalaceError
from palace_core.plugin import INTERFACE

KINDS = ("graph-filtration", "cloud-filtration", *(role for role in ROLES if role != "filtration"))
LONGEST_NAME = 60
_SYNONYMS = {"filtration": "graph-filtration", "vectoriser": "vectorizer"}


@dataclass(frozen=True)
class Scaffold:
    """A package that has been written, and the command that tries its plugin."""

    folder: Path
    module: Path
    usage: str


def write_package(name: str, kind: str, parent: Path) -> Scaffold:
    """Write the package of a plugin called `name` into a new folder of that name."""
    kind = _SYNONYMS.get(kind, kind)
    if kind not in KINDS:
        raise PalaceError(f"unknown kind of plugin {kind!r}. Choose from: {', '.join(KINDS)}")
    role = kind.rpartition("-")[2]
    _check_name(name, role)
    words = re.split("[-_]", name.lower())
    package = words if words[0] == "palace" and words[1:] else ["palace", *words]
    module, folder = "_".join(package), parent / name
    if folder.exists() or folder.is_symlink():
        raise PalaceError(f"{folder} exists already and is left as it is; choose another name")
    if find_spec(module) or module == "palace_tda":
        raise PalaceError(f"a package {module} is installed already; choose another name")

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
    )
    stem = (words[:-1] or ["my"]) if words[-1] == role else words
    facts = {
        "name": name,
        "role": role,
        "module": module,
        "distribution": "-".join(package),
        "cls": "".join(map(str.capitalize, [*stem, role])),
        "hook": next(hook for hook, contract in HOOKS.items() if contract.role == role),
        "interface": INTERFACE,
    }
    parts = templates.get_template(f"kinds/{kind}.jinja").make_module(facts)
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"{module}.py": "module.py",
        f"tests/test_{module}.py": "test.py",
    }
    try:
        (folder / "tests").mkdir(parents=True)
        for path, template in files.items():
            text = templates.get_template(f"package/{template}.jinja").render(facts, parts=parts)
            (folder / path).write_text(text, encoding="utf-8")
    except OSError as error:
        raise PalaceError(f"cannot write {folder}: {error.strerror}") from error
    return Scaffold(folder, folder / f"{module}.py", vars(parts)["usage"])


def _check_name(name: str, role: str) -> None:
    well_formed = re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name)
    if not well_formed or len(name) > LONGEST_NAME or name.lower() == "none":
        raise PalaceError(
            f"{name!r} cannot name a plugin: start with a letter, and join letters and digits with - or _, "
            f"in at most {LONGEST_NAME} characters"
        )
    if rivals := installed().named(role, name):
        raise PalaceError(f"{rivals[0].provider} already has a {role} {name!r}; choose another name")
    # These templates read files called *.NAME, and would take a known format's files for their own.
    taken = {".zip", *(suffix for reader in installed().classes("reader") for suffix in reader.suffixes)}
    if role in ("kind", "reader", "layout") and f".{name.lower()}" in taken:
        raise PalaceError(f"PALACE already reads *.{name.lower()} files; choose another name")
