"""The paper's theorems under their hypotheses, and counterexamples where a hypothesis is dropped."""

from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from landmarks import definitions
from landmarks.definitions import dist, height, random_bars

from palace_core.catalog import installed
from palace_core.data import Bars
from palace_core.landmarks.bottleneck import bottleneck
from palace_core.landmarks.configuration import Configuration
from palace_core.landmarks.cover import audit_cover
from palace_core.landmarks.embedding import embed
from palace_core.landmarks.pairs import non_interfering

seeds = st.integers(0, 10**6)


def place(spec, bars, labels=None):
    labels = np.zeros(len(bars), dtype=int) if labels is None else labels
    return installed().build("strategy", spec).place(bars, labels, 0)


def gap(first, second, configuration):
    return np.linalg.norm(np.diff(embed(Bars.of([first, second]), configuration), axis=0))


@pytest.mark.parametrize("spec", ["fps:k=1", "fps:k=20", "multiscale:k=20", "grid:k=20"])
@given(seeds, st.sampled_from([1, 6]))
def test_embeddings_are_no_farther_apart_than_bars_times_bottleneck(spec, seed, most):
    bars = random_bars(seed, 5, most)
    configuration = place(spec, bars)
    nudged = [one + np.array([-0.01, 0.02]) for one in bars]
    for first, second in [*combinations(bars, 2), *zip(bars, nudged, strict=True)]:
        assert (
            gap(first, second, configuration)
            <= max(len(first), len(second)) * bottleneck(first, second) + 1e-12
        )


def test_the_upper_bound_fails_without_the_cap():
    uncapped = Configuration(np.array([[0.0, 2.0]]), np.array([2.0]), np.ones(1))
    speck, nothing = np.array([[1.0, 1.002]]), np.empty((0, 2))
    assert bottleneck(speck, nothing) == pytest.approx(0.001)
    assert definitions.embedding([speck, nothing], uncapped).ravel() == pytest.approx([1, 0])


@given(seeds, st.integers(1, 4), st.floats(0.1, 1))
def test_the_floor_holds_for_admissible_covers_and_non_interfering_pairs(seed, size, share):
    rng = np.random.default_rng(seed)
    births = 20 * np.arange(size) + rng.random(size)
    first = np.column_stack([births, births + rng.uniform(10, 30, size)])
    second = first + rng.uniform(-1, 1, first.shape)
    bars, apart = Bars.of([first, second, *random_bars(seed, 3)]), bottleneck(first, second)
    configuration = place(f"fps:admissible=true,tau={share * apart}", bars)
    cover = audit_cover(bars, configuration, share * apart)
    assert cover.admissible and non_interfering(first, second, apart)
    assert gap(first, second, configuration) >= cover.floor > 0


def test_the_floor_fails_for_an_interfering_pair():
    # Two bars on a ball's slope weigh as much as one at its centre.
    first, second = np.array([[0.0, 10]]), np.array([[0.0, 10.3], [0, 10.3]])
    configuration = Configuration.capped(first, 0.6)
    cover = audit_cover(Bars.of([first, second]), configuration, 1.0)
    assert cover.admissible and bottleneck(first, second) > 5
    assert not non_interfering(first, second, bottleneck(first, second))
    assert gap(first, second, configuration) < 1e-12 < cover.floor


@given(seeds, st.integers(1, 4), st.sampled_from([0.05, 0.5, 3]))
def test_non_interference_is_its_definition(seed, size, spread):
    first = random_bars(seed, 1, size, fewest=size).values + np.array([0, 2 * spread])
    second = first + np.random.default_rng(seed).uniform(-spread, spread, first.shape)
    costs = [dist(first, second[list(order)]) for order in permutations(range(size))]
    apart = min(cost.diagonal().max() for cost in costs)
    optimal = [cost for cost in costs if cost.diagonal().max() == apart]
    expected = any((cost[~np.eye(size, dtype=bool)] > 3 * apart).all() for cost in optimal)
    assert non_interfering(first, second, bottleneck(first, second)) == expected


@given(seeds, st.booleans())
def test_each_class_is_covered_within_twice_the_optimum(seed, whole):
    bars, labels = random_bars(seed, 4, 6, whole, fewest=5), np.arange(4) % 2
    positions = place("fps:k=16", bars, labels).positions
    for label in range(2):
        own = bars[labels == label].values
        between = dist(own, own)
        optimum = min(
            between[list(centres)].min(axis=0).max() for centres in combinations(range(len(own)), 8)
        )
        assert dist(own, positions).min(axis=1).max() <= 2 * optimum + 1e-12


@given(seeds, st.integers(1, 3))
def test_class_agnostic_sampling_is_within_twice_the_optimum(seed, count):
    bars = random_bars(seed, 2, 7, fewest=4)
    between = dist(bars.values, bars.values)
    optimum = min(
        between[list(centres)].min(axis=0).max() for centres in combinations(range(len(between)), count)
    )
    assert audit_cover(bars, place(f"fps:k={count}", bars)).covering_radius <= 2 * optimum + 1e-12


@given(seeds)
def test_equal_weights_maximise_the_floor(seed):
    bars = random_bars(seed, fewest=1)
    equal = place("fps:admissible=true", bars)
    weights = np.random.default_rng(seed).uniform(0.9, 1, len(equal))
    other = Configuration(equal.positions, equal.radii, weights / np.linalg.norm(weights))
    assert audit_cover(bars, other).floor < audit_cover(bars, equal).floor


def test_equal_weights_are_not_best_when_a_radius_is_below_a_quarter_of_tau():
    bars = Bars.of([np.array([[0.0, 10], [0, 20]])])
    equal = Configuration.capped(bars.values, np.array([0.5, 0.1]))
    lopsided = Configuration(equal.positions, equal.radii, np.array([1.0, 0]))
    assert audit_cover(bars, lopsided, 1.0).floor > audit_cover(bars, equal, 1.0).floor


@given(seeds)
def test_over_all_bars_no_capped_cover_is_deeper_than_the_shortest_bar(seed):
    bars = random_bars(seed, fewest=1)
    depths = definitions.hats(bars.values, Configuration.capped(bars.values, np.inf)).max(axis=1)
    assert depths.min() == pytest.approx(height(bars.values).min())


@pytest.mark.parametrize(
    "spec", ["fps:k=10", "fps:k=60,alpha=0.75", "multiscale:k=60", "fps:admissible=true"]
)
@given(seeds, st.booleans())
def test_the_cover_audit_is_its_definitions(spec, seed, whole):
    bars = random_bars(seed, whole=whole, fewest=1)
    configuration, values = place(spec, bars), bars.values
    cover, tau, radii = audit_cover(bars, configuration), np.median(height(values)), configuration.radii
    lebesgue = definitions.hats(values[height(values) >= tau], configuration).max(axis=1).min()
    assert cover.covering_radius == pytest.approx(dist(values, configuration.positions).min(axis=1).max())
    assert cover.lebesgue_number == pytest.approx(lebesgue)
    assert cover.admissible == (lebesgue >= tau / 4 and radii.max() <= (tau + lebesgue) / 2)
    assert cover.floor == pytest.approx(tau / 4 / np.sqrt(len(radii)))
    assert cover.concentration == pytest.approx(
        (values.max() - min(values.min(), 0)) / dist(values, values).max()
    )
