import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# Set here, so that fixtures of any scope and subprocesses inherit it. Nothing can listen on port 0.
os.environ["PALACE_TU_MIRROR"] = "http://127.0.0.1:0"
os.environ["no_proxy"] = ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")]))


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("PALACE_HOME", str(tmp_path / "palace-home"))


@pytest.fixture(scope="session")
def data_folder():
    """The real benchmark data in PALACE_DATA. Without it a test is skipped, which CI counts as a failure."""
    folder = Path(os.environ.get("PALACE_DATA", "missing"))
    if not (folder / "MUTAG.zip").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("set PALACE_DATA to the benchmark data")
    return folder
