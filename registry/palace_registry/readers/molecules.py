"""A table of SMILES as graphs of heavy atoms, through RDKit."""

from typing import Any

import numpy as np

from palace_core.arrays import Ints
from palace_core.data import Dataset, Graphs, ReadOptions, offsets_of
from palace_core.environment import import_extra
from palace_core.errors import PalaceError
from palace_core.progress import track
from palace_registry.readers import columns
from palace_registry.readers.labels import Annotations, gaps
from palace_registry.readers.table import Table

MAX_SMILES = 5000
"""Characters. Ring perception and the adjacency matrix grow faster than the molecule."""


def read_molecules(table: Table, column: int, options: ReadOptions) -> Dataset:
    """A molecule that does not parse, or lacks a label that is needed, is left out."""
    chem = import_extra("rdkit.Chem", "chem")
    usual = [found for name in columns.NAMES for found in table.matching({name})]
    id_column = table.find(options.id_column) if options.id_column else [*usual, column][0]
    annotations = Annotations.of(table, options, [column, id_column])
    _, (smiles, names, *texts) = table.read(texts=[column, id_column, *annotations.positions()])
    if not len(smiles.codes):
        raise PalaceError("it has no rows")
    ids = names.array()
    unlabelled = gaps(texts[0]) if options.labelled else np.zeros(len(ids), bool)
    settings = chem.SmilesParserParams()
    settings.parseName = False  # which would read "CC O" as ethane, called O
    molecules, kept, left_out = [], [], {}
    with import_extra("rdkit.rdBase", "chem").BlockLogs(), track("Molecules", len(ids)) as advance:
        for row, code in enumerate(smiles.codes.tolist()):
            try:
                if unlabelled[row]:
                    raise PalaceError("it has no label")
                molecules.append(_graph(chem, _parsed(chem, smiles.values[code], settings)))
                kept.append(row)
            except PalaceError as error:
                left_out[row] = str(ids[row]), f"{table.place(row)}: {error}"
            advance(1)
    if not kept:
        raise PalaceError(f"no molecule in column {table.title(column)} can be used; {left_out[0][1]}")
    atoms, bonds, orders = zip(*molecules, strict=True)
    offsets = offsets_of([len(one) for one in atoms])
    links = np.concatenate(bonds) + np.repeat(offsets[:-1], [len(one) for one in bonds])[:, None]
    graphs = Graphs.simplified(offsets, links, np.concatenate(atoms), np.concatenate(orders))
    return Dataset("", graphs, *annotations.of_rows(texts, np.array(kept)), ids[kept], left_out)


def _parsed(chem: Any, smiles: str, settings: Any) -> Any:
    if not smiles or len(smiles) > MAX_SMILES:
        raise PalaceError(
            f"its SMILES is longer than {MAX_SMILES} characters" if smiles else "it has no SMILES"
        )
    # RDKit would drop other characters from the ends without a word.
    molecule = chem.MolFromSmiles(smiles, settings) if smiles.isascii() else None
    if molecule is not None and molecule.GetNumAtoms():
        return molecule
    unchecked = chem.MolFromSmiles(smiles, sanitize=False) if smiles.isascii() else None
    problems = chem.DetectChemistryProblems(unchecked) if unchecked is not None else ()
    cause = problems[0].Message().strip() if problems else "it is not valid SMILES"
    raise PalaceError(f"RDKit cannot parse {smiles[:30] + '...' * (len(smiles) > 30)!r}: {cause}")


def _graph(chem: Any, molecule: Any) -> tuple[Ints, Ints, Ints]:
    """The atoms' labels, the bonds' ends, and the bonds' labels: twice their order."""
    atoms = map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms()))
    labels = [_label(atom) for atom in atoms]
    orders = chem.GetAdjacencyMatrix(molecule, useBO=True)  # far quicker than a call for each bond
    ends = np.nonzero(orders)
    return np.array(labels, dtype=np.int64), np.column_stack(ends), (2 * orders[ends]).astype(np.int64)


def _label(atom: Any) -> int:
    element = 100_000 * atom.GetFormalCharge() + 100 * atom.GetAtomicNum()
    return element + 10 * atom.GetTotalNumHs() + atom.GetIsAromatic()
