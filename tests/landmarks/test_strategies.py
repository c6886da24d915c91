import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from landmarks import definitions
from landmarks.definitions import height, random_bars

from palace_core import PalaceError
from palace_core.catalog import installed
from palace_core.data import Bars
from palace_core.landmarks.embedding import embed
from palace_core.landmarks.sampling import farthest_bars

seeds = st.integers(0, 10**6)
SPECS = ["fps:k=30", "fps:k=30,class_aware=false", "fps:admissible=true", "multiscale:k=30", "grid:k=30"]


def place(spec, bars, classes=3):
    return installed().build("strategy", spec).place(bars, np.arange(len(bars)) % classes, 0)


@given(seeds, st.sampled_from([1, 10, 300]), st.booleans(), st.booleans())
def test_sampling_is_the_definition(seed, most, whole, diagonal):
    bars = random_bars(seed, most=most, whole=whole)
    found = farthest_bars(bars.values, 40, diagonal)
    for ours, expected in zip(found, definitions.farthest_points(bars.values, 40, diagonal), strict=True):
        np.testing.assert_array_equal(ours, expected)


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("births", [0, 1])
def test_sampling_is_exact_on_many_bars(diagonal, births):
    bars = random_bars(0, 200, 300)
    bars.values[:] -= (1 - births) * bars.values[:, :1]
    _, gaps = farthest_bars(bars.values, 50, diagonal)
    np.testing.assert_allclose(gaps, definitions.farthest_points(bars.values, 50, diagonal)[1], rtol=1e-5)


@pytest.mark.parametrize("diagonal", [False, True])
def test_order_does_not_matter_among_near_ties(diagonal):
    rng = np.random.default_rng(0)
    bars = np.repeat(random_bars(0, whole=True).values, 40, axis=0)
    bars += rng.uniform(0, 1e-5, bars.shape)
    expected = farthest_bars(bars, 30, diagonal)[0]
    np.testing.assert_array_equal(farthest_bars(rng.permutation(bars), 30, diagonal)[0], expected)


@given(seeds, st.sampled_from([0.75, 4]))
def test_fps_samples_each_class_and_clips_its_radii(seed, alpha):
    bars = random_bars(seed, fewest=4)
    positions = np.vstack([definitions.farthest_points(bars[label::3].values, 10)[0] for label in range(3)])
    spacing = np.sort(np.abs(positions[:, None] - positions).max(axis=2), axis=1)[:, 1]
    tau = np.median(height(bars.values))
    configuration = place(f"fps:k=30,alpha={alpha}", bars)
    np.testing.assert_array_equal(configuration.positions, positions)
    radii = np.minimum(np.clip(alpha * spacing, tau / 2, 4 * tau), height(positions))
    np.testing.assert_allclose(configuration.radii, radii)
    np.testing.assert_allclose(configuration.weights, 30**-0.5)


def test_the_largest_tau_is_the_mean_of_each_diagrams_tallest_bar():
    bars = Bars.of([np.array([[0.0, 2], [0, 8]]), np.empty((0, 2)), np.array([[1.0, 5]])])
    assert place("fps:tau=largest", bars).tau == 3


@given(seeds, st.booleans())
def test_multiscale_radii_are_twice_the_gaps(seed, whole):
    bars = random_bars(seed, whole=whole)
    positions, gaps = definitions.farthest_points(bars.values, 25, diagonal=True)
    configuration = place("multiscale:k=25,class_aware=false", bars)
    np.testing.assert_array_equal(configuration.positions, positions)
    np.testing.assert_allclose(configuration.radii, np.minimum(2 * gaps, height(positions)))


def test_with_few_landmarks_a_class_the_labels_are_ignored():
    bars = random_bars(0)
    agnostic = place("fps:k=20,class_aware=false", bars)
    np.testing.assert_array_equal(place("fps:k=20", bars, classes=6).positions, agnostic.positions)


@pytest.mark.parametrize("budget", [1, 2, 10, 11, 200])
@pytest.mark.parametrize(("shift", "origin", "side"), [(0, 0, 9), (-3, -2, 8)])
def test_grid_is_the_definition(budget, shift, origin, side):
    configuration = place(f"grid:k={budget}", Bars.of([np.array([[1.0, 4], [2, 9]]) + shift]))
    positions, step = definitions.grid(origin, side, budget)
    np.testing.assert_allclose(configuration.positions, positions)
    np.testing.assert_allclose(configuration.radii, 1.5 * step)


@pytest.mark.parametrize("spec", SPECS)
@given(seeds, st.booleans(), st.sampled_from([1e-6, 0.1, 1e6]))
def test_landmarks_ignore_order_scale_and_rounding(spec, seed, whole, scale):
    bars, rng = random_bars(seed, whole=whole, fewest=1), np.random.default_rng(seed)
    other = Bars.of([scale * (rng.permutation(one) + rng.normal(0, 1e-13, one.shape)) for one in bars])
    expected, found = embed(bars, place(spec, bars)), embed(other, place(spec, other)) / scale
    np.testing.assert_allclose(found, expected, atol=1e-9)
    np.testing.assert_array_equal(found > 0, expected > 0)


@pytest.mark.parametrize("spec", ["fps:k=200", "multiscale:k=200"])
def test_two_distinct_bars_give_two_landmarks(spec):
    configuration = place(spec, Bars.of([np.array([[0.0, 1], [0, 2], [0, 2 + 1e-13]])] * 9))
    np.testing.assert_allclose(configuration.positions, [[0, 2], [0, 1]])
    assert configuration.obeys_cap()


@pytest.mark.parametrize("spec", SPECS)
def test_no_bars_give_no_landmarks(spec):
    assert embed(random_bars(0), place(spec, Bars.empty(6))).shape == (12, 0)


@pytest.mark.parametrize("spec", ["fps:k=0", "fps:alpha=0", "fps:tau=-1", "fps:tau=nan", "grid:k=1000000"])
def test_bad_options_are_refused(spec):
    with pytest.raises(PalaceError, match="must be"):
        installed().build("strategy", spec)


def test_an_admissible_cover_beyond_the_budget_says_what_to_change():
    with pytest.raises(PalaceError, match="raise k or tau"):
        place("fps:admissible=true,k=3,tau=0.1", random_bars(0))
