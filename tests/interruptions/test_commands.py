"""The real command, in processes of its own, killed, interrupted and run twice at once."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from interruptions import probe_plugin as probe

from palace_core.engine import cache

PATIENCE = 100
"""Seconds, for a first run that compiles. A stalled probe sleeps for longer."""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Installs the probes as a package, and starts `palace run` on them in a process group of its own."""
    package = tmp_path / "site" / "probe-1.0.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: probe\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[palace]\nprobe = probe_plugin\n")
    shutil.copy(probe.__file__, package.parent)
    monkeypatch.setenv("PYTHONPATH", str(package.parent), prepend=os.pathsep)
    monkeypatch.setenv("PROBE_FOLDER", str(tmp_path))
    probe.ask("seconds", 2 * cache.WORTH_SECONDS)
    started = []

    def run(output, jobs=1, filtration="probe"):
        options = f"--dataset probe --filtration {filtration} --folds 2 --jobs {jobs} --predictions {output}"
        process = subprocess.Popen(
            [sys.executable, "-m", "palace_core.cli", "run", *options.split()],
            cwd=tmp_path,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # A test runner in the background ignores Ctrl-C, and its children would inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        return process

    yield run
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        process.stderr.close()


def finish(process):
    messages = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 0, messages


def wait_for_stall(process, calls=1):
    deadline = time.monotonic() + PATIENCE
    while len(probe.logged("stalled")) < calls:
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)


def computed():
    return sum(count for _, count in probe.logged("computed"))


def test_a_killed_run_resumes_and_two_runs_can_share_the_cache(start, tmp_path):
    for process in [start("first.csv"), start("second.csv", jobs=2)]:
        finish(process)
    expected = (tmp_path / "first.csv").read_text()
    assert (tmp_path / "second.csv").read_text() == expected
    assert len(expected.splitlines()) == probe.SAMPLES + 1

    cache.clear()
    (tmp_path / "computed").unlink()
    probe.ask("die-after", 5)
    assert start("resumed.csv").wait(PATIENCE) == -signal.SIGKILL
    assert probe.SAMPLES / 2 < computed() < probe.SAMPLES
    assert not (tmp_path / "resumed.csv").exists()

    finish(start("resumed.csv", jobs=2))
    assert computed() == probe.SAMPLES
    assert (tmp_path / "resumed.csv").read_text() == expected


@pytest.mark.parametrize("filtration", ["probe", "python-probe"], ids=["threads", "processes"])
def test_ctrl_c_stops_at_once_and_leaves_no_process(start, tmp_path, filtration):
    probe.ask("seconds", 0.8)  # which makes processes worth starting
    probe.ask("stall-after", 1)
    process = start("out.csv", jobs=2, filtration=filtration)
    wait_for_stall(process, calls=2)
    children = psutil.Process(process.pid).children(recursive=True)
    workers = {pid for pid, _ in probe.logged("stalled")}
    assert (process.pid in workers) == (filtration == "probe")

    os.killpg(process.pid, signal.SIGINT)
    messages = process.communicate(timeout=15)[1]
    assert process.returncode == 1
    assert "Aborted" in messages and "Traceback" not in messages
    assert not (tmp_path / "out.csv").exists()
    for child in psutil.wait_procs(children, timeout=1)[1]:
        assert child.status() == psutil.STATUS_ZOMBIE


def test_a_worker_process_that_dies_ends_the_run_with_a_message(start):
    probe.ask("seconds", 0.8)
    probe.ask("die-after", 1)
    process = start("out.csv", jobs=2, filtration="python-probe")
    messages = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 1
    assert "a worker process died" in messages and "Traceback" not in messages
