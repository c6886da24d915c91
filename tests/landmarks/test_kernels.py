import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from landmarks import definitions
from scipy.spatial.distance import cdist, pdist

from palace_core.catalog import installed
from palace_plugins.kernels import additive, sparse
from palace_plugins.kernels.euclidean import PANEL_ROWS, scaled_distances

seeds = st.integers(0, 10**6)
VECTOR_KERNELS = ["additive", "additive:sigma=0.01", "gaussian", "laplacian", "cauchy", "linear"]


def fitted(spec, training):
    kernel = installed().build("kernel", spec)
    kernel.fit(training, 0)
    return kernel


def vectors(seed, rows):
    """Coordinates of every sort: dense, sparse, whole numbers, constant, heavy-tailed, and far from 0."""
    rng = np.random.default_rng(seed)
    dense = rng.normal(size=(rows, 3))
    sparse = rng.exponential(size=(rows, 3)) * (rng.random((rows, 3)) < [0.05, 0.3, 0.7])
    others = [rng.poisson(1.0, rows), np.full(rows, 2.0), rng.standard_cauchy(rows), 1e3 + rng.random(rows)]
    return np.column_stack([dense, sparse, *others])


@pytest.mark.parametrize("sigma", [1e-7, 0.003, 0.05, 0.4, 3, 1e3])
@given(seeds, st.sampled_from([1, 7, 150]), st.sampled_from([1, 1.3, 50]))
def test_additive_is_within_a_millionth_of_the_diagonal(sigma, seed, rows, stretch):
    training, new = vectors(seed, rows), vectors(seed + 1, 20) * stretch
    kernel = fitted(f"additive:sigma={sigma}", training)
    for left, right in [(training, training), (new, training), (training, new), (new, new)]:
        error = np.abs(kernel.gram(left, right) - definitions.additive(left, right, sigma)).max()
        assert error <= 1e-6 * training.shape[1]


@pytest.mark.parametrize("sigma", [0.01, 0.1, 1, 30])
def test_each_coordinate_of_additive_is_within_a_millionth(sigma):
    training, sweep = vectors(0, 700), np.linspace(-8, 8, 300)[:, None]
    for column in training.T[:7, :, None]:
        kernel, both = fitted(f"additive:sigma={sigma}", column), np.vstack([column[:200], sweep])
        assert np.abs(kernel.gram(both, both) - definitions.additive(both, both, sigma)).max() <= 1e-6


def test_additive_sums_over_parts_when_there_are_many_features(monkeypatch):
    monkeypatch.setattr(additive, "MAX_FEATURES", 7)
    training = vectors(0, 100)
    kernel = fitted("additive:sigma=1", training)
    np.testing.assert_allclose(
        kernel.gram(training, training), definitions.additive(training, training, 1), atol=1e-5
    )


@pytest.mark.parametrize("sigma", [0.05, 2, 100])
def test_additive_is_symmetric_and_as_good_as_positive_semi_definite(sigma):
    training = vectors(0, 300)
    gram = fitted(f"additive:sigma={sigma}", training).gram(training, training)
    np.testing.assert_array_equal(gram, gram.T)
    assert np.linalg.eigvalsh(gram).min() > -1e-6 * gram[0, 0]


@pytest.mark.parametrize("q", [0, 0.25, 0.9, 1])
def test_sigma_is_a_quantile_of_the_distances_that_are_not_zero(q):
    training = np.repeat(vectors(0, 20), 3, axis=0)
    distances = pdist(training)
    assert fitted(f"additive:q={q}", training).sigma_ == pytest.approx(
        np.quantile(distances[distances > 0], q)
    )


@pytest.mark.parametrize(
    ("name", "profile"),
    [
        ("gaussian", lambda distance: np.exp(-0.4 * distance**2)),
        ("laplacian", lambda distance: np.exp(-0.4 * distance)),
        ("cauchy", lambda distance: 1 / (1 + 0.4 * distance**2)),
    ],
)
@pytest.mark.parametrize("shift", [0, 1e6])
def test_radial_kernels_are_the_definition(name, profile, shift):
    training, new = vectors(0, 150) + shift, vectors(1, 9) + shift
    kernel, unit = fitted(f"{name}:gamma=0.4", training), np.sqrt(training.var(axis=0).sum())
    for left in (training, new):
        expected = profile(cdist(left, training) / unit)
        np.testing.assert_allclose(kernel.gram(left, training), expected, atol=1e-7)


def test_linear_is_the_inner_product():
    left, right = vectors(0, 5), vectors(1, 4)
    np.testing.assert_allclose(fitted("linear", right).gram(left, right), np.einsum("ik,jk->ij", left, right))


@pytest.mark.parametrize("spec", VECTOR_KERNELS)
def test_a_row_does_not_depend_on_its_batch(spec):
    training, new = vectors(0, 120), vectors(1, 10) * np.arange(1, 11)[:, None]
    kernel = fitted(spec, training)
    alone = [kernel.gram(row[None], training)[0] for row in new]
    np.testing.assert_allclose(kernel.gram(new, training), alone, rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize("spec", VECTOR_KERNELS)
@pytest.mark.parametrize("training", [np.zeros((5, 0)), np.zeros((5, 3)), np.full((5, 3), 0.1)])
def test_identical_vectors_give_a_finite_constant_kernel(spec, training):
    gram = fitted(spec, training).gram(training, training)
    assert gram.shape == (5, 5)
    assert np.isfinite(gram).all() and np.ptp(gram) < 1e-12


@pytest.mark.parametrize("spec", ["additive", "gaussian", "laplacian", "cauchy"])
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_learnt_bandwidths_follow_the_scale(spec, scale):
    training = vectors(0, 80)
    scaled = training * scale
    expected = fitted(spec, training).gram(training, training)
    np.testing.assert_allclose(fitted(spec, scaled).gram(scaled, scaled), expected, atol=1e-5)


@pytest.mark.parametrize("rows", [0, 1, PANEL_ROWS, 2 * PANEL_ROWS + 5])
def test_distances_are_whole_across_panels(rows):
    left, right = (np.random.default_rng(seed).normal(size=(n, 7)) for seed, n in enumerate([rows, 90]))
    for other in (left, right):
        found = scaled_distances(left, other, -1.0, finish=lambda part: np.exp(part, out=part))
        np.testing.assert_allclose(found, np.exp(-cdist(left, other)), atol=1e-12)


@pytest.mark.parametrize("dense", [0, 30])
def test_columns_that_seldom_leave_their_floor_give_the_same_distances(dense, monkeypatch):
    monkeypatch.setattr(sparse, "FEWEST_PRODUCTS", 0)
    rng = np.random.default_rng(0)
    densities, floors = np.repeat([1, 0.05, 0], [dense, 60, 5]), rng.normal(size=dense + 65)
    left, right = (
        floors + rng.random((n, len(floors))) * (rng.random((n, len(floors))) < densities) for n in (900, 200)
    )
    left[1, -1], left[2] = -7.0, left[3]
    for other in (left, right):
        assert sparse.SparseProducts.where_it_pays(left, other).right.dense.shape[1] == dense
        np.testing.assert_allclose(scaled_distances(left, other), cdist(left, other), atol=1e-9)
