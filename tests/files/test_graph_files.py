import networkx as nx
import numpy as np
import pandas as pd
import pytest
from files.file_cases import TU, loaded, one, saved, written, zipped

from palace_core import PalaceError, load_dataset

KITE = nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3)])
NAMED = "ann,bob\nbob,cy\ncy,ann\ncy,di\n"
NUMBERED = "1,2\n2,3\n3,1\n3,40\n"


def as_networkx(graph):
    plain = nx.empty_graph(graph.n_nodes)
    plain.add_edges_from(graph.edges.tolist())
    return plain


EDGE_LISTS = {
    "bare.csv": NAMED,
    "numbers.csv": NUMBERED,
    "header.csv": "Source,Target\n" + NAMED,
    "short header.csv": "u,v\n" + NAMED,
    "any header above numbers.csv": "gene a,gene b\n" + NUMBERED,
    "title.csv": "Friends\n\nfrom,to\n" + NAMED,
    "pandas.csv": nx.to_pandas_edgelist(KITE).assign(weight=0.5)[["weight", "target", "source"]].to_csv(),
    "NA and 007.csv": "NA,007\n007,7\n7,NA\n7,Namibia\n",
    "long numbers.txt": "".join(f"{2**60 + u} {2**60 + v}\n" for u, v in KITE.edges),
    "networkx.edgelist": saved(lambda file: nx.write_edgelist(KITE, file)),
    "snap.edges": "# Nodes: 4 Edges: 4\n# FromNodeId\tToNodeId\n" + NUMBERED.replace(",", "\t"),
    "repeats and a loop.tsv": (NUMBERED + "2,1\n1,1\n").replace(",", "\t"),
    "nodes called source and target.edgelist": "source target\ntarget c\nc source\nc d\n",
    "matrix.npy": saved(np.save, nx.to_numpy_array(KITE)),
}


@pytest.mark.parametrize("name", EDGE_LISTS)
def test_edge_lists(tmp_path, name):
    assert nx.is_isomorphic(as_networkx(one(tmp_path, name, EDGE_LISTS[name], input="graphs")), KITE)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("left,right\n" + NAMED, "line 1 could be a header or an edge; give --columns left,right"),
        (NAMED + "di,\n", "line 5, column 2 is empty"),
        (NUMBERED + "NA,2\n", "line 5, column 1 is 'NA', among numbered nodes"),
        ("0,5,7\n1,7,9\n2,9,5\n", "could be an index"),
        ("0,1,1\n1,0,0\n1,0,0\n", "symmetric matrix"),
        ("source,target\n", "no edges"),
    ],
)
def test_a_doubtful_edge_list_is_refused(tmp_path, content, message):
    with pytest.raises(PalaceError, match=message):
        one(tmp_path, "a.csv", content, input="graphs")


def test_columns_name_the_ends(tmp_path):
    graph = one(tmp_path, "a.csv", "left,right\n" + NAMED, input="graphs", columns="left,right")
    assert nx.is_isomorphic(as_networkx(graph), KITE)


def graphml(graph):
    return saved(lambda file: nx.write_graphml(graph, file))


def test_graphml_keeps_isolated_nodes_named_data_and_defaults(tmp_path):
    graph = nx.Graph([("a", "b")], node_default={"element": 6})
    graph.add_node("c", element=8, x=1.5)
    nx.set_node_attributes(graph, {"a": 0.0, "b": 1.0}, "x")
    spec = "graphs:node_label=element,node_attributes=x"
    found = one(tmp_path, "a.graphml", graphml(graph), input=spec)
    assert (found.n_nodes, found.edges.tolist()) == (3, [[0, 1]])
    assert found.node_labels.tolist() == [6, 6, 8]
    assert found.node_attributes.tolist() == [[0], [1], [1.5]]
    lazy = load_dataset(tmp_path, input=spec, labelled=False, attributes=False).samples
    assert lazy[0].node_attributes is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (graphml(KITE)[:-30], "not valid GraphML"),
        (b"<graphml><graph><node id='a'/></graph><graph/></graphml>", "holds 2 GraphML graphs"),
        (b'<!DOCTYPE g [<!ENTITY a "b">]><graphml/>', "entities"),
    ],
    ids=["cut off", "two graphs", "entities"],
)
def test_bad_graphml_is_refused(tmp_path, content, message):
    with pytest.raises(PalaceError, match=message):
        one(tmp_path, "a.graphml", content)


@pytest.mark.parametrize("packed", [False, True])
def test_tu_counts_every_node_and_graph(tmp_path, packed):
    data = loaded(tmp_path, "any.zip", zipped(TU)) if packed else load_dataset(written(tmp_path, TU) / "T")
    assert (data.name, data.labels.tolist()) == ("T", [-1, 1, 1])
    found = [
        (g.n_nodes, g.edges.tolist(), g.node_labels.tolist(), g.edge_labels.tolist()) for g in data.samples
    ]
    assert found == [
        (4, [[0, 1], [1, 2]], [0, 1, 2, 3], [7, 8]),
        (2, [[0, 1]], [4, 5], [5]),
        (1, [], [6], []),
    ]
    assert data.samples[2].node_attributes.tolist() == [[6.5, -1]]


def test_tu_nodes_need_not_be_in_order_of_graph(tmp_path):
    files = {"A": "1,3\n", "graph_indicator": "2\n1\n2\n", "node_labels": "5\n6\n7\n"}
    data = load_dataset(
        written(tmp_path, {f"T_{part}.txt": text for part, text in files.items()}), labelled=False
    )
    assert [(g.edges.tolist(), g.node_labels.tolist()) for g in data.samples] == [
        ([], [6]),
        ([[0, 1]], [5, 7]),
    ]


@pytest.mark.parametrize(
    ("part", "content", "message"),
    [
        ("A", "1, 2\n1, 5\n", "row 2 joins nodes of different graphs"),
        ("A", "0, 1\n", "row 1 names node 0"),
        ("A", "1, 2\n3\n", "line 2 has 1 values"),
        ("graph_indicator", "1\n1\n1\n1\n3\n3\n3\n", "graph 2 has no nodes"),
        ("graph_indicator", "1\n99999999999\n", "row 2 names graph 99999999999"),
        ("graph_labels", "1\n2\n", "has 2 rows, and the other files call for 3"),
        ("graph_labels", "1\n2\n0.5\n", "row 3 has 0.5, not a whole number"),
        ("node_attributes", "1\n" * 6 + "nan\n", "line 7, column 1 is missing"),
    ],
)
def test_a_faulty_tu_file_is_named(tmp_path, part, content, message):
    with pytest.raises(PalaceError, match=f"T_{part}.txt: .*{message}"):
        load_dataset(written(tmp_path, TU | {f"T/T_{part}.txt": content}))


BARS = {"H0": [[0, 1.5], [0, np.inf]], "H1": [[0.25, 2]]}
DIAGRAMS = {
    "header.csv": "Death,Birth,Dimension\n1.5,0,0\nInf,0,0\n2,0.25,1\n",
    "named dimensions.csv": "dim,birth,death\nH0,0,1.5\nH0,0,inf\nH1,0.25,2\n",
    "dimension first.txt": "0 0 1.5\n0 0 inf\n1 0.25 2\n",
    "dimension last.txt": "0 1.5 0\n0 inf 0\n0.25 2 1\n",
    "with a field.pers": "11 0 0 1.5\n11 0 0 inf\n11 1 0.25 2\n",
    "by name.npz": saved(np.savez, **BARS),
    "in order.npz": saved(np.savez, *BARS.values()),
}


@pytest.mark.parametrize("name", DIAGRAMS)
def test_diagrams(tmp_path, name):
    found = one(tmp_path, name, DIAGRAMS[name], input="diagrams")
    assert {part: bars.tolist() for part, bars in found.items()} == BARS


def test_an_empty_diagram_is_a_sample(tmp_path):
    files = {"a/1.csv": "birth,death\n", "a/2.csv": "", "b/1.csv": "birth,death\n0,1\n"}
    assert load_dataset(written(tmp_path, files), input="diagrams").samples.sizes().tolist() == [0, 0, 1]


MATRIX = np.array([[0, 1.5, 3], [1.5, 0, 2], [3, 2, 0]])
DISTANCES = {
    "bare.txt": saved(np.savetxt, MATRIX),
    "array.npy": saved(np.save, MATRIX),
    "pandas.csv": pd.DataFrame(MATRIX).to_csv(),
    "pandas without index.csv": pd.DataFrame(MATRIX).to_csv(index=False),
    "names.csv": pd.DataFrame(MATRIX, list("abc"), list("abc")).to_csv(sep=";", decimal=","),
    "numbered.csv": pd.DataFrame(MATRIX, [7, 3, 5], [7, 3, 5]).to_csv(),
}


@pytest.mark.parametrize("name", DISTANCES)
def test_distances(tmp_path, name):
    assert one(tmp_path, name, DISTANCES[name], input="distances").tolist() == MATRIX.tolist()


def test_a_first_distance_that_is_missing_does_not_pass_for_a_header(tmp_path):
    with pytest.raises(PalaceError, match="line 1, column 1 is empty"):
        one(tmp_path, "a.csv", ",1.5,3\n1.5,0,2\n3,2,0\n", input="distances")
