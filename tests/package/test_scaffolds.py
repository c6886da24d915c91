"""A plugin of each kind: scaffolded, installed with pip, tested, checked, and run as its scaffold says."""

import json
import re
import shlex

import numpy as np
import pytest

KINDS = (
    *("graph-filtration", "cloud-filtration", "vectorizer", "strategy", "weighting", "kernel", "channel"),
    *("selector", "classifier", "preset", "kind", "reader", "layout", "dataset", "experiment"),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("scaffolds")


@pytest.fixture(scope="module")
def usages(environment, folder):
    """The command with which each installed scaffold says to try it."""
    printed = environment.palace(*(["plugins", "new", f"my-{k}", "--kind", k] for k in KINDS), cwd=folder)
    environment.run("python", "-m", "pip", "install", *(folder / f"my-{kind}" for kind in KINDS))
    return {
        k: shlex.split(text.splitlines()[-1], comments=True) for k, text in zip(KINDS, printed, strict=True)
    }


@pytest.fixture(scope="module")
def outputs(environment, folder, usages):
    commands = []
    for kind, (_, *words) in usages.items():
        if words[0] == "run":
            words += ["--folds", 2, "--risk", "none"]
            if kind != "dataset":
                words += ["--dataset", small_data(kind, folder)]  # the last one given counts
        commands.append([*words, "--jobs", 1, "--json"])
    return dict(zip(KINDS, map(json.loads, environment.palace(*commands, cwd=folder)), strict=True))


def small_data(kind, folder):
    """Two classes of 20 samples that the plugin of this kind can tell apart."""
    rng, path = np.random.default_rng(0), folder / f"data.my-{kind}"
    labels = ["open", "closed"] * 20
    angles = [np.sort(rng.uniform(0, np.pi * (1 + number % 2), 40)) for number in range(40)]
    clouds = [np.column_stack([np.cos(one), np.sin(one)]).tolist() for one in angles]
    if kind in ("graph-filtration", "channel"):
        return paths_and_cycles(folder / f"graphs-{kind}")
    if kind == "layout":
        path.write_text(json.dumps([{"label": a, "points": b} for a, b in zip(labels, clouds, strict=True)]))
        return path
    for number, (label, cloud) in enumerate(zip(labels, clouds, strict=True)):
        suffix, text = {
            "reader": ("my-reader", json.dumps({"points": cloud})),
            "kind": ("my-kind", " ".join(str(y) for _, y in cloud)),
        }.get(kind, ("csv", "\n".join(f"{x},{y}" for x, y in cloud)))
        (folder / f"files-{kind}" / label).mkdir(parents=True, exist_ok=True)
        (folder / f"files-{kind}" / label / f"{number}.{suffix}").write_text(text)
    return folder / f"files-{kind}"


def paths_and_cycles(folder):
    """Forty graphs of six nodes, in the TU format."""
    edges = [(6 * g + v + 1, 6 * g + (v + 1) % 6 + 1) for g in range(40) for v in range(5 + g % 2)]
    folder.mkdir()
    np.savetxt(folder / "TOY_A.txt", edges + [(v, u) for u, v in edges], "%d", ", ")
    np.savetxt(folder / "TOY_graph_indicator.txt", np.arange(240) // 6 + 1, "%d")
    np.savetxt(folder / "TOY_graph_labels.txt", np.arange(40) % 2, "%d")
    return folder


def test_these_are_all_the_kinds(environment):
    refusal = environment.run("palace", "plugins", "new", "x", "--kind", "?", check=False).stderr
    assert set(refusal.partition("Choose from: ")[2].strip().split(", ")) == set(KINDS)


def test_their_own_tests_pass(environment, folder, usages):
    tests = [f"my-{kind}/tests" for kind in KINDS]
    report = environment.run("python", "-m", "pytest", "-q", "--rootdir", ".", *tests, cwd=folder).stdout
    assert re.search(rf"^{2 * len(KINDS)} passed", report, re.MULTILINE), report


def test_they_pass_the_checks(environment, usages):
    report = environment.run("palace", "plugins", "check", *(f"my-{kind}" for kind in KINDS)).stdout
    assert all(f"{kind.rpartition('-')[2]} my-{kind}\n  passed:" in report for kind in KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_it_runs(outputs, kind):
    output = outputs[kind]
    if kind == "experiment":
        assert len(output["tables"][0]["rows"]) == 5
        return
    assert output["accuracy"] >= 0.85
    if kind not in ("reader", "layout"):  # without those, their files could not have been read
        assert f"my-{kind}" in json.dumps(output["dataset" if kind == "dataset" else "recipe"])
