"""`palace plugins`: see what is installed, start a plugin, and check one."""

import json
import warnings
from collections import Counter
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Any

import click

from palace_core.errors import PalaceError, PalaceWarning

if TYPE_CHECKING:
    from palace_core.catalog import Catalog, Entry
    from palace_core.conformance import Outcome

COLOURS = {"passed": "green", "failed": "red", "skipped": "yellow"}


@click.group("plugins")
def command() -> None:
    """List, write and check plugins."""


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def list_plugins(as_json: bool) -> None:
    """Show each plugin's kind, provider, version and options, and why one cannot be used."""
    from palace_core.plugin import spelled

    catalog = _catalog()
    plugins = [_described(catalog, entry) for entry in _in_order(catalog.entries)]
    if as_json:
        failures = [{"source": source, "reason": reason} for source, reason in catalog.failures.items()]
        click.echo(json.dumps({"plugins": plugins, "failures": failures}, indent=2, default=str))
        return
    rows = [(one["kind"], one["name"], f"{one['provider']} {one['version']}") for one in plugins]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for plugin, row in zip(plugins, rows, strict=True):
        kind, name, provider = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        margin = " " * (len(kind) + 4)
        click.echo(f"{kind}  {click.style(name, bold=True)}  {provider}  {plugin['summary']}".rstrip())
        if plugin["options"]:
            options = (f"{key}={spelled(value)}" for key, value in plugin["options"].items())
            click.echo(f"{margin}options: {', '.join(options)}")
        if plugin["unavailable"]:
            click.secho(f"{margin}unavailable: {plugin['unavailable']}", fg="yellow")
    _show_failures(catalog)


@command.command()
@click.argument("name")
@click.option(
    "--kind",
    default="graph-filtration",
    show_default=True,
    metavar="KIND",
    help="graph-filtration, cloud-filtration, vectorizer, strategy, weighting, kernel, channel, selector, "
    "classifier, preset, kind, reader, layout, dataset or experiment.",
)
def new(name: str, kind: str) -> None:
    """Write a package with a working plugin called NAME, and its tests, into the new folder NAME."""
    from palace_core.scaffold import write_package

    scaffold = write_package(name, kind, Path())
    click.echo(f"Wrote {scaffold.folder}. The plugin is in {scaffold.module}. To try it:\n")
    for line in (f"python -m pip install -e ./{name}", f"palace plugins check {name}", scaffold.usage):
        click.echo(f"    {line}")


@command.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
def check(names: tuple[str, ...]) -> None:
    """Run the conformance checks on each plugin or package NAME, or on all that are installed.

    NAME may set options, as in heat-kernel:t=10. The exit status is 1 if a check fails.
    """
    catalog = _catalog()
    wanted = [
        (entry, settings)
        for name, _, settings in (spec.partition(":") for spec in names)
        for entry in _in_order(_called(catalog, name, packages=not settings))
    ] or [(entry, "") for entry in _in_order(catalog.entries)]
    counts: Counter[str] = Counter(failed=0 if names else len(catalog.failures))
    for entry, settings in wanted:
        for title, outcomes in _checked(catalog, entry, settings, needed=bool(names)):
            _show_outcomes(title, outcomes)
            counts.update(outcome.status for outcome in outcomes)
    if not names:
        _show_failures(catalog)
    click.echo("Checks: " + ", ".join(f"{counts[status]} {status}" for status in COLOURS))
    if counts["failed"]:
        raise SystemExit(1)


def _catalog() -> "Catalog":
    from palace_core.catalog import installed

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PalaceWarning)  # failures to load are part of the result here
        return installed()


def _in_order(entries: list["Entry"]) -> list["Entry"]:
    from palace_core.catalog import ROLES

    return sorted(
        entries, key=lambda entry: (list(ROLES).index(entry.plugin.role), entry.plugin.name.lower())
    )


def _described(catalog: "Catalog", entry: "Entry") -> dict[str, Any]:
    return {
        "name": entry.plugin.name,
        "kind": entry.plugin.role,
        "provider": entry.provider,
        "version": entry.version,
        "interface": entry.plugin.interface,
        "summary": entry.plugin.summary(),
        "options": entry.plugin.defaults(),
        "unavailable": catalog.problem(entry),
    }


def _called(catalog: "Catalog", name: str, packages: bool) -> list["Entry"]:
    """The plugins of this name in any role, and those of the package `name` or `palace-name`."""
    providers = (name.lower(), f"palace-{name.lower()}") if packages else ()
    entries = [
        entry
        for entry in catalog.entries
        if entry in catalog.named(entry.plugin.role, name) or entry.provider.lower() in providers
    ]
    if entries:
        return entries
    failed = "".join(f"\n{source} failed to load: {reason}" for source, reason in catalog.failures.items())
    raise PalaceError(
        f"no installed plugin or package is called {name!r}; `palace plugins list` shows those that are. "
        f"Install a new one with `python -m pip install -e FOLDER`.{failed}"
    )


def _checked(
    catalog: "Catalog", entry: "Entry", settings: str, needed: bool
) -> list[tuple[str, list["Outcome"]]]:
    """A title and the outcomes for each set of options. A missing package is a fault only if `needed`."""
    from palace_core.conformance import Outcome, run_checks
    from palace_core.specs import instantiate

    cls = entry.plugin
    if problem := catalog.problem(entry):
        optional = not needed and problem == cls.unavailable()
        outcome = Outcome("availability", "skipped" if optional else "failed", problem)
        return [(f"{cls.role} {cls.name}", [outcome])]
    if settings:
        return [(f"{cls.role} {one.spec()}", list(run_checks(one))) for one in instantiate(cls, settings)]
    return [(f"{cls.role} {cls.name}", list(run_checks(cls)))]


def _show_outcomes(title: str, outcomes: list["Outcome"]) -> None:
    click.secho(title, bold=True)
    if passed := [outcome.check for outcome in outcomes if outcome.status == "passed"]:
        click.secho(f"  passed: {', '.join(passed)}", fg=COLOURS["passed"])
    for outcome in outcomes:
        if outcome.status != "passed":
            click.secho(indent(str(outcome), "  "), fg=COLOURS[outcome.status])


def _show_failures(catalog: "Catalog") -> None:
    for source, reason in catalog.failures.items():
        click.secho(f"{source} failed to load: {reason}", fg="red")
