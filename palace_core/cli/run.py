"""`palace run`"""

import json
import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from palace_core.cli import options

if TYPE_CHECKING:
    from palace_core.evaluation import Evaluation


@click.command("run")
@options.dataset_option()
@options.read_options
@options.recipe_options
@click.option("--folds", default=10, show_default=True, help="Folds of stratified cross-validation.")
@click.option("--repeats", default=1, show_default=True, help="Repeat with other splits.")
@click.option("--test-size", type=float, metavar="SHARE", help="Test on this share, in place of folds.")
@click.option("--test", metavar="PATH", help="Test on this data set, in place of folds.")
@options.jobs_option
@options.scheduler_option
@options.json_option
@click.option("--predictions", type=options.Output(), help="Write each sample's out-of-fold result as CSV.")
@click.option("--report", type=options.Output(), help="Write a self-contained HTML report.")
@click.pass_context
def command(
    context: click.Context,
    /,
    dataset: str | None,
    test: str | None,
    scheduler: str | None,
    as_json: bool,
    predictions: Path | None,
    report: Path | None,
    **recipe: Any,
) -> None:
    """Cross-validate a recipe, with every choice made inside each fold.

    A SPEC is `name` or `name:key=value,key=value`; `palace plugins list` shows the choices.
    """
    from palace_core.cli.console import working
    from palace_core.cli.summary import show
    from palace_core.evaluation import evaluate

    options.protect([predictions, report], dataset, test)
    if dataset and test and Path(dataset).resolve() == Path(test).resolve():
        click.echo("Note: the test set is the training set, which flatters the result", err=True)
    reading, start = options.pop_reading(recipe), time.perf_counter()
    with working(scheduler):
        data = options.load(dataset, reading)
        test_data = options.load_test(test, data, reading) if test else None
        loading = time.perf_counter() - start
        evaluation = evaluate(data, test=test_data, input=reading["input"], **recipe)
    evaluation.seconds = {"load": loading, **evaluation.seconds, "total": time.perf_counter() - start}
    summary = evaluation.summary()
    for note in summary["notes"]:
        click.echo(f"Note: {note}", err=True)
    click.echo(json.dumps(summary, indent=2) if as_json else show(summary))
    if predictions:
        _write_predictions(evaluation, predictions)
    if report:
        from palace_core.report import write_report

        write_report(evaluation, report, _repeated(context))


def _write_predictions(evaluation: "Evaluation", path: Path) -> None:
    from palace_core.cli import tables

    classes = evaluation.classes.tolist()

    def of_repeat(repeat: int) -> list[dict[str, Any] | None]:
        rows: list[dict[str, Any] | None] = [None] * len(evaluation.tested.samples)
        for number, fold in enumerate(fold for fold in evaluation.folds if fold.repeat == repeat):
            for index, truth, row in zip(
                fold.rows, fold.truth, tables.rows_of(fold.predictions), strict=True
            ):
                rows[index] = row | {"true_label": classes[truth], "fold": number}
        return rows

    repeats = range(evaluation.folds[-1].repeat + 1)
    rows = (
        row | {"repeat": r}
        for r in repeats
        for row in tables.in_source_order(evaluation.tested, of_repeat(r))
    )
    with tables.writing(path) as file:
        tables.write_csv(file, (*tables.COLUMNS, "true_label", "fold", "repeat"), rows)


def _repeated(context: click.Context) -> str:
    """The command that gives this result again."""
    words = ["palace", "run"]
    for option in context.command.params:
        name = str(option.name)
        given = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        if not given or name in ("scheduler", "n_jobs", "as_json", "predictions", "report"):
            continue
        value = context.params[name]
        if isinstance(value, bool):
            words.append(option.opts[0] if value else option.secondary_opts[0])
            continue
        for one in value if isinstance(value, list) else [value]:
            words += [
                option.opts[0],
                ",".join(one) if isinstance(one, tuple) else "none" if one is None else str(one),
            ]
    return shlex.join(words)
