"""The hooks. Each returns plugin classes of one role; their behaviour is in `palace_core.contracts`.

A package names a module under the entry-point group `palace`, and that module implements any of these:

    @hookimpl
    def palace_filtrations():
        return [MyFiltration]
"""

# mypy: disable-error-code="empty-body"

from collections.abc import Iterable

import pluggy

from palace_core import contracts

hookspec = pluggy.HookspecMarker("palace")
hookimpl = pluggy.HookimplMarker("palace")


@hookspec
def palace_filtrations() -> Iterable[type[contracts.Filtration]]:
    """From a sample to its persistence diagrams."""


@hookspec
def palace_vectorizers() -> Iterable[type[contracts.Vectorizer]]:
    """From diagrams to vectors."""


@hookspec
def palace_strategies() -> Iterable[type[contracts.Strategy]]:
    """Where the landmark embedding puts its landmarks."""


@hookspec
def palace_weightings() -> Iterable[type[contracts.Weighting]]:
    """How blocks are scaled, and how much each block and channel counts."""


@hookspec
def palace_kernels() -> Iterable[type[contracts.Kernel]]:
    """Similarities between vectors or between diagrams."""


@hookspec
def palace_channels() -> Iterable[type[contracts.Channel]]:
    """Similarities between samples that use no diagram."""


@hookspec
def palace_selectors() -> Iterable[type[contracts.Selector]]:
    """Scores that pick one filtration from a pool."""


@hookspec
def palace_classifiers() -> Iterable[type[contracts.Classifier]]:
    """From a kernel to class scores."""


@hookspec
def palace_presets() -> Iterable[type[contracts.Preset]]:
    """Whole recipes."""


@hookspec
def palace_kinds() -> Iterable[type[contracts.SampleKind]]:
    """Kinds of sample."""


@hookspec
def palace_readers() -> Iterable[type[contracts.Reader]]:
    """Formats of a file that holds one sample."""


@hookspec
def palace_layouts() -> Iterable[type[contracts.Layout]]:
    """Ways in which a folder, archive or table holds a whole data set."""


@hookspec
def palace_datasets() -> Iterable[type[contracts.DatasetSource]]:
    """Data sets known by name."""


@hookspec
def palace_experiments() -> Iterable[type[contracts.Experiment]]:
    """What `palace reproduce` can run."""
