import gudhi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from landmarks import definitions
from landmarks.definitions import random_bars

from palace_core import PalaceError
from palace_core.contracts import Strategy
from palace_core.data import Bars
from palace_core.landmarks.bottleneck import bottleneck
from palace_core.landmarks.configuration import Configuration
from palace_core.landmarks.embedding import embed, uncovered
from palace_core.landmarks.metric import distances
from palace_plugins.vectorizers.landmarks import Landmarks

seeds = st.integers(0, 10**6)


def random_configuration(seed, count, whole=False):
    positions = random_bars(seed + 1, 1, count, whole, fewest=count).values
    radii = np.random.default_rng(seed).uniform(0.1, 3, count)
    return Configuration.capped(positions, np.ceil(radii) if whole else radii)


@given(seeds, st.integers(0, 70), st.booleans())
def test_embedding_is_the_definition(seed, count, whole):
    bars, configuration = random_bars(seed, most=60, whole=whole), random_configuration(seed, count, whole)
    np.testing.assert_allclose(
        embed(bars, configuration), definitions.embedding(bars, configuration), atol=1e-12
    )


@given(seeds)
def test_a_diagram_embeds_to_the_same_bits_in_any_batch(seed):
    bars, configuration = random_bars(seed, 40, 60), random_configuration(seed, 50)
    alone = [embed(bars[row : row + 1], configuration)[0] for row in range(len(bars))]
    np.testing.assert_array_equal(embed(bars, configuration), alone)


def test_a_bar_on_the_edge_of_a_ball_gives_zero_however_it_was_rounded():
    configuration = Configuration.capped(np.array([[0.0, 4.0]]), 1.0)
    bars = Bars.of([np.array([[0.0, death]]) for death in (5 - 1e-14, 5, 5 + 1e-14)])
    assert not embed(bars, configuration).any()
    np.testing.assert_allclose(uncovered(bars, configuration), 5)


@given(seeds, st.integers(0, 20))
def test_uncovered_sums_the_bars_outside_every_ball(seed, count):
    bars, configuration = random_bars(seed, most=120), random_configuration(seed, count)
    expected = [np.diff(one)[~definitions.hats(one, configuration).any(axis=1)].sum() for one in bars]
    np.testing.assert_allclose(uncovered(bars, configuration), expected)


@given(seeds)
def test_the_distance_of_two_bars_is_their_bottleneck_distance(seed):
    bars = random_bars(seed, 1, 5, fewest=5).values
    expected = [[gudhi.bottleneck_distance([a], [b], 0) for b in bars] for a in bars]
    np.testing.assert_allclose(distances(bars, bars), expected, atol=1e-12)


@given(seeds, st.sampled_from([2, 8, 60]), st.booleans(), st.sampled_from([0, 5]))
def test_bottleneck_is_gudhis(seed, most, whole, lift):
    # Lifted off the diagonal, every bar needs a partner and augmenting paths grow long.
    diagrams = [one + np.array([0, lift]) for one in random_bars(seed, 8, most, whole, most * lift // 5)]
    for first, second in zip(diagrams, diagrams[1:] + diagrams[-1:], strict=True):
        assert bottleneck(first, second) == pytest.approx(gudhi.bottleneck_distance(first, second), abs=1e-12)


def test_a_strategy_that_breaks_the_cap_is_named():
    class Greedy(Strategy):
        def place(self, bars, labels, seed):
            return Configuration(np.array([[0.0, 1.0]]), np.array([0.6]), np.ones(1))

    with pytest.raises(PalaceError, match="'Greedy' broke the radius cap"):
        Landmarks().fit(random_bars(0), np.zeros(12, dtype=int), Greedy(), 0)
