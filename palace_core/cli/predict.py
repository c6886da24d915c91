"""`palace predict`"""

import sys
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Any

import click

from palace_core.cli import options


@click.command("predict")
@click.argument("model_path", metavar="MODEL", type=click.Path(exists=True, dir_okay=False))
@click.argument("path")
@click.option("-o", "--output", type=options.Output(), help="Write here, not to standard output.")
@options.json_option
@options.column_options
@options.jobs_option
@options.scheduler_option
def command(
    model_path: str,
    path: str,
    output: Path | None,
    as_json: bool,
    n_jobs: int,
    scheduler: str | None,
    **reading: Any,
) -> None:
    """Label the samples in PATH: a row each, with id, label, certified, prediction set and novelty flag."""
    import numpy as np

    from palace_core.cli import tables
    from palace_core.cli.console import guarantee_of, working
    from palace_core.engine.blame import naming
    from palace_core.engine.extraction import Store
    from palace_core.engine.model import Model
    from palace_core.engine.samples import as_batch
    from palace_core.parallel import blas_limit

    options.protect([output], model_path, path)
    model = Model.load(model_path)
    with ExitStack() as stack:
        stack.enter_context(working(scheduler))
        stack.enter_context(blas_limit(n_jobs))
        dataset = options.load_for(model, path, reading)
        stack.enter_context(naming(dataset))
        batch, _ = as_batch(dataset.samples, model.extractor.kind)
        chunks = stack.enter_context(closing(model.stream(Store(batch), np.arange(len(batch)), n_jobs)))
        first = next(chunks)  # so that unsuitable input prints no header
        predicted = (row for chunk in chain([first], chunks) for row in tables.rows_of(chunk))
        rows = tables.in_source_order(dataset, predicted)
        file = stack.enter_context(tables.writing(output)) if output else sys.stdout
        if as_json:
            tables.write_json(file, rows)
        else:
            tables.write_csv(file, tables.COLUMNS, rows)
    click.echo(guarantee_of(model), err=True)
