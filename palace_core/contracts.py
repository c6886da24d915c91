"""What each role of plugin has to do. `palace_core.plugin.Plugin` has the rules that they share.

The stages are: samples -> diagrams -> blocks of vectors -> kernel -> scores. A *block* is one named
diagram of one filtration, such as H1 of `alpha`. The engine fits a fresh copy of a plugin on training data
only, and no method may change its arguments. Classes are numbered from 0.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike

from palace_core.arrays import Floats, Ints
from palace_core.data import Bars, Batch, Dataset, Diagrams, Listed, Ragged, ReadOptions
from palace_core.errors import PalaceError, SampleError
from palace_core.landmarks.configuration import Configuration
from palace_core.plugin import Plugin


class Filtration(Plugin):
    """From a sample to its diagrams, which depend on that sample alone. Write `diagram` or `diagrams`."""

    role = "filtration"
    kinds: ClassVar[tuple[str, ...]] = ("clouds",)
    """The kinds of sample that it takes."""
    releases_gil: ClassVar[bool] = False
    """If so it runs on threads; otherwise long jobs go to processes."""

    def diagram(self, sample: Any) -> Mapping[str, ArrayLike]:
        """One sample's bars by name, as in `{"H0": [(0, inf)], "H1": []}`."""
        raise NotImplementedError

    def diagrams(self, batch: Any) -> Diagrams:
        """A chunk's diagrams. Work that filtrations have in common goes through `batch.shared`."""
        return Diagrams.of(self.each(self.diagram, batch))

    def expand(self, training: Any) -> Sequence["Filtration"]:
        """For a family such as "one for each frequent label", its members on this training batch."""
        return [self]

    def check(self, batch: Any) -> None:
        """Raise `PalaceError`, before any work, if the batch is unsuitable or too large."""

    def each(self, function: Callable[[Any], Any], batch: Batch) -> list[Any]:
        """Apply `function` to every sample, so that an error names the plugin and the sample."""
        outcomes = []
        for index, sample in enumerate(batch):
            try:
                outcomes.append(function(sample))
            except Exception as error:
                problem = f"filtration {self.spec()!r} raised {type(error).__name__}: {error}"
                raise SampleError(index, problem) from error
        return outcomes


class Strategy(Plugin):
    """Places the landmarks of one block."""

    role = "strategy"

    def place(self, bars: Bars, labels: Ints, seed: int) -> Configuration:
        """Landmarks for these training diagrams, whose bars are finite and lie above the diagonal.

        There may be no bar at all. Every radius is positive and at most half its landmark's length.
        """
        raise NotImplementedError


class Vectorizer(Plugin):
    """From one block's diagrams to vectors. It sees finite bars above the diagonal, or none.

    Its two shared options, `bars` and `pool`, say how the engine prepares the diagrams.
    """

    role = "vectorizer"
    uses_strategy: ClassVar[bool] = False
    """Whether `fit` gets a strategy."""

    bars: int = 300
    """How many of the most persistent bars of a diagram it sees; 0 for all."""
    pool: bool = False
    """Whether all the diagrams of a filtration make one block."""

    def fit(self, bars: Bars, labels: Ints, strategy: Strategy | None, seed: int) -> None:
        """Learn from the training diagrams."""

    def transform(self, bars: Bars) -> Floats:
        """A (samples, features) array. There may be no features."""
        raise NotImplementedError

    def landmarks(self) -> Configuration | None:
        """The fitted landmarks, if it has any, for audits, plots and the novelty score."""
        return None


class Weighting(Plugin):
    """Joins the blocks' vectors into one, and says how much each kernel counts."""

    role = "weighting"

    def fit(self, blocks: Sequence[Floats], labels: Ints) -> None:
        """Learn scales and weights."""

    def transform(self, blocks: Sequence[Floats]) -> Floats:
        """One (samples, features) array from each block's."""
        return np.hstack(blocks)

    def mix(self, grams: Sequence[Floats], labels: Ints, groups: Ints | None) -> Floats:
        """Non-negative weights for the training Gram matrices: the diagrams' first, then each channel's."""
        return np.array([1 / (len(grams) * (gram.diagonal().mean() or 1)) for gram in grams])


class Kernel(Plugin):
    """A positive semi-definite similarity. Its input is a (samples, features) array, or a `Bars` a block."""

    role = "kernel"
    takes: ClassVar[Literal["vectors", "diagrams"]] = "vectors"

    def fit(self, training: Any, seed: int) -> None:
        """Learn a bandwidth, for example."""

    def gram(self, left: Any, right: Any) -> Floats:
        """A new (len(left), len(right)) array. `left is right` for the training matrix."""
        raise NotImplementedError


class Channel(Plugin):
    """A kernel on the samples themselves, mixed with the diagrams' kernel."""

    role = "channel"
    kinds: ClassVar[tuple[str, ...]] = ("graphs",)
    """The kinds of sample that it takes."""

    def describe(self, batch: Any) -> Ragged:
        """An array for each sample that depends on that sample alone. A model stores its training rows'."""
        raise NotImplementedError

    def fit(self, training: Ragged) -> None:
        """Learn scales, for example."""

    def gram(self, left: Ragged, right: Ragged) -> Floats:
        """A new (len(left), len(right)) array, positive semi-definite when both are the same."""
        raise NotImplementedError


@dataclass(eq=False)
class Training:
    """What a classifier learns from. Every class from 0 to `n_classes` - 1 has at least one row."""

    inputs: Floats
    """The (n, n) Gram matrix, or (n, features) vectors, as the classifier `takes`."""
    labels: Ints
    groups: Ints | None = None
    """Rows of one group are held out together."""
    seed: int = 0
    n_jobs: int = 1

    @property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1


class Classifier(Plugin):
    """From a kernel to a score for each class. The largest score is the label, the first on a tie."""

    role = "classifier"
    takes: ClassVar[Literal["gram", "vectors"]] = "gram"
    """With "vectors" it gets the leading principal components of the kernel."""

    def fit(self, training: Training) -> Floats:
        """Tune and fit. Returns (n, classes) scores of the training rows, each made without its own group."""
        raise NotImplementedError

    def refit(self, training: Training) -> None:
        """Fit again, on more rows of the same classes. Keeping the tuning saves time."""
        self.fit(training)

    def scores(self, inputs: Floats) -> Floats:
        """(samples, classes) scores, from vectors or from the kernel against the training rows."""
        raise NotImplementedError

    def add_class(self, training: Training) -> None:
        """Learn the last class, whose rows follow the old ones, and change nothing that was learnt."""
        raise PalaceError(f"classifier {self.name!r} cannot add a class; fit again on all the classes")

    def remove_class(self, label: int) -> None:
        """Forget a class and its training rows. Later classes move down by one."""
        raise PalaceError(f"classifier {self.name!r} cannot remove a class; fit again without it")


class StreamingClassifier(Classifier):
    """A classifier that needs no n x n matrix: it learns from sums over chunks of rows.

    It sees a row as its kernel against a few thousand *anchors*, which then serve as its training rows.
    """

    def statistics(self, gram: Floats, labels: Ints, anchor_labels: Ints) -> list[Floats]:
        """Sufficient statistics of a chunk. Those of several chunks add up, array by array."""
        raise NotImplementedError

    def fit_statistics(self, statistics: list[Floats], anchors: Training, held_out: Training) -> Floats:
        """Tune on `held_out`, rows against anchors that are not in the statistics, then fit on both.

        `held_out` may lack a class. Returns its rows' scores from before they were added.
        """
        raise NotImplementedError


class Candidate(Protocol):
    """One filtration of a pool, fitted on the training part."""

    @property
    def labels(self) -> Ints: ...

    @property
    def seed(self) -> int: ...

    @property
    def blocks(self) -> Sequence[Bars]:
        """The diagrams as embedded."""

    @property
    def n_features(self) -> int:
        """K, the number of landmarks over all blocks."""

    @property
    def gram(self) -> Floats: ...

    def held_out_accuracy(self) -> float:
        """The inner cross-validated accuracy of the recipe's classifier."""


class Selector(Plugin):
    """Scores a filtration from training data. The highest score is picked."""

    role = "selector"

    def score(self, candidate: Candidate) -> float:
        """The higher the better. It is never NaN."""
        raise NotImplementedError


@dataclass(frozen=True)
class Recipe:
    """Specs or plugin objects for each stage. Where a spec lists values, as in `q=0.5/0.9`, filtrations and
    channels are all used, and vectorizers, strategies and kernels are chosen by held-out accuracy.
    """

    filtration: Sequence[str | Filtration] | None = None
    selector: str | Selector | None = None
    vectorizer: str | Vectorizer | None = None
    strategy: str | Strategy | None = None
    weighting: str | Weighting | None = None
    kernel: str | Kernel | None = None
    channel: Sequence[str | Channel] | None = None
    classifier: str | Classifier | None = None


class Preset(Plugin):
    """A recipe for any training data."""

    role = "preset"

    def recipe(self, training: Batch) -> Recipe:
        """It names at least a vectorizer, strategy, weighting, kernel and classifier."""
        raise NotImplementedError

    def sized(self, recipe: Recipe, filtrations: int, kind: str, asked: Recipe) -> Recipe:
        """Its recipe, to suit this many filtrations of this kind of sample. What the user `asked` comes after."""
        return recipe


class SampleKind(Plugin):
    """A kind of sample: how users' objects become a valid batch."""

    role = "kind"
    filtrations: ClassVar[tuple[str, ...]] = ()
    """What to use when the preset has no filtration for this kind."""
    baseline: ClassVar[str | None] = None
    """The channel that serves as the `geometry` baseline."""

    def recognises(self, samples: Sequence[Any]) -> bool:
        """Whether these objects are of this kind when the user does not say. Bare arrays are clouds."""
        return False

    def pack(self, samples: Sequence[Any]) -> Batch:
        """Check and copy one or more samples. A bad one raises `SampleError`."""
        return Listed(self.name, samples)

    def examples(self) -> Sequence[Any]:
        """A few small samples as users pass them, degenerate ones included, for the conformance checks."""
        return ()

    def signature(self, batch: Any) -> dict[str, Any]:
        """JSON facts that new samples must share with the training data, such as `{"dimension": 3}`."""
        return {}

    def normalize(self, batch: Any) -> Batch:
        """Each sample with its own scale removed."""
        raise PalaceError(f"normalize does not apply to {self.name}")


class Reader(Plugin):
    """A format of file that holds one sample. Class folders, zips and file tables then work for it."""

    role = "reader"
    kind: ClassVar[str] = "clouds"
    """The kind of sample in such a file."""
    suffixes: ClassVar[tuple[str, ...]] = ()
    """In lower case, with the dot."""

    def read(self, content: bytes, name: str, options: ReadOptions) -> Any:
        """The sample in the file called `name`, as an object that its kind can pack."""
        raise NotImplementedError


class Layout(Plugin):
    """A way in which a folder, archive or table holds a whole data set."""

    role = "layout"
    priority: ClassVar[int] = 0
    """Layouts are asked from the highest down, so a specific one goes above a general one."""

    def read(self, path: Path, options: ReadOptions, catalog: Any) -> Dataset | None:
        """The data set, or None if `path` is not of this layout. The catalog has the readers and kinds."""
        raise NotImplementedError


class DatasetSource(Plugin):
    """A data set known by name."""

    role = "dataset"
    aliases: ClassVar[tuple[str, ...]] = ()
    """Other names that find it."""
    default: ClassVar[bool] = False
    """Whether `palace run` uses it when none is named."""

    @classmethod
    def facts(cls) -> dict[str, Any]:
        """Kind, counts and credit, without loading anything."""
        return {}

    def fetch(self) -> Path | None:
        """Make the data available offline, and say where. Generated data has no place."""
        return None

    def load(self) -> Dataset:
        """The samples and their labels, fetched first if need be."""
        raise NotImplementedError


@dataclass
class Table:
    """An experiment's result: rows of JSON values under the same keys."""

    title: str
    rows: list[dict[str, Any]]
    notes: list[str] = field(default_factory=list)


Step = Callable[[str, Callable[[], Any]], Any]


class Experiment(Plugin):
    """A published or stated table, made by one command."""

    role = "experiment"

    def run(self, quick: bool, n_jobs: int, step: Step) -> list[Table]:
        """`step(key, compute)` keeps `compute`'s JSON outcome, so that an interrupted run resumes."""
        raise NotImplementedError
