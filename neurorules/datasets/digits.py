"""Images of handwritten digits, and tuples of them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from neurorules.datasets.dataset import fetch
from neurorules.errors import SettingError

ADDITION = "addition(X, Y, Z) :- digit(X, A), digit(Y, B), Z is A + B.\n"
"""The known program of MNIST-Addition."""

_MIRROR = "https://ossci-datasets.s3.amazonaws.com/mnist"
_MD5 = {
    "train-images-idx3-ubyte": "6bbc9ace898e44ae57da46a324031adb",
    "train-labels-idx1-ubyte": "a25bea736e30d166cdddb491f175f624",
    "t10k-images-idx3-ubyte": "2646ac647ad5339dbf082846283269ea",
    "t10k-labels-idx1-ubyte": "27ae3e4e09519cfbb04c329615203637",
}


@dataclass(frozen=True)
class Images:
    """`pixels` is (images, height, width), from 0 to 255, and `digits` says what each image shows."""

    pixels: np.ndarray
    digits: np.ndarray

    def tuples(
        self, slots: int = 2, count: int | None = None, *, seed: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Random tuples of images, (count, slots, height, width), and their digits, (count, slots).

        By default each image is used once. A larger `count` deals the images out again.
        """
        count = len(self.digits) // max(slots, 1) if count is None else count
        if slots < 1 or count < 1:
            raise SettingError(f"cannot make {count} tuples of {slots} images")
        random = np.random.default_rng(seed)
        deals = [random.permutation(len(self.digits)) for _ in range(count * slots // len(self.digits) + 1)]
        chosen = np.concatenate(deals)[: count * slots].reshape(count, slots)
        return self.pixels[chosen], self.digits[chosen]


@dataclass(frozen=True)
class Digits:
    """No image is in both `train` and `test`."""

    name: str
    train: Images
    test: Images
    credit: str


def mnist() -> Digits:
    """MNIST, from the folder in `NEURORULES_DATA`, else from the cache, else downloaded into the cache."""
    train, test = (
        Images(
            _mnist_file(f"{part}-images-idx3-ubyte", 16).reshape(-1, 28, 28),
            _mnist_file(f"{part}-labels-idx1-ubyte", 8).astype(np.int64),
        )
        for part in ("train", "t10k")
    )
    return Digits("MNIST", train, test, "LeCun, Cortes and Burges; CC BY-SA 3.0")


def bundled_digits() -> Digits:
    """The 1,797 images of 8 × 8 pixels that come with scikit-learn. Every fifth is held out."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    pixels = np.round(digits.images * (255 / 16)).astype(np.uint8)
    held_out = np.arange(len(pixels)) % 5 == 0
    train, test = (Images(pixels[part], digits.target[part]) for part in (~held_out, held_out))
    return Digits("scikit-learn's digits", train, test, "Alpaydin and Kaynak, UCI repository; CC BY 4.0")


def _mnist_file(name: str, header_bytes: int) -> np.ndarray:
    return np.fromfile(
        fetch(f"MNIST/raw/{name}", f"{_MIRROR}/{name}.gz", _MD5[name]), np.uint8, offset=header_bytes
    )
