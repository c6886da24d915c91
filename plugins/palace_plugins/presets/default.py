"""The default recipe."""

from dataclasses import replace

from palace_core.contracts import Preset, Recipe
from palace_core.data import Batch, Clouds, Graphs
from palace_core.specs import with_option

STAGES = Recipe(
    vectorizer="landmarks:bars=100",
    strategy="multiscale:k=48,class_aware=false",
    weighting="balanced",
    kernel="cauchy",
    classifier="pairwise-ridge",
)
LOW_DIMENSIONS = (
    "alpha",
    "density:k=4/16",
    "sweep:function=density,sign=-1,s=0,k=16",
    "sweep:s=1/3/10",
    "sweep:function=centroid,depth=2,s=1/3/10",
)
ANY_METRIC = ("rips:points=200", "rips-sweep")
STRUCTURE = (
    "degree:log=true",
    "return-probability:steps=8",
    "clustering",
    "label-diffusion:by=pair,count=12,steps=2",
)
LABELS = ("label-diffusion:count=10,steps=2/8", "label-diffusion:by=neighbourhood,count=24,steps=3")
ATTRIBUTES = ("node-attribute:steps=0/2/8",)
IMAGES_UP_TO = 3
"""So few filtrations must draw on their short bars too, which landmarks see poorly. Graphs have no such crowd."""
GENEROUS = ((3, 1000, 200), (8, 300, 100))
"""Up to so many filtrations get so many bars a diagram and landmarks a block."""


class Default(Preset):
    """Many filtrations, weighed from the training data, under pairwise ridge regression."""

    name = "default"

    def recipe(self, training: Batch) -> Recipe:
        if isinstance(training, Graphs):
            return _for_graphs(training)
        if isinstance(training, Clouds):
            # Above three dimensions the Delaunay complex grows too fast.
            return replace(STAGES, filtration=LOW_DIMENSIONS if training.dimension <= 3 else ANY_METRIC)
        return replace(
            STAGES, filtration={"distances": ANY_METRIC, "diagrams": ["precomputed"]}.get(training.kind)
        )

    def sized(self, recipe: Recipe, filtrations: int, kind: str, asked: Recipe) -> Recipe:
        """With few filtrations, each can afford more bars and coordinates."""
        user_chose = asked.vectorizer or asked.strategy or asked.selector not in (None, "none")
        if filtrations <= IMAGES_UP_TO and kind != "graphs" and not user_chose:
            return replace(
                recipe, vectorizer="root-image:bars=1000,resolution=16", weighting="balanced:by_size=false"
            )
        for most, bars, landmarks in GENEROUS:
            if filtrations <= most:
                strategy = f"multiscale:k={landmarks},class_aware=false"
                return replace(recipe, vectorizer=f"landmarks:bars={bars}", strategy=strategy)
        return recipe


def by_kind(spec: str) -> str:
    """The graph filtration with a block for each kind of bar."""
    return with_option(spec, "persistence=kinds")


def _for_graphs(graphs: Graphs) -> Recipe:
    specs = [
        *STRUCTURE,
        *(LABELS if graphs.node_labels is not None else ()),
        *(ATTRIBUTES if graphs.node_attributes is not None else ()),
    ]
    return replace(
        STAGES,
        filtration=[by_kind(spec) for spec in specs],
        strategy="multiscale:k=24,class_aware=false",
        channel=["wl"],
    )
