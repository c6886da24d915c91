from enum import Enum
from hashlib import blake2b

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from palace_core.data import Graph
from palace_core.errors import PalaceWarning, SampleError
from palace_plugins.kinds import GraphKind
from palace_plugins.kinds.labels import label_codes

PATH = Graph(3, [(0, 1), (1, 2)])
LINKS = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=25)


def molecule():
    graph = nx.Graph()
    graph.add_node("a", element="C", ring=True, charge=0.5, pos=(0, 1))
    graph.add_node("b", element="C", ring=False, charge=-1, pos=(2, 3))
    graph.add_node("c", element="O", ring=False, charge=0, pos=(4, 5))
    graph.add_edges_from([("c", "b", {"order": 2}), ("a", "b", {"order": 1})])
    return graph


def forms(links):
    """One graph on 8 nodes, as each library holds it."""
    counts = np.zeros((8, 8), dtype=int)
    for link in links:
        counts[link] = 1
    yield from (Graph(8, links), Graph(8, np.array(links, dtype=float)), counts, counts.astype(bool).tolist())
    yield from (sparse.csr_matrix(counts), sparse.coo_array(counts), sparse.lil_matrix(counts))
    names = ["z", ("tuple", 1), 5, 2.5, frozenset(), "a", 0, -1]
    for cls in (nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph):
        graph = cls()
        graph.add_nodes_from(names)
        graph.add_edges_from((names[u], names[v]) for u, v in links)
        yield graph


@given(LINKS)
def test_every_form_gives_the_same_simple_undirected_graph(links):
    expected = sorted({(min(link), max(link)) for link in links if link[0] != link[1]})
    batch = GraphKind().pack(list(forms(links)))
    assert [(graph.n_nodes, list(map(tuple, graph.edges))) for graph in batch] == [(8, expected)] * 11


def test_a_stored_zero_is_no_edge():
    matrix = sparse.csr_matrix(([0, 1], ([0, 1], [1, 2])), shape=(3, 3))
    assert GraphKind().pack([matrix]).edges.tolist() == [[1, 2]]
    assert matrix.nnz == 2


def test_packed_arrays_are_private_and_contiguous():
    given = {
        "edges": np.array([[0, 1], [1, 2]]).T,
        "node_labels": np.arange(3),
        "edge_labels": np.arange(2),
        "node_attributes": np.ones((2, 3)).T,
    }
    batch = GraphKind().pack([Graph(3, **given)])
    for name, array in given.items():
        packed = getattr(batch, name)
        assert packed.flags.carray
        assert packed.dtype == array.dtype
        assert not np.shares_memory(packed, array)
    assert GraphKind().signature(batch) == {"node labels": True, "edge labels": True, "node attributes": 2}


@pytest.mark.filterwarnings("error")
def test_networkx_data_is_read_from_label_and_attributes():
    graph = nx.MultiDiGraph()
    graph.add_node("x", label=7, attributes=[1.5, 2], name="ignored")
    graph.add_node("y", label=-2, attributes=np.array([3, 4]))
    graph.add_edges_from([("y", "x", {"label": 5}), ("x", "y", {"label": 9}), ("x", "x")])
    packed = GraphKind().pack([graph])[0]
    assert packed.node_labels.tolist() == [7, -2]
    assert packed.node_attributes.tolist() == [[1.5, 2], [3, 4]]
    assert packed.edge_labels.tolist() == [5]


def test_options_name_other_keys():
    kind = GraphKind(node_label="element", edge_label="order", node_attributes="charge+pos")
    packed = kind.pack([molecule()])[0]
    assert packed.node_labels.tolist() == label_codes(["C", "C", "O"]).tolist()
    assert packed.edge_labels.tolist() == [1, 2]
    assert packed.node_attributes.tolist() == [[0.5, 0, 1], [-1, 2, 3], [0, 4, 5]]
    assert len(set(kind.fresh(node_label="element+ring").pack([molecule()]).node_labels)) == 3
    with pytest.raises(SampleError, match="3 of its 3 nodes have no 'atom'"):
        GraphKind(node_label="atom").pack([molecule()])


@pytest.mark.parametrize(
    ("graph", "unused"),
    [
        (molecule(), "edge data 'order', node data 'charge', node data 'element'"),
        (np.array([[0, 2, 1], [2, 0, 0], [1, 0, 0]]), "edge weights"),
    ],
)
def test_data_that_goes_unused_is_pointed_out(graph, unused):
    with pytest.warns(PalaceWarning, match=unused):
        assert GraphKind().pack([graph]).node_labels is None


def test_a_graph_without_edges_suits_graphs_with_edge_labels():
    lone = nx.empty_graph(1)
    assert GraphKind().pack([lone, Graph(2, [(0, 1)], edge_labels=[4]), lone]).edge_labels.tolist() == [4]
    assert "edge labels" not in GraphKind().signature(GraphKind().pack([lone]))


def test_whole_numbers_keep_their_value_in_any_type():
    for labels in ([6, -1], [6.0, -1.0], ["6", "-1"], np.array([6, -1], np.int8), np.array([[6], [-1]])):
        assert label_codes(labels).tolist() == [6, -1]
    assert label_codes(pd.Series([6, -1], index=[1, 0], dtype="category")).tolist() == [6, -1]


def test_text_is_hashed_by_a_rule_that_saved_models_rely_on():
    expected = int.from_bytes(blake2b(b"text Cl", digest_size=8).digest(), "little", signed=True)
    element = Enum("Element", {"CHLORINE": "Cl"})
    for labels in (["Cl"], [b"Cl"], np.array(["Cl"]), np.array(["Cl"], dtype=object), [element.CHLORINE]):
        assert label_codes(labels).tolist() == [expected]


def test_different_labels_get_different_codes_whatever_their_company():
    labels = ["C", "c", "", "06", 6, 6.5, 2**70, ("C", 1), (1, "C"), ["C", 2], np.array([1, 2]), np.inf]
    codes = label_codes(labels).tolist()
    assert len(set(codes)) == len(labels)
    assert codes == [label_codes([label])[0] for label in labels]


def partly_labelled():
    graph = nx.path_graph(3)
    graph.nodes[2]["label"] = "C"
    return graph


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (nx.Graph(), "no nodes"),
        (Graph(2.5, []), "n_nodes must be an integer"),
        (Graph(3, [(0, 3)]), "names node 3, and the nodes are 0 to 2"),
        (Graph(3, [(0, -1)]), "names node -1"),
        (Graph(3, [(0, 1.5)]), "whole node numbers"),
        (Graph(3, [(0, np.nan)]), "whole node numbers"),
        (Graph(3, [("a", "b")]), "real numbers"),
        (Graph(3, [[0, 1, 2], [1, 2, 0]]), r"shape \(edges, 2\)"),
        (Graph(3, [], node_labels=[1, 2]), "3 nodes and 2 node labels"),
        (Graph(3, [(0, 1)], edge_labels=[1, 2]), "1 edges and 2 edge labels"),
        (Graph(1, [], node_labels=[None]), "not None"),
        (Graph(1, [], node_labels=[np.nan]), "not nan"),
        (Graph(1, [], node_labels=[{"a": 1}]), "a label is text"),
        (Graph(1, [], node_labels={0: "C"}), "not a dict"),
        (Graph(1, [], node_labels=["C"]), "it has node labels, and the samples before it have no node"),
        (Graph(2, [], node_attributes=[[1.0]]), "2 nodes and node attributes of shape"),
        (Graph(2, [], node_attributes=[1.0, np.nan]), "row 1 has NaN"),
        (Graph(1, [], node_attributes=[[1.0, 2.0]]), "it has 2 node attributes"),
        (partly_labelled(), "2 of its 3 nodes have no 'label'"),
        (np.ones((3, 2)), "adjacency matrix is square"),
        (sparse.csr_matrix((3, 2)), "adjacency matrix is square"),
        (np.full((2, 2), np.inf), "finite"),
    ],
)
def test_a_bad_graph_is_named_with_its_cause(graph, cause):
    with pytest.raises(SampleError, match=f"sample 1: .*{cause}"):
        GraphKind().pack([PATH, graph])
