import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from landmarks.definitions import random_bars
from scipy.ndimage import gaussian_filter

from palace_core.data import Bars
from palace_plugins.vectorizers.root_image import RootImage


def fitted(bars, **options):
    image = RootImage(**options)
    image.fit(bars, np.zeros(len(bars), dtype=int), None, 0)
    return image


def as_defined(training, diagram, resolution, bandwidth):
    first = np.quantile([bars[:, 0].min() for bars in training], 0.01)
    last = np.quantile([bars[:, 0].max() for bars in training], 0.99)
    longest = np.quantile([np.diff(bars).max() for bars in training], 0.99)
    span = max(last - first, longest)

    def shares(values, extent):
        """Of each value in each pixel: it is split between the two nearest."""
        pixels = np.arange(np.ceil(np.sqrt(extent / span) * (resolution - 1) - 1e-3) + 1)
        places = np.minimum(np.sqrt(np.maximum(values, 0) / span) * (resolution - 1), pixels[-1])
        return np.maximum(1 - np.abs(places[:, None] - pixels), 0)

    lengths = diagram[:, 1] - diagram[:, 0]
    weighed = np.sqrt(lengths / span)[:, None] * shares(lengths, longest)
    histogram = weighed.T @ shares(diagram[:, 0] - first, last - first)
    peak = gaussian_filter(np.ones((1, 1)), bandwidth, mode="constant")
    return (gaussian_filter(histogram, bandwidth, mode="constant") / peak).ravel()


@given(st.integers(0, 1000), st.booleans(), st.integers(2, 25), st.sampled_from([0.5, 1.0, 2.0]))
def test_it_is_its_definition_inside_and_outside_the_frame(seed, whole, resolution, bandwidth):
    training = random_bars(seed, whole=whole, fewest=1)
    new = Bars.of([2 * diagram - 3 for diagram in random_bars(seed + 1)])
    image = fitted(training, resolution=resolution, bandwidth=bandwidth)
    for bars in (training, new):
        expected = [as_defined(training, diagram, resolution, bandwidth) for diagram in bars]
        np.testing.assert_allclose(image.transform(bars), expected, atol=1e-5)


def test_bars_born_together_make_one_column():
    bars = Bars.of([np.array([[0, length], [0, 1.0]]) for length in (0.1, 0.5)])
    assert fitted(bars).transform(bars).shape == (2, 20)


def test_one_diagram_in_other_units_barely_moves_the_frame():
    diagrams = [diagram for seed in range(30) for diagram in random_bars(seed, fewest=1)]
    assert len(diagrams) > 200
    clean, polluted = fitted(Bars.of(diagrams)), fitted(Bars.of([*diagrams, 1e6 * diagrams[0]]))
    assert polluted.span_ < 1.2 * clean.span_


def test_rounding_noise_paints_nothing():
    image = fitted(random_bars(0, fewest=1))
    assert not image.transform(Bars.of([np.array([[1, 1 + 1e-13]])])).any()
