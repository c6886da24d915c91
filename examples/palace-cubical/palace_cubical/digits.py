"""The handwritten digits that ship with scikit-learn."""

from typing import Any

from palace_core.contracts import DatasetSource
from palace_core.data import Dataset
from palace_cubical.images import Images


class Digits(DatasetSource):
    """Handwritten digits of 8 x 8 pixels, from scikit-learn."""

    name = "digits"

    @classmethod
    def facts(cls) -> dict[str, Any]:
        credit = "Alpaydin and Kaynak, Optical Recognition of Handwritten Digits (UCI)"
        return {"kind": "images", "samples": 1797, "classes": 10, "credit": credit}

    def load(self) -> Dataset:
        from sklearn.datasets import load_digits

        digits = load_digits()
        return Dataset(self.name, Images().pack(digits.images), digits.target)
