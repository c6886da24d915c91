"""Deciding what to fit: the calibration part, the recipe, and the filtrations that it stands for."""

from dataclasses import asdict, dataclass, fields, replace
from numbers import Integral
from typing import Any

import numpy as np

from palace_core.arrays import Array, Ints
from palace_core.catalog import installed
from palace_core.certificates import Guarantee, split_calibration
from palace_core.contracts import (
    Classifier,
    Kernel,
    Recipe,
    SampleKind,
    Selector,
    Strategy,
    StreamingClassifier,
    Vectorizer,
    Weighting,
)
from palace_core.data import Batch
from palace_core.engine.blame import blaming, renumbering
from palace_core.engine.diagrams import PREVIEW_ROWS, Source, as_list, expand_sources
from palace_core.engine.extraction import Extractor
from palace_core.environment import memory_bytes
from palace_core.errors import PalaceError
from palace_core.plugin import Plugin

EXACT_ROWS = 6000
"""With more fit rows than this, a classifier that can stream does, and no n x n matrix is made."""
GRAM_COPIES = 4


@dataclass(frozen=True)
class Settings:
    """What the user asked for. `recipe` holds the parts that replace the preset's."""

    preset: Any = "default"
    recipe: Recipe = Recipe()  # noqa: RUF009  frozen
    normalize: bool = False
    guarantee: Guarantee | None = None
    seed: int = 0

    @classmethod
    def of(
        cls,
        preset: Any = "default",
        normalize: bool = False,
        risk: float | None = 0.1,
        confidence: float = 0.95,
        per_class: bool = False,
        seed: int = 0,
        **parts: Any,
    ) -> "Settings":
        if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**32:
            raise PalaceError(f"the seed must be a whole number from 0 to 2**32 - 1, not {seed!r}")
        roles = [field.name for field in fields(Recipe)]
        if unknown := sorted(parts.keys() - set(roles)):
            known = ", ".join([*roles, "preset", "normalize", "risk", "confidence", "per_class", "seed"])
            raise PalaceError(f"a recipe has no option {unknown[0]!r}; it has {known}")
        if _is_none(parts.get("selector")):
            parts["selector"] = "none"
        for role in ("filtration", "channel"):
            if parts.get(role) is not None:
                parts[role] = [spec for spec in as_list(parts[role]) if not _is_none(spec)]
        guarantee = None if risk is None or str(risk) == "none" else Guarantee(risk, confidence, per_class)
        return cls(preset, Recipe(**parts), bool(normalize), guarantee, int(seed))

    def parameters(self) -> dict[str, Any]:
        """These settings as `PalaceClassifier`'s arguments, with plugin objects as their specs."""

        def spelled(part: Any) -> Any:
            if isinstance(part, list):
                return [spelled(one) for one in part]
            if isinstance(part, type):
                part = part()
            return part.spec() if isinstance(part, Plugin) else part

        parts = {field.name: spelled(getattr(self.recipe, field.name)) for field in fields(Recipe)}
        guarantee = asdict(self.guarantee) if self.guarantee else {"risk": None}  # type: ignore[call-overload]
        return (
            {"preset": spelled(self.preset), "normalize": self.normalize, "random_state": self.seed}
            | parts
            | guarantee
        )


def _is_none(spec: Any) -> bool:
    return isinstance(spec, str) and spec.lower() == "none"


@dataclass(eq=False)
class Plan:
    """Unfitted plugins, and the rows of a store that each stage may see."""

    settings: Settings
    fit_rows: Ints
    calibration_rows: Ints
    spare_rows: Ints
    """The other rows of the calibration part's groups. Only uncertified labels learn from them."""
    extractor: Extractor
    selector: Selector | None
    embeddings: list[tuple[Vectorizer, Strategy | None]]
    weighting: Weighting
    kernels: list[Kernel]
    classifier: Classifier

    @property
    def streams(self) -> bool:
        return len(self.fit_rows) > EXACT_ROWS and isinstance(self.classifier, StreamingClassifier)

    def gram_bytes(self) -> int:
        rows = len(self.fit_rows) + len(self.calibration_rows) + len(self.spare_rows)
        return 8 * GRAM_COPIES * (EXACT_ROWS if self.streams else rows) ** 2


def plan(
    samples: Batch, kind: SampleKind, rows: Ints, labels: Ints, groups: Ints | None, settings: Settings
) -> Plan:
    """Plan a fit on `rows`. `labels` and `groups` have an entry for each of `samples`."""
    rng = np.random.default_rng(settings.seed)
    fit_rows, calibration_rows = split_rows(rows, groups, settings.guarantee, rng)
    if len(np.unique(labels[fit_rows])) < 2:
        fit_rows, calibration_rows = rows, rows[:0]
    seen = np.sort(rng.choice(fit_rows, min(len(fit_rows), PREVIEW_ROWS), replace=False))
    with renumbering(seen):
        preview = samples.take(seen).load()
        recipe, sources = _recipe(settings, kind, preview)

    catalog = installed()
    channels = [one for spec in recipe.channel or () for one in catalog.variants("channel", spec)]
    for channel in channels:
        if kind.name not in channel.kinds:
            raise PalaceError(f"channel {channel.name!r} takes {' or '.join(channel.kinds)}, not {kind.name}")
    if not sources and not channels:
        raise PalaceError(f"the recipe has no filtration and no channel for {kind.name}; name a filtration")
    vectorizers = catalog.variants("vectorizer", recipe.vectorizer)
    first = vectorizers[0]
    if any((other.bars, other.pool) != (first.bars, first.pool) for other in vectorizers) or first.bars < 0:
        raise PalaceError(
            f"vectorizer {first.name!r}: bars and pool take one value each, and bars is 0 or more"
        )
    if settings.recipe.strategy is not None and not first.uses_strategy:
        raise PalaceError(f"vectorizer {first.name!r} places no landmarks, so it takes no strategy")
    strategies = catalog.variants("strategy", recipe.strategy) if first.uses_strategy else [None]
    kernels = catalog.variants("kernel", recipe.kernel)
    if kernels[0].takes == "diagrams" and settings.recipe.strategy is not None:
        raise PalaceError(f"kernel {kernels[0].name!r} compares diagrams directly, so it takes no strategy")

    planned = Plan(
        settings,
        fit_rows,
        calibration_rows,
        np.setdiff1d(rows, np.concatenate([fit_rows, calibration_rows])),
        Extractor(
            kind, kind.signature(preview), settings.normalize, sources, first.bars, first.pool, channels
        ),
        None if recipe.selector in (None, "none") else catalog.build("selector", recipe.selector),
        [(vectorizer, strategy) for vectorizer in vectorizers for strategy in strategies],
        catalog.build("weighting", recipe.weighting),
        kernels,
        catalog.build("classifier", recipe.classifier),
    )
    _check_memory(planned)
    return planned


def split_rows(
    rows: Ints, groups: Ints | None, guarantee: Guarantee | None, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The fit rows and the calibration rows."""
    if guarantee is None:
        return rows, rows[:0]
    fit, calibration = split_calibration(len(rows), groups_of(groups, rows), guarantee, rng)
    return rows[fit], rows[calibration]


def groups_of(groups: Array | None, rows: Ints) -> Ints | None:
    """The groups of some rows, numbered from 0."""
    return None if groups is None else np.unique(groups[rows], return_inverse=True)[1]


def _recipe(settings: Settings, kind: SampleKind, preview: Batch) -> tuple[Recipe, list[Source]]:
    preset = installed().build("preset", settings.preset)
    with blaming(preset):
        recipe = preset.recipe(preview)
    if settings.recipe.filtration:
        recipe = replace(recipe, channel=None, selector=None)  # the result is then those filtrations' alone
    elif not recipe.filtration:
        recipe = replace(recipe, filtration=kind.filtrations)
    given = {field.name: getattr(settings.recipe, field.name) for field in fields(Recipe)}
    given = {role: spec for role, spec in given.items() if spec is not None}
    chosen = replace(recipe, **given)
    sources = expand_sources(chosen.filtration, preview)
    used = len(sources) if chosen.selector in (None, "none") else 1
    with blaming(preset):
        recipe = preset.sized(recipe, used, kind.name, settings.recipe)
    return replace(recipe, **given), sources


def _check_memory(planned: Plan) -> None:
    if planned.gram_bytes() > memory_bytes():
        streaming = [c.name for c in installed().classes("classifier") if issubclass(c, StreamingClassifier)]
        raise PalaceError(
            f"classifier {planned.classifier.name!r} needs about {planned.gram_bytes() / 2**30:.0f} GB for the "
            f"kernel matrices of this many samples, and the machine has {memory_bytes() / 2**30:.0f} GB; "
            f"use the classifier {' or '.join(streaming)}, whose memory is bounded"
        )
