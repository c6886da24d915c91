"""One environment outside the checkout, in which PALACE is installed from its wheel and is read-only."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from package.environment import Environment, call

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A git repository of the checkout's files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("source")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    git = [
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "commit.gpgsign=false",
    ]
    for words in (["init"], ["add", "."], ["commit", "--message", "Snapshot"]):
        call(*git, *words, cwd=folder)
    return folder


@pytest.fixture(scope="session")
def wheel(source, tmp_path_factory):
    """`build` makes the sdist and then the wheel from it, so whatever the wheel has, the sdist has."""
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "build", "--outdir", folder, source)
    [_] = folder.glob("palace_tda-*.tar.gz")
    [wheel] = folder.glob("palace_tda-*-py3-none-any.whl")
    return wheel


@pytest.fixture(scope="session")
def environment(wheel, tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("environment"))
    environment.install_palace(wheel, "pip", "pytest", "hatchling", "editables")
    yield environment
    environment.set_writable(True)
