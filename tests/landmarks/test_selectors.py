from types import SimpleNamespace

import gudhi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from landmarks import definitions
from landmarks.definitions import random_bars

from palace_core.catalog import installed
from palace_core.landmarks.pairs import cross_class_pairs
from palace_plugins.selectors import mahalanobis

seeds = st.integers(0, 10**6)


def candidate_of(seed, classes, rows=60, sigma=1.0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.append(np.arange(2 * classes) % classes, rng.integers(classes, size=rows)))
    vectors = rng.normal(size=(len(labels), 9)) + rng.random() * labels[:, None]
    return SimpleNamespace(
        labels=labels, gram=definitions.additive(vectors, vectors, sigma), n_features=9, seed=0
    )


def score(spec, candidate):
    return installed().build("selector", spec).score(candidate)


@given(seeds, st.integers(2, 5))
def test_kernel_selectors_are_their_definitions(seed, classes):
    candidate = candidate_of(seed, classes)
    gram = candidate.gram.copy()
    assert score("margin", candidate) == pytest.approx(definitions.margin(gram, candidate.labels) / 3)
    assert score("fisher", candidate) == pytest.approx(definitions.fisher(gram, candidate.labels))
    assert score("mahalanobis", candidate) == pytest.approx(definitions.mahalanobis(gram, candidate.labels))
    np.testing.assert_array_equal(candidate.gram, gram)


@pytest.mark.parametrize("sigma", [0.003, 0.1, 30])
@pytest.mark.parametrize("classes", [2, 3])
def test_iterated_mahalanobis_is_the_definition(monkeypatch, sigma, classes):
    monkeypatch.setattr(mahalanobis, "ROWS_PER_PAIR", 1)
    candidate = candidate_of(0, classes, 400, sigma)
    expected = definitions.mahalanobis(candidate.gram, candidate.labels)
    assert score("mahalanobis", candidate) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["margin", "fisher", "mahalanobis"])
@pytest.mark.parametrize("rows", [12, 600])
def test_no_signal_scores_zero_and_classes_without_scatter_score_high(name, rows):
    labels = np.arange(rows) % 2
    constant, perfect = np.full((rows, rows), 0.3), np.equal.outer(labels, labels) + 0.0
    assert score(name, SimpleNamespace(labels=labels, gram=constant, n_features=0)) == 0
    assert 0.1 < score(name, SimpleNamespace(labels=labels, gram=perfect, n_features=2, seed=0)) < np.inf


def test_distortion_is_its_definition():
    blocks, labels = [random_bars(0, 30), random_bars(1, 30)], np.arange(30) % 3
    distances = [
        max(gudhi.bottleneck_distance(bars[a], bars[b]) for bars in blocks)
        for a, b in cross_class_pairs(labels, 50, 7)
    ]
    candidate = SimpleNamespace(labels=labels, blocks=blocks, n_features=25, seed=7)
    assert score("distortion", candidate) == pytest.approx(np.percentile(distances, 10) / 20)


def test_cross_class_pairs_are_uniform():
    labels = np.array([2, 0, 1, 0, 2, 2])
    counts = np.zeros((6, 6))
    np.add.at(counts, tuple(cross_class_pairs(labels, 44_000, 0).T), 1)
    np.testing.assert_allclose(counts, 2000 * np.not_equal.outer(labels, labels), rtol=0.1)
