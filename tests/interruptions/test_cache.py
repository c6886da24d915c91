import os
import resource
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from palace_core import PalaceClassifier, PalaceError
from palace_core.catalog import installed
from palace_core.cli import main
from palace_core.engine import cache
from palace_plugins.kinds import Precomputed

LABELS = np.arange(20) % 2
CLOUDS = np.random.default_rng(0).normal(size=(20, 15, 2)) * (1 + LABELS[:, None, None])


@pytest.fixture(autouse=True)
def everything_is_costly(monkeypatch):
    monkeypatch.setattr(cache, "WORTH_SECONDS", -1.0)
    monkeypatch.setattr(cache, "LOADED", float("inf"))  # whatever is edited while the tests run
    cache._edited.cache_clear()


def is_hit(key, plugin=None, length=1000):
    """Ask the cache for an array made from `key`, and check it."""
    expected, calls = np.arange(length) + hash(key) % 1000, []

    def compute():
        calls.append(key)
        return [expected], expected.nbytes

    (found,) = cache.cached([plugin or Precomputed()], key, compute)
    np.testing.assert_array_equal(found, expected, strict=True)
    return not calls


def paths():
    return sorted(Path(path) for *_, path in cache.entries())


def scores(clouds=CLOUDS, **options):
    model = PalaceClassifier(**{"filtration": "density:k=3"} | options, risk=None, n_jobs=1)
    return model.fit(clouds, LABELS).decision_function(clouds)


def test_other_samples_or_options_never_get_an_old_entry(monkeypatch):
    moved = CLOUDS.copy()
    moved[7, 3] += 0.5
    changes = [
        {},
        {"clouds": moved},
        {"clouds": CLOUDS.reshape(20, 10, 3)},
        {"filtration": "density:k=4"},
        {"filtration": "alpha"},
        {"normalize": True},
        {"vectorizer": "landmarks:bars=2"},
    ]
    with_cache = [scores(**change) for change in changes]
    assert len(paths()) == len(changes)
    monkeypatch.setenv("PALACE_CACHE_GB", "0")
    for change, found in zip(changes, with_cache, strict=True):
        np.testing.assert_array_equal(found, scores(**change))


def test_a_new_version_or_changed_code_is_a_miss(monkeypatch):
    assert [is_hit(1), is_hit(1)] == [False, True]
    newer = replace(installed().entry_of(Precomputed), version="99")
    monkeypatch.setattr(installed(), "entry_of", lambda cls: newer)
    assert [is_hit(1), is_hit(1)] == [False, True]
    monkeypatch.setattr(cache, "code_stamp", lambda package: "edited")
    assert [is_hit(1), is_hit(1)] == [False, True]


def test_code_that_is_edited_while_it_runs_is_noticed(tmp_path, monkeypatch):
    source = tmp_path / "edited_plugin.py"
    source.write_text("")
    os.utime(source, (1000, 1000))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(cache, "LOADED", 2000)
    assert not cache._edited("edited_plugin", 0)
    os.utime(source, (3000, 3000))
    assert cache._edited("edited_plugin", 1)
    del sys.modules["edited_plugin"]
    assert [is_hit(1), is_hit(1)] == [False, False]  # our own files are newer than LOADED too


def test_what_has_no_trustworthy_key_is_computed_every_time():
    class Unpackaged(Precomputed):
        pass

    assert [is_hit(1, Unpackaged()), is_hit(1, Unpackaged())] == [False, False]
    assert not is_hit(item for item in "a generator does not pickle")
    assert paths() == []


def test_cheap_work_is_not_stored(monkeypatch):
    monkeypatch.setattr(cache, "WORTH_SECONDS", 60.0)
    assert [is_hit(1), is_hit(1)] == [False, False]


@pytest.mark.filterwarnings("ignore")  # NumPy remarks on some damaged headers
def test_a_damaged_entry_is_never_believed():
    is_hit(1)
    (path,) = paths()
    good = path.read_bytes()
    structure = [*range(0, 400, 2), *range(len(good) - 150, len(good), 2)]
    for position in [*structure, *range(400, len(good), 500)]:
        damaged = bytearray(good)
        damaged[position] ^= 1 << position % 7
        path.write_bytes(damaged)
        is_hit(1)
    for damaged in (b"", good[:100], good[:-1], bytes(len(good))):
        path.write_bytes(damaged)
        assert [is_hit(1), is_hit(1)] == [False, True]


def test_an_entry_under_another_ones_name_is_a_miss():
    is_hit(1), is_hit(2)
    first, second = paths()
    first.write_bytes(second.read_bytes())
    assert sorted([is_hit(1), is_hit(2)]) == [False, True]


def test_a_write_that_fails_midway_leaves_nothing():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))  # as on a full disk
    try:
        hits = [is_hit(1), is_hit(1)]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert hits == [False, False]
    assert list(cache.folder().iterdir()) == []


def test_a_home_that_cannot_be_written_is_no_obstacle():
    cache.folder().parent.write_text("a file in the folder's place")
    assert [is_hit(1), is_hit(1)] == [False, False]


def test_a_job_larger_than_the_limit_keeps_within_it_and_still_resumes(monkeypatch):
    monkeypatch.setenv("PALACE_CACHE_GB", str(400_000 / 2**30))
    for key in range(80):
        is_hit(key)
        assert sum(size for _, size, _ in cache.entries()) <= 400_000
    assert sum(map(is_hit, range(80))) >= 40


def test_old_entries_go_first(monkeypatch):
    monkeypatch.setenv("PALACE_CACHE_GB", str(100_000 / 2**30))
    for key in range(10):
        is_hit(key)
    for path in paths():
        os.utime(path, (time.time() - 2 * cache.HOUR,) * 2)
    for key in [0, *range(10, 20)]:
        is_hit(key)
    assert all(map(is_hit, [0, *range(10, 20)]))


def test_the_users_own_files_are_never_deleted(monkeypatch):
    cache.folder().mkdir(parents=True)
    own = cache.folder() / "sample.csv"
    own.write_text("0,1\n" * 50_000)
    monkeypatch.setenv("PALACE_CACHE_GB", str(20_000 / 2**30))
    for key in range(4):
        is_hit(key)
    assert paths() and str(cache.folder()) in CliRunner().invoke(main, ["cache", "show"]).output
    assert CliRunner().invoke(main, ["cache", "clear"]).exit_code == 0
    assert list(cache.folder().iterdir()) == [own]


def test_a_limit_that_is_no_number_is_named(monkeypatch):
    monkeypatch.setenv("PALACE_CACHE_GB", "2GB")
    with pytest.raises(PalaceError, match="PALACE_CACHE_GB"):
        is_hit(1)
