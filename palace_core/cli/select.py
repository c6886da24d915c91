"""`palace select`"""

import json
from typing import Any

import click

from palace_core.cli import options

USUAL_SELECTOR = "mahalanobis"


@click.command("select")
@options.dataset_option()
@options.read_options
@options.recipe_options
@options.jobs_option
@options.json_option
def command(dataset: str | None, n_jobs: int, as_json: bool, **recipe: Any) -> None:
    """Score each filtration alone, and list them from the best down.

    The pool is the given filtrations, or else the preset's. `--preset paper` has 64 for graphs.
    """
    from palace_core.catalog import installed
    from palace_core.cli.console import working
    from palace_core.engine.blame import naming
    from palace_core.engine.fitting import Problem, learner_for
    from palace_core.engine.planning import Settings
    from palace_core.engine.streaming import split_for_streaming
    from palace_core.errors import PalaceError
    from palace_core.parallel import blas_limit
    from palace_core.progress import track

    reading = options.pop_reading(recipe)
    recipe["risk"] = None  # nothing is certified, so no sample is set aside
    settings = Settings.of(**recipe)
    with working(), blas_limit(n_jobs):
        data = options.load(dataset, reading)
        with naming(data):
            problem = Problem.of(data.samples, data.labels, data.groups)
            planned = problem.plan(settings)
            if not planned.extractor.sources:
                raise PalaceError("there is no filtration to rank; name some with --filtration")
            selector = planned.selector or installed().build("selector", USUAL_SELECTOR)
            rows = (
                split_for_streaming(planned, problem.labels, problem.groups)[0] if planned.streams else None
            )
            learner = learner_for(problem, planned, n_jobs, rows)
            with track("Scoring", None):
                scores = learner.rank(selector)
    silent = learner.silent_sources()
    ranking = [
        {"filtration": source.spec(), "score": score, "signal": source.spec() not in silent}
        for source, score in zip(planned.extractor.sources, scores, strict=True)
    ]
    ranking.sort(key=lambda row: -float(f"{row['score']:.9g}"))  # ties keep the pool's order, as in a fit
    outcome = {
        "dataset": data.name,
        "samples": len(learner.labels),
        "selector": selector.spec(),
        "ranking": ranking,
    }
    click.echo(json.dumps(outcome, indent=2) if as_json else _show(outcome, selector.summary()))


def _show(outcome: dict[str, Any], meaning: str) -> str:
    lines = [f"{outcome['dataset']}: {outcome['samples']} samples, scored by {outcome['selector']}", meaning]
    lines += ["", "Rank      Score  Filtration"]
    for rank, row in enumerate(outcome["ranking"], 1):
        remark = "" if row["signal"] else "  (no signal: every sample has the same diagram)"
        lines.append(f"{rank:>4} {row['score']:>10.4g}  {row['filtration']}{remark}")
    lines += [
        "",
        "These scores have seen the labels, so testing the winner on the same samples flatters it.",
        f"`palace run --selector {outcome['selector']}` chooses inside each fold instead.",
    ]
    return "\n".join(lines)
