import zipfile

import numpy as np
import pytest

from palace_core import PalaceClassifier, PalaceError, PalaceWarning, load_dataset
from palace_core.engine.samples import as_batch

torch = pytest.importorskip("torch")
pyg = pytest.importorskip("torch_geometric")
Data = pyg.data.Data

EDGES = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])
POSITIONS = torch.tensor([[0.0, 1.0], [2.0, 3.0], [4.0, 5.0]], requires_grad=True)


class UnzippedTU(pyg.datasets.TUDataset):
    def download(self):
        pytest.fail(f"{self.raw_dir} lacks the files, and tests download nothing")


def both_readers(name, data_folder, root):
    raw = root / name / "raw"
    raw.mkdir(parents=True)
    with zipfile.ZipFile(data_folder / f"{name}.zip") as archive:
        for member in archive.namelist():
            if member.endswith(".txt"):
                (raw / member.rpartition("/")[2]).write_bytes(archive.read(member))
    return load_dataset(name), UnzippedTU(str(root), name)


def packed(data, input=None):
    return as_batch([data], input)[0][0]


def test_nci1_gets_the_same_predictions_through_either_reader(data_folder, tmp_path):
    ours, theirs = both_readers("NCI1", data_folder, tmp_path)
    graphs = as_batch(theirs)[0]
    np.testing.assert_array_equal(graphs.node_offsets, ours.samples.node_offsets)
    np.testing.assert_array_equal(graphs.edges, ours.samples.edges)
    np.testing.assert_array_equal(graphs.node_labels + 1, ours.samples.node_labels)

    train, test = np.arange(0, len(theirs), 12), np.arange(5, len(theirs), 12)
    our_model = PalaceClassifier(n_jobs=1).fit(ours.samples[train], ours.labels[train])
    their_model = PalaceClassifier(n_jobs=1).fit(theirs[train], theirs[train].y)
    np.testing.assert_array_equal(their_model.predict(theirs[test]), our_model.predict(ours.samples[test]))
    scores = our_model.decision_function(ours.samples[test])
    np.testing.assert_allclose(their_model.decision_function(theirs[test]), scores, atol=1e-6)
    np.testing.assert_allclose(their_model.decision_function([theirs[5]]), scores[:1], atol=1e-6)


def test_mutag_keeps_its_node_and_edge_labels(data_folder, tmp_path):
    ours, theirs = both_readers("MUTAG", data_folder, tmp_path)
    graphs = as_batch(list(theirs))[0]
    np.testing.assert_array_equal(graphs.node_labels, ours.samples.node_labels)
    np.testing.assert_array_equal(graphs.edge_labels, ours.samples.edge_labels)


@pytest.mark.parametrize(
    "x",
    [torch.eye(5)[[4, 0, 4]], torch.eye(9, dtype=int)[[4, 0, 4]], torch.tensor([4, 0, 4]).reshape(3, 1)],
)
def test_one_hot_and_integer_x_are_labels(x):
    graph = packed(Data(x=x, edge_index=EDGES))
    assert (graph.node_labels.tolist(), graph.node_attributes) == ([4, 0, 4], None)
    assert graph.edges.tolist() == [[0, 1], [1, 2]]


def test_a_row_of_categories_is_one_label_whatever_the_other_rows():
    x = torch.tensor([[1.0, 1, 0], [0, 1, 0], [1, 1, 0]])
    labels = packed(Data(x=x, edge_index=EDGES)).node_labels
    assert labels[0] == labels[2] != labels[1]
    assert packed(Data(x=x[1:2])).node_labels.tolist() == [labels[1]]


def test_real_valued_x_is_attributes():
    with pytest.warns(PalaceWarning, match="edge_attr"):
        graph = packed(Data(x=POSITIONS, edge_index=EDGES, edge_attr=torch.ones(4, 1)))
    assert (graph.node_labels, graph.edge_labels) == (None, None)
    assert graph.node_attributes.tolist() == POSITIONS.tolist()


def test_options_name_other_fields_and_the_target_is_never_read():
    data = Data(z=torch.tensor([6, 8, 6]), pos=POSITIONS, edge_index=EDGES, label=torch.ones(3), y=1)
    assert packed(data).node_labels is None
    graph = packed(data, "graphs:node_label=z,node_attributes=pos")
    assert (graph.node_labels.tolist(), graph.node_attributes.tolist()) == ([6, 8, 6], POSITIONS.tolist())
    with pytest.raises(PalaceError, match="sample 0: it has no 'atom'"):
        packed(data, "graphs:node_label=atom")


def test_naming_attributes_keeps_the_labels_in_x():
    data = Data(x=torch.eye(3), pos=POSITIONS, edge_index=EDGES)
    assert packed(data, "graphs:node_attributes=pos").node_labels.tolist() == [0, 1, 2]
    assert packed(data, "graphs:node_attributes=x").node_labels is None


def test_isolated_nodes_count():
    assert packed(Data(edge_index=EDGES, num_nodes=5)).n_nodes == 5


def test_pos_is_a_cloud_unless_there_are_edges():
    assert packed(Data(pos=POSITIONS)).tolist() == packed(POSITIONS).tolist() == POSITIONS.tolist()
    assert packed(Data(pos=POSITIONS, edge_index=EDGES)).n_nodes == 3
    assert packed(Data(pos=POSITIONS, edge_index=EDGES), "clouds").tolist() == POSITIONS.tolist()
    with pytest.raises(PalaceError, match="no `pos`"):
        packed(Data(edge_index=EDGES, num_nodes=3), "clouds")


def test_edges_in_another_field_are_not_lost_silently():
    data = pyg.transforms.ToSparseTensor()(Data(edge_index=EDGES, num_nodes=3))
    with pytest.raises(PalaceError, match="edge_index"):
        packed(data)


def test_a_loaders_batch_is_not_read_as_one_graph():
    batch = pyg.data.Batch.from_data_list([Data(edge_index=EDGES, num_nodes=3)] * 2)
    with pytest.raises(PalaceError, match="to_data_list"):
        packed(batch)
