"""`palace audit`"""

import json
from typing import Any

import click

from palace_core.cli import options
from palace_core.cli.console import percent, working

Line = tuple[str, str, str]
"""A figure's name, its value, and what it means here."""


@click.command("audit")
@options.dataset_option()
@options.read_options
@options.recipe_options
@click.option(
    "--tau", type=float, help="The theorem's scale. By default the strategy's, or the median height."
)
@click.option("--pairs", default=200, show_default=True, help="Random cross-class pairs to examine.")
@options.jobs_option
@options.json_option
def command(
    dataset: str | None, tau: float | None, pairs: int, n_jobs: int, as_json: bool, **recipe: Any
) -> None:
    """Fit a recipe, and check the hypotheses of the paper's theorems on the samples that it was fitted on.

    `--strategy fps:admissible=true,tau=largest` builds a cover to which the distortion theorem applies.
    """
    from palace_core.audit import audit, check_options
    from palace_core.engine.blame import naming
    from palace_core.engine.fitting import Problem, fit
    from palace_core.engine.planning import Settings

    check_options(tau, pairs)
    reading = options.pop_reading(recipe)
    settings = Settings.of(**recipe)
    with working():
        data = options.load(dataset, reading)
        with naming(data):
            problem = Problem.of(data.samples, data.labels, data.groups)
            planned = problem.plan(settings)
            vectorizer, rows = planned.embeddings[0][0], planned.fit_rows
            # An audit is of landmarks.
            if settings.recipe.vectorizer is None and not vectorizer.uses_strategy:
                recipe["vectorizer"] = f"landmarks:bars={vectorizer.bars}"
            model = fit(problem, Settings.of(**recipe), n_jobs)
            found = audit(model, problem.samples.take(rows), problem.labels[rows], tau, pairs, n_jobs)
    for note in model.notes:
        click.echo(f"Note: {note}", err=True)
    outcome = {"dataset": data.name, **found}
    click.echo(json.dumps(outcome, indent=2) if as_json else _show(outcome))


def _show(outcome: dict[str, Any]) -> str:
    blocks = outcome["blocks"]
    sections = {
        "Cover of the bars": _cover(blocks),
        f"{blocks[0]['pairs']} random pairs from different classes": _pairs(blocks),
        "Kernel (rates have unknown constants, so they are not bounds)": _kernel(outcome["kernel"]),
        "Centroid certificate (median of radius over threshold; it fires below 1)": _centroid(
            outcome["centroid"]
        ),
    }
    landmarks = sum(block["landmarks"] for block in blocks)
    text = [f"{outcome['dataset']}: {outcome['samples']} samples, {landmarks} landmarks"]
    if len(blocks) > 1:
        text[0] += f" in {len(blocks)} blocks. Ranges are over the blocks; --json gives each."
    width = max(len(value) for lines in sections.values() for _, value, _ in lines)
    for title, lines in sections.items():
        text += ["", title, *(f"  {name:<17} {value:<{width}}  {says}" for name, value, says in lines)]
    return "\n".join(text)


def _cover(blocks: list[dict[str, Any]]) -> list[Line]:
    deep, narrow, admissible = (
        _verdict([block[key] for block in blocks]) for key in ("deep_enough", "narrow_enough", "admissible")
    )
    return [
        ("Scale τ", _span(blocks, "tau"), "the theorem is about differences of this size or more"),
        ("Covering radius", _span(blocks, "covering_radius"), "from a bar to its nearest landmark, at most"),
        ("Lebesgue number", _span(blocks, "lebesgue_number"), f"least depth of a tall bar; λ₀ ≥ τ/4 {deep}"),
        ("Largest radius", _span(blocks, "largest_radius"), f"the widest ball; r ≤ (τ + λ₀)/2 {narrow}"),
        ("Admissible", f"{sum(b['admissible'] for b in blocks)} of {len(blocks)}", f"both; {admissible}"),
        ("Distortion floor", _span(blocks, "floor"), "how far apart the theorem would put two embeddings"),
        (
            "Concentration",
            _span(blocks, "concentration"),
            "L/D; sampling needs about (D/L)² of a grid's landmarks",
        ),
    ]


def _pairs(blocks: list[dict[str, Any]]) -> list[Line]:
    calm = _verdict([block["non_interfering"] == 1 for block in blocks])
    applies = "applies to these" if any(block["promised"] for block in blocks) else "promises nothing here"
    lines = [
        ("Separated", "separated", "at a bottleneck distance of τ or more"),
        (
            "Non-interfering",
            "non_interfering",
            f"no bar is near another's partner; for all pairs, that {calm}",
        ),
        ("Promised", "promised", f"both, under an admissible cover; the theorem {applies}"),
        ("Meet the floor", "meet_floor", "of the separated pairs, promised or not"),
    ]
    return [(name, _span(blocks, key, percent), says) for name, key, says in lines]


def _kernel(kernel: dict[str, Any]) -> list[Line]:
    positive, fewest = _verdict([kernel["margin"] > 0]), kernel["smallest_class"]
    return [
        ("Margin γ", _number(kernel["margin"]), f"half the gap of the nearest class means; γ > 0 {positive}"),
        ("Excess risk rate", _number(kernel["excess_risk_rate"]), "(k - 1)√K / (γ√m); lower is better"),
        (
            "Class size rate",
            _number(kernel["class_size_rate"]),
            f"√K / γ, the order of m needed; m is {fewest}",
        ),
    ]


def _centroid(forms: dict[str, Any]) -> list[Line]:
    def says(form: dict[str, Any]) -> str:
        if form["radius"] is None:
            return "its hypotheses fail: it needs calibration samples of each class and a limit on bars"
        status = "guarantees the nearest centroid, not the label" if form["guaranteed"] else "a diagnostic"
        return f"fires for {percent(form['fires'])}; {status}"

    return [(name.capitalize(), _number(form["median_ratio"]), says(form)) for name, form in forms.items()]


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3g}"


def _span(blocks: list[dict[str, Any]], key: str, spell: Any = _number) -> str:
    values = [block[key] for block in blocks if block[key] is not None]
    ends = spell(min(values, default=None)), spell(max(values, default=None))
    return " to ".join(dict.fromkeys(ends))


def _verdict(holds: list[bool]) -> str:
    return (
        "holds" if all(holds) else f"holds in {sum(holds)} of {len(holds)} blocks" if any(holds) else "fails"
    )
