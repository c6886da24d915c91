import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import pairwise_distances

from palace_core.data import Graph
from palace_core.errors import PalaceError, SampleError
from palace_plugins.kinds import CloudKind, DistanceKind

SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
SIDES = cdist(SQUARE, SQUARE)


def with_entry(array, position, value):
    changed = array.copy()
    changed[position] = value
    return changed


@pytest.mark.parametrize(
    "cloud",
    [
        SQUARE,
        SQUARE.tolist(),
        SQUARE.astype(np.float32),
        SQUARE.astype(np.uint8),
        SQUARE.astype(">f8"),
        SQUARE.astype(object),
        np.asfortranarray(SQUARE),
        np.repeat(SQUARE, 2, axis=0)[::2],
        np.broadcast_to(SQUARE, (4, 2)),
        np.ma.masked_invalid(SQUARE),
        pd.DataFrame(SQUARE, columns=["x", "y"], index=[7, 5, 3, 1]),
        pd.DataFrame(SQUARE).convert_dtypes(),
    ],
)
def test_any_table_of_numbers_packs_to_a_private_array(cloud):
    batch = CloudKind().pack([cloud])
    assert batch.values.dtype == np.float64
    assert batch.offsets.dtype == np.int64
    assert batch.values.flags.carray
    assert not np.shares_memory(batch.values, np.asarray(cloud))
    np.testing.assert_array_equal(batch[0], SQUARE)


def test_clouds_come_stacked_or_in_different_sizes():
    assert CloudKind().pack(np.stack([SQUARE] * 3)).sizes().tolist() == [4, 4, 4]
    batch = CloudKind().pack([SQUARE, SQUARE[:1], SQUARE[:2]])
    assert batch.sizes().tolist() == [4, 1, 2]
    assert CloudKind().signature(batch) == {"dimension": 2}


@pytest.mark.parametrize(
    ("cloud", "cause"),
    [
        (with_entry(SQUARE, (2, 1), np.nan), "finite, and row 2 has NaN"),
        (with_entry(SQUARE, (3, 0), -np.inf), "finite, and row 3 has -inf"),
        (SQUARE * 1e200, "at most 1e.50"),
        (np.empty((0, 2)), "no points"),
        ([], "no points"),
        (np.ones((4, 3)), "dimension 3, where other samples' have 2"),
        (SQUARE[0], "put a single cloud in a list"),
        (SQUARE[None], r"not \(1, 4, 2\)"),
        ([[0, 0], [1]], "different lengths"),
        (SQUARE * 1j, "real numbers"),
        (np.ma.masked_equal(SQUARE, 1), "masked"),
        (pd.DataFrame({"x": [1.0], "cell": ["T"]}), "'T' in column 'cell'"),
        (pd.DataFrame({"x": [1, None], "y": [2, 3]}, dtype="Int64"), "NA|NaN"),
        ("scan.csv", "'scan.csv' is not"),
        (None, "not a NoneType"),
        (Graph(1, []), "not a Graph"),
    ],
)
def test_a_bad_cloud_is_named_with_its_cause(cloud, cause):
    with pytest.raises(SampleError, match=f"sample 1: .*({cause})"):
        CloudKind().pack([SQUARE, cloud, SQUARE])


def test_no_samples_are_refused():
    with pytest.raises(PalaceError, match="no samples"):
        CloudKind().pack([])


@given(st.integers(0, 2**32), st.integers(2, 30), st.integers(1, 5), st.sampled_from([1e-6, 1.0, 1e6]))
def test_normalizing_removes_place_and_scale_from_clouds_and_distances_alike(seed, size, dimension, scale):
    cloud = np.random.default_rng(seed).normal(size=(size, dimension))
    centred = cloud - cloud.mean(axis=0)
    expected = centred / np.sqrt(np.mean(np.linalg.norm(centred, axis=1) ** 2))
    moved = (cloud + 3) * scale
    clouds = CloudKind().pack([cloud, moved])
    distances = DistanceKind().pack([cdist(moved, moved)])
    np.testing.assert_allclose(CloudKind().normalize(clouds)[1], expected, atol=1e-9)
    np.testing.assert_allclose(DistanceKind().normalize(distances)[0], cdist(expected, expected), atol=1e-9)
    np.testing.assert_array_equal(clouds[1], moved)


def test_a_sample_without_extent_normalizes_to_zeros():
    assert not CloudKind().normalize(CloudKind().pack([np.full((3, 2), 0.1)])).values.any()
    assert not DistanceKind().normalize(DistanceKind().pack([np.zeros((3, 3))])).values.any()


def test_rounding_in_a_distance_matrix_is_mended_on_a_copy():
    points = np.random.default_rng(0).random((30, 3), dtype=np.float32)
    rough = pairwise_distances(points, points.copy()) + np.triu(np.full((30, 30), 1e-7))
    rough.flags.writeable = False
    matrix = DistanceKind().pack([rough])[0]
    np.testing.assert_array_equal(matrix, matrix.T)
    assert not matrix.diagonal().any()
    np.testing.assert_allclose(matrix, cdist(points, points), atol=1e-5)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (SQUARE, r"square, not of shape \(4, 2\)"),
        (pdist(SQUARE), "squareform"),
        (np.triu(SIDES), r"symmetric, and entry \(0, 1\) is 1"),
        (np.exp(-SIDES), "zeros on its diagonal"),
        (-SIDES, "no negative entry"),
        (with_entry(SIDES, (1, 2), np.inf), "finite"),
        (sparse.csr_matrix(SIDES), "sparse"),
        (np.empty((0, 0)), "no points"),
    ],
)
def test_a_bad_distance_matrix_is_named_with_its_cause(matrix, cause):
    with pytest.raises(SampleError, match=f"sample 1: .*{cause}"):
        DistanceKind().pack([SIDES, matrix])


def test_the_odd_dimension_is_blamed_even_in_the_first_sample():
    with pytest.raises(PalaceError, match=r"sample 0.*dimension 3"):
        CloudKind().pack([np.ones((4, 3)), SQUARE, SQUARE])
