"""`palace add-class` and `palace remove-class`"""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from palace_core.cli import options

if TYPE_CHECKING:
    from palace_core.engine.model import Model

model_argument = click.argument("model_path", metavar="MODEL", type=click.Path(exists=True, dir_okay=False))
label_option = click.option("--label", required=True, metavar="NAME", help="The class.")
output_option = click.option(
    "-o", "--output", type=options.Output(), required=True, help="The model file to write. It may be MODEL."
)
mix_option = click.option(
    "--class-mix",
    multiple=True,
    metavar="LABEL=SHARE",
    help="For each class, its share of the data to come, which the new certificate assumes.",
)


@click.command("add-class")
@model_argument
@click.argument("path")
@label_option
@output_option
@mix_option
@options.column_options
@options.jobs_option
def add(
    model_path: str,
    path: str,
    label: str,
    output: Path,
    class_mix: tuple[str, ...],
    n_jobs: int,
    **reading: Any,
) -> None:
    """Add the samples in PATH as one new class. The old classes are not trained again, nor their files needed."""
    from palace_core.cli.console import working
    from palace_core.engine.blame import naming
    from palace_core.engine.growth import add_class
    from palace_core.engine.model import Model

    options.protect([output], path)
    model = Model.load(model_path)
    with working():
        data = options.load_for(model, path, reading)
        if data.labels is not None and len(set(data.labels.tolist())) > 1:
            raise click.UsageError(f"{path} holds several classes; give only the samples of {label}")
        with naming(data):
            grown = add_class(
                model, data.samples, _label(model, label), data.groups, _mix(model, class_mix), n_jobs
            )
    _finish(grown, output)


@click.command("remove-class")
@model_argument
@label_option
@output_option
@mix_option
def remove(model_path: str, label: str, output: Path, class_mix: tuple[str, ...]) -> None:
    """Drop a class, with its blocks and its rows."""
    from palace_core.engine.growth import remove_class
    from palace_core.engine.model import Model

    model = Model.load(model_path)
    _finish(remove_class(model, _label(model, label), _mix(model, class_mix)), output)


def _label(model: "Model", text: str) -> Any:
    """The class that is spelled so, or a new label of the same type as the others if it can be."""
    known = {str(label): label for label in model.classes.tolist()}
    if text not in known and model.classes.dtype.kind in "iuf":
        with suppress(ValueError, OverflowError):
            return model.classes.dtype.type(text).item()
    return known.get(text, text)


def _mix(model: "Model", settings: tuple[str, ...]) -> dict[Any, float] | None:
    if bare := [setting for setting in settings if "=" not in setting]:
        raise click.UsageError(f"--class-mix takes LABEL=SHARE, once for each class, not {bare[0]!r}")
    pairs = (setting.rpartition("=") for setting in settings)
    return {_label(model, label): options.number(share) for label, _, share in pairs} or None


def _finish(model: "Model", output: Path) -> None:
    from palace_core import storage
    from palace_core.cli.console import guarantee_of

    storage.save(model, output)
    click.echo(f"Saved {output}: {len(model.classes)} classes.\n{guarantee_of(model)}")
