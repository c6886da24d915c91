"""`palace fit`"""

from pathlib import Path
from typing import Any

import click

from palace_core.cli import options


@click.command("fit")
@options.dataset_option(required=True)
@click.option("-o", "--output", type=options.Output(), required=True, help="The model file to write.")
@options.read_options
@options.recipe_options
@options.jobs_option
@options.scheduler_option
def command(dataset: str, output: Path, n_jobs: int, scheduler: str | None, **recipe: Any) -> None:
    """Fit a model on all of a data set and save it."""
    from palace_core import storage
    from palace_core.cli.console import guarantee_of, working
    from palace_core.engine.blame import naming
    from palace_core.engine.fitting import Problem, fit
    from palace_core.engine.planning import Settings

    options.protect([output], dataset)
    reading = options.pop_reading(recipe)
    settings = Settings.of(**recipe)
    with working(scheduler):
        data = options.load(dataset, reading)
        with naming(data):
            model = fit(
                Problem.of(data.samples, data.labels, data.groups, reading["input"]), settings, n_jobs
            )
    storage.save(model, output)
    click.echo(f"Saved {output}: {len(data.samples)} {data.samples.kind}, {len(model.classes)} classes.")
    click.echo(guarantee_of(model))
