import csv

import pytest
from files.file_cases import loaded
from files.tutorials import follow

from palace_core import PalaceError, PalaceWarning, load_dataset

Chem = pytest.importorskip("rdkit.Chem")


def test_atoms_and_bonds_are_labelled(tmp_path):
    [graph] = loaded(tmp_path, "a.csv", "smiles\nN#CC=Cc1cc[nH]c1.[Na+]\n", labelled=False).samples
    assert graph.node_labels.tolist() == [700, 600, 610, 610, 601, 611, 611, 711, 611, 101100]
    bonds = dict(zip(map(tuple, graph.edges.tolist()), graph.edge_labels.tolist(), strict=True))
    ring = dict.fromkeys([(4, 5), (5, 6), (6, 7), (7, 8), (4, 8)], 3)
    assert bonds == {(0, 1): 6, (1, 2): 2, (2, 3): 4, (3, 4): 2} | ring


@pytest.mark.parametrize("bad", ["C1CC", "CN(C)(C)(C)C", "", "CC O", "CCÖ", "C" * 6000])
def test_a_bad_molecule_is_left_out_and_shifts_no_label(tmp_path, capfd, bad):
    content = f"num,Name,active,SMILES\n1,007,0,C\n\n2,odd,0,{bad}\n3,NA,1,CCC\n"
    with pytest.warns(PalaceWarning, match="1 of the 3 entries of a:\n  line 4: "):
        data = loaded(tmp_path, "a.csv", content)
    assert [graph.n_nodes for graph in data.samples] == [1, 3]
    assert (data.labels.tolist(), data.ids.tolist()) == ([0, 1], ["007", "NA"])
    assert {row: name for row, (name, _) in data.left_out.items()} == {1: "odd"}
    assert capfd.readouterr().err == ""


def test_a_molecule_without_a_label_is_left_out_only_in_training(tmp_path):
    content = "structure;toxic\nCCO;1.0\nCC;\nC;0.0\n"
    with pytest.warns(PalaceWarning, match="line 3: it has no label"):
        assert loaded(tmp_path, "a.csv", content, columns="structure").labels.tolist() == [1, 0]
    assert loaded(tmp_path, "a.csv", content, columns="structure", labelled=False).ids.tolist() == [
        "CCO",
        "CC",
        "C",
    ]


def test_a_column_without_molecules_is_refused(tmp_path):
    with pytest.raises(PalaceError, match="no molecule in column 'smiles'"):
        loaded(tmp_path, "a.csv", "smiles,label\nwater,1\nethanol,0\n")


def test_bbbp_agrees_with_rdkit_row_by_row(data_folder):
    with pytest.warns(PalaceWarning, match="11 of the 2050"):
        data = load_dataset(data_folder / "BBBP.csv")
    with (data_folder / "BBBP.csv").open() as file:
        rows = [(Chem.MolFromSmiles(row["smiles"]), int(row["BBBP"])) for row in csv.DictReader(file)]
    expected = [
        (molecule.GetNumAtoms(), molecule.GetNumBonds(), label) for molecule, label in rows if molecule
    ]
    assert [
        (g.n_nodes, len(g.edges), label) for g, label in zip(data.samples, data.labels, strict=True)
    ] == expected


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("tutorial-graphs.md", "Molecules")
    with (tmp_path / "molecule-predictions.csv").open() as file:
        rows = [(row["id"], row["label"], bool(row["note"])) for row in csv.DictReader(file)]
    assert rows == [("octanol", "chain", False), ("typo", "", True), ("cyclohexanol", "ring", False)]
