"""`palace reproduce`"""

import json
import shutil
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import click

from palace_core import progress
from palace_core.cli.console import working
from palace_core.cli.options import jobs_option, json_option
from palace_core.environment import LIBRARIES, home
from palace_core.errors import PalaceWarning
from palace_core.files import atomic

if TYPE_CHECKING:
    from palace_core.contracts import Experiment, Table


@click.command("reproduce")
@click.argument("name", metavar="[EXPERIMENT]", required=False)
@click.option("--quick", is_flag=True, help="A small version that only shows that the experiment runs.")
@click.option("--fresh", is_flag=True, help="Discard the steps kept from earlier runs.")
@jobs_option
@json_option
def command(name: str | None, quick: bool, fresh: bool, n_jobs: int, as_json: bool) -> None:
    """Rerun a published experiment, or list them. An interrupted run resumes where it stopped."""
    from palace_core.catalog import installed
    from palace_core.contracts import Table
    from palace_core.engine.blame import blaming
    from palace_core.parallel import blas_limit

    if name is None:
        rows = [{"experiment": c.name, "summary": c.summary()} for c in installed().classes("experiment")]
        click.echo(json.dumps(rows) if as_json else _markdown(Table("Experiments", rows)))
        return
    experiment = installed().build("experiment", name)
    steps = _Steps(experiment, quick)
    if fresh:
        steps.discard()
    if kept := len(list(steps.folder.glob("*.json"))):
        click.echo(f"Reusing {kept} finished step{'s' * (kept > 1)}; --fresh starts again.", err=True)
    with working(), blas_limit(n_jobs), blaming(experiment):
        tables = experiment.run(quick, n_jobs, steps)
    for table in tables:
        blank = dict.fromkeys(key for row in table.rows for key in row)
        table.rows = [blank | row for row in table.rows]
    if as_json:
        result = {"experiment": experiment.spec(), "quick": quick, "tables": [asdict(t) for t in tables]}
        # JSON has no NaN or infinity.
        click.echo(json.dumps(json.loads(_dumps(result), parse_constant=lambda _: None), indent=2))
    else:
        caveat = ["Quick mode: a reduced run, whose figures are not comparable with published ones."] * quick
        click.echo("\n\n".join([*map(_markdown, tables), *caveat]))


class _Steps:
    """One experiment's finished steps, in one mode and under one version of all the code that it may run."""

    def __init__(self, experiment: "Experiment", quick: bool) -> None:
        import joblib

        from palace_core.catalog import installed
        from palace_core.engine.cache import code_stamp

        packages = {"palace_core", *(e.plugin.__module__.partition(".")[0] for e in installed().entries)}
        identity = (
            experiment.spec(),
            quick,
            sorted({f"{entry.provider} {entry.version}" for entry in installed().entries}),
            [code_stamp(package) for package in sorted(packages)],
            [version(library) for library in LIBRARIES],
        )
        self.folder = home() / "experiments" / joblib.hash(_dumps(identity), hash_name="sha1")

    def __call__(self, key: str, compute: Callable[[], Any]) -> Any:
        import joblib

        path = self.folder / f"{joblib.hash(key, hash_name='sha1')}.json"
        with suppress(OSError, ValueError):
            return json.loads(path.read_bytes())
        with progress.track(key, 1) as advance:
            text = _dumps(compute())
            advance(1)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with atomic(path) as partial:
                partial.write_text(text)
        except OSError as error:
            message = f"this run cannot be resumed, as {self.folder} cannot be written to ({error.strerror})"
            warnings.warn(message, PalaceWarning, stacklevel=1)
        return json.loads(text)  # just what a resumed run would get

    def discard(self) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            shutil.rmtree(self.folder)


def _dumps(value: Any) -> str:
    return json.dumps(value, default=lambda array: array.tolist())


def _markdown(table: "Table") -> str:
    columns = list(table.rows[0]) if table.rows else []
    cells = [columns, *([_cell(row[key]) for key in columns] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells]
    return "\n\n".join([table.title, *["\n".join(lines)] * bool(columns), *table.notes])


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    return "-" if value is None else str(value).replace("|", r"\|")
