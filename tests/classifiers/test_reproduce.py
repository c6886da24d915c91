import json

import numpy as np
import pytest
from click.testing import CliRunner

from palace_core import catalog
from palace_core.cli import main, reproduce
from palace_core.contracts import Experiment, Table
from palace_plugins.experiments import palace_experiments


def palace(*words):
    return CliRunner().invoke(main, ["reproduce", *words])


def tables_of(outcome):
    assert outcome.exit_code == 0, outcome.output
    return json.loads(outcome.stdout)["tables"]


@pytest.mark.parametrize("name", [experiment.name for experiment in palace_experiments()])
def test_every_experiment_runs_in_quick_mode(name, data_folder):
    tables = tables_of(palace(name, "--quick", "--json", "--jobs", "1"))
    assert tables
    for table in tables:
        assert table["title"]
        assert len({tuple(row) for row in table["rows"]}) == 1
        assert any(isinstance(value, int | float) for row in table["rows"] for value in row.values())


@pytest.fixture
def squares(monkeypatch):
    """An experiment of three steps, which notes those that it computes and can be interrupted."""

    class Squares(Experiment):
        """Three squares."""

        name = "squares"
        shift: int = 0

        def run(self, quick, n_jobs, step):
            def square(number):
                if number == Squares.stop:
                    raise KeyboardInterrupt
                Squares.computed.append(number)
                return np.int64(number**2 + self.shift)

            rows = [{"n": n, "square": step(f"n/{n}", lambda n=n: square(n)), "no": np.nan} for n in range(3)]
            return [Table("Squares", rows, ["A note."])]

    Squares.computed, Squares.stop = [], None
    only = catalog.Catalog([])
    only.add(catalog.Entry(Squares, "squares", "1"))
    monkeypatch.setattr(catalog, "installed", lambda: only)
    monkeypatch.setattr(Squares, "__module__", "palace_registry")
    return Squares


def test_an_interrupted_run_resumes(squares):
    squares.stop = 2
    assert palace("squares").exit_code != 0
    squares.stop = None
    assert tables_of(palace("squares", "--json"))[0]["rows"][2] == {"n": 2, "square": 4, "no": None}
    assert squares.computed == [0, 1, 2]
    assert "Reusing 3 finished steps" in palace("squares").output


@pytest.mark.parametrize("change", ["mode", "option", "library", "source", "fresh", "damage"])
def test_steps_are_never_stale(squares, change, monkeypatch, tmp_path):
    palace("squares")
    if change == "library":
        monkeypatch.setattr(reproduce, "version", lambda library: "99")
    if change == "source":
        monkeypatch.setattr("palace_core.engine.cache.code_stamp", lambda package: "edited")
    for path in (tmp_path / "palace-home").rglob("*.json") if change == "damage" else []:
        path.write_bytes(b"")
    words = {"mode": ["squares", "--quick"], "option": ["squares:shift=1"], "fresh": ["squares", "--fresh"]}
    assert palace(*words.get(change, ["squares"])).exit_code == 0
    assert squares.computed == [0, 1, 2] * 2


def test_a_home_that_cannot_be_written_to_only_prevents_resuming(squares, tmp_path):
    (tmp_path / "palace-home").touch()
    outcome = palace("squares", "--fresh")
    assert "cannot be resumed" in outcome.output
    assert "| 2 | 4      | nan |\n\nA note." in outcome.output


def test_experiments_are_listed_and_a_misspelt_one_is_suggested(squares):
    assert "| squares    | Three squares. |" in palace().output
    assert "Did you mean 'squares'" in palace("sqares").output
