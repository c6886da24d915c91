"""examples/palace-cubical adds a kind of sample to an installed, read-only PALACE."""

import csv
import io
import json

import pytest

WRITE_DIGITS = """
from pathlib import Path
from PIL import Image
from sklearn.datasets import load_digits

digits = load_digits()
for number in range(400):
    label = digits.target[number]
    file = Path(f"old/{label}/{number}.png" if number < 300 else f"new/{label}-{number}.png")
    file.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray((15 * digits.images[number]).astype("uint8")).save(file)
"""


@pytest.fixture(scope="module")
def example(environment, source):
    environment.run("python", "-m", "pip", "install", source / "examples/palace-cubical")
    return source / "examples/palace-cubical"


def test_its_own_tests_pass(environment, example):
    report = environment.run("python", "-m", "pytest", "-q", cwd=example).stdout.splitlines()[-1]
    assert "passed" in report
    assert "skipped" not in report


def test_digits_through_run_fit_and_predict(environment, example, tmp_path):
    environment.run("python", "-c", WRITE_DIGITS, cwd=tmp_path)
    result, _ = environment.palace(
        ["run", "--dataset", "digits", "--test-size", 0.5, "--json"],
        ["fit", "--dataset", "old", "-o", "digits.palace"],
        cwd=tmp_path,
    )
    assert json.loads(result)["accuracy"] > 0.85
    table = environment.run("palace", "predict", "digits.palace", "new", cwd=tmp_path).stdout
    rows = list(csv.DictReader(io.StringIO(table)))
    assert len(rows) == 100
    assert sum(row["id"].startswith(f"{row['label']}-") for row in rows) >= 70
