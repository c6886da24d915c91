"""Each node and edge function against NetworkX or its definition."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from graphs.graph_cases import assert_same_bars, networks, pack, shuffled, zoo
from graphs.references import REFERENCES, STRUCTURAL
from hypothesis import given
from hypothesis import strategies as st

from palace_core.catalog import installed
from palace_core.data import Graphs, offsets_of
from palace_core.errors import PalaceError, SampleError
from palace_core.graph_filtrations import NodeFiltration
from palace_plugins.filtrations.graphs import palace_filtrations
from palace_plugins.kinds.labels import label_codes


def build(spec):
    return installed().build("filtration", spec)


def assert_like_reference(spec, originals):
    filtration, graphs = build(spec), pack(originals)
    answers = list(map(REFERENCES[spec], originals))
    if isinstance(filtration, NodeFiltration):
        found, keys = filtration.packed_node_values(graphs), [range(graph.n_nodes) for graph in graphs]
    else:
        found, keys = filtration.packed_edge_values(graphs), [map(tuple, graph.edges) for graph in graphs]
    expected = [answer[key] for answer, own in zip(answers, keys, strict=True) for key in own]
    np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-11, err_msg=spec)


def test_every_filtration_has_a_reference():
    assert {type(build(spec)) for spec in REFERENCES} == set(palace_filtrations())


@pytest.mark.parametrize("spec", REFERENCES)
def test_values_equal_the_reference(spec):
    assert_like_reference(spec, zoo())


@given(st.lists(networks(9), min_size=1, max_size=2))
def test_values_on_random_graphs(originals):
    for spec in STRUCTURAL:
        assert_like_reference(spec, originals)


def test_eigenvector_is_that_of_networkx_on_a_connected_graph():
    network = nx.Graph(nx.karate_club_graph().edges)
    expected = nx.eigenvector_centrality_numpy(network)
    found = build("eigenvector").packed_node_values(pack([network]))
    np.testing.assert_allclose(found, [expected[node] for node in range(len(network))], rtol=1e-9)


@pytest.mark.parametrize("spec", ["heat-kernel:10", "return-probability:4"])
def test_a_dense_graph_among_sparse_ones(spec):
    dense = nx.disjoint_union(nx.gnp_random_graph(70, 0.8, seed=0), nx.empty_graph(1))
    assert_like_reference(spec, [nx.path_graph(5), dense, nx.star_graph(4)])


def test_heat_kernel_of_a_huge_star():
    leaves, t = 100_000, 2
    values = build(f"heat-kernel:{t}").packed_node_values(pack([nx.star_graph(leaves)]))
    hub = (1 + np.exp(-2 * t)) / 2
    np.testing.assert_allclose(values, [hub] + [(hub + (leaves - 1) * np.exp(-t)) / leaves] * leaves)


def test_a_time_gives_the_same_values_whichever_others_share_its_work():
    alone = build("heat-kernel:1").packed_node_values(pack(zoo()))
    graphs = pack(zoo())
    build("heat-kernel:100").packed_node_values(graphs)
    np.testing.assert_array_equal(build("heat-kernel:1").packed_node_values(graphs), alone)


@pytest.mark.parametrize("spec", REFERENCES)
def test_neither_node_order_nor_the_batch_matters(spec):
    filtration, originals = build(spec).fresh(persistence="kinds"), zoo()
    graphs = pack(originals)
    together = filtration.diagrams(graphs)
    reordered = filtration.diagrams(pack([shuffled(network) for network in originals]))
    for index in range(len(graphs)):
        alone = filtration.diagrams(graphs[index : index + 1])[0]
        for name, bars in together[index].items():
            assert sorted(bars.tolist()) == sorted(alone[name].tolist())
            assert_same_bars(reordered[index][name], bars, f"{name} of graph {index}")


@pytest.mark.parametrize("spec", [spec for spec in STRUCTURAL if spec != "heat-kernel:10000"])
def test_a_symmetric_graph_has_only_flat_classes(spec):
    symmetric = [nx.hypercube_graph(9), nx.cycle_graph(301), nx.complete_graph(60)]
    graphs = pack([shuffled(nx.convert_node_labels_to_integers(network)) for network in symmetric])
    parts = build(spec).fresh(persistence="kinds").diagrams(graphs).parts
    assert {name for name, bars in parts.items() if len(bars.values)} == {"Flat0", "Flat1"}


def path_with(**data):
    size = len(next(iter(data.values())))
    links = np.column_stack([np.arange(size - 1), np.arange(1, size)])
    return Graphs(offsets_of([size]), offsets_of([size - 1]), links, **data)


def test_label_diffusion_expands_by_count_then_value():
    graphs = path_with(node_labels=np.array([9, 9, 9, 2**62 + 1, 2**62 + 1, -4, -4, 0]))
    members = build("label-diffusion:count=3,steps=1").expand(graphs)
    assert [m.spec() for m in members] == [f"label-diffusion:label={n},steps=1" for n in (9, -4, 2**62 + 1)]
    assert members[0].expand(graphs) == [members[0]]


@pytest.mark.parametrize(
    ("by", "labels", "expected"),
    [
        ("pair", [7, 7, 5, 5, 5, 7], ["label=5,degree=2", "label=7,degree=1", "label=7,degree=2"]),
        ("degree", [7, 7, 5, 5, 5, 7], ["degree=2", "degree=1"]),
        ("pair", None, ["degree=2", "degree=1"]),
    ],
)
def test_label_diffusion_expands_into_degrees_and_pairs(by, labels, expected):
    graphs = pack([nx.path_graph(6)])
    graphs.node_labels = labels and np.array(labels)
    members = build(f"label-diffusion:by={by}").expand(graphs)
    assert [member.spec() for member in members] == [f"label-diffusion:{one}" for one in expected]
    members[0].check(graphs)


@pytest.mark.parametrize("has_labels", [True, False])
def test_neighbourhoods_are_the_commonest_stars(has_labels):
    originals = [network if has_labels else nx.Graph(list(network.edges)) for network in zoo()[1:10]]
    stars = []
    for network in originals:
        labels = {node: data.get("label", network.degree(node)) for node, data in network.nodes(data=True)}
        for node in range(len(network)):
            arms = sorted((labels[other], edge.get("label")) for other, edge in network[node].items())
            stars.append((labels[node], *arms))
    graphs, counts = pack(originals), Counter(stars)
    members = build("label-diffusion:by=neighbourhood,count=6,steps=0").expand(graphs)
    marked = [np.flatnonzero(build(member.spec()).packed_node_values(graphs)) for member in members]
    assert [len(nodes) for nodes in marked] == [count for _, count in counts.most_common(6)]
    for nodes in marked:
        assert nodes.tolist() == [node for node, star in enumerate(stars) if star == stars[nodes[0]]]


def test_a_label_may_be_text_or_absent_from_a_graph():
    graphs = path_with(node_labels=label_codes(["C", "N", "C"]))
    assert build("label-diffusion:N,steps=0").packed_node_values(graphs).tolist() == [0, 1, 0]
    assert build("label-diffusion:O").packed_node_values(graphs).tolist() == [0, 0, 0]


def test_node_attribute_expands_into_the_columns_that_vary():
    graphs = path_with(node_attributes=np.array([[1.0, 5, 0], [2, 5, 1]]))
    assert [member.index for member in build("node-attribute").expand(graphs)] == [0, 2]
    with pytest.raises(PalaceError, match="index must be below 3"):
        build("node-attribute:3").check(graphs)


def test_attributes_far_from_zero_keep_their_bars():
    graphs = path_with(node_attributes=1.7e9 + np.array([[0], [0.5], [0.25]]))
    assert_same_bars(build("node-attribute:0").diagrams(graphs)[0]["H0"] - 1.7e9, [(0, 0.5), (0.25, 0.5)])


@pytest.mark.parametrize(
    ("spec", "missing"),
    [("node-label", "labels"), ("label-diffusion", "labels"), ("node-attribute", "attributes")],
)
def test_what_is_missing_is_named(spec, missing):
    graphs = pack([nx.path_graph(3)])
    with pytest.raises(PalaceError, match=f"'{spec}' needs node {missing}"):
        build(spec).expand(graphs)[0].check(graphs)


@pytest.mark.parametrize(
    "spec", ["heat-kernel:0", "heat-kernel:nan", "return-probability:-1", "label-diffusion:count=0"]
)
def test_bad_options_are_refused(spec):
    with pytest.raises(PalaceError, match="must be"):
        build(spec)


def test_huge_graphs_are_refused_by_global_functions_alone():
    graphs = path_with(node_labels=np.zeros(400_000, dtype=np.int64))
    for spec in ("heat-kernel", "betweenness", "eccentricity", "return-probability:100"):
        with pytest.raises(SampleError, match=r"400,000 nodes.*return-probability"):
            build(spec).check(graphs)
    local = build("return-probability:2")
    local.check(graphs)
    np.testing.assert_allclose(local.packed_node_values(graphs)[2:-2], 3 / 8)


def test_two_joined_hubs_are_too_dense_for_ollivier_ricci():
    graphs = pack([nx.path_graph(2), nx.complete_bipartite_graph(2, 8000)])
    build("ollivier-ricci").check(graphs)
    joined = Graphs.simplified(graphs.node_offsets, np.vstack([graphs.links(), [[2, 3]]]))
    with pytest.raises(SampleError, match=r"sample 1: too dense.*forman-ricci"):
        build("ollivier-ricci").check(joined)
