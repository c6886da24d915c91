"""What `palace plugins new` writes. tests/package installs it with pip and runs it."""

from pathlib import Path

import pytest

from palace_core.cli.plugins import new
from palace_core.scaffold import KINDS


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def test_a_name_alone_gives_a_short_graph_filtration(palace):
    outcome = palace("plugins", "new", "Hub_score")
    files = {path.as_posix() for path in Path().rglob("*") if path.is_file()}
    names = ["pyproject.toml", "README.md", "palace_hub_score.py", "tests/test_palace_hub_score.py"]
    assert files == {f"Hub_score/{name}" for name in names}
    assert "class HubScoreFiltration(NodeFiltration)" in Path("Hub_score/palace_hub_score.py").read_text()
    assert "pip install -e ./Hub_score" in outcome.stdout


@pytest.mark.parametrize("name", ["class", "filtration", "kernel", "strategy", "palace-x", "node", "a-1"])
@pytest.mark.parametrize("kind", ["filtration", "kernel", "strategy"])
def test_awkward_names_give_a_module_that_offers_the_plugin(palace, name, kind):
    assert palace("plugins", "new", name, "--kind", kind).exit_code == 0
    [module] = Path(name).glob("*.py")
    exec(module.read_text(), space := {"__name__": __name__})
    [hook] = (value for key, value in space.items() if key.startswith("palace_"))
    assert [(cls.name, cls.role) for cls in hook()] == [(name, kind)]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["x", "--kind", "filter"], "Choose from: graph-filtration, cloud-filtration, vectorizer"),
        (["../x"], "cannot name a plugin"),
        (["two words"], "cannot name a plugin"),
        (["3d"], "cannot name a plugin"),
        (["none"], "cannot name a plugin"),
        (["Degree"], "palace-tda already has a filtration"),
        (["core"], "palace_core is installed already"),
        (["csv", "--kind", "reader"], "choose another name"),
        (["npy", "--kind", "layout"], "choose another name"),
        (["x" * 300], "cannot name a plugin"),
    ],
)
def test_a_refusal_writes_nothing(palace, words, message):
    outcome = palace("plugins", "new", *words)
    assert outcome.exit_code == 1
    assert message in outcome.output
    assert not list(Path().iterdir())


def test_an_existing_folder_is_left_as_it_is(palace):
    Path("mine").mkdir()
    Path("mine/README.md").write_text("my notes")
    assert "exists already" in palace("plugins", "new", "mine").output
    assert [path.read_text() for path in Path("mine").iterdir()] == ["my notes"]


def test_the_help_names_every_kind():
    [option] = (option for option in new.params if option.name == "kind")
    assert set(option.help.rstrip(".").replace(" or", ",").split(", ")) == set(KINDS)
