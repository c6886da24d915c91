"""`palace datasets`"""

import json
from pathlib import Path
from typing import Any

import click

from palace_core.cli import options

LISTED = ("name", "kind", "samples", "classes", "summary")


@click.group("datasets")
def command() -> None:
    """List, describe and fetch benchmark data."""


@command.command("list")
@options.json_option
def list_(as_json: bool) -> None:
    """Name the data sets, with the zips in PALACE_DATA."""
    from palace_core.catalog import installed
    from palace_core.loading import other_archives

    rows = [_described(cls) for cls in installed().classes("dataset")]
    rows += [{"name": path.stem, "summary": "A zip in PALACE_DATA."} for path in other_archives()]
    if as_json:
        click.echo(json.dumps(rows, indent=2))
        return
    lines = [
        [title.capitalize() for title in LISTED],
        *([str(row.get(key, "")) for key in LISTED] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())


@command.command()
@click.argument("name", metavar="NAME|PATH")
@options.read_options
@options.json_option
def show(name: str, as_json: bool, **reading: Any) -> None:
    """Describe a named data set without fetching it, or say what is read from a path."""
    from palace_core.cli.console import working
    from palace_core.loading import locate

    source = locate(name)
    if isinstance(source, Path):
        with working():
            facts = _measured(source, reading)
    else:
        facts = _described(type(source)) | {"options": source.options()}
    if as_json:
        click.echo(json.dumps(facts, indent=2))
        return
    for fact, value in facts.items():
        if isinstance(value, dict):
            value = ", ".join(f"{key}: {'default' if one is None else one}" for key, one in value.items())
        if value != "":
            click.echo(f"{fact.replace('_', ' ').capitalize():<16} {value}")


@command.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
def fetch(names: tuple[str, ...]) -> None:
    """Download and verify data sets for use offline, and say where they are."""
    from palace_core.cli.console import working
    from palace_core.engine.blame import blaming
    from palace_core.loading import locate

    for name, source in [(name, locate(name)) for name in names]:
        if isinstance(source, Path):
            click.echo(source)
            continue
        with working(), blaming(source):
            place = source.fetch()
        click.echo(place or f"{name} needs no download.")


def _described(cls: Any) -> dict[str, Any]:
    return {"name": cls.name, "summary": cls.summary(), **cls.facts()}


def _measured(path: Path, reading: dict[str, Any]) -> dict[str, Any]:
    from collections import Counter

    from palace_core.catalog import installed

    data = options.load(path, reading)
    facts = {"name": data.name, "kind": data.samples.kind, "samples": len(data.samples)}
    facts |= installed().build("kind", data.samples.kind).signature(data.samples[:100].load())
    if data.labels is not None:
        counts = sorted(Counter(data.labels.tolist()).items())
        facts |= {"classes": len(counts), "class_sizes": {str(label): count for label, count in counts}}
    if data.groups is not None:
        facts["groups"] = len(set(data.groups.tolist()))
    return facts | ({"left_out": len(data.left_out)} if data.left_out else {})
