import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from engine.toy import QUICK, loops

from palace_core import Graph, PalaceClassifier, storage
from palace_plugins.kernels.euclidean import Linear

pytestmark = pytest.mark.filterwarnings("ignore::palace_core.PalaceWarning")
STORED = Path(__file__).parent / "format1"


@pytest.mark.parametrize("name", ["clouds", "graphs", "paper", "network", "image"])
def test_a_model_of_format_1_predicts_as_it_did(name):
    """These files are never made again: every later release has to open them."""
    record = json.loads((STORED / f"{name}.json").read_text())
    samples = [Graph(**one) if isinstance(one, dict) else np.array(one) for one in record["samples"]]
    result = PalaceClassifier.load(STORED / f"{name}.palace").certify(samples)
    np.testing.assert_allclose(result.scores, record["scores"], atol=1e-6)
    assert result.labels.tolist() == record["labels"]
    assert result.certified.tolist() == record["certified"]
    assert result.novel.tolist() == record["novel"]
    assert result.sets == record["sets"]


@pytest.fixture
def saved(tmp_path):
    PalaceClassifier(**QUICK).fit(*loops(30)).save(tmp_path / "model")
    return tmp_path / "model"


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in change(members).items():
            archive.writestr(name, content)
    return path


def test_a_loaded_model_has_its_parameters_and_saves_to_the_same_bytes(saved):
    model = PalaceClassifier.load(saved)
    assert model.get_params()["strategy"] == QUICK["strategy"]
    assert storage.dumps(model.model_) == saved.read_bytes()


def test_a_newer_format_is_refused(saved):
    def newer(members):
        return members | {
            storage.DOCUMENT: json.dumps(json.loads(members[storage.DOCUMENT]) | {"format": 99})
        }

    with pytest.raises(ValueError, match=r"format 99.*upgrade"):
        PalaceClassifier.load(rewritten(saved, newer))


def test_a_damaged_file_is_refused(saved):
    content = saved.read_bytes()
    place = content.index(b"\x93NUMPY") + 130
    flipped = content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]
    for damaged in (b"", b"<html>", content[: len(content) // 2], flipped):
        saved.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            PalaceClassifier.load(saved)


def test_a_pickled_array_is_not_opened(saved, tmp_path):
    np.save(tmp_path / "pickled.npy", np.array([{"a": 1}], dtype=object))
    rewritten(saved, lambda members: members | {"0.npy": (tmp_path / "pickled.npy").read_bytes()})
    with pytest.raises(ValueError, match="allow_pickle"):
        PalaceClassifier.load(saved)


def test_a_refused_save_names_the_part_and_keeps_the_old_file(saved):
    class Opaque(Linear):
        def fit(self, training, seed):
            self.helper_ = object()

    before = saved.read_bytes()
    with pytest.raises(ValueError, match="helper_ of kernel 'Opaque'"):
        PalaceClassifier(kernel=Opaque(), **QUICK).fit(*loops(20)).save(saved)
    assert saved.read_bytes() == before
    assert [path.name for path in saved.parent.iterdir() if path.is_file()] == ["model"]
