"""Whole jobs: from samples to a cross-validated result beside the peers' pipelines, and the commands."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import palace_core
from benchmarks.harness import ROOT, Timing, Work, case, peer_python
from palace_core.data import Dataset
from palace_core.engine.fitting import Problem
from palace_core.engine.planning import Settings
from palace_core.folds import cross_validation
from palace_plugins.presets.default import Default

CORES = 2
FOLDS = 10
GUDHI = "GUDHI alpha, images, SVC"


def orbits(size, seed=0):
    data = palace_core.load_dataset(f"orbit5k:size={size},seed={seed}")
    return Dataset(data.name, data.samples.load(), data.labels)


def molecules(size):
    data = palace_core.load_dataset("NCI1")
    rows = np.linspace(0, len(data.labels) - 1, size).round().astype(int)
    return Dataset(data.name, data.samples[rows], data.labels[rows])


def evaluated(data, folds=FOLDS, **recipe):
    return palace_core.evaluate(data, folds=folds, n_jobs=CORES, **recipe).accuracy


def labels_and_splits(data):
    """The folds that `evaluate` takes. Lists, since arrays do not unpickle under an older NumPy."""
    classes, labels = np.unique(data.labels, return_inverse=True)
    splits = cross_validation(classes, labels, None, FOLDS, seed=0)
    return labels.tolist(), [[rows.tolist() for rows in split] for split in splits]


def in_peer_python(function, *arguments):
    command = [peer_python(), "-m", "benchmarks.peer_pipelines", function]

    def job():
        plain = pickle.dumps(arguments)
        return Timing(*json.loads(subprocess.check_output(command, input=plain, cwd=ROOT).splitlines()[-1]))

    return job


@case("pipelines: Orbit5k, clouds to 10-fold result, `--filtration alpha`", 5000, CORES, False, slow=True)
def orbit_pipelines(size):
    from benchmarks.peer_pipelines import gudhi

    evaluated(orbits(250), folds=2, filtration="alpha")  # loads compiled code
    data = orbits(size)
    clouds, (labels, splits) = list(data.samples), labels_and_splits(data)

    def giotto():  # the lists are made late, to stay out of our peak memory
        return in_peer_python("giotto", [cloud.tolist() for cloud in clouds], labels, splits, CORES)()

    peer_python()
    return Work(
        partial(evaluated, data, filtration="alpha"),
        {
            "PALACE without the geometry baseline": partial(
                evaluated, data, filtration="alpha", baseline=False
            ),
            GUDHI: partial(gudhi, clouds, np.array(labels), splits, CORES),
            "giotto-tda weak alpha, images, SVC": giotto,
        },
    )


@case("pipelines: NCI1, graphs to 10-fold result, default recipe", 4110, CORES, False, slow=True)
def molecule_pipelines(size):
    evaluated(molecules(200), folds=2)
    data, graphs = molecules(size), []
    for graph in data.samples:
        neighbours = {node: [] for node in range(graph.n_nodes)}
        for start, end in graph.edges.tolist():
            neighbours[start].append(end)
            neighbours[end].append(start)
        graphs.append([neighbours, dict(enumerate(graph.node_labels.tolist()))])
    arguments = (graphs, *labels_and_splits(data), CORES)
    return Work(
        partial(evaluated, data),
        {
            # Its loop over pairs reads every label ever seen, and depth 5 has about five times as many.
            "GraKeL WL-OA of depth 3, SVC": in_peer_python("grakel", *arguments, 3),
            "WL-OA of depth 5 by a hand-written sparse product, SVC": in_peer_python(
                "grakel_by_hand", *arguments, 5
            ),
        },
    )


@case("pipelines: diagram stage, two cores against one, 1,000 clouds", 1000, CORES, grows=False)
def cloud_stage(size):
    return two_against_one(orbits(size).samples, ["alpha", "density", "sweep"])


@case("pipelines: diagram stage, two cores against one, NCI1, three families", 4110, CORES, grows=False)
def graph_stage(size):
    return two_against_one(molecules(size).samples, ["degree", "heat-kernel:t=1/10", "label-diffusion"])


@case("pipelines: diagram stage, two cores against one, NCI1, default filtrations", 4110, CORES, grows=False)
def default_graph_stage(size):
    samples = molecules(size).samples
    return two_against_one(samples, Default().recipe(samples).filtration)


@case("pipelines: diagram stage of `run`, two cores against one, 1,000 clouds", 1000, CORES, grows=False)
def default_cloud_stage(size):
    """It keeps each diagram's longest bars, where `compute_diagrams` returns them all."""
    data = orbits(size)
    extractor = Problem.of(data.samples, data.labels).plan(Settings()).extractor
    extractor.extract(data.samples[:2], 1)
    stage = partial(extractor.extract, data.samples)
    return Work(partial(stage, CORES), {"PALACE on one core": partial(stage, 1)})


def two_against_one(samples, filtrations):
    palace_core.compute_diagrams(samples[:2], filtrations)
    stage = partial(palace_core.compute_diagrams, samples, filtrations)
    return Work(partial(stage, n_jobs=CORES), {"PALACE on one core": partial(stage, n_jobs=1)})


def fitted(data):
    return palace_core.PalaceClassifier(filtration="alpha", n_jobs=CORES).fit(data.samples, data.labels)


@case("pipelines: Python, `evaluate` on the default data", 1, CORES, grows=False)
def python_run(size):
    job = partial(evaluated, palace_core.load_dataset(None))
    job(folds=2)
    return Work(job)


@case("pipelines: Python, `fit` with `alpha` on 1,000 clouds of 1,000 points", 1000, CORES)
def python_fit(size):
    from benchmarks.peer_pipelines import gudhi_fit

    data = orbits(max(size, 25))
    return Work(partial(fitted, data), {GUDHI: partial(gudhi_fit, list(data.samples), data.labels, CORES)})


@case("pipelines: Python, `predict` with `alpha` on 1,000 clouds of 1,000 points", 1000, CORES, grows=False)
def python_predict(size):
    from benchmarks.peer_pipelines import gudhi_fit

    training, new = orbits(size), orbits(size, seed=1)
    model, theirs = fitted(training), gudhi_fit(list(training.samples), training.labels, CORES)
    return Work(
        lambda: float(model.score(new.samples, new.labels)),
        {GUDHI: lambda: float(np.mean(theirs(list(new.samples)) == new.labels))},
    )


def palace(*words, **variables):
    command = [Path(sys.executable).with_name("palace"), *map(str, words)]
    subprocess.run(command, env=os.environ | variables, stdout=subprocess.DEVNULL, check=True)


def shell(*words):
    return Work(partial(palace, *words), is_command=True)


def warmed(*words):
    palace(*words)
    return shell(*words)


def new_folder():
    return Path(tempfile.mkdtemp(dir=os.environ["PALACE_HOME"]))


def class_folders(data):
    root = new_folder()
    for row, (cloud, label) in enumerate(zip(data.samples, data.labels, strict=True)):
        (root / label).mkdir(exist_ok=True)
        np.savetxt(root / label / f"{row}.csv", cloud, "%.7f", ",")
    return root


def saved_model(data):
    path = new_folder() / "model"
    palace_core.PalaceClassifier(n_jobs=CORES).fit(data.samples, data.labels).save(path)
    return path


@case("pipelines: shell, `palace --help`", 1, grows=False)
def shell_help(size):
    return warmed("--help")


@case("pipelines: shell, `palace run`", 1, CORES, grows=False)
def shell_run(size):
    return warmed("run")


@case("pipelines: shell, the first `palace run`, which compiles", 1, CORES, grows=False, slow=True)
def shell_first_run(size):
    return Work(lambda: palace("run", NUMBA_CACHE_DIR=str(new_folder())), is_command=True)


@case("pipelines: shell, `palace fit` on 1,000 CSV files of 1,000 points", 1000, CORES, grows=False)
def shell_fit(size):
    saved_model(orbits(25))
    files = class_folders(orbits(size))
    return shell("fit", "--dataset", files, "-o", new_folder() / "model")


@case("pipelines: shell, `palace predict` on one CSV file of 1,000 points", 1000, CORES, grows=False)
def shell_predict_one(size):
    return warmed(
        "predict", saved_model(orbits(size)), next(class_folders(orbits(25, seed=1)).rglob("*.csv"))
    )


@case("pipelines: shell, `palace predict` on one PLY file of 1,000 points", 200, CORES, grows=False)
def shell_predict_mesh(size):
    import trimesh

    clouds, path = np.random.default_rng(0).random((size, 1000, 3)), new_folder() / "cloud.ply"
    trimesh.PointCloud(clouds[0]).export(path)
    return warmed("predict", saved_model(Dataset("cubes", clouds, np.arange(size) % 2)), path)


@case("pipelines: shell, `palace predict` on 1,000 CSV files of 1,000 points", 1000, CORES, grows=False)
def shell_predict_many(size):
    return shell("predict", saved_model(orbits(size)), class_folders(orbits(size, seed=1)))
