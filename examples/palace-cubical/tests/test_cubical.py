import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from palace_core import PalaceError
from palace_core.data import ReadOptions
from palace_core.testing import check_plugin
from palace_cubical import Cubical, Digits, ImageReader, Images

PIXELS = np.array([[9, 9, 9, 0, 0], [9, 2, 9, 0, 5], [9, 9, 9, 0, 0]], dtype=np.uint8)


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def read(content):
    return ImageReader().read(content, "file", ReadOptions())


def test_a_ring_and_a_dot():
    bars = Cubical().diagram(PIXELS.astype(float))
    assert sorted(bars["H0"].tolist()) == [[-9, np.inf], [-5, 0]]
    assert bars["H1"].tolist() == [[-9, -2]]


@pytest.mark.parametrize("level", [-1.0, -0.3, 0.4])
def test_living_bars_count_the_blobs(level):
    image = np.random.default_rng(0).normal(size=(20, 30))
    bars = Cubical(ink="dark").diagram(image)["H0"]
    _, blobs = ndimage.label(image <= level, structure=np.ones((3, 3)))
    assert np.sum((bars[:, 0] <= level) & (level < bars[:, 1])) == blobs


def test_a_sweep_turns_with_the_image():
    image = np.random.default_rng(0).uniform(size=(6, 9))
    rightwards, upwards = Cubical(angle=0).diagram(image), Cubical(angle=90).diagram(np.rot90(image))
    for name in ("H0", "H1"):
        assert np.allclose(np.sort(rightwards[name], axis=0), np.sort(upwards[name], axis=0))
    assert Cubical(angle=180).diagram(image)["H0"].min() != rightwards["H0"].min()


@pytest.mark.parametrize("format", ["PNG", "BMP", "TIFF", "PPM"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_files_give_their_pixels(format, mode):
    assert np.allclose(read(saved(Image.fromarray(PIXELS).convert(mode), format)), PIXELS)


def test_sixteen_bits_are_kept():
    deep = PIXELS.astype(np.uint16) * 1000
    assert np.array_equal(read(saved(Image.fromarray(deep))), deep)


def test_a_drawing_on_a_transparent_ground_is_seen():
    drawing = np.zeros((1, 2, 4), dtype=np.uint8)
    drawing[0, 0, 3] = 255
    assert np.allclose(read(saved(Image.fromarray(drawing))), [[0, 255]])


def test_files_that_are_not_one_image_are_refused():
    image = Image.fromarray(PIXELS)
    for content, cause in [
        (b"<html>", "not an image"),
        (saved(image)[:50], "damaged"),
        (saved(image, "TIFF", save_all=True, append_images=[image]), "stack"),
        (saved(Image.new("1", (5000, 5000))), "limit"),
    ]:
        with pytest.raises(PalaceError, match=cause):
            read(content)


@pytest.mark.parametrize("bad", [np.zeros((4, 4, 3)), [[np.nan]], [], [["a"]]])
def test_a_bad_image_is_named(bad):
    with pytest.raises(PalaceError, match="sample 1"):
        Images().pack([PIXELS, bad])


@pytest.mark.parametrize("plugin", [Images, Cubical, Cubical(angle=45, ink="dark"), Digits])
def test_conformance(plugin):
    check_plugin(plugin)


def test_conformance_of_the_reader():
    check_plugin(ImageReader, examples={"ring.png": saved(Image.fromarray(PIXELS))})
