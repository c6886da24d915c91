"""Greyscale images as a kind of sample, and their files."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from palace_core.arrays import Floats
from palace_core.contracts import Reader, SampleKind
from palace_core.data import Listed, ReadOptions
from palace_core.errors import PalaceError, SampleError

MAX_PIXELS = 4096 * 4096


class Images(SampleKind):
    """Greyscale images: (rows, columns) arrays of any sizes."""

    name = "images"
    interface = 1
    filtrations = ("cubical", "cubical:angle=0/45/90/135/180/225/270/315")

    def pack(self, samples: Sequence[Any]) -> Listed:
        images = []
        for index, sample in enumerate(samples):
            try:
                images.append(_checked(np.array(sample, dtype=np.float64)))
            except (TypeError, ValueError) as error:
                raise SampleError(index, str(error)) from error
        return Listed(self.name, images)

    def normalize(self, batch: Listed) -> Listed:
        """Stretch each image's values to run from 0 to 1."""
        return Listed(self.name, [stretched(image) for image in batch])

    def examples(self) -> list[Any]:
        ring = np.pad(np.zeros((2, 3)), 1, constant_values=255).astype(np.uint8)
        return [ring, np.random.default_rng(0).normal(size=(9, 7)), np.zeros((3, 3)), [[1, 0, 2]], [[5]]]


class ImageReader(Reader):
    """An image file, through Pillow. Colours become their brightness, and transparency white."""

    name = "image"
    kind = "images"
    suffixes = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".tif", ".tiff")

    def read(self, content: bytes, name: str, options: ReadOptions) -> Floats:
        from PIL import Image, ImageOps

        try:
            file = Image.open(io.BytesIO(content), formats=("BMP", "JPEG", "PPM", "PNG", "TIFF"))
            _check_size(file.height, file.width)
            if file.format == "TIFF" and getattr(file, "is_animated", False):
                raise PalaceError("it is a stack of images; save each in a file of its own")
            image = ImageOps.exif_transpose(file)
            if image.has_transparency_data:
                image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
            return np.asarray(image.convert("F"), dtype=np.float64)
        except (OSError, Image.DecompressionBombError) as error:
            raise PalaceError("it is not an image, or is damaged or too large") from error


def stretched(image: Floats) -> Floats:
    return (image - image.min()) / (np.ptp(image) or 1)


def _checked(image: Floats) -> Floats:
    if image.ndim != 2 or not image.size:
        raise PalaceError(f"a greyscale image has shape (rows, columns), not {image.shape}")
    _check_size(*image.shape)
    if not np.isfinite(image).all():
        raise PalaceError("a pixel is NaN or infinite")
    return image


def _check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_PIXELS:
        raise PalaceError(f"it has {rows} x {columns} pixels, and the limit is {MAX_PIXELS:,}; scale it down")
