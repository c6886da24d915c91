"""The main job, from the wheel and from a git URL."""

import json
import zipfile

import pytest
from package.environment import PACKAGES


@pytest.fixture(scope="module")
def result(environment):
    return json.loads(environment.run("palace", "run", "--json").stdout)


def test_the_wheel_holds_every_source_file_and_nothing_else(source, wheel):
    roots = [source / "palace_core", source / "plugins/palace_plugins", source / "registry/palace_registry"]
    expected = {
        p.relative_to(root.parent).as_posix() for root in roots for p in root.rglob("*") if p.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


@pytest.mark.parametrize("package", PACKAGES)
def test_the_installed_folder_cannot_be_written_to(environment, package):
    code = f"import {package}; open({package}.__path__[0] + '/__pycache__/probe', 'w')"
    error = environment.run("python", "-c", code, check=False).stderr
    assert f"Permission denied: '{environment.site / package}" in error


def test_the_main_job_runs_from_the_wheel(environment, result):
    assert result["accuracy"] > result["baselines"]["majority"] + 0.3
    assert result["certificate"]["coverage"] > 0
    assert list(environment.folder.glob("cache/**/*.nbi")), "compiled code is kept in the user's cache"


def test_every_built_in_loads_without_an_extra(environment):
    listing = json.loads(environment.run("palace", "plugins", "list", "--json").stdout)
    assert listing["failures"] == []
    assert all(
        "pip install" in plugin["unavailable"] for plugin in listing["plugins"] if plugin["unavailable"]
    )


def test_a_git_url_gives_the_same_result(environment, source, result):
    environment.install_palace("--force-reinstall", "--no-deps", f"git+{source.as_uri()}")
    [origin] = environment.site.glob("palace_tda-*.dist-info/direct_url.json")
    assert json.loads(origin.read_text())["vcs_info"]["vcs"] == "git"
    again = json.loads(environment.run("palace", "run", "--json").stdout)
    assert (again["fold_accuracies"], again["certificate"]) == (
        result["fold_accuracies"],
        result["certificate"],
    )


def test_it_loads_with_nowhere_to_keep_compiled_code(environment):
    locked = environment.site / "palace_core"
    listing = environment.run(
        "palace", "plugins", "list", "--json", HOME=locked, XDG_CACHE_HOME=locked
    ).stdout
    assert json.loads(listing)["failures"] == []
