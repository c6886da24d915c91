"""The page and its plots, for every kind of input and recipe."""

import base64
import re
import shlex
from html.parser import HTMLParser
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner
from scipy.spatial.distance import cdist
from sklearn.metrics import confusion_matrix

from palace_core import PalaceError, evaluate, report
from palace_core.cli import main
from palace_core.contracts import Filtration, SampleKind
from palace_core.data import Dataset
from palace_core.engine.samples import as_batch

pytestmark = pytest.mark.filterwarnings("ignore::palace_core.PalaceWarning")
AWKWARD = ["<script>alert(1)</script>", r"$\frac{$ & \"", "=1+1", "猫\x01"]


class Page(HTMLParser):
    """A page's text, its tags, and the text in each picture by the picture's description."""

    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.pictures = "", set(), {}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_data(self, data):
        self.text += data

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            scheme, _, content = dict(attributes)["src"].partition(",")
            assert scheme == "data:image/svg+xml;base64"
            self.pictures[dict(attributes)["alt"]] = "".join(
                ElementTree.fromstring(base64.b64decode(content)).itertext()
            )

    def shows(self, word):
        return any(word in description for description in self.pictures)


def evaluated(samples, labels, input=None, **recipe):
    data = Dataset("a <b>set</b>", as_batch(samples, input)[0], np.array(labels))
    return evaluate(data, input=input, n_jobs=1, **{"folds": 2} | recipe)


def written(evaluation, folder):
    report.write_report(evaluation, folder / "report.html", "palace run --dataset '<i>&'")
    return Page(folder / "report.html")


def blobs(count, classes=2, dimension=2):
    rng, labels = np.random.default_rng(0), np.arange(count) % classes
    return [rng.normal(0, 2**label, (12, dimension)) for label in labels], labels


class Flat(Filtration):
    def diagram(self, sample):
        return {"H0": [(0, 1)]}


@pytest.fixture(scope="module")
def clouds():
    samples, labels = blobs(400, classes=4)
    recipe = {"filtration": [Flat(), "alpha"], "strategy": "multiscale", "risk": 0.3}
    return evaluated(samples, np.take(AWKWARD, labels), **recipe)


@pytest.fixture(scope="module")
def page(clouds, tmp_path_factory):
    return written(clouds, tmp_path_factory.mktemp("report"))


def test_the_page_has_the_runs_figures_and_all_its_pictures(clouds, page):
    summary = clouds.summary()
    assert summary["certificate"]["coverage"] > 0
    for share in (summary["accuracy"], summary["certificate"]["coverage"], summary["sets"]["coverage"]):
        assert f"{share:.1%}" in page.text
    assert f"{summary['baselines']['geometry']:.1%}" in page.pictures["The accuracy beside its baselines"]
    assert len(page.pictures) == 6


def test_users_text_stays_text_and_the_page_loads_nothing(page):
    for text in [*AWKWARD, "a <b>set</b>", "palace run --dataset '<i>&'"]:
        assert text in page.text
    assert not page.tags & {"script", "i", "link", "a", "iframe"}
    for text in (r"$\frac{$", "猫"):
        assert text in page.pictures["The confusion matrix"]
        assert text in page.pictures["Example samples and diagrams by class"]


def test_the_confusion_matrix_is_scikit_learns(clouds):
    truth, predictions = clouds.pooled()
    drawn = report.plot_confusion(clouds).axes[0].images[0].get_array()
    np.testing.assert_allclose(drawn, confusion_matrix(truth, predictions.codes, normalize="true"))


def test_the_curve_is_the_error_among_the_most_confident(clouds):
    truth, predictions = clouds.pooled()
    wrong = (predictions.codes != truth)[np.argsort(-predictions.probabilities.max(axis=1))]
    curve, _, point = report.plot_certified(clouds).axes[0].lines
    for share, error in curve.get_xydata():
        assert error == pytest.approx(wrong[: round(share * len(truth))].mean())
    assert point.get_xdata()[0] == pytest.approx(predictions.certified.mean())


def test_contributions_tell_a_useful_filtration_from_a_constant_one(clouds):
    found = report.measure_contributions(clouds)
    useful, constant = found.parts
    assert (useful.name, constant.name) == ("alpha", "Flat")
    assert useful.alone > 0.7 > 0.35 > constant.alone
    assert useful.without == constant.alone
    assert constant.without == pytest.approx(found.together, abs=0.05)


def test_the_landmarks_drawn_are_the_models(clouds):
    drawn = report.plot_landmarks(clouds, [1]).axes[0].collections[-1].get_offsets()
    assert any(np.array_equal(drawn, b.landmarks().positions) for b in clouds.model.representation.blocks)


def test_graphs_without_a_certificate_including_tiny_and_large_ones(tmp_path):
    graphs = [nx.empty_graph(1), nx.path_graph(350), nx.empty_graph(3), nx.cycle_graph(5)] * 2
    page = written(evaluated(graphs, [0, 1] * 4, filtration="degree", channel="wl", risk=None), tmp_path)
    assert "nothing is certified" in page.text
    assert "Prediction sets" not in page.text
    assert "300 of 350 nodes" in page.pictures["Example samples and diagrams by class"]


class Words(SampleKind):
    name = "words"


class Length(Filtration):
    kinds = ("words",)

    def diagram(self, sample):
        return {"H0": [(0, len(sample))]}


@pytest.mark.parametrize(
    ("samples", "recipe", "landmarks"),
    [
        (blobs(8, dimension=3)[0], {"filtration": "alpha", "vectorizer": "betti"}, False),
        (blobs(8, dimension=1)[0], {"filtration": "rips", "kernel": "sliced-wasserstein"}, False),
        (blobs(8)[0], {"filtration": "none", "channel": "cloud-geometry", "test_size": 0.5}, False),
        (blobs(8)[0], {"filtration": ["alpha", "density:k=3"], "selector": "fisher", "repeats": 2}, True),
        ([cdist(cloud, cloud) for cloud in blobs(8)[0]], {"input": "distances"}, True),
        ([np.empty((0, 2)), np.array([[0, 1], [0, np.inf]])] * 4, {"input": "diagrams"}, False),
        ([np.empty((0, 2))] * 8, {"input": "diagrams"}, False),
        (["a", "abc"] * 4, {"input": Words(), "filtration": Length(), "strategy": "fps"}, True),
    ],
    ids=["betti", "diagram kernel", "channel", "selector", "distances", "diagrams", "no bars", "plugin kind"],
)
def test_other_inputs_and_recipes(samples, recipe, landmarks, tmp_path):
    page = written(evaluated(samples, [0, 1] * 4, **recipe), tmp_path)
    assert "Too little data" in page.text
    assert page.shows("confusion")
    assert page.shows("Landmarks") == landmarks


def test_a_plot_that_does_not_apply_says_why():
    with pytest.raises(PalaceError, match="places no landmarks"):
        report.plot_landmarks(evaluated(*blobs(8), filtration="alpha", vectorizer="betti"))


def test_of_very_many_classes_the_matrix_keeps_the_confused_ones():
    diagrams = [np.array([[0, 1.0 + min(label, 88)]]) for label in range(90)] * 4
    evaluation = evaluated(
        diagrams, [*range(90)] * 4, input="diagrams", kernel="sliced-wasserstein", risk=None
    )
    names = [text.get_text() for text in report.plot_confusion(evaluation).axes[0].get_yticklabels()]
    assert len(names) == 80
    assert names[-2:] == ["88", "89"]


def test_the_command_on_the_page_repeats_the_run(tmp_path):
    words = ["run", "--dataset", "annuli:size=24", "--filtration", "alpha", "--folds", "2", "--seed", "3"]
    result = CliRunner().invoke(main, [*words, "--jobs", "1", "--report", str(tmp_path / "r.html")])
    assert result.exit_code == 0, result.output
    text = Page(tmp_path / "r.html").text
    repeated = shlex.split(re.search("palace (run .*?)\\s*Preset", text)[1])
    assert sorted(repeated) == sorted(words)
    again = CliRunner().invoke(main, [*repeated, "--jobs", "1"])
    assert re.search(r"Accuracy +(\S+%)", again.output)[1] + "accuracy" in text
