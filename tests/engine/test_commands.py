import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from engine.toy import loops

from palace_core import PalaceClassifier
from palace_core.cli import main

RECIPE = ["--filtration", "alpha", "--jobs", "1"]
NAMES = ["=1+1", "two", "three"]


def palace(*words):
    result = CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def written(folder, count, classes=2, seed=0):
    clouds, labels = loops(count, classes, seed)
    for index, (cloud, label) in enumerate(zip(clouds, labels, strict=True)):
        (folder / NAMES[label]).mkdir(parents=True, exist_ok=True)
        np.savetxt(folder / NAMES[label] / f"{index:03}.csv", cloud, delimiter=",")
    return folder


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_help_imports_nothing_heavy():
    code = "import sys; from palace_core.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    words = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "predict" in words
    assert not {"numpy", "numba", "sklearn"} & set(words)


def test_run_reports_the_promised_keys_and_each_samples_result(tmp_path):
    options = ["--dataset", written(tmp_path / "data", 60), "--folds", 3, *RECIPE]
    summary = json.loads(palace("run", *options, "--json", "--predictions", tmp_path / "out.csv"))
    assert {"accuracy_std", "balanced_accuracy", "roc_auc", "dataset", "recipe", "seconds", "versions"} < set(
        summary
    )
    assert set(summary["baselines"]) == {"majority", "geometry"}
    assert {"risk", "confidence", "coverage", "error", "by_class"} <= set(summary["certificate"])
    assert set(summary["sets"]) == {"level", "coverage", "mean_size"}
    rows = table((tmp_path / "out.csv").read_text())
    assert len({row["id"] for row in rows}) == 60
    assert np.mean([row["label"] == row["true_label"] for row in rows]) == pytest.approx(summary["accuracy"])
    assert {row["true_label"] for row in rows} == {"'=1+1", "two"}
    assert f"{summary['accuracy']:.1%}" in palace("run", *options)


def test_fit_and_predict_in_a_new_process_equal_a_run_on_that_test_set(tmp_path):
    training, test = written(tmp_path / "training", 160), written(tmp_path / "test", 20, seed=1)
    palace("fit", "--dataset", training, *RECIPE, "-o", tmp_path / "model")
    palace("run", "--dataset", training, "--test", test, *RECIPE, "--predictions", tmp_path / "run.csv")
    command = [sys.executable, "-m", "palace_core.cli", "predict", tmp_path / "model", test]
    predicted = table(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    from_run = table((tmp_path / "run.csv").read_text())
    assert predicted == [{key: row[key] for key in predicted[0]} for row in from_run]
    assert sum(row["certified"] == "true" for row in predicted) > 10


def test_classes_are_added_and_removed_in_place(tmp_path):
    model, more = tmp_path / "model", written(tmp_path / "more", 60, classes=3, seed=1) / "three"
    palace("fit", "--dataset", written(tmp_path / "data", 40), *RECIPE, "-o", model)
    palace("add-class", model, more, "--label", "three", "-o", model)
    assert {row["label"] for row in json.loads(palace("predict", model, more, "--json"))} == {"three"}
    palace("remove-class", model, "--label", "two", "-o", model)
    assert PalaceClassifier.load(model).classes_.tolist() == ["=1+1", "three"]


def test_a_bad_file_is_named_and_no_output_is_lost(tmp_path):
    data, model, output = written(tmp_path / "data", 20), tmp_path / "model", tmp_path / "out.csv"
    palace("fit", "--dataset", data, *RECIPE, "-o", model)
    (data / "two" / "001.csv").write_text("0,0\n1,nan\n2,1\n")
    output.write_text("kept")
    for target, message in [(output, "001.csv"), (model, "already an input")]:
        result = CliRunner().invoke(
            main, ["predict", str(model), str(data), "-o", str(target)], catch_exceptions=False
        )
        assert result.exit_code
        assert message in result.output
    assert output.read_text() == "kept"
    assert len(PalaceClassifier.load(model).classes_) == 2
