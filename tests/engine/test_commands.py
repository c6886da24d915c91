import csv
import io
import json
import os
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


def refused(*words):
    result = CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
    assert result.exit_code
    return result.stderr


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


def test_no_output_replaces_a_sample_but_predictions_may_be_written_again(tmp_path):
    data = written(tmp_path / "data", 12)
    sample, run = data / "two" / "001.csv", ["run", "--dataset", data, "--folds", 2, *RECIPE]
    before = sample.read_bytes()
    assert "may hold data" in refused(*run, "--predictions", sample)
    assert sample.read_bytes() == before
    for _ in range(2):
        palace(*run, "--predictions", data / "out.csv")
    assert len(table((data / "out.csv").read_text())) == 12


def test_a_pipe_is_written_to_and_a_private_model_stays_private(tmp_path):
    data, model, pipe = written(tmp_path / "data", 12), tmp_path / "model", tmp_path / "pipe"
    model.touch(0o600)
    palace("fit", "--dataset", data, *RECIPE, "-o", model)
    assert model.stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        palace("predict", model, data, "-o", pipe, "--jobs", 1)
        assert len(table(reader.read())) == 12
        PalaceClassifier(filtration="alpha", strategy="fps:k=2", risk=None, n_jobs=1).fit(*loops(4)).save(
            pipe
        )
        model.write_bytes(reader.buffer.read())
    assert pipe.is_fifo()
    assert PalaceClassifier.load(model).classes_.tolist() == [0, 1]


def test_groups_that_cannot_be_read_are_refused_except_in_a_test_set(tmp_path):
    data, listing = written(tmp_path / "data", 12), tmp_path / "list.csv"
    assert "would be split" in refused("run", "--dataset", data, "--group-column", "plot", *RECIPE)
    files = sorted(data.glob("*/*.csv"))
    rows = (f"{file.relative_to(tmp_path)},{file.parent.name},{at // 2}\n" for at, file in enumerate(files))
    listing.write_text("file,label,plot\n" + "".join(rows))
    test = written(tmp_path / "test", 4, seed=1)
    assert "in 6 groups" in palace(
        "run", "--dataset", listing, "--group-column", "plot", "--test", test, *RECIPE
    )


def test_slips_that_leave_a_result_get_a_note(tmp_path):
    data = str(written(tmp_path / "data", 12))
    words = ["run", "--dataset", data, "--test", data, "--label-column", "grade", *RECIPE]
    notes = CliRunner().invoke(main, words, catch_exceptions=False).stderr
    assert "the test set is the training set" in notes
    assert "its folders' names, not a column 'grade'" in notes


def test_a_file_of_another_dimension_is_named(tmp_path):
    palace("fit", "--dataset", written(tmp_path / "data", 12), *RECIPE, "-o", tmp_path / "model")
    np.save(tmp_path / "solid.npy", loops(1, dimension=3)[0][0])
    assert "solid.npy: it differs" in refused("predict", tmp_path / "model", tmp_path / "solid.npy")


def test_a_long_number_is_a_label_and_a_mix_needs_labels(tmp_path):
    model, long = tmp_path / "model", "9" * 20
    PalaceClassifier(filtration="alpha", risk=None, n_jobs=1).fit(*loops(12)).save(model)
    add = ["add-class", model, written(tmp_path / "more", 6) / "two", "--label", long, "-o", model]
    assert "LABEL=SHARE" in refused(*add, "--class-mix", 0.5)
    palace(*add)
    assert PalaceClassifier.load(model).classes_.tolist() == [0, 1, long]


def test_a_sample_that_a_table_lists_is_not_written_over(tmp_path):
    data = written(tmp_path / "data", 20)
    rows = [f"{path.relative_to(tmp_path)},{path.parent.name}\n" for path in sorted(data.rglob("*.csv"))]
    (tmp_path / "files.csv").write_text("file,label\n" + "".join(rows))
    sample, other = data / "two" / "001.csv", tmp_path / "results.csv"
    before, words = (
        sample.read_bytes(),
        ["run", "--dataset", str(tmp_path / "files.csv"), "--folds", "2", *RECIPE],
    )
    assert "files.csv lists" in CliRunner().invoke(main, [*words, "--predictions", str(sample)]).output
    assert sample.read_bytes() == before
    other.write_text("old")
    palace(*words, "--predictions", other)
    assert len(table(other.read_text())) == 20


def test_attributes_that_only_the_test_set_has_are_left_out(tmp_path):
    parts = {"A": "1,2\n3,4\n4,5\n", "graph_indicator": "1\n1\n2\n2\n2\n", "graph_labels": "0\n1\n"}
    for name, more in [("plain", {}), ("richer", {"node_attributes": "0.5\n" * 5})]:
        (tmp_path / name).mkdir()
        for part, content in (parts | more).items():
            (tmp_path / name / f"G_{part}.txt").write_text(content)
    words = ["--dataset", tmp_path / "plain", "--test", tmp_path / "richer", "--filtration", "degree"]
    assert json.loads(palace("run", *words, "--json"))["accuracy"] == 1
