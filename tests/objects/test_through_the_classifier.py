import subprocess
import sys
from importlib.util import find_spec

import networkx as nx
import numpy as np
import pytest
from gudhi.sklearn.rips_persistence import RipsPersistence
from ripser import ripser
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.pipeline import make_pipeline

from palace_core import (
    DiagramTransformer,
    EmbeddingTransformer,
    Graph,
    PalaceClassifier,
    PalaceError,
    compute_diagrams,
)
from palace_core.engine.samples import as_batch

LABELS = np.arange(24) % 2
TRAIN, TEST = slice(16), slice(16, None)


def fitted(samples, **options):
    return PalaceClassifier(risk=None, n_jobs=1, **options).fit(samples[TRAIN], LABELS[TRAIN])


@pytest.fixture(scope="module")
def clouds():
    """Rings and blobs."""
    points = np.random.default_rng(0).normal(size=(len(LABELS), 30, 2))
    points[LABELS == 1] /= np.linalg.norm(points[LABELS == 1], axis=2, keepdims=True)
    return points


@pytest.fixture(scope="module")
def graphs():
    """Cycles and stars, with labels."""
    graphs = [(nx.cycle_graph if label else nx.star_graph)(5 + row % 5) for row, label in enumerate(LABELS)]
    for graph in graphs:
        nx.set_node_attributes(graph, {node: "CNO"[node % 3] for node in graph}, "element")
        nx.set_edge_attributes(graph, "single", "label")
    return graphs


@pytest.mark.parametrize(
    ("sample", "kind"),
    [
        (np.ones((3, 3)), "clouds"),
        ([[0, 1], [2, 3]], "clouds"),
        ([(0, 1), (2, 3)], "clouds"),
        (list(np.ones((3, 2))), "clouds"),
        (Graph(1, []), "graphs"),
        (nx.path_graph(2), "graphs"),
        (sparse.eye(3), "graphs"),
        ([(0, (0.0, 1.0))], "diagrams"),
        ([np.ones((3, 2))], "diagrams"),
    ],
)
def test_the_kind_is_told_from_the_objects(sample, kind):
    assert as_batch([sample])[0].kind == kind


def test_packing_imports_no_other_library():
    code = (
        "import sys; from palace_core.engine.samples import as_batch; as_batch([[[0, 1]]]);"
        "print(*{'networkx', 'pandas', 'torch', 'gtda'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_diagrams_from_ripser_are_classified(clouds):
    diagrams = [ripser(cloud) for cloud in clouds]
    model = fitted(diagrams)
    np.testing.assert_array_equal(model.predict(diagrams[TEST]), LABELS[TEST])
    tagged = [(dimension, tuple(bar)) for dimension, bars in enumerate(diagrams[0]["dgms"]) for bar in bars]
    np.testing.assert_allclose(model.decision_function([tagged]), model.decision_function(diagrams[:1]))
    assert np.isfinite(model.decision_function([[]])).all()
    with pytest.raises(PalaceError, match="named diagrams"):
        model.predict([diagrams[0]["dgms"][1]])


def test_distance_matrices_score_as_their_clouds_do(clouds):
    matrices = [cdist(cloud, cloud) for cloud in clouds]
    options = {"filtration": "rips", "normalize": True}
    np.testing.assert_allclose(
        fitted(matrices, input="distances", **options).decision_function(matrices[TEST]),
        fitted(clouds, **options).decision_function(clouds[TEST]),
        atol=1e-4,
    )


def test_a_saved_model_reads_the_keys_that_it_was_trained_on(graphs, tmp_path):
    fitted(graphs, input="graphs:node_label=element").save(tmp_path / "model")
    model = PalaceClassifier.load(tmp_path / "model")
    np.testing.assert_array_equal(model.predict(graphs[TEST]), LABELS[TEST])

    renamed = nx.Graph()
    renamed.add_nodes_from((f"n{node}", data) for node, data in reversed(list(graphs[0].nodes(data=True))))
    renamed.add_edges_from((f"n{v}", f"n{u}", data) for u, v, data in graphs[0].edges(data=True))
    np.testing.assert_allclose(*model.decision_function([renamed, graphs[0]]), atol=1e-6)
    assert np.isfinite(model.decision_function([Graph(1, [], node_labels=["unseen"])])).all()
    with pytest.raises(PalaceError, match="node labels"):
        model.predict([Graph(1, [])])


@pytest.mark.skipif(find_spec("gtda") is not None, reason="giotto-tda is installed")
def test_a_missing_extra_gives_the_command_that_installs_it(clouds):
    with pytest.raises(PalaceError, match=r'pip install "\.\[giotto\]"'):
        compute_diagrams(clouds, "giotto-rips")


def test_gudhis_transformer_can_stand_in_for_ours(clouds):
    theirs, ours = (
        make_pipeline(first, EmbeddingTransformer()).fit(clouds[TRAIN], LABELS[TRAIN]).transform(clouds[TEST])
        for first in (RipsPersistence([0, 1]), DiagramTransformer("rips", n_jobs=1))
    )
    assert ours.any()
    np.testing.assert_allclose(theirs, ours, atol=1e-4)
