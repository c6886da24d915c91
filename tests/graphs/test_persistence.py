import networkx as nx
import numpy as np
import pytest
from graphs.graph_cases import assert_same_bars, gudhi_kinds, networks, pack, simplex_tree, zoo
from hypothesis import given
from hypothesis import strategies as st

from palace_core.errors import PalaceError, SampleError
from palace_core.graph_filtrations import EdgeFiltration, NodeFiltration
from palace_core.persistence.graph import Sweeps

inf = np.inf
batches = st.lists(networks(), min_size=1, max_size=5).map(pack)


def draw_values(count, seed, tied):
    rng = np.random.default_rng(seed)
    return rng.integers(-2, 3, count).astype(float) if tied else rng.normal(size=count)


def of_nodes(graphs, values, persistence):
    return Sweeps.of_nodes(graphs, np.asarray(values, dtype=float), 1e-9).diagrams(persistence)


def assert_like_gudhi(graphs, values):
    kinds, extended, union = (of_nodes(graphs, values, mode) for mode in ("kinds", "extended", "union"))
    for index, (graph, own) in enumerate(
        zip(graphs, np.split(values, graphs.node_offsets[1:-1]), strict=True)
    ):
        expected = gudhi_kinds(graph, own)
        for name, bars in expected.items():
            assert_same_bars(kinds[index][name], bars, name)
        assert_same_bars(union[index]["H0"], expected["Ord0"] + expected["Rel1"])
        assert_same_bars(extended[index]["H0"], expected["Ord0"] + expected["Ext0"])
        assert_same_bars(extended[index]["H1"], expected["Rel1"] + expected["Ext1"])


@given(batches, st.integers(0, 1000), st.booleans())
def test_extended_persistence_equals_gudhi(graphs, seed, tied):
    assert_like_gudhi(graphs, draw_values(graphs.node_offsets[-1], seed, tied))


@pytest.mark.parametrize("tied", [False, True])
def test_extended_persistence_of_larger_graphs_equals_gudhi(tied):
    graphs = pack([*zoo(), nx.gnm_random_graph(600, 1500, seed=0), nx.complete_graph(40)])
    assert_like_gudhi(graphs, draw_values(graphs.node_offsets[-1], 0, tied))


@given(batches, st.integers(0, 1000), st.booleans())
def test_ordinary_persistence_equals_gudhi(graphs, seed, tied):
    values = draw_values(graphs.node_offsets[-1], seed, tied)
    found = of_nodes(graphs, values, "ordinary")
    for index, (graph, own) in enumerate(
        zip(graphs, np.split(values, graphs.node_offsets[1:-1]), strict=True)
    ):
        tree = simplex_tree(graph, own)
        tree.compute_persistence(persistence_dim_max=True)
        for dimension in (0, 1):
            assert_same_bars(
                found[index][f"H{dimension}"], tree.persistence_intervals_in_dimension(dimension)
            )


@given(networks(), st.integers(0, 1000), st.booleans())
def test_every_component_and_cycle_is_in_one_kind(network, seed, tied):
    found = of_nodes(pack([network]), draw_values(len(network), seed, tied), "kinds")[0]
    assert len(found["Ext0"]) + len(found["Flat0"]) == nx.number_connected_components(network)
    assert len(found["Ext1"]) + len(found["Flat1"]) == len(nx.cycle_basis(network))


def coned_bars(graph, edge_values):
    """Extended persistence of an edge function from its definition: the ordinary persistence of a cone."""
    touching = [edge_values[(graph.edges == node).any(axis=1)] for node in range(graph.n_nodes)]
    tree = simplex_tree(graph, np.array([min(own, default=0.0) for own in touching]), edge_values)
    apex, mirror = graph.n_nodes, 100
    tree.insert([apex], -mirror)
    for node, own in enumerate(touching):
        tree.insert([node, apex], mirror - max(own, default=0.0))
    for edge, value in zip(graph.edges, edge_values, strict=True):
        tree.insert([*edge, apex], mirror - value)
    tree.compute_persistence()
    for dimension in (0, 1):
        bars = tree.persistence_intervals_in_dimension(dimension).reshape(-1, 2)
        bars = bars[np.isfinite(bars[:, 1])]
        bars = np.where(bars > mirror / 2, mirror - bars, bars)
        yield bars[abs(bars[:, 0] - bars[:, 1]) > 1e-9]


@given(batches, st.integers(0, 1000), st.booleans())
def test_edge_values_are_honoured_in_both_directions(graphs, seed, tied):
    values = draw_values(len(graphs.edges), seed, tied)
    found = Sweeps.of_edges(graphs, values, 1e-9).diagrams("extended")
    for index, (graph, own) in enumerate(
        zip(graphs, np.split(values, graphs.edge_offsets[1:-1]), strict=True)
    ):
        for dimension, bars in enumerate(coned_bars(graph, own)):
            assert_same_bars(found[index][f"H{dimension}"], bars)


def test_four_cycle():
    square = pack([nx.cycle_graph(4)])
    ordinary, extended = (of_nodes(square, [0, 1, 2, 1], kind)[0] for kind in ("ordinary", "extended"))
    assert {name: bars.tolist() for name, bars in ordinary.items()} == {"H0": [[0, inf]], "H1": [[2, inf]]}
    assert {name: bars.tolist() for name, bars in extended.items()} == {"H0": [[0, 2]], "H1": [[2, 0]]}
    assert of_nodes(pack([nx.cycle_graph(4)] * 2), [0, 1, 2, 1, 5, 5, 5, 5], "union").parts[
        "H1"
    ].values.tolist() == [[2, 3], [5, 6]]


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_rounding_noise_makes_no_bar_and_flat_classes_stay_visible(unit):
    values = unit * (3 + 1e-14 * np.random.default_rng(0).normal(size=5))
    found = of_nodes(pack([nx.complete_graph(5)]), values, "kinds")[0]
    assert {name: len(bars) for name, bars in found.items() if len(bars)} == {"Flat0": 1, "Flat1": 6}
    np.testing.assert_allclose(found["Flat1"], [[3 * unit, inf]] * 6)


def test_a_graph_of_large_values_does_not_blur_its_neighbour_in_the_batch():
    found = of_nodes(pack([nx.path_graph(2)] * 2), [1e12, 2e12, 0, 1e-3], "extended")
    assert found[1]["H0"].tolist() == [[0, 1e-3]]


def test_a_ladder_has_one_short_bar_for_each_square():
    rungs = 5000
    graphs = pack([nx.ladder_graph(rungs)])
    found = of_nodes(graphs, np.tile(np.arange(rungs), 2), "kinds")[0]
    assert_same_bars(found["Ext1"], np.column_stack([np.arange(1, rungs), np.arange(rungs - 1)]))


class Neighbours(NodeFiltration):
    def node_values(self, graph):
        return graph.degrees().tolist()


class EndDegrees(EdgeFiltration):
    sign: int = 1

    def edge_values(self, graph):
        return self.sign * graph.degrees()[graph.edges].sum(axis=1)


def test_an_author_writes_one_function_of_one_graph():
    graphs = pack([nx.empty_graph(2), nx.path_graph(4)])
    assert_same_bars(Neighbours().diagrams(graphs)[1]["H0"], [(1, 2), (1, 2)])
    negative = EndDegrees(-1, persistence="ordinary").diagrams(graphs)
    assert_same_bars(negative[0]["H0"], [(0, inf), (0, inf)])
    assert_same_bars(negative[1]["H0"], [(-4, inf)])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (lambda graph: np.ones(2), r"shape \(2,\), and \(3,\) is needed"),
        (lambda graph: [np.nan if graph.n_nodes == 3 else 1] * graph.n_nodes, "the value nan"),
        (lambda graph: [1 / (3 - graph.n_nodes)] * graph.n_nodes, "ZeroDivisionError"),
    ],
)
def test_bad_values_name_the_filtration_and_the_sample(values, message):
    class Broken(NodeFiltration):
        def node_values(self, graph):
            return values(graph)

    with pytest.raises(SampleError, match=f"sample 1: filtration 'Broken'.*{message}"):
        Broken().diagrams(pack([nx.path_graph(2), nx.path_graph(3)]))


def test_unknown_persistence_is_refused():
    with pytest.raises(PalaceError, match="extended, ordinary, kinds or union"):
        Neighbours(persistence="zigzag")
