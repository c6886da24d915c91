import gudhi
import numpy as np
import pytest
from gudhi.sklearn.rips_persistence import RipsPersistence
from ripser import ripser

from palace_core.errors import SampleError
from palace_plugins.kinds import DiagramKind

SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
H0, H1 = [[0, 1], [0, 1], [0, 1], [0, np.inf]], [[1, 2**0.5]]


def from_gudhi():
    tree = gudhi.RipsComplex(points=SQUARE).create_simplex_tree(max_dimension=2)
    return tree.persistence()


@pytest.mark.parametrize(
    "make",
    [
        from_gudhi,
        lambda: RipsPersistence([0, 1]).fit_transform([SQUARE])[0],
        lambda: ripser(SQUARE),
        lambda: ripser(SQUARE)["dgms"],
        lambda: {"H1": H1, "H0": H0},
        lambda: {0: H0, 1: H1},
        lambda: [H0, H1],
        lambda: np.array([*([*bar, 0] for bar in H0), [0, 0, 0], [*H1[0], 1], [1, 1, 1]]),
    ],
)
def test_each_library_gives_the_diagrams_of_the_square(make):
    sample = make()
    batch = DiagramKind().pack([sample])
    assert list(batch.parts) == ["H0", "H1"]
    np.testing.assert_allclose(sorted(batch[0]["H0"].tolist()), H0)
    np.testing.assert_allclose(batch[0]["H1"], H1, rtol=1e-6)
    assert DiagramKind().recognises([[], sample]) == (not isinstance(sample, np.ndarray))


def test_the_four_parts_of_extended_persistence_stay_apart():
    tree = gudhi.SimplexTree()
    for node, value in enumerate([0, 1, 2, 1]):
        tree.insert([node], value)
    for node in range(4):
        tree.insert([node, (node + 1) % 4], 2)
    tree.extend_filtration()
    sample = DiagramKind().pack([tree.extended_persistence()])[0]
    assert {name: bars.round(9).tolist() for name, bars in sample.items()} == {
        "H0 extended+": [[0, 2]],
        "H1 extended-": [[2, 0]],
    }


def test_bare_arrays_are_copied_and_may_be_empty():
    bars = np.array([[0.0, 1.0], [-2.0, np.inf]])
    batch = DiagramKind().pack([[], bars, np.empty((0, 2)), [(0, 1), (0.5, 0.5)]])
    assert [sample["bars"].tolist() for sample in batch] == [[], bars.tolist(), [], [[0, 1]]]
    assert not np.shares_memory(DiagramKind().pack([bars]).parts["bars"].values, bars)


def test_the_signature_tells_bare_from_named_and_lets_empty_diagrams_pass():
    kind = DiagramKind()
    assert kind.signature(kind.pack([np.array(H1)])) != kind.signature(kind.pack([{"H1": H1}]))
    assert kind.signature(kind.pack([{"H0": H0}])) == kind.signature(kind.pack([[H0, H1]]))
    empty = kind.pack([[], {}])
    assert (len(empty), kind.signature(empty)) == (2, {})


@pytest.mark.parametrize(
    ("diagram", "cause"),
    [
        ({"H1": [(np.nan, 1)]}, "births of H1 must be finite"),
        ({"H0": [(np.inf, np.inf)]}, "births of H0 must be finite"),
        ({"H0": [(0, np.nan)]}, "deaths of H0"),
        ({"H0": [(0, -np.inf)]}, "deaths of H0"),
        ({"H0": np.ones((2, 4))}, r"shape \(bars, 2\)"),
        (np.array([0.0, 1.0]), "put a single diagram in a list"),
        (np.array([[1, 0.2, 0.7]]), "birth, death and dimension"),
        ([(0, (0, 1)), (0, 1)], r"expected \(dimension, \(birth, death\)\)"),
        (np.array(H1), "cannot be mixed"),
    ],
)
def test_a_bad_diagram_is_named_with_its_cause(diagram, cause):
    with pytest.raises(SampleError, match=f"sample 1: .*{cause}"):
        DiagramKind().pack([{"H0": H0}, diagram])
