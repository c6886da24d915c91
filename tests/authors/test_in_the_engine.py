"""Third-party plugins inside a fit: as objects, in saved models, and when they raise."""

import shutil

import numpy as np
import pytest

from palace_core import Graph, PalaceClassifier, PalaceError, compute_diagrams, contracts
from palace_core.catalog import installed
from palace_core.graph_filtrations import NodeFiltration

pytestmark = pytest.mark.filterwarnings("ignore::palace_core.errors.PalaceWarning")


def ring(nodes, closed):
    return Graph(nodes, np.array([[node, (node + 1) % nodes] for node in range(nodes - 1 + closed)]))


GRAPHS = [ring(nodes, closed) for nodes in range(4, 14) for closed in (False, True)]
LABELS = ["path", "cycle"] * 10
NEW = [ring(20, True), ring(20, False)]


class Leaves(NodeFiltration):
    most: int = 1

    def node_values(self, graph):
        return graph.degrees() <= self.most


def fitted(**recipe):
    return PalaceClassifier(risk=None, n_jobs=1, **recipe).fit(GRAPHS, LABELS)


@pytest.mark.parametrize("plugin", [Leaves, Leaves(most=1)])
def test_a_class_or_an_object_needs_no_package(plugin):
    assert list(fitted(filtration=plugin).predict(NEW)) == ["cycle", "path"]


def test_loading_asks_for_a_plugin_that_was_an_object(tmp_path):
    model = fitted(filtration=Leaves())
    model.save(tmp_path / "model")
    with pytest.raises(PalaceError, match=r"needs filtration 'Leaves'.*plugins="):
        PalaceClassifier.load(tmp_path / "model")
    loaded = PalaceClassifier.load(tmp_path / "model", plugins=[Leaves])
    assert np.array_equal(loaded.decision_function(NEW), model.decision_function(NEW))


def test_loading_names_a_package_that_is_gone(install, palace, tmp_path):
    site = install(
        "trees",
        """
        class Ends(NodeFiltration):
            def node_values(self, graph):
                return graph.degrees() == 1

        @hookimpl
        def palace_filtrations():
            return [Ends]
        """,
    )
    fitted(filtration="ends").save(tmp_path / "model")
    assert list(PalaceClassifier.load(tmp_path / "model").predict(NEW)) == ["cycle", "path"]
    shutil.rmtree(site / "trees-1.2.dist-info")
    installed.cache_clear()
    outcome = palace("predict", tmp_path / "model", tmp_path)
    assert outcome.exit_code == 1
    assert "needs filtration 'Ends' from palace-trees 1.2, which is not installed" in outcome.output


def test_an_error_names_the_filtration_and_the_sample():
    class Fussy(NodeFiltration):
        def node_values(self, graph):
            return np.full(graph.n_nodes, 1 / (len(graph.edges) - 13))

    with pytest.raises(PalaceError, match="sample 19: filtration 'Fussy' raised ZeroDivisionError") as raised:
        fitted(filtration=Fussy)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    with pytest.raises(PalaceError, match="sample 619: filtration 'Fussy'"):
        compute_diagrams(GRAPHS[:10] * 60 + GRAPHS, Fussy, n_jobs=1)


@pytest.mark.parametrize(
    ("contract", "method"),
    [
        (contracts.Vectorizer, "transform"),
        (contracts.Strategy, "place"),
        (contracts.Weighting, "fit"),
        (contracts.Kernel, "gram"),
        (contracts.Channel, "describe"),
        (contracts.Selector, "score"),
        (contracts.Classifier, "fit"),
        (contracts.Preset, "recipe"),
    ],
)
def test_an_error_names_the_plugin_of_any_stage(contract, method):
    plugin = type("Faulty", (contract,), {method: lambda *arguments: {}["lost"]})
    with pytest.raises(PalaceError, match=f"^{contract.role} 'Faulty' raised KeyError: 'lost'"):
        fitted(filtration=[Leaves(1), Leaves(2)], **{contract.role: plugin})


FAULTY_INPUTS = """
class Tall(Filtration):
    def diagram(self, cloud):
        return {"H0": [(0, 1 / (len(cloud) - 3))]}

class Odd(Reader):
    suffixes = (".odd",)
    def read(self, content, name, options):
        return {}["lost"]

class Whole(Layout):
    priority = 100
    def read(self, path, options, catalog):
        return {}["lost"] if path.suffix == ".whole" else None

class Gone(DatasetSource):
    def load(self):
        return {}["lost"]

palace_filtrations = hookimpl(lambda: [Tall])
palace_readers = hookimpl(lambda: [Odd])
palace_layouts = hookimpl(lambda: [Whole])
palace_datasets = hookimpl(lambda: [Gone])
"""


@pytest.mark.parametrize(
    ("dataset", "expected"),
    [
        ("clouds", ["b/3.csv", "filtration 'Tall' raised ZeroDivisionError"]),
        ("odd", ["a/0.odd", "reader 'Odd' raised KeyError"]),
        ("one.whole", ["layout 'Whole' raised KeyError"]),
        ("gone", ["dataset 'Gone' raised KeyError"]),
    ],
)
def test_the_command_names_the_plugin_and_the_file(install, palace, tmp_path, monkeypatch, dataset, expected):
    install("faulty", FAULTY_INPUTS)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.whole").write_text("1")
    for folder, suffix in (("clouds", "csv"), ("odd", "odd")):
        for number in range(8):
            file = tmp_path / folder / "ab"[number % 2] / f"{number}.{suffix}"
            file.parent.mkdir(parents=True, exist_ok=True)
            np.savetxt(
                file, np.random.default_rng(number).random((3 if number == 3 else 5, 2)), delimiter=","
            )
    outcome = palace("run", "--dataset", dataset, "--filtration", "tall", "--folds", 2, "--jobs", 1)
    assert outcome.exit_code == 1
    assert all(part in outcome.output for part in expected), outcome.output
