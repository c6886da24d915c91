import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from palace_core.data import Diagrams
from palace_core.engine import chunks
from palace_core.engine.preparation import prepare

bars = st.lists(st.tuples(st.integers(-5, 5), st.integers(-5, 5) | st.just(np.inf)), max_size=25)


@given(st.lists(bars, min_size=1, max_size=4), st.integers(0, 12))
def test_the_longest_bars_are_kept_above_the_diagonal(diagrams, limit):
    prepared = prepare(Diagrams.of([{"H0": one} for one in diagrams]), limit, pool=False)
    for given_bars, kept in zip(diagrams, prepared, strict=True):
        upright = [(min(bar), max(bar)) for bar in given_bars if bar[0] != bar[1]]
        expected = sorted(upright, key=lambda bar: (bar[0] - bar[1], bar[0]))[: limit or None]
        assert sorted(map(tuple, kept["H0"].tolist())) == sorted(expected)


def test_chunks_joined_on_threads_keep_their_order_and_fill_in_missing_parts(monkeypatch):
    monkeypatch.setattr(chunks, "WORTH_THREADS_BYTES", 0)
    samples = [{"H0": [[0, 1]]}, {"H1": [[2, 3]], "H0": [[0, 4], [0, 5]]}, {"H1": [[6, 7]]}]
    whole = chunks.joined([Diagrams.of([sample]) for sample in samples], n_jobs=2)
    assert [{name: bars.tolist() for name, bars in one.items() if len(bars)} for one in whole] == samples
