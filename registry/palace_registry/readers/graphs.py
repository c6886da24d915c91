"""A graph as an edge list or as GraphML."""

import io
import re
from contextlib import suppress
from typing import Any

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.contracts import Reader
from palace_core.data import Graph, ReadOptions
from palace_core.errors import PalaceError
from palace_registry.readers import columns
from palace_registry.readers.delimited import TEXT_SUFFIXES, Delimited
from palace_registry.readers.dialect import is_number
from palace_registry.readers.table import Texts, folded

ENDS = (
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("node1", "node2"),
    ("u", "v"),
)
_NODE_NUMBER = re.compile(r"0|-?[1-9][0-9]*")
EXACT_BELOW = 2**53
MAX_STRAY_WORDS = 2
"""So few names among numbered nodes are gaps, totals or a repeated header."""


class EdgeList(Reader):
    """A row for each edge, with the names or numbers of its two nodes."""

    name = "edge-list"
    kind = "graphs"
    suffixes = (".edgelist", ".edges", *TEXT_SUFFIXES)

    def read(self, content: bytes, name: str, options: ReadOptions) -> Graph:
        table = _edge_table(content, options, name.lower().endswith((".csv", ".tsv")))
        if not table.first:
            raise PalaceError("it has no edges; write a graph without edges as GraphML")
        ends = columns.chosen(table, options) or _named_ends(table) or _first_two(table)
        if len(ends) != 2:
            raise PalaceError(f"an edge list needs two columns of nodes, not {table.listed(ends)}")
        n_nodes, edges = _numbered(table, ends) or _named(table, ends)
        return Graph(n_nodes, edges)


def _edge_table(content: bytes, options: ReadOptions, spreadsheet: bool) -> Delimited:
    table = Delimited.of(content, columns.known(options, ()), numeric=False)
    if table.headed or not table.first:
        return table
    rows = table.form.rows
    if sum(rows[-1].numeric[:2]) == 2 and not any(rows[0].numeric[:2]):  # words above numbered nodes
        return Delimited.of(content, columns.known(options, ENDS[0]))
    for row in rows:
        names = {folded(cell) for cell in row.cells}
        if any(names >= set(pair) for pair in ENDS[:-1]) and (spreadsheet or not _recurs(table, row.cells)):
            return Delimited.of(content, columns.known(options, names), numeric=False)
    if spreadsheet and len(rows) > 1 and not options.columns and not any(map(is_number, table.first[:2])):
        if _recurs(table, table.first):
            return table
        if {folded(cell) for cell in table.first} >= set(ENDS[-1]):
            return table.with_header()
        raise PalaceError(
            f"{table.place(0)} could be a header or an edge; give --columns {','.join(table.first[:2])[:80]} "
            "for a header, or --columns 1,2 for an edge"
        )
    return table


def _recurs(table: Delimited, cells: list[str]) -> bool:
    """Whether these are nodes that other edges meet too, and so no header."""
    _, ends = table.read(texts=range(min(len(table.names), 2)))
    return sum(int(np.count_nonzero(end.holds(cell))) for end in ends for cell in cells[:2]) > 2


def _named_ends(table: Delimited) -> list[int]:
    return next((found for pair in ENDS if len(found := table.matching(pair)) == 2), [])


def _first_two(table: Delimited) -> list[int]:
    free = [column for column in range(len(table.names)) if not table.headed or table.names[column]]
    if len(free) > 2 and (values := _numbers(table, free)) is not None:
        if len(values) == len(free) and np.array_equal(values, values.T):
            raise PalaceError(
                "it is a symmetric matrix, not a list of edges; save an adjacency matrix as NPY"
            )
        if len(values) > 2 and (np.diff(values[:, 0]) == 1).all() and (values[:, 2] % 1 == 0).all():
            raise PalaceError(
                "its first column could be an index; name the two columns of nodes with --columns"
            )
    return free[:2]


def _numbers(table: Delimited, used: list[int]) -> Floats | None:
    with suppress(PalaceError):
        return table.read(used)[0]
    return None


def _numbered(table: Delimited, ends: list[int]) -> tuple[int, Ints] | None:
    """The quick way, for nodes that are whole numbers."""
    values = _numbers(table, ends)
    if values is None or np.abs(values).max() >= EXACT_BELOW or (values != np.rint(values)).any():
        return None
    nodes, edges = np.unique(values.ravel(), return_inverse=True)
    return len(nodes), edges.reshape(-1, 2)


def _named(table: Delimited, ends: list[int]) -> tuple[int, Ints]:
    _, (sources, targets) = table.read(texts=ends)
    for column, end in zip(ends, (sources, targets), strict=True):
        if "" in end.values:
            raise PalaceError(f"{table.cell(end.first_row(''), column)} is empty")
        words = [value for value in end.values if not _NODE_NUMBER.fullmatch(value)]
        if 0 < len(words) <= MAX_STRAY_WORDS and len(end.values) >= 3 * len(words):
            raise PalaceError(
                f"{table.cell(end.first_row(words[0]), column)} is {words[0]!r}, among numbered nodes"
            )
    nodes = Texts.of(sources.values + targets.values)
    numbers = nodes.codes[sources.codes], nodes.codes[len(sources.values) + targets.codes]
    return len(nodes.values), np.column_stack(numbers)


class GraphML(Reader):
    """One graph in GraphML, with its node and edge data, through NetworkX."""

    name = "graphml"
    kind = "graphs"
    suffixes = (".graphml",)

    def read(self, content: bytes, name: str, options: ReadOptions) -> Any:
        from networkx import NetworkXError
        from networkx.readwrite.graphml import GraphMLReader

        if b"<!ENTITY" in content:
            raise PalaceError("it defines XML entities, which can expand without bound and are not read")
        if b"<graphml>" in content:
            content = content.replace(
                b"<graphml>", b'<graphml xmlns="%s">' % GraphMLReader.NS_GRAPHML.encode()
            )
        try:
            # Left a multigraph, since copying it to a simple one takes as long as reading.
            graphs = list(GraphMLReader(force_multigraph=True)(path=io.BytesIO(content)))
        except (NetworkXError, SyntaxError, ValueError, LookupError) as error:
            raise PalaceError(f"it is not valid GraphML: {error}") from error
        if len(graphs) != 1:
            raise PalaceError(f"it holds {len(graphs)} GraphML graphs, and a file is one sample")
        return _with_defaults(graphs[0])


def _with_defaults(graph: Any) -> Any:
    """NetworkX keeps a key's default value aside."""
    for owner, records in (("node", graph.nodes), ("edge", graph.edges)):
        for key, value in graph.graph.get(f"{owner}_default", {}).items():
            for *_, record in records(data=True):
                record.setdefault(key, value)
    return graph
