import json
import pickle
import threading
from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from click.testing import CliRunner
from files.file_cases import TU, lists, written, zipped

from palace_core import PalaceError, load_dataset, progress
from palace_core.catalog import installed
from palace_core.cli import main
from palace_core.data import Lazy
from palace_registry.datasets import download
from palace_registry.datasets.tu import PinnedTU

PINNED = [cls for cls in installed().classes("dataset") if issubclass(cls, PinnedTU)]


@pytest.mark.parametrize("name", [None, "annuli", "orbit100k"])
def test_generated_sets_match_their_facts(name):
    data = load_dataset(name)
    facts = installed().find("dataset", data.name).facts()
    _, counts = np.unique(data.labels, return_counts=True)
    assert counts.tolist() == [facts["samples"] // facts["classes"]] * facts["classes"]
    assert data.samples[-1].shape == (facts["points"], 2)


def test_orbits_follow_the_definition():
    data = load_dataset("orbit5k:size=10")
    for cloud, label in zip(data.samples, data.labels, strict=True):
        (x, y), r = cloud[:-1].T, float(label)
        x = (x + r * y * (1 - y)) % 1
        np.testing.assert_allclose(cloud[1:], np.column_stack([x, (y + r * x * (1 - x)) % 1]), atol=1e-12)


def test_annuli_are_uniform_by_area():
    data = load_dataset("annuli:size=4,points=20000")
    expected = (1 + data.labels.astype(float) ** 2) / 2 + 2 * 0.08**2
    np.testing.assert_allclose(
        [np.mean(np.sum(cloud**2, axis=1)) for cloud in data.samples], expected, atol=0.01
    )


def test_a_cloud_depends_only_on_its_set_seed_and_index():
    lazy = load_dataset("orbit100k:seed=3").samples
    assert isinstance(lazy, Lazy)
    chunk = pickle.dumps(lazy[[7, 2]])
    assert len(chunk) < 2000
    assert lists(pickle.loads(chunk).load()) == lists(load_dataset("orbit100k:seed=3,size=8").samples[[7, 2]])
    specs = ["orbit100k:seed=3,size=9", "orbit100k:seed=4,size=9", "orbit5k:seed=3,size=9"]
    assert len({cloud.tobytes() for spec in specs for cloud in load_dataset(spec).samples}) == 27


@pytest.mark.parametrize("source", PINNED, ids=lambda source: source.name)
def test_tu_sets_match_their_facts(data_folder, source):
    data, facts = load_dataset(source.name), source.facts()
    assert (len(data.samples), len(set(data.labels))) == (facts["samples"], facts["classes"])
    means = np.array([data.samples.node_offsets[-1], len(data.samples.edges)]) / len(data.samples)
    np.testing.assert_allclose(means, [facts["mean_nodes"], facts["mean_edges"]], atol=0.006)


@pytest.mark.parametrize(
    ("given", "name"), [("mutag", "MUTAG"), ("PTC-MR", "PTC_MR"), ("IMDB-B", "IMDB-BINARY")]
)
def test_names_are_loose(data_folder, given, name):
    assert load_dataset(given).name == name


def test_a_folder_hides_a_name_only_if_it_holds_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(written(tmp_path, {"annuli/code.py": ""}))
    assert len(load_dataset("annuli").samples) == 400
    written(tmp_path / "annuli", TU)
    assert len(load_dataset("annuli").samples) == 3


def test_attributes_can_be_left_out(data_folder):
    assert load_dataset("COX2").samples.node_attributes.shape[1] == 3
    assert load_dataset("COX2", attributes=False).samples.node_attributes is None


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("mutagg", {}, "Did you mean 'MUTAG'"),
        ("scans/trees", {}, "no file or folder scans/trees"),
        ("trees.zip", {}, "no file or folder trees.zip"),
        ("annuli:size=0", {}, "size must be"),
        ("annuli", {"input": "graphs"}, "holds clouds, where graphs are needed"),
        ("tu", {}, "as in tu:DD"),
        ("tu:..", {}, "as in tu:DD"),
    ],
)
def test_a_wrong_name_is_explained(source, options, message):
    with pytest.raises(PalaceError, match=message):
        load_dataset(source, **options)


@pytest.fixture
def mirror(monkeypatch):
    """A loopback server. It answers a path with `replies[path]`, a body and its stated length, or else with 404."""
    replies = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path not in replies:
                return self.send_error(404)
            body, length = replies[self.path]
            self.send_response(200)
            if length is not None:
                self.send_header("Content-Length", length)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("PALACE_TU_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.delenv("PALACE_DATA", raising=False)
        yield replies
        server.shutdown()


ARCHIVE = zipped(TU)


def test_a_download_shows_progress_and_is_kept(mirror):
    steps = []

    @contextmanager
    def display(description, total):
        steps.append((description, total))
        yield steps.append

    mirror["/T.zip"] = ARCHIVE, len(ARCHIVE)
    token = progress.display.set(display)
    try:
        assert len(load_dataset("tu:T").samples) == 3
    finally:
        progress.display.reset(token)
    assert steps[0] == ("Downloading T", len(ARCHIVE))
    assert sum(steps[1:]) >= len(ARCHIVE)
    mirror.clear()
    assert len(load_dataset("tu:T").samples) == 3


FAILURES = {
    "cut off": ((ARCHIVE[:200], len(ARCHIVE)), "IncompleteRead"),
    "cut off, with no length": ((ARCHIVE[:200], None), "the download is not a zip"),
    "a page": ((b"<html>Sign in</html>", 20), "the download is not a zip"),
    "another zip": ((zipped({"a.txt": ""}), None), "not a whole TU data set"),
    "too large": ((bytes(2**16), 2**40), "larger than 2 GB"),
    "absent": (None, "404"),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failed_download_says_what_to_do_and_leaves_nothing(mirror, failure):
    reply, cause = FAILURES[failure]
    mirror |= {"/T.zip": reply} if reply else {}
    with pytest.raises(PalaceError, match=f"{cause}.*T.zip by hand") as caught:
        load_dataset("tu:T")
    folder = download.stored("T").parent
    assert str(folder) in str(caught.value)
    assert not list(folder.iterdir())


def test_without_a_network_the_user_is_told_where_to_put_the_file(monkeypatch):
    monkeypatch.delenv("PALACE_DATA", raising=False)
    with pytest.raises(PalaceError, match=r"127\.0\.0\.1:0/MUTAG\.zip by hand.*PALACE_DATA"):
        load_dataset("MUTAG")


@pytest.mark.parametrize("spec", ["MUTAG", "tu:mutag"])
def test_text_files_are_verified_however_they_are_zipped(mirror, monkeypatch, spec):
    hashes = {name[4:-4]: sha256(text.encode()).hexdigest() for name, text in TU.items()}
    monkeypatch.setitem(installed().find("dataset", "MUTAG").entry, "sha256", hashes)
    mirror["/MUTAG.zip"] = zipped(TU | {"T/T_graph_labels.txt": "1\n1\n-1\n"}), None
    with pytest.raises(
        PalaceError, match=f"graph_labels.txt is not .* expected {hashes['graph_labels']}, found"
    ):
        load_dataset(spec)
    mirror["/MUTAG.zip"] = zipped({name[2:]: text for name, text in reversed(TU.items())}), None
    assert load_dataset(spec).labels.tolist() == [-1, 1, 1]


def test_a_wrong_local_archive_is_reported_and_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("PALACE_DATA", str(written(tmp_path, {"MUTAG.zip": ARCHIVE})))
    with pytest.raises(PalaceError, match=r"MUTAG\.zip is not usable"):
        load_dataset("MUTAG")
    assert (tmp_path / "MUTAG.zip").read_bytes() == ARCHIVE


def palace_datasets(*words):
    result = CliRunner().invoke(main, ["datasets", *words], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_command_lists_shows_and_fetches(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("PALACE_DATA", str(written(tmp_path, {"mine.zip": ARCHIVE})))
    assert {"orbit5k", "NCI1", "mine"} <= {line.split()[0] for line in palace_datasets("list").splitlines()}
    assert "Debnath" in palace_datasets("show", "mutag")
    assert json.loads(palace_datasets("show", "mine", "--json"))["class_sizes"] == {"-1": 1, "1": 2}
    mirror["/T.zip"] = ARCHIVE, len(ARCHIVE)
    fetched = palace_datasets("fetch", "tu:T", "annuli").splitlines()
    assert fetched == [str(download.stored("T")), "annuli needs no download."]
    assert download.stored("T").read_bytes() == ARCHIVE
