"""A real cluster of worker processes on the loopback address."""

import os
import socket
from contextlib import chdir

import numpy as np
import pytest
from click.testing import CliRunner
from interruptions import probe_plugin as probe
from joblib import Parallel, delayed, parallel_config

from palace_core import PalaceClassifier, PalaceError, compute_diagrams, load_dataset
from palace_core.cli import console, main
from palace_core.data import Lazy
from palace_core.engine import model, planning, streaming
from palace_core.parallel import distribute

distributed = pytest.importorskip("distributed")

DATA = probe.ProbeData().load()
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its workers have another working folder than the client, and nobody has a cache."""
    import dask

    folder = tmp_path_factory.mktemp("cluster")
    settings = {"distributed.scheduler.allowed-failures": 1, "temporary-directory": str(folder)}
    with pytest.MonkeyPatch.context() as patch, dask.config.set(settings):
        patch.setenv("PROBE_FOLDER", str(folder))
        patch.setenv("PALACE_CACHE_GB", "0")
        with chdir(folder):
            started = distributed.LocalCluster(n_workers=2, **LOOPBACK)
        with started:
            yield started


@pytest.fixture
def client(cluster):
    for log in filter(os.path.isfile, probe.folder().iterdir()):
        log.unlink()
    with distributed.Client(cluster) as client:
        client.wait_for_workers(2, timeout=60)
        yield client


@pytest.fixture
def streams(monkeypatch):
    """The large-data path, at a small size."""
    monkeypatch.setattr(planning, "EXACT_ROWS", 60)
    monkeypatch.setattr(planning, "PREVIEW_ROWS", 10)
    monkeypatch.setattr(streaming, "TASK_ROWS", 20)
    monkeypatch.setattr(model, "REMOTE_TASK_ROWS", 50)


def palace(*words):
    return CliRunner().invoke(main, [str(word) for word in words])


def certified(n_jobs, filtration=probe.Probe, **options):
    fitted = PalaceClassifier(filtration=filtration, n_jobs=n_jobs, **options).fit(DATA.samples, DATA.labels)
    return fitted.certify(Lazy("clouds", np.arange(1000, 1200), probe.read_clouds))


def assert_same(found, expected):
    np.testing.assert_allclose(found.scores, expected.scores, atol=1e-5)
    for field in ("labels", "certified", "sets", "novel"):
        assert list(getattr(found, field)) == list(getattr(expected, field))


def processes(name):
    return {pid for pid, _ in probe.logged(name)}


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize("dataset", ["clouds", "graphs"])
def test_the_commands_give_what_they_give_locally(client, dataset, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if dataset == "graphs":
        dataset = request.getfixturevalue("data_folder") / "MUTAG.zip"
    else:
        orbits = load_dataset("orbit5k:size=50,points=300")
        for row, (cloud, label) in enumerate(zip(orbits.samples, orbits.labels, strict=True)):
            (tmp_path / dataset / label).mkdir(parents=True, exist_ok=True)
            np.save(f"{dataset}/{label}/{row}.npy", cloud)
    commands = [
        ("run", "--dataset", dataset, "--folds", 2, "--predictions", "out.csv"),
        ("fit", "--dataset", dataset, "-o", "model"),
        ("predict", "model", dataset, "-o", "out.csv"),
    ]
    outputs = {}
    for where in (("--jobs", 1), ("--scheduler", client.scheduler.address)):
        for command in commands:
            before = tasks_done(client)
            done = palace(*command, *where)
            assert done.exit_code == 0, done.output
            assert (tasks_done(client) > before) == (where[0] == "--scheduler")
            output = (tmp_path / "out.csv").read_text()
            assert outputs.setdefault(command, output) == output


@pytest.mark.parametrize("path", ["exact", "streams"])
def test_joblibs_backend_gives_the_same_even_if_a_worker_is_killed(client, path, request):
    if path == "streams":
        request.getfixturevalue("streams")
    expected = certified(1, risk=0.3)
    assert expected.certified.any() and len(set(expected.labels)) == 2
    (probe.folder() / "computed").unlink()
    probe.ask("die-after", 12 if path == "streams" else 4)  # the anchors take 8 chunks
    with parallel_config(backend="dask"):
        assert_same(certified(-1, risk=0.3), expected)
    assert len(probe.logged("died")) == 1


@pytest.mark.parametrize("filtration", [probe.Probe, probe.PythonProbe])
def test_lazy_samples_are_read_by_the_workers(client, streams, filtration):
    probe.ask("seconds", 0.02)
    with parallel_config(backend="dask"):
        found = certified(-1, filtration, risk=0.3)
    assert [count for pid, count in probe.logged("read") if pid == os.getpid()] == [planning.PREVIEW_ROWS]
    assert processes("computed") == set(client.run(os.getpid).values())
    assert sum(count for _, count in probe.logged("computed")) == probe.SAMPLES + len(found)
    (probe.folder() / "seconds").unlink()
    assert_same(found, certified(1, filtration, risk=0.3))


def test_fits_that_are_tasks_themselves_do_not_block_the_workers(client):
    def fitted(seed):
        estimator = PalaceClassifier(filtration=probe.Probe, risk=None, random_state=seed)
        return estimator.fit(DATA.samples[:60], DATA.labels[:60]).decision_function(DATA.samples[60:80])

    with parallel_config(backend="dask"):
        found = Parallel(timeout=60)(delayed(fitted)(seed) for seed in range(3))
    np.testing.assert_allclose(found, [fitted(seed) for seed in range(3)], atol=1e-5)


def test_an_error_on_a_worker_names_the_sample(client):
    class Fussy(probe.Filtration):
        def diagram(self, sample):
            return {"H0": [(0, 1 / int(sample[0, 0]))]}

    clouds = np.ones((200, 200, 2))
    clouds[150] = 0
    with parallel_config(backend="dask"), pytest.raises(PalaceError, match=r"sample 150: .*ZeroDivision"):
        compute_diagrams(clouds, Fussy())


def test_a_worker_that_lacks_a_plugin_is_an_error(client, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def work(item): return item")
    monkeypatch.syspath_prepend(tmp_path)
    with parallel_config(backend="dask"), pytest.raises(PalaceError, match=r"lacks .*only_here"):
        list(distribute(__import__("only_here").work, range(4), -1))


def test_a_worker_of_another_version_is_an_error(client, monkeypatch):
    monkeypatch.setattr("palace_core.cluster._versions", lambda: {"palace-tda": "0.0.1"})
    with parallel_config(backend="dask"), pytest.raises(PalaceError, match=r"this machine 0\.0\.1"):
        list(distribute(abs, range(4), -1))


def test_a_task_that_kills_every_worker_is_an_error(client):
    probe.ask("always-die-after", 0)
    with parallel_config(backend="dask"), pytest.raises(PalaceError, match="ended several Dask workers"):
        list(distribute(probe.Probe().diagrams, [DATA.samples[:1]], -1))


def test_a_scheduler_that_is_absent_or_has_no_worker_is_named(monkeypatch):
    monkeypatch.setattr(console, "CONNECT_SECONDS", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert f"no Dask scheduler answers at {address}" in palace("run", "--scheduler", address).output
        assert "--jobs 1 keeps" in palace("run", "--scheduler", address, "--jobs", 1).output
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty:
        assert "has no worker" in palace("run", "--scheduler", empty.scheduler_address).output


def test_a_scheduler_that_goes_away_is_an_error():
    with (
        distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as small,
        distributed.Client(small.scheduler_address, timeout=1),
        parallel_config(backend="dask"),
    ):
        outcomes = distribute(abs, range(-10, 0), -1)
        assert next(outcomes) == 10
        small.close()
        with pytest.raises(PalaceError, match="scheduler went away"):
            list(outcomes)
