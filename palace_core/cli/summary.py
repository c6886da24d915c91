"""An evaluation's summary as text."""

import textwrap
from collections import Counter
from typing import Any

from palace_core.cli.console import percent

LABEL_WIDTH, WIDTH = 20, 100
LISTED_FILTRATIONS = 6


def show(summary: dict[str, Any]) -> str:
    data, folds = summary["dataset"], len(summary["fold_accuracies"])
    groups = f" in {data['groups']} groups" if data["groups"] else ""
    splits = f"tested on {data['test']}" if data["test"] else f"{folds} fold{'s' * (folds > 1)}"
    heading = f"{data['name']}: {data['samples']} {data['kind']}{groups}, {data['classes']} classes, {splits}"
    seconds = ", ".join(f"{stage} {spent:.1f}" for stage, spent in summary["seconds"].items())
    sections = [_scores(summary), _trust(summary), [*_recipe(summary["recipe"]), ("Seconds", seconds)]]
    return "\n\n".join([heading, *("\n".join(_line(*row) for row in rows) for rows in sections if rows)])


def _line(label: str, text: str) -> str:
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=f"{label} ".ljust(LABEL_WIDTH),
        subsequent_indent=" " * LABEL_WIDTH,
        break_on_hyphens=False,
    )


def _scores(summary: dict[str, Any]) -> list[tuple[str, str]]:
    spread = f" ± {100 * summary['accuracy_std']:.1f}" if len(summary["fold_accuracies"]) > 1 else ""
    geometry, area = summary["baselines"]["geometry"], summary["roc_auc"]
    return [
        ("Accuracy", percent(summary["accuracy"]) + spread),
        ("Balanced accuracy", percent(summary["balanced_accuracy"])),
        ("ROC-AUC", "-" if area is None else f"{area:.3f}"),
        ("Majority baseline", percent(summary["baselines"]["majority"])),
        *([] if geometry is None else [("Geometry baseline", f"{percent(geometry)} (no topology)")]),
    ]


def _trust(summary: dict[str, Any]) -> list[tuple[str, str]]:
    certificate, sets = summary["certificate"], summary["sets"]
    if certificate["risk"] is None:
        return []

    def certified(figures: dict[str, Any]) -> str:
        wrong = "" if figures["error"] is None else f", of which {percent(figures['error'])} wrong"
        return "never predicted" if figures["coverage"] is None else percent(figures["coverage"]) + wrong

    scope = " in each class" if certificate["per_class"] else ""
    promise = f"risk {certificate['risk']:g}{scope}, confidence {certificate['confidence']:g}"
    by_class = certificate["by_class"] if certificate["coverage"] else {}
    return [
        ("Certified", f"{certified(certificate)} ({promise})"),
        *((f"  as {label}", certified(figures)) for label, figures in by_class.items()),
        (
            "Prediction sets",
            f"{percent(sets['coverage'])} hold the true label (level {sets['level']:g}), "
            f"mean size {sets['mean_size']:.2f}",
        ),
        ("Flagged as novel", percent(summary["novel"])),
    ]


def _recipe(recipe: dict[str, Any]) -> list[tuple[str, str]]:
    rows = []
    for role, choice in recipe.items():
        if choice and role not in ("varies", "input"):
            text = _listed(choice) if isinstance(choice, list) else "yes" if choice is True else choice
            counts = recipe["varies"].get(role, {}).values()
            rows.append(
                (role.capitalize(), text + (f" (in {max(counts)} of {sum(counts)} folds)" if counts else ""))
            )
    return rows


def _listed(specs: list[str]) -> str:
    if len(specs) <= LISTED_FILTRATIONS:
        return "  ".join(specs)
    names = Counter(spec.partition(":")[0] for spec in specs)
    return ", ".join(name if count == 1 else f"{name} × {count}" for name, count in names.items())
