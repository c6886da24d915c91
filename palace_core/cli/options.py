"""Options that several commands share. Nothing heavy is imported until a command runs."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from palace_core.files import is_stream

if TYPE_CHECKING:
    from palace_core.data import Dataset
    from palace_core.engine.model import Model

Decorator = Callable[[Any], Any]
READ_KEYS = ("input", "label_column", "group_column", "id_column", "columns", "attributes")


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


class Output(click.Path):
    """A file to write, checked before the work that it is to hold."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if not is_stream(path) and not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            self.fail(f"{path.parent} is not a folder that can be written to", param, ctx)
        return path


def protect(outputs: list[Path | None], *inputs: Any) -> None:
    """Refuse to write over a file that the command reads, or twice to one file."""
    taken = [Path(source).resolve() for source in inputs if source]
    for output in filter(None, outputs):
        if output.resolve() in taken:
            raise click.UsageError(
                f"{output} is already an input or output of this command; name another file"
            )
        if _may_hold_data(output):
            if not set(output.resolve().parents).isdisjoint(taken):
                raise click.UsageError(
                    f"{output} lies in a folder that this command reads, and may hold data; name another file"
                )
            for table in taken:
                if _may_hold_data(table) and output.stem.encode() in table.read_bytes():
                    raise click.UsageError(
                        f"{output} may be a sample that {table.name} lists; name another file"
                    )
        taken.append(output.resolve())


def _may_hold_data(path: Path) -> bool:
    """Whether the file is in a format that is read, and is no earlier table of predictions."""
    from palace_core.catalog import installed
    from palace_core.cli.tables import COLUMNS

    suffixes = tuple(suffix for reader in installed().classes("reader") for suffix in reader.suffixes)
    if not (path.is_file() and path.name.lower().endswith(suffixes)):
        return False
    header = ",".join(COLUMNS).encode()
    with path.open("rb") as file:
        return file.read(len(header)) != header


def number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a number") from None


def _risk(ctx: click.Context, param: click.Parameter, text: str) -> float | None:
    return None if text.lower() == "none" else number(text)


def _names(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[str, ...] | None:
    return tuple(name.strip() for name in text.split(",")) if text else None


def _listed(ctx: click.Context, param: click.Parameter, specs: tuple[str, ...]) -> list[str] | None:
    return list(specs) or None


def _jobs(ctx: click.Context, param: click.Parameter, count: int) -> int:
    if count == 0:
        raise click.BadParameter("give a number of cores, or -1 for all")
    return count


def _spec(role: str, help: str, **more: Any) -> Decorator:
    return click.option(f"--{role}", metavar="SPEC", help=help, **more)


def dataset_option(required: bool = False) -> Decorator:
    text = "A data set's name, or a path." + ("" if required else " By default, a small generated one.")
    return click.option("--dataset", metavar="NAME|PATH", required=required, help=text)


column_options = _together(
    click.option("--label-column", metavar="NAME", help="The table's column of labels."),
    click.option(
        "--group-column", metavar="NAME", help="The table's column of groups, which are never split."
    ),
    click.option("--id-column", metavar="NAME", help="The table's column of sample ids."),
    click.option(
        "--columns", metavar="A,B", callback=_names, help="Columns of coordinates, SMILES or files."
    ),
    click.option(
        "--attributes/--no-attributes", default=True, help="Whether to read graphs' node attributes."
    ),
)
read_options = _together(
    click.option("--input", metavar="KIND", help="What the files hold: clouds, graphs, distances, diagrams."),
    column_options,
)
recipe_options = _together(
    _spec("preset", "The recipe that other options change: default or paper.", default="default"),
    _spec("filtration", "Repeat it to use several. `a+b` pools two.", multiple=True, callback=_listed),
    _spec("selector", "Pick one of the filtrations, in place of using all."),
    _spec("vectorizer", "From diagrams to vectors."),
    _spec("strategy", "Where the landmarks go."),
    _spec("weighting", "How blocks and channels are scaled and weighed."),
    _spec("kernel", "The similarity between samples."),
    _spec("channel", "A kernel that uses no diagram, or none.", multiple=True, callback=_listed),
    _spec("classifier", "From the kernel to class scores."),
    click.option("--normalize", is_flag=True, help="Remove each cloud's scale."),
    click.option(
        "--risk",
        default="0.1",
        metavar="SHARE|none",
        callback=_risk,
        show_default=True,
        help="The most error allowed among certified predictions.",
    ),
    click.option(
        "--confidence", default=0.95, show_default=True, help="The probability that the guarantee holds."
    ),
    click.option("--per-class", is_flag=True, help="Guarantee the risk, and sets' coverage, for each class."),
    click.option("--seed", default=0, show_default=True, help="Fixes every random choice."),
)
jobs_option = click.option(
    "--jobs", "n_jobs", default=-1, metavar="N", callback=_jobs, help="Cores to use. By default, all."
)
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Spread the work over a Dask cluster.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def pop_reading(options: dict[str, Any]) -> dict[str, Any]:
    """Take the options of `read_options` out of a command's keywords. The rest is the recipe."""
    return {key: options.pop(key) for key in READ_KEYS if key in options}


def load(source: Any, reading: dict[str, Any], **more: Any) -> "Dataset":
    from palace_core.loading import load_dataset

    return load_dataset(source, **(reading | more))


def load_test(source: Any, training: "Dataset", reading: dict[str, Any]) -> "Dataset":
    """A test set, read as the training set was. It is never split, so it needs no groups."""
    from palace_core.loading import read_dataset

    if training.samples.kind == "graphs" and training.samples[0].node_attributes is None:
        reading = reading | {"attributes": False}
    return read_dataset(source, **(reading | {"input": reading["input"] or training.samples.kind}))


def load_for(model: "Model", source: Any, reading: dict[str, Any]) -> "Dataset":
    """New samples, read as the model's training data was. They need no labels."""
    attributes = reading["attributes"] and model.extractor.signature.get("node attributes") != 0
    return load(source, reading, input=model.extractor.kind.spec(), attributes=attributes, labelled=False)
