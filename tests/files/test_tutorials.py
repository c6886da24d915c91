import csv
from pathlib import Path

import pytest
from files.tutorials import follow


@pytest.mark.parametrize(
    ("page", "sections"),
    [("tutorial-clouds.md", []), ("tutorial-graphs.md", ["Files", "Evaluate, fit and predict"])],
)
def test_a_tutorial_ends_in_right_and_certified_predictions(tmp_path, monkeypatch, page, sections):
    monkeypatch.chdir(tmp_path)
    follow(page, *sections)
    with Path("predictions.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(list(Path("new").iterdir()))
    assert all(row["id"].startswith(row["label"]) for row in rows)
    assert any(row["certified"] == "true" for row in rows)
