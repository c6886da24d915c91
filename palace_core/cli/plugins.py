"""`palace plugins`: see what is installed, start a plugin, and check one."""

import json
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from palace_core.catalog import Catalog, Entry


@click.group("plugins")
def command() -> None:
    """List, write and check plugins."""


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def list_plugins(as_json: bool) -> None:
    """Show each plugin's kind, provider, version and options, and why one cannot be used."""
    from palace_core.catalog import ROLES, installed

    catalog = installed()
    plugins = [_described(catalog, entry) for entry in catalog.entries]
    plugins.sort(key=lambda plugin: (list(ROLES).index(plugin["kind"]), plugin["name"].lower()))
    failures = [{"source": source, "reason": reason} for source, reason in catalog.failures.items()]
    if as_json:
        click.echo(json.dumps({"plugins": plugins, "failures": failures}, indent=2, default=str))
        return
    rows = [
        (plugin["kind"], plugin["name"], f"{plugin['provider']} {plugin['version']}") for plugin in plugins
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    indent = " " * (widths[0] + 4 if widths else 0)
    for plugin, row in zip(plugins, rows, strict=True):
        kind, name, provider = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        click.echo(f"{kind}  {click.style(name, bold=True)}  {provider}  {plugin['summary']}".rstrip())
        if plugin["options"]:
            options = (f"{key}={_spelled(value)}" for key, value in plugin["options"].items())
            click.echo(f"{indent}options: {', '.join(options)}")
        if plugin["unavailable"]:
            click.secho(f"{indent}unavailable: {plugin['unavailable']}", fg="yellow")
    for failure in failures:
        click.secho(f"failed to load {failure['source']}: {failure['reason']}", fg="red")


def _described(catalog: "Catalog", entry: "Entry") -> dict[str, Any]:
    cls = entry.plugin
    doc = cls.__doc__.strip()
    return {
        "name": cls.name,
        "kind": cls.role,
        "provider": entry.provider,
        "version": entry.version,
        "interface": cls.interface,
        # A dataclass without a docstring gets its signature as one.
        "summary": "" if doc.startswith(f"{cls.__name__}(") else doc.partition("\n")[0],
        "options": cls.defaults(),
        "unavailable": catalog.problem(entry),
    }


def _spelled(value: Any) -> str:
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
