"""The baseline vectorizers and the sliced Wasserstein kernel, against GUDHI's."""

import numpy as np
import pytest
from gudhi import representations
from landmarks.definitions import random_bars

from palace_core.catalog import installed
from palace_core.data import Bars
from palace_plugins.kernels.sliced import TILE, sliced_distances

NAMES = ["root-image", "persistence-image", "landscape", "betti"]


def fitted(spec, bars):
    vectorizer = installed().build("vectorizer", spec)
    vectorizer.fit(bars, np.zeros(len(bars), dtype=int), None, 0)
    return vectorizer


@pytest.fixture(params=[False, True], ids=["real", "whole"])
def training(request):
    return random_bars(0, whole=request.param, fewest=1)


NEW = Bars.of([2 * diagram - 3 for diagram in random_bars(1, fewest=1)])


def test_persistence_images_are_gudhis(training):
    ours = fitted("persistence-image:resolution=7,bandwidth=0.1,power=2", training)
    width = max(np.ptp(training.values[:, 0]), np.diff(training.values).max())
    theirs = representations.PersistenceImage(0.1 * width, lambda point: point[1] ** 2, [7, 7]).fit(
        list(training)
    )
    for bars in (training, NEW):
        np.testing.assert_allclose(ours.transform(bars), theirs.transform(list(bars)), atol=1e-12)


@pytest.mark.parametrize(
    ("spec", "theirs"),
    [
        ("landscape:resolution=30,layers=4", representations.Landscape(4, 30)),
        ("betti:resolution=30", representations.BettiCurve(30)),
    ],
)
def test_curves_are_gudhis(training, spec, theirs):
    ours = fitted(spec, training)
    theirs.fit(list(training))
    for bars in (training, NEW):
        np.testing.assert_allclose(ours.transform(bars), theirs.transform(list(bars)), atol=1e-12)


def sliced(left, right, angles):
    lines = np.array([np.cos(angles), np.sin(angles)])

    def projected(own, other):
        return np.sort(np.vstack([own, other @ np.full((2, 2), 0.5)]) @ lines, axis=0)

    return np.array([[np.abs(projected(a, b) - projected(b, a)).sum() for b in right] for a in left]) / len(
        angles
    )


def test_the_plain_sliced_distance_is_gudhis(training):
    theirs = representations.SlicedWassersteinDistance(10).fit(list(training)).transform(list(NEW))
    angles = np.linspace(-np.pi / 2, np.pi / 2, 10, endpoint=False)
    # GUDHI 3.13 leaves out the last direction.
    assert any(np.allclose(theirs, sliced(NEW, training, used)) for used in (angles, angles[:-1]))


@pytest.mark.parametrize("directions", [1, 4, 10])
def test_sliced_wasserstein_is_the_definition(training, directions):
    ours = installed().build("kernel", f"sliced-wasserstein:bandwidth=2,directions={directions}")
    ours.fit([training], 0)
    angles = np.linspace(-np.pi / 2, np.pi / 2, directions, endpoint=False)
    unit = sliced(training, training, angles)[np.triu_indices(len(training), 1)].mean()
    for bars in (training, NEW):
        expected = np.exp(-sliced(bars, training, angles) / (2 * unit))
        np.testing.assert_allclose(ours.gram([bars], [training]), expected, atol=1e-10)


def test_sliced_distances_span_several_tiles():
    many = random_bars(0, TILE + 9, 3)
    expected = sliced(NEW[:2], many, [-np.pi / 2, 0])
    np.testing.assert_allclose(sliced_distances(NEW[:2], many, 2), expected)


def test_sliced_wasserstein_takes_empty_diagrams_and_blocks():
    blocks = [random_bars(0, most=2), Bars.empty(12)]
    kernel = installed().build("kernel", "sliced-wasserstein")
    kernel.fit(blocks, 0)
    gram = kernel.gram(blocks, blocks)
    np.testing.assert_array_equal(gram.diagonal(), 1)
    assert np.linalg.eigvalsh(gram).min() > -1e-12 and gram.min() < 0.9


@pytest.mark.parametrize("name", NAMES)
def test_empty_diagrams_give_zeros_and_empty_training_gives_no_features(name):
    vectors = fitted(name, NEW).transform(Bars.empty(2))
    assert vectors.size and not vectors.any()
    assert fitted(name, Bars.empty(3)).transform(NEW).shape == (len(NEW), 0)
