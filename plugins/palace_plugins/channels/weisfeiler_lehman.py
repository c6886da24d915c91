"""The Weisfeiler-Lehman label channel.

A graph is described by a set of *tokens*, one for each node and round: a hash of the node's label in that
round and of how many nodes had the label before it. Two histograms' intersection is then the number of
tokens in common.
"""

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.bits import ones_in, scrambled
from palace_core.compiled import compiled, inlined
from palace_core.contracts import Channel
from palace_core.data import Graphs, Ragged
from palace_plugins.filtrations.graphs.colours import colours

MAX_ROUNDS = 100
# A token that at least one pair of graphs in this many shares is cheaper as a bit than in a list.
COMMON = 256


class WeisfeilerLehman(Channel):
    """Weisfeiler-Lehman label histograms, compared by their intersection over their union."""

    name = "wl"

    rounds: int = 4
    edge_labels: bool = True

    def __post_init__(self) -> None:
        self.require("rounds", self.rounds in range(MAX_ROUNDS + 1), f"a whole number from 0 to {MAX_ROUNDS}")

    def describe(self, batch: Graphs) -> Ragged:
        table = _table(np.diff(batch.node_offsets).max(initial=0))
        tokens = _tokens(colours(batch, self.rounds, self.edge_labels), batch.node_offsets, table)
        return Ragged(tokens, batch.node_offsets * (self.rounds + 1))

    def gram(self, left: Ragged, right: Ragged) -> Floats:
        # Only the smaller side's tokens get a column, so one query costs one pass over the training set.
        smaller, larger = sorted((left, right), key=lambda side: len(side.values))
        table = _table(len(smaller.values))
        numbers = np.zeros_like(table)
        own = _columns(smaller.values, table, numbers, True)
        others = own if left is right else _columns(larger.values, table, numbers, False)
        left_columns, right_columns = (own, others) if smaller is left else (others, own)

        n_columns = own.max(initial=0) + 1
        left_counts = np.bincount(left_columns, minlength=n_columns)
        right_counts = np.bincount(right_columns, minlength=n_columns)
        pairs = left_counts * right_counts
        pairs[0] = 0
        is_common = (pairs * COMMON > len(left) * len(right)) & (left_counts > 1)
        bits = np.where(is_common, np.cumsum(is_common) - 1, -1)
        starts = np.concatenate([[0], np.cumsum(np.where(is_common | (pairs == 0), 0, right_counts))])
        words = np.zeros((bits.max() // 64 + 1, len(right)), dtype=np.int64)
        holders = _index(right_columns, right.offsets, bits, starts, starts.copy(), words)
        gram = np.empty((len(left), len(right)))
        _overlaps(left_columns, left.offsets, right.sizes(), bits, starts, holders, words, gram)
        return gram


def _table(n_keys: int) -> Ints:
    """An empty hash table for odd keys. It is at most half full, and when small far less, to miss quickly."""
    return np.zeros(2 ** max(int(2 * n_keys).bit_length(), 14), dtype=np.int64)


@inlined
def _slot(table: Ints, key: int) -> int:
    """Where the key is, or else the free slot where it belongs."""
    slot = (key >> 1) & (len(table) - 1)
    while table[slot] != key and table[slot] != 0:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@compiled
def _tokens(labels: Ints, offsets: Ints, table: Ints) -> Ints:
    tokens, slots = np.empty(labels.size, np.int64), np.empty(labels.shape[1], np.int64)
    repeats = np.empty(len(table), np.int64)
    written = 0
    for graph in range(len(offsets) - 1):
        first, last = offsets[graph], offsets[graph + 1]
        for done in range(len(labels)):
            for node in range(first, last):
                label = labels[done, node]
                slot = slots[node] = _slot(table, label)
                repeats[slot] = repeats[slot] + 1 if table[slot] else 1
                table[slot] = label
                tokens[written] = scrambled(label + repeats[slot]) | 1
                written += 1
            for node in range(first, last):
                table[slots[node]] = 0
    return tokens


@compiled
def _columns(tokens: Ints, table: Ints, numbers: Ints, learn: bool) -> Ints:
    """Number the tokens from 1. Unless they are to be learnt, those not in the table get 0."""
    columns = np.empty(len(tokens), np.int64)
    count = 0
    for place in range(len(tokens)):
        slot = _slot(table, tokens[place])
        if learn and table[slot] == 0:
            count += 1
            table[slot], numbers[slot] = tokens[place], count
        columns[place] = numbers[slot]
    return columns


@compiled
def _index(columns: Ints, offsets: Ints, bits: Ints, starts: Ints, ends: Ints, words: Ints) -> Ints:
    """Set each graph's common columns in `words`, and list the graphs that hold each rare column."""
    holders = np.empty(starts[len(starts) - 1], np.int64)
    for graph in range(len(offsets) - 1):
        for place in range(offsets[graph], offsets[graph + 1]):
            column = columns[place]
            if bits[column] >= 0:
                words[bits[column] >> 6, graph] |= 1 << (bits[column] & 63)
            elif ends[column] < starts[column + 1]:
                holders[ends[column]] = graph
                ends[column] += 1
    return holders


@compiled
def _overlaps(
    columns: Ints,
    offsets: Ints,
    sizes: Ints,
    bits: Ints,
    starts: Ints,
    holders: Ints,
    words: Ints,
    gram: Floats,
) -> None:
    shared, own_words = np.zeros(len(sizes), np.int64), np.zeros(len(words), np.int64)
    for graph in range(len(offsets) - 1):
        for place in range(offsets[graph], offsets[graph + 1]):
            column = columns[place]
            if bits[column] >= 0:
                own_words[bits[column] >> 6] |= 1 << (bits[column] & 63)
            for entry in range(starts[column], starts[column + 1]):
                shared[holders[entry]] += 1
        for row in range(len(words)):
            word, own_words[row] = own_words[row], 0
            if word:
                for other in range(len(sizes)):
                    shared[other] += ones_in(word & words[row, other])
        size = offsets[graph + 1] - offsets[graph]
        for other in range(len(sizes)):
            gram[graph, other] = shared[other] / max(size + sizes[other] - shared[other], 1)
            shared[other] = 0
