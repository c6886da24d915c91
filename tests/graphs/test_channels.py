from collections import Counter

import networkx as nx
import numpy as np
import pytest
from graphs.graph_cases import labelled, networks, pack, shuffled, zoo
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import special_ortho_group

from palace_core.data import Clouds, Distances
from palace_plugins.channels import CloudGeometry, GraphGeometry, WeisfeilerLehman


def plain_wl(originals, rounds, edge_labels):
    vocabulary, histograms = {}, []
    for network in originals:
        labels = {node: data.get("label", network.degree(node)) for node, data in network.nodes(data=True)}
        histogram = Counter((0, label) for label in labels.values())
        for done in range(1, rounds + 1):
            around = {
                node: sorted(
                    (labels[other], edge_labels * e.get("label", 0)) for other, e in network[node].items()
                )
                for node in network
            }
            labels = {n: vocabulary.setdefault((labels[n], *around[n]), len(vocabulary)) for n in network}
            histogram.update((done, label) for label in labels.values())
        histograms.append(histogram)
    return np.array([[(a & b).total() / (a | b).total() for b in histograms] for a in histograms])


def gram_of(channel, batch):
    described = channel.describe(batch)
    channel.fit(described)
    return channel.gram(described, described)


@given(st.lists(networks(), min_size=1, max_size=6), st.integers(0, 4), st.booleans(), st.booleans())
def test_wl_equals_its_definition(originals, rounds, has_labels, edge_labels):
    if has_labels:
        originals = [labelled(network) for network in originals]
    found = gram_of(WeisfeilerLehman(rounds, edge_labels), pack(originals))
    np.testing.assert_array_equal(found, plain_wl(originals, rounds, edge_labels))


def test_wl_with_common_and_rare_labels_in_any_shape():
    originals = [
        labelled(nx.gnm_random_graph(5 + seed % 40, 6 + seed % 45, seed), seed) for seed in range(90)
    ]
    channel = WeisfeilerLehman(rounds=2)
    described, expected = channel.describe(pack(originals)), plain_wl(originals, 2, True)
    np.testing.assert_array_equal(channel.gram(described, described), expected)
    for rows, columns in [(slice(3, 4), slice(None)), (slice(None), slice(7)), (slice(50), slice(30, None))]:
        np.testing.assert_array_equal(
            channel.gram(described[rows], described[columns]), expected[rows, columns]
        )


@pytest.mark.parametrize("channel", [WeisfeilerLehman(), GraphGeometry()])
def test_neither_node_order_nor_the_batch_matters(channel):
    graphs = pack(zoo())
    gram = gram_of(channel, graphs)
    np.testing.assert_allclose(gram_of(channel, pack([shuffled(network) for network in zoo()])), gram)
    assert np.linalg.eigvalsh(gram).min() > -1e-12
    for index in range(len(graphs)):
        alone = channel.gram(channel.describe(graphs[index : index + 1]), channel.describe(graphs))
        np.testing.assert_allclose(alone[0], gram[index], atol=1e-10)


@pytest.mark.parametrize("channel", [WeisfeilerLehman(), GraphGeometry()])
def test_an_unseen_label_makes_a_graph_less_alike(channel):
    training = pack(zoo())
    gram_of(channel, training)
    novel = training[3:4]
    novel.node_labels[0] = -(2**62) - 7
    assert 0 < channel.gram(channel.describe(novel), channel.describe(training))[0, 3] < 0.99


def test_graph_geometry_sees_degrees_and_not_cycles():
    two_triangles = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    gram = gram_of(GraphGeometry(), pack([nx.cycle_graph(6), two_triangles, nx.star_graph(5)]))
    assert gram[0, 1] == pytest.approx(1)
    assert gram[0, 2] < 0.5


def some_clouds():
    rng = np.random.default_rng(0)
    lattice = np.indices((3, 3, 3)).reshape(3, -1).T.astype(float)
    return [lattice, np.ones((1, 3)), *(rng.normal(size=(10 * n, 3)) * [n, 1, 1] for n in range(1, 6))]


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_cloud_geometry_ignores_units_rigid_motion_and_order(unit):
    rotation = special_ortho_group.rvs(3, random_state=0)
    moved = [unit * (cloud[::-1] @ rotation + 100) for cloud in some_clouds()]
    gram = gram_of(CloudGeometry(), Clouds.of(some_clouds()))
    np.testing.assert_allclose(gram_of(CloudGeometry(), Clouds.of(moved)), gram, atol=1e-9)
    assert gram[np.triu_indices(len(gram), 1)].max() < 0.95


def test_cloud_geometry_sees_size_and_not_rounding():
    cloud = some_clouds()[3]
    assert gram_of(CloudGeometry(), Clouds.of([cloud, 2 * cloud]))[0, 1] < 0.5
    np.testing.assert_array_equal(gram_of(CloudGeometry(), Clouds.of([cloud, cloud + 0.1])), 1)


def test_distances_give_the_spread_and_histogram_of_their_cloud():
    cloud = some_clouds()[3]
    of_cloud = CloudGeometry().describe(Clouds.of([cloud]))[0]
    of_matrix = CloudGeometry().describe(Distances.of([cdist(cloud, cloud).ravel()]))[0]
    np.testing.assert_allclose(np.delete(of_matrix, [2, 3, 4]), np.delete(of_cloud, [2, 3, 4]), atol=1e-12)
