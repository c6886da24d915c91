"""The default recipe."""

from dataclasses import replace

from palace_core.contracts import Preset, Recipe
from palace_core.data import Batch, Clouds, Graphs


class Default(Preset):
    """Many filtrations, weighed from the training data, under pairwise ridge regression."""

    name = "default"

    def recipe(self, training: Batch) -> Recipe:
        recipe = Recipe(
            vectorizer="landmarks",
            strategy="multiscale",
            weighting="balanced",
            kernel="gaussian",
            classifier="pairwise-ridge",
        )
        if isinstance(training, Clouds):
            return replace(recipe, filtration=["alpha", "density:k=10", "sweep"])
        if isinstance(training, Graphs):
            filtrations = ["degree:persistence=kinds", "heat-kernel:t=1/10,persistence=kinds"]
            if training.node_labels is not None:
                filtrations.append("label-diffusion:persistence=kinds")
            return replace(recipe, filtration=filtrations, channel=["wl"], kernel="laplacian")
        if training.kind == "distances":
            return replace(recipe, filtration=["rips"])
        return replace(recipe, filtration=["precomputed"] if training.kind == "diagrams" else None)
