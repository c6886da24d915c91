"""The recipes of the PALACE paper (Majhi, Mitra, Virk and Bagchi, arXiv:2605.04046)."""

from dataclasses import replace
from typing import Literal

from palace_core.contracts import Preset, Recipe
from palace_core.data import Batch, Graphs
from palace_core.specs import with_option

TIMES = (0.1, 0.25, 0.5, 1, 2, 5, 10, 25, 50, 100)
SINGLES = (
    *("degree", "betweenness", "closeness", "eigenvector", "pagerank", "clustering", "core-number"),
    "node-label",
    *(f"heat-kernel:t={t}" for t in TIMES),
    *("jaccard", "adamic-adar", "resource-allocation", "edge-betweenness", "ollivier-ricci", "forman-ricci"),
)
_HEAT = {t: f"heat-kernel:t={t}" for t in TIMES}
_CURVATURES = ("ollivier-ricci", "forman-ricci")
# The authors' 40 pairs.
_PARTNERS = {
    "degree": (
        *("betweenness", "closeness", "eigenvector", "pagerank", "clustering", "core-number", "jaccard"),
        *(*_CURVATURES, _HEAT[1], _HEAT[10], _HEAT[100], "node-label"),
    ),
    "betweenness": ("closeness", "jaccard", *_CURVATURES, _HEAT[1], _HEAT[10]),
    "node-label": ("betweenness", "clustering", "jaccard", "adamic-adar", *_CURVATURES, _HEAT[1], _HEAT[10]),
    "ollivier-ricci": ("clustering", "core-number", _HEAT[1], _HEAT[10]),
    _HEAT[10]: ("forman-ricci", "jaccard", "adamic-adar", "edge-betweenness", _HEAT[0.1], _HEAT[1]),
    _HEAT[0.1]: (_HEAT[100],),
    _HEAT[0.5]: (_HEAT[5],),
    _HEAT[2]: (_HEAT[25],),
}
PAIRS = tuple(f"{first}+{second}" for first, seconds in _PARTNERS.items() for second in seconds)

CLOUDS = Recipe(
    filtration=("alpha", "density:k=10", "density:k=15"),
    vectorizer="landmarks:bars=50,pool=true",
    strategy="fps:k=200,alpha=4",
    weighting="none",
    kernel="additive:q=0.75/0.85/0.9/0.95/0.99",
    classifier="svm",
)
# The authors' σ = 0.001 is for an embedding that they multiply by 2^(-3/2).
GRAPHS = replace(
    CLOUDS, selector="mahalanobis", strategy="fps:k=200,alpha=0.75", kernel="additive:sigma=0.00283"
)


def pool(graphs: Graphs, persistence: str = "extended") -> list[str]:
    """The filtrations from which the paper picks one, as far as they apply to these graphs."""
    specs = [spec for spec in SINGLES + PAIRS if graphs.node_labels is not None or "node-label" not in spec]
    return [with_option(spec, f"persistence={persistence}") for spec in specs]


class Paper(Preset):
    """The published method: farthest-point landmarks, the additive kernel and an SVM."""

    name = "paper"

    persistence: Literal["extended", "union"] = "extended"
    """On graphs. The paper describes the first, and the authors' code computes its table with the second."""

    def recipe(self, training: Batch) -> Recipe:
        if training.kind == "graphs":
            return replace(GRAPHS, filtration=pool(training[:1].load(), self.persistence))
        if training.kind == "clouds":
            return CLOUDS
        return replace(
            CLOUDS, filtration={"distances": ["rips"], "diagrams": ["precomputed"]}.get(training.kind)
        )
