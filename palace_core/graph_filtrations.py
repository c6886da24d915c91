"""Base classes that turn a function on a graph's nodes or edges into a filtration.

A whole one:

    class Leaves(NodeFiltration):
        name = "leaves"

        def node_values(self, graph):
            return graph.degrees() == 1
"""

from collections.abc import Callable
from dataclasses import field
from typing import Any, ClassVar, get_args

import numpy as np
from numpy.typing import ArrayLike

from palace_core.arrays import Floats, Ints, plain
from palace_core.contracts import Filtration
from palace_core.data import Diagrams, Graph, Graphs
from palace_core.errors import PalaceError, SampleError
from palace_core.persistence.graph import Persistence, Sweeps


class GraphFiltration(Filtration):
    """What node and edge filtrations share. `persistence` says which diagrams they give:

    - `extended`: "H0" (Ord0 and Ext0) and "H1" (Rel1 and Ext1, which lie below the diagonal);
    - `ordinary`: "H0" and "H1", whose essential bars die at inf;
    - `kinds`: "Ord0", "Ext0", "Rel1" and "Ext1" apart, and "Flat0" and "Flat1", which hold the components
      and cycles on which the function is constant, each as (value, inf);
    - `union`: "H0" (Ord0 and Rel1) and the ordinary "H1", whose bars die 1 above the graph's highest value.
    """

    kinds = ("graphs",)
    tolerance: ClassVar[float] = 1e-9
    """Values of a graph count as equal when they differ by at most this share of the largest in size."""

    persistence: Persistence = field(default="extended", kw_only=True)

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        # A subclass's own options come first, so that `heat-kernel:10` sets t.
        options = super().defaults()
        options["persistence"] = options.pop("persistence")
        return options

    def __post_init__(self) -> None:
        self.require(
            "persistence", self.persistence in get_args(Persistence), "extended, ordinary, kinds or union"
        )

    def _joined(self, function: Callable[[Graph], ArrayLike], graphs: Graphs, offsets: Ints) -> Floats:
        """The values of a function of one graph, end to end."""
        parts = self.each(lambda graph: np.asarray(function(graph), dtype=np.float64), graphs)
        for index, (part, size) in enumerate(zip(parts, np.diff(offsets), strict=True)):
            if part.shape != (size,):
                raise SampleError(index, self._misshapen(part, size))
        return np.concatenate([np.empty(0), *parts])

    def _checked(self, values: ArrayLike, offsets: Ints) -> Floats:
        array = plain(values)
        if array.shape != (offsets[-1],):
            raise PalaceError(self._misshapen(array, offsets[-1]))
        finite = np.isfinite(array)
        if not finite.all():
            position = int(finite.argmin())
            problem = f"filtration {self.spec()!r} gave the value {array[position]}; values must be finite"
            raise SampleError(int(np.searchsorted(offsets, position, side="right")) - 1, problem)
        return array

    def _misshapen(self, values: Floats, size: int) -> str:
        return f"filtration {self.spec()!r} gave values of shape {values.shape}, and ({size},) is needed"


class NodeFiltration(GraphFiltration):
    """Filters by a function on the nodes. Write `node_values` or `packed_node_values`."""

    def node_values(self, graph: Graph) -> ArrayLike:
        """A finite number for each node."""
        raise NotImplementedError

    def packed_node_values(self, graphs: Graphs) -> ArrayLike:
        """The node values of a whole batch, end to end."""
        return self._joined(self.node_values, graphs, graphs.node_offsets)

    def diagrams(self, batch: Graphs) -> Diagrams:
        values = self._checked(self.packed_node_values(batch), batch.node_offsets)
        return Sweeps.of_nodes(batch, values, self.tolerance).diagrams(self.persistence)


class EdgeFiltration(GraphFiltration):
    """Filters by a function on the edges. Write `edge_values` or `packed_edge_values`.

    A node appears with the first of its edges, going up and going down, and at 0 if it has none.
    """

    def edge_values(self, graph: Graph) -> ArrayLike:
        """A finite number for each row of `graph.edges`."""
        raise NotImplementedError

    def packed_edge_values(self, graphs: Graphs) -> ArrayLike:
        """The edge values of a whole batch, end to end."""
        return self._joined(self.edge_values, graphs, graphs.edge_offsets)

    def diagrams(self, batch: Graphs) -> Diagrams:
        values = self._checked(self.packed_edge_values(batch), batch.edge_offsets)
        return Sweeps.of_edges(batch, values, self.tolerance).diagrams(self.persistence)
